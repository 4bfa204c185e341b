"""A query to ranked rows: the channels' probes pick a short list, which is then put in order."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from bagofcolors.arrays import Floats
from bagofcolors.channels.color import FARTHEST, ColorChannel, Similarity
from bagofcolors.channels.protocol import Query
from bagofcolors.channels.registry import open_channels
from bagofcolors.features.description import Description
from bagofcolors.features.distances import color_distance
from bagofcolors.ranking import geometry
from bagofcolors.ranking.confirm import Verdict
from bagofcolors.ranking.corpus import Corpus
from bagofcolors.ranking.fusion import fuse
from bagofcolors.results import Corners
from bagofcolors.scoring.probe import Probe
from bagofcolors.scoring.shortlist import Question, Scorer, Shortlist
from bagofcolors.scoring.threaded import score_on_threads
from bagofcolors.store.snapshot import Part, RowRef, Snapshot

SHORT_LIST = 100  # from each probe, where the order is settled afterwards
DEEPENING = 10  # how much longer each further short list is
AUTO_EFFORT = 2  # a query keeps twice the keypoints, since the thing sought may be a small part of it


class Ranked(NamedTuple):
    ref: RowRef
    score: float
    verified: bool = False
    corners: Corners | None = None
    inliers: int = 0


class Search:
    def __init__(
        self, snapshot: Snapshot, parts: Sequence[Part] | None = None, scorer: Scorer = score_on_threads
    ) -> None:
        """`parts` are the snapshot's, less what a filter leaves out."""
        self.corpus, self.scorer = Corpus(snapshot), scorer
        self.parts = list(snapshot.parts.values()) if parts is None else parts
        self.channels = open_channels(snapshot.channels, snapshot.model)

    def rankings(self, queries: Sequence[Query], expected: int) -> list[Iterator[Ranked]]:
        """Each query's rows, best first, for as long as they are taken; the first short lists in one batch.

        `expected`, how many will be taken, affects the cost and never the order. So pages do not overlap.
        """
        questions = [self._question(query, expected) for query in queries]
        shortlists = self.scorer(self.parts, questions)
        return list(map(self._deepening, queries, questions, shortlists))

    def _question(self, query: Query, expected: int) -> Question:
        snapshot = self.corpus.snapshot
        probes = tuple(
            probe for channel in self.channels.values() for probe in channel.probes(query, snapshot)
        )
        added = [n for n, probe in enumerate(probes) if not (probe.reranked and self._fuses(query))]
        typed = query.text is not None or query.colors is not None
        joint = tuple(added) if typed and len(added) > 1 else ()
        settled = len(probes) == 1 and not self._fuses(query) and not self._moves_earth(query)
        return Question(expected if settled else SHORT_LIST, probes, query.own, joint=joint)

    def _deepening(self, query: Query, question: Question, shortlist: Shortlist) -> Iterator[Ranked]:
        """A longer short list may order the first rows otherwise, so it only adds to those given so far."""
        given: set[RowRef] = set()
        ceiling = np.inf
        while True:
            for ranked in self._ordered(query, question, shortlist):
                if ranked.ref not in given:
                    given.add(ranked.ref)
                    ceiling = min(ceiling, ranked.score)
                    yield ranked._replace(score=ceiling)
            if len(shortlist.rows) < question.wanted:
                return
            question = question._replace(wanted=DEEPENING * question.wanted)
            (shortlist,) = self.scorer(self.parts, [question])

    def _ordered(self, query: Query, question: Question, shortlist: Shortlist) -> Iterator[Ranked]:
        """The best of a short list, as many as are wanted. The query's own content comes first."""
        if not len(shortlist.rows):
            return
        _fill_gaps(shortlist.scores)
        if self._moves_earth(query):
            self._rescore_by_earth_mover(query, shortlist)
        scores, verdicts = self._scores(query, question.probes, shortlist)
        refs, order = shortlist.refs(), shortlist.order(scores).tolist()
        if query.own in refs:
            itself = refs.index(query.own)
            verdicts[itself] = Verdict(verified=self._fuses(query))
            if query.text is None and query.colors is None:
                scores[itself] = scores.max()
                order.sort(key=lambda n: n != itself)
        for n in order[: question.wanted]:
            yield self._ranked(query, refs[n], float(scores[n]), verdicts.get(n))

    def _scores(
        self, query: Query, probes: Sequence[Probe], shortlist: Shortlist
    ) -> tuple[Floats, dict[int, Verdict]]:
        fuses = self._fuses(query)
        if len(probes) == 1 and not fuses:
            return shortlist.scores[:, 0], {}
        evidence = np.zeros(len(shortlist.rows))
        for probe, scores in zip(probes, shortlist.scores.T, strict=True):
            if not (fuses and probe.reranked):
                evidence += probe.evidence(scores)
        if not fuses or not query.description:
            return evidence, {}

        def similarity(image: Description) -> Similarity:
            return Similarity.to(image.counts, self.corpus.model, query.weighting, query.metric)

        return fuse(self.corpus, query.description, shortlist, query.voting, similarity, extra=evidence)

    def _fuses(self, query: Query) -> bool:
        """Whether the short list is re-ranked by keypoints and geometry."""
        return query.description is not None and query.method == "auto" and self.corpus.local

    def _moves_earth(self, query: Query) -> bool:
        return query.metric == "emd" and query.asks(self.channels[ColorChannel.name])

    def _rescore_by_earth_mover(self, query: Query, shortlist: Shortlist) -> None:
        model, images = (
            self.corpus.model,
            [query.description, *map(self.corpus.description, shortlist.refs())],
        )
        signatures = model.weigh(np.array([image.counts for image in images if image]), query.weighting)
        shortlist.scores[:, 0] = (
            1 - color_distance(signatures[0], signatures[1:], "emd", model.palette) / FARTHEST["emd"]
        )

    def _ranked(self, query: Query, ref: RowRef, score: float, verdict: Verdict | None) -> Ranked:
        if not verdict or not verdict.verified or not query.description:
            return Ranked(ref, score, inliers=verdict.inliers if verdict else 0)
        width, height = self.corpus.snapshot.size(ref)
        points = geometry.corners(verdict.transform, (query.description.width, query.description.height))
        pixels = points * np.sqrt(width * height) + (width / 2, height / 2)
        corners = tuple((x, y) for x, y in (pixels.round(1) + 0.0).tolist())
        return Ranked(ref, score, True, corners, verdict.inliers)


def _fill_gaps(scores: Floats) -> None:
    """An image that lacks a channel gets the middling score there, which neither lifts nor sinks it."""
    for column in scores.T:
        if (gaps := np.isnan(column)).any():
            column[gaps] = 0 if gaps.all() else np.median(column[~gaps])
