"""The best rows of each probe, over all segments.

Any share of the segments can be scored anywhere. Cutting the union of the shares' short lists gives
the same list as scoring them all at once, since scores are each row's own and ties go by content hash.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from bagofcolors.core.arrays import Floats, Integers
from bagofcolors.scoring.probe import Probe, Scored, Table, best_rows
from bagofcolors.store.snapshot import Part, RowRef


class Question(NamedTuple):
    """Each probe's best rows, as many as are `wanted`, with every probe's score for each."""

    wanted: int
    probes: tuple[Probe, ...]
    always: RowRef | None = None  # listed whatever its scores: the query itself, if it is indexed
    least: float = -np.inf  # scores below this are not wanted
    # Probes whose summed evidence also picks rows: the best red dress may be neither reddest nor dressiest.
    joint: tuple[int, ...] = ()

    def joint_evidence(self, scores: Floats) -> Floats:
        return np.asarray(sum(self.probes[n].evidence(scores[:, n]) for n in self.joint), np.float32)


class Shortlist(NamedTuple):
    segments: Integers
    rows: Integers
    keys: Integers  # the start of the content hash
    scores: Floats  # (rows, probes); NaN where the image lacks the probe's channel

    def refs(self) -> list[RowRef]:
        return list(zip(self.segments.tolist(), self.rows.tolist(), strict=True))

    def take(self, chosen: Integers) -> "Shortlist":
        return Shortlist(self.segments[chosen], self.rows[chosen], self.keys[chosen], self.scores[chosen])

    def order(self, scores: Floats) -> Integers:
        return np.lexsort((self.keys, -scores))


Scorer = Callable[[Sequence[Part], Sequence[Question]], list[Shortlist]]


def score_batch(parts: Sequence[Part], questions: Sequence[Question]) -> list[Shortlist]:
    """On this thread. Probes of one kind are scored together, whichever question they belong to."""
    names = {probe.channel for question in questions for probe in question.probes}
    channels = {name: _ChannelTables(parts, name) for name in names}
    alike = defaultdict(list)
    for number, question in enumerate(questions):
        for column, probe in enumerate(question.probes):
            alike[type(probe), probe.channel, question.wanted, question.least].append((number, column))
    scored: list[dict[int, Scored]] = [{} for _ in questions]
    for (kind, name, wanted, least), slots in alike.items():
        if tables := channels[name].tables:
            results = kind.score([questions[n].probes[c] for n, c in slots], tables, wanted, least)
            for (number, column), result in zip(slots, results, strict=True):
                scored[number][column] = result
    return [_gather(parts, channels, *both) for both in zip(questions, scored, strict=True)]


def score_parts(parts: Sequence[Part], question: Question) -> Shortlist:
    return score_batch(parts, [question])[0]


def combine(lists: Sequence[Shortlist], question: Question) -> Shortlist:
    """The rows that are among the best of some probe."""
    nothing = np.empty(0, np.int64)
    empty = Shortlist(
        nothing, nothing, nothing.astype(np.uint64), np.empty((0, len(question.probes)), np.float32)
    )
    union = Shortlist(*map(np.concatenate, zip(empty, *lists, strict=True)))
    wanted = np.zeros(len(union.rows), np.bool_)
    for scores in (*union.scores.T, *([question.joint_evidence(union.scores)] if question.joint else ())):
        best = union.order(scores)[: question.wanted]
        wanted[best[~np.isnan(scores[best])]] = True
    if question.always:
        wanted |= (union.segments == question.always[0]) & (union.rows == question.always[1])
    return union.take(np.flatnonzero(wanted))


class _ChannelTables:
    """One channel's layers in some parts, and the way between their rows and the segments'."""

    def __init__(self, parts: Sequence[Part], name: str) -> None:
        self._parts, self._name = parts, name
        self.tables: list[Table] = []
        self.homes: list[int] = []  # the number of each table's part
        for number, part in enumerate(parts):
            for layer in part.segment.layers.get(name, ()):
                rows = slice(None) if part.segment.is_whole(name) else layer.rows
                self.tables.append(Table(layer, part.allowed[rows], _keys(part)[rows]))
                self.homes.append(number)

    def scores(self, scored: Scored | None, rows: list[Integers]) -> Floats:
        """Of some rows of each part, joined."""
        if scored and all(part.segment.is_whole(self._name) for part in self._parts):
            return scored.rescore(rows)
        scores, asked, slots, done = np.full(sum(map(len, rows)), np.nan, np.float32), [], [], 0
        for part, own in zip(self._parts, rows, strict=True):
            numbers, positions = part.segment.positions(self._name, own)
            for number in range(len(part.segment.layers.get(self._name, ()))):
                asked.append(positions[numbers == number])
                slots.append(done + np.flatnonzero(numbers == number))
            done += len(own)
        if scored:
            scores[np.concatenate(slots)] = scored.rescore(asked)
        return scores


def _gather(
    parts: Sequence[Part], channels: dict[str, _ChannelTables], question: Question, scored: dict[int, Scored]
) -> Shortlist:
    if not scored:
        return combine([], question)
    tables = [channels[probe.channel] for probe in question.probes]
    found: list[list[Integers]] = [[] for _ in parts]
    for column, result in scored.items():
        for table, home, best in zip(tables[column].tables, tables[column].homes, result.best, strict=True):
            found[home].append(table.layer.rows[best])
    for number, part in enumerate(parts):
        if question.always and question.always[0] == part.id and part.allowed[question.always[1]]:
            found[number].append(np.array(question.always[1:]))
        if question.joint:
            allowed = np.flatnonzero(part.allowed)
            asked: list[Integers] = [allowed if other is part else allowed[:0] for other in parts]
            total = np.zeros(len(allowed), np.float32)
            for n in question.joint:
                total += question.probes[n].evidence(tables[n].scores(scored.get(n), asked))
            best = best_rows(total, ~np.isnan(total), _keys(part)[allowed], question.wanted)
            found[number].append(allowed[best])
    rows = list(map(_union, found))
    segments = np.repeat([part.id for part in parts], list(map(len, rows)))
    keys = np.concatenate([_keys(part)[chosen] for part, chosen in zip(parts, rows, strict=True)])
    scores = np.stack([own.scores(scored.get(n), rows) for n, own in enumerate(tables)], axis=1)
    return combine([Shortlist(segments, np.concatenate(rows), keys, scores)], question)


def _union(lists: list[Integers]) -> Integers:
    """Of lists in none of which a row repeats."""
    rows = np.concatenate([np.empty(0, np.int64), *lists])
    return np.unique(rows) if len(lists) > 1 else np.sort(rows)


def _keys(part: Part) -> Integers:
    return part.segment.images.arrays["digests"].view(np.uint64)[:, 0]
