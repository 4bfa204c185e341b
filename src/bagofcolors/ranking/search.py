"""A query to ranked rows: the channels' probes pick a short list, which is then put in order."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from bagofcolors.channels.protocol import Query
from bagofcolors.core.arrays import Floats, Integers
from bagofcolors.core.results import Corners, Likeness
from bagofcolors.images.decode import ImageSource
from bagofcolors.matching import geometry
from bagofcolors.ranking.candidates import Candidates, Inquiry
from bagofcolors.ranking.corpus import Corpus
from bagofcolors.ranking.fusion import rerank
from bagofcolors.ranking.verdicts import Judgement
from bagofcolors.scoring.probe import Probe
from bagofcolors.scoring.shortlist import Question, Scorer, Shortlist
from bagofcolors.scoring.threaded import score_on_threads
from bagofcolors.store.snapshot import Part, RowRef, Snapshot

SHORT_LIST = 100  # from each probe, where the order is settled afterwards
LEADING_SHARE = 0.25  # of each probe's rows are re-ranked whatever the other probes say of them
DEEPENING = 10  # how much longer each further short list is
AUTO_EFFORT = 2  # a query keeps twice the keypoints, since the thing sought may be a small part of it


class Ranked(NamedTuple):
    ref: RowRef
    score: float
    verified: bool = False
    corners: Corners | None = None
    inliers: int = 0
    match: Likeness | None = None
    transform: Floats | None = None  # the best that was fitted, however poor: from the query's units
    time: float | None = None  # of the frame that was judged, if it was read from the video itself


class Search:
    def __init__(
        self,
        snapshot: Snapshot,
        parts: Sequence[Part] | None = None,
        scorer: Scorer = score_on_threads,
        file_of: Callable[[RowRef], ImageSource | None] | None = None,
    ) -> None:
        """`parts` are the snapshot's, less what a filter leaves out. Without `file_of`, no file is read."""
        self.corpus, self.scorer, self.file_of = Corpus(snapshot), scorer, file_of or (lambda _: None)
        self.parts = list(snapshot.parts.values()) if parts is None else parts
        self.channels = self.corpus.channels  # the first, which every index has, gives the first probe

    def rankings(
        self, queries: Sequence[Query], expected: int, only_verified: bool = False
    ) -> list[Iterator[Ranked]]:
        """Each query's rows, best first, for as long as they are taken; the first short lists in one batch.

        `expected`, how many will be taken, affects the cost and never the order. So pages do not overlap.
        """
        questions = [self._question(query, expected) for query in queries]
        shortlists = self.scorer(self.parts, questions)
        return list(map(partial(self._deepening, only_verified), queries, questions, shortlists))

    def _question(self, query: Query, expected: int) -> Question:
        snapshot = self.corpus.snapshot
        probes = tuple(probe for channel in self.channels for probe in channel.probes(query, snapshot))
        added = [n for n, probe in enumerate(probes) if not (probe.reranked and self._fuses(query))]
        typed = query.text is not None or query.colors is not None
        joint = tuple(added) if typed and len(added) > 1 else ()
        settled = len(probes) == 1 and not self._fuses(query) and not self._rough(query)
        return Question(expected if settled else SHORT_LIST, probes, query.own, joint=joint)

    def _deepening(
        self, only_verified: bool, query: Query, question: Question, shortlist: Shortlist
    ) -> Iterator[Ranked]:
        """A longer short list may order the first rows otherwise, so it only adds to those given so far."""
        given: set[RowRef] = set()
        ceiling, inquiry = np.inf, None
        if query.description and self._fuses(query):
            ask, compare = partial(self.scorer, self.parts), partial(self.channels[0].compare, query)
            inquiry = Inquiry(self.corpus, query, query.description, ask, self.file_of, compare)
        while True:
            for ranked in self._ordered(query, question, shortlist, inquiry):
                if ranked.ref not in given and (ranked.verified or not only_verified):
                    given.add(ranked.ref)
                    ceiling = min(ceiling, ranked.score)
                    yield ranked if ranked.score == ceiling else ranked._replace(score=ceiling)
            # A list with room to spare for unverified rows has left no match out.
            if len(shortlist.rows) < question.wanted or (only_verified and 2 * len(given) < question.wanted):
                return
            question = question._replace(wanted=DEEPENING * question.wanted)
            (shortlist,) = self.scorer(self.parts, [question])

    def _ordered(
        self, query: Query, question: Question, shortlist: Shortlist, inquiry: Inquiry | None
    ) -> Iterator[Ranked]:
        """The best of a short list, as many as are wanted. The query's own content comes first."""
        if not len(shortlist.rows):
            return
        _fill_gaps(shortlist.scores)
        if self._rough(query):
            images = [*map(self.corpus.description, shortlist.refs())]
            shortlist.scores[:, 0] = self.channels[0].compare(query, images)
        listed: Shortlist | Candidates = shortlist
        if inquiry:
            listed, scores = rerank(inquiry, _candidates(question, shortlist))
            refs, verdicts = listed.refs, listed.verdicts
        else:
            refs, verdicts = shortlist.refs(), {}
            several = len(question.probes) > 1
            scores = _evidence(question.probes, shortlist).sum(axis=0) if several else shortlist.scores[:, 0]
        order = listed.order(scores).tolist()
        if query.own in refs and query.text is None and query.colors is None:
            itself = refs.index(query.own)
            scores[itself] = scores.max()
            order.sort(key=lambda n: n != itself)
        for n in order[: question.wanted]:
            yield self._ranked(query, refs[n], float(scores[n]), verdicts.get(n))

    def _fuses(self, query: Query) -> bool:
        """Whether the short list is re-ranked by keypoints and geometry."""
        return query.description is not None and query.method == "auto" and self.corpus.local

    def _rough(self, query: Query) -> bool:
        return self.channels[0].is_rough(query)

    def _ranked(self, query: Query, ref: RowRef, score: float, verdict: Judgement | None) -> Ranked:
        if not verdict or not verdict.verified or not query.description:
            return (
                Ranked(ref, score, inliers=verdict.inliers, transform=verdict.transform)
                if verdict and verdict.inliers
                else Ranked(ref, score)
            )
        points = geometry.corners(verdict.transform, (query.description.width, query.description.height))
        pixels = geometry.to_pixels(points, self.corpus.snapshot.size(ref))
        corners = tuple((x, y) for x, y in (pixels.round(1) + 0.0).tolist())
        return Ranked(
            ref, score, True, corners, verdict.inliers, verdict.match, verdict.transform, verdict.time
        )


