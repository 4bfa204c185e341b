"""From whole segments to a short list: the only step whose cost grows with the collection.

Any share of the segments can be scored anywhere. Cutting the union of the shares' short lists gives
the same list as scoring them all at once, since scores are each row's own and ties go by content hash.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from threading import get_ident
from typing import NamedTuple

import numpy as np

from bagofcolors.arrays import Array, Flags, Floats, Integers
from bagofcolors.features.description import Features
from bagofcolors.options import Voting
from bagofcolors.ranking.color_scan import scan_codes
from bagofcolors.ranking.votes import vote
from bagofcolors.store.snapshot import Part, RowRef
from bagofcolors.threads import cores

CHUNK_ROWS = 2048
WORTH_A_THREAD = 2000  # rows

_scoring: set[int] = set()  # the threads that have a query under way


class ColorQuestion(NamedTuple):
    measure: Callable[[Array], Floats]  # from rows of counts to their scores
    array: str = "color.counts"
    signature: Floats | None = None  # given if the measure ranks as L1 on the stored codes does


class LocalQuestion(NamedTuple):
    features: Features
    idf: Floats
    voting: Voting


class Question(NamedTuple):
    """Each channel's best rows, as many as are `wanted`, with every channel's score for each."""

    wanted: int
    channels: tuple[ColorQuestion | LocalQuestion, ...]
    always: RowRef | None = None  # listed whatever its scores: the query itself, if it is indexed
    least: float = -np.inf  # scores below this are not wanted


class Shortlist(NamedTuple):
    segments: Integers
    rows: Integers
    keys: Integers  # the start of the content hash
    scores: Floats  # (rows, channels)

    def refs(self) -> list[RowRef]:
        return list(zip(self.segments.tolist(), self.rows.tolist(), strict=True))

    def take(self, chosen: Integers) -> "Shortlist":
        return Shortlist(self.segments[chosen], self.rows[chosen], self.keys[chosen], self.scores[chosen])

    def order(self, scores: Floats) -> Integers:
        return np.lexsort((self.keys, -scores))


Scorer = Callable[[Sequence[Part], Question], Shortlist]


def score_parts(parts: Sequence[Part], question: Question) -> Shortlist:
    """On this thread."""
    if not parts:
        return combine([], question)
    candidates = [_candidates(parts, channel, question) for channel in question.channels]
    rows: list[Integers] = []
    for number, part in enumerate(parts):
        always = question.always
        own = [always[1]] if always and always[0] == part.id and part.allowed[always[1]] else []
        rows.append(
            np.array(sorted(set(own).union(*(best[number].tolist() for best, _ in candidates))), np.int64)
        )
    segments = np.repeat([part.id for part in parts], list(map(len, rows)))
    keys = np.concatenate([_keys(part)[chosen] for part, chosen in zip(parts, rows, strict=True)])
    scores = np.stack([score(rows) for _, score in candidates], axis=1)
    return combine([Shortlist(segments, np.concatenate(rows), keys, scores)], question)


def score_on_threads(parts: Sequence[Part], question: Question) -> Shortlist:
    """On this query's share of the cores: splitting costs time, which only an idle core wins back."""
    _scoring.add(get_ident())
    try:
        return _score_shares(parts, question, max(1, cores() // len(_scoring)))
    finally:
        _scoring.discard(get_ident())


def _score_shares(parts: Sequence[Part], question: Question, threads: int) -> Shortlist:
    shares: list[list[Part]] = [[] for _ in range(threads)]
    for part in sorted(parts, key=lambda part: -len(part.allowed)):
        min(shares, key=_rows).append(part)
    own = [part for share in shares[1:] if _rows(share) < WORTH_A_THREAD for part in share] + shares[0]
    others = [
        _pool().submit(score_parts, share, question) for share in shares[1:] if _rows(share) >= WORTH_A_THREAD
    ]
    first = score_parts(own, question)
    return combine([first, *(other.result() for other in others)], question) if others else first


def combine(lists: Sequence[Shortlist], question: Question) -> Shortlist:
    """The rows that are among the best of some channel."""
    nothing = np.empty(0, np.int64)
    empty = Shortlist(
        nothing, nothing, nothing.astype(np.uint64), np.empty((0, len(question.channels)), np.float32)
    )
    union = Shortlist(*map(np.concatenate, zip(empty, *lists, strict=True)))
    wanted = np.zeros(len(union.rows), np.bool_)
    for scores in union.scores.T:
        wanted[union.order(scores)[: question.wanted]] = True
    if question.always:
        wanted |= (union.segments == question.always[0]) & (union.rows == question.always[1])
    return union.take(np.flatnonzero(wanted))


def _candidates(
    parts: Sequence[Part], channel: ColorQuestion | LocalQuestion, question: Question
) -> tuple[list[Integers], Callable[[list[Integers]], Floats]]:
    """Rows of each part that include the channel's best, and a way to score any rows of each part."""
    if isinstance(channel, ColorQuestion) and channel.signature is not None:
        arrays = [part.segment.arrays for part in parts]
        tables = [
            (own["color.codes"], own["color.sums"], part.allowed)
            for own, part in zip(arrays, parts, strict=True)
        ]

        def rescore(rows: list[Integers]) -> Floats:
            counts = np.concatenate(
                [own[channel.array][chosen] for own, chosen in zip(arrays, rows, strict=True)]
            )
            return _measure(channel, counts, np.ones(len(counts), np.bool_))

        return scan_codes(channel.signature, tables, question.wanted), rescore
    scores = [_score_all(part, channel) for part in parts]
    best = [
        _best(part, own, question.wanted, question.least) for part, own in zip(parts, scores, strict=True)
    ]
    return best, lambda rows: np.concatenate([own[chosen] for own, chosen in zip(scores, rows, strict=True)])


def _score_all(part: Part, channel: ColorQuestion | LocalQuestion) -> Floats:
    arrays = part.segment.arrays
    if isinstance(channel, ColorQuestion):
        return _measure(channel, arrays[channel.array], part.allowed)
    return vote(channel.features, channel.idf, part.segment.inverted, arrays["local.counts"], channel.voting)


def _measure(channel: ColorQuestion, counts: Array, allowed: Flags) -> Floats:
    scores, rows = np.zeros(len(counts), np.float32), np.flatnonzero(allowed)
    for start in range(0, len(rows), CHUNK_ROWS):
        chunk = rows[start : start + CHUNK_ROWS]
        scores[chunk] = channel.measure(counts[chunk])
    return scores


def _best(part: Part, scores: Floats, count: int, least: float) -> Integers:
    rows = np.flatnonzero(part.allowed & (scores >= least))
    if len(rows) > count:
        rows = rows[scores[rows] >= np.partition(scores[rows], -count)[-count]]
    if len(rows) > count:
        rows = rows[np.lexsort((_keys(part)[rows], -scores[rows]))[:count]]
    return rows


def _keys(part: Part) -> Integers:
    return part.segment.arrays["image.digests"].view(np.uint64)[:, 0]


def _rows(parts: Sequence[Part]) -> int:
    return sum(len(part.allowed) for part in parts)


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(cores(), "boc-search")