def _evidence(probes: Sequence[Probe], shortlist: Shortlist) -> Floats:
    """A row for each probe."""
    columns = zip(probes, shortlist.scores.T, strict=True)
    return np.array([probe.evidence(scores) for probe, scores in columns], np.float64)


def _candidates(question: Question, shortlist: Shortlist) -> Candidates:
    """The rows that are worth re-ranking. The first probe is the picture's colours."""
    evidence = _evidence(question.probes, shortlist)
    extra = evidence[[not probe.reranked for probe in question.probes]].sum(axis=0)
    leading = round(LEADING_SHARE * question.wanted)
    kept: list[Integers] = [shortlist.order(own)[:leading] for own in evidence]
    kept.append(shortlist.order(evidence.sum(axis=0))[: question.wanted])
    if own := question.always:
        kept.append(np.flatnonzero((shortlist.segments == own[0]) & (shortlist.rows == own[1])))
    rows = np.unique(np.concatenate(kept))
    chosen, blank = shortlist.take(rows), np.zeros(len(rows))
    return Candidates(
        chosen.refs(), chosen.keys, chosen.scores[:, 0].astype(np.float64), extra[rows], blank, blank, blank
    )


def _fill_gaps(scores: Floats) -> None:
    """An image that lacks a channel gets the middling score there, which neither lifts nor sinks it."""
    for column in scores.T:
        if (gaps := np.isnan(column)).any():
            column[gaps] = 0 if gaps.all() else np.median(column[~gaps])
