"""A described query to ranked places, by any of the three methods."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from bagofcolors.arrays import Array, Floats
from bagofcolors.features.description import Description, Features
from bagofcolors.features.distances import color_distance
from bagofcolors.features.weighting import color_signature
from bagofcolors.options import Method, Metric, Voting, Weighting
from bagofcolors.ranking import geometry
from bagofcolors.ranking.confirm import Verdict
from bagofcolors.ranking.fusion import fuse
from bagofcolors.ranking.shortlist import (
    ColorQuestion,
    LocalQuestion,
    Question,
    Scorer,
    Shortlist,
    score_on_threads,
)
from bagofcolors.ranking.votes import in_reading_order
from bagofcolors.results import Corners
from bagofcolors.store.snapshot import Part, RowRef, Snapshot

SHORT_LIST = 100  # from each channel, for fusion and for the earth mover's distance
AUTO_EFFORT = 2  # a query keeps twice the keypoints, since the thing sought may be a small part of it
MIRRORED_ROWS = 800  # of the query's best features; a mirrored picture is a copy, and needs few
# About the distance between pictures that share no colour, at which the score is 0.
FARTHEST = {"l1": 2.0, "l2": 2**0.5, "chi2": 1.0, "js": 1.0, "intersection": 1.0, "emd": 100.0}


def first_pass(voting: Voting) -> Voting:
    """For picking the short list, which is then scored in full.

    The last four bits of Hamming distance let in seven eighths of the matches, and the weakest.
    """
    return replace(voting, hamming=voting.hamming - 4) if 16 < voting.hamming < 64 else voting


class Ranked(NamedTuple):
    place: RowRef
    score: float
    verified: bool = False
    corners: Corners | None = None


@dataclass(frozen=True)
class Similarity:
    """Scores rows of counts against one signature. Small, since it travels to a cluster's workers."""

    signature: Floats
    weighting: Weighting
    idf: Floats
    metric: Metric

    def __call__(self, counts: Array) -> Floats:
        distances = color_distance(
            self.signature, color_signature(counts, self.weighting, self.idf), self.metric
        )
        farthest = FARTHEST[self.metric]
        if self.weighting.norm == "l2" and self.metric in ("l1", "chi2", "js"):  # these grow with the sum
            farthest *= float(self.signature.sum())
        return 1 - distances / np.float32(farthest)


@dataclass(frozen=True)
class Search:
    snapshot: Snapshot
    parts: Sequence[Part]  # the snapshot's, less what a filter leaves out
    scorer: Scorer = score_on_threads
    method: Method = "auto"
    metric: Metric = "l1"
    weighting: Weighting | None = None
    voting: Voting = field(default_factory=Voting)

    def rank(self, query: Description, k: int, own: RowRef | None = None) -> list[Ranked]:
        """The best `k`. `own` is where the query's very content is, if it is indexed; it comes first."""
        fused = self.method == "auto" and self.snapshot.local
        channels: list[ColorQuestion | LocalQuestion] = []
        if self.method != "local":
            channels.append(self._color_question(query))
        if self.method == "local":
            channels.append(self._local_question(query.features, self.voting))
        if fused:
            mirrored = query.features.take(np.s_[:MIRRORED_ROWS]).mirrored()
            channels += [
                self._local_question(side, first_pass(self.voting)) for side in (query.features, mirrored)
            ]
        emd = self.metric == "emd" and self.method != "local"
        question = Question(max(k, SHORT_LIST) if fused or emd else k, tuple(channels), own)
        shortlist = self.scorer(self.parts, question)
        if emd:
            self._rescore_by_earth_mover(query, shortlist)
        scores, verdicts = shortlist.scores[:, 0], dict[int, Verdict]()
        if fused:
            scores, verdicts = fuse(self.snapshot, query, shortlist, self.voting, self._similarity)
        places, order = shortlist.refs(), shortlist.order(scores).tolist()
        if own in places:
            itself = places.index(own)
            scores[itself] = scores.max()
            order.sort(key=lambda n: n != itself)
            verdicts[itself] = Verdict(verified=fused)
        return [self._ranked(query, places[n], float(scores[n]), verdicts.get(n)) for n in order[:k]]

    def rank_by(self, measure: Callable[[Array], Floats], array: str, k: int) -> list[Ranked]:
        """The best `k` by any measure of one of the arrays of counts."""
        shortlist = self.scorer(self.parts, Question(k, (ColorQuestion(measure, array),)))
        places, scores = shortlist.refs(), shortlist.scores[:, 0]
        return [Ranked(places[n], float(scores[n])) for n in shortlist.order(scores)]

    def _similarity(self, image: Description) -> Similarity:
        model = self.snapshot.model
        weighting = self.weighting or model.settings.weighting
        metric = "l1" if self.metric == "emd" else self.metric
        return Similarity(model.weigh(image.counts, weighting), weighting, model.arrays["color_idf"], metric)

    def _color_question(self, query: Description) -> ColorQuestion:
        similarity = self._similarity(query)
        as_stored = (
            similarity.weighting == self.snapshot.model.settings.weighting
            and similarity.weighting.norm == "l1"
        )
        coded = as_stored and similarity.metric in ("l1", "intersection")
        return ColorQuestion(similarity, signature=similarity.signature if coded else None)

    def _local_question(self, features: Features, voting: Voting) -> LocalQuestion:
        features = in_reading_order(features)
        return LocalQuestion(features, self.snapshot.idf_of(features), voting)

    def _rescore_by_earth_mover(self, query: Description, shortlist: Shortlist) -> None:
        model = self.snapshot.model
        counts = np.array(
            [query.counts, *(self.snapshot.description(place).counts for place in shortlist.refs())]
        )
        signatures = model.weigh(counts, self.weighting)
        shortlist.scores[:, 0] = (
            1 - color_distance(signatures[0], signatures[1:], "emd", model.palette) / FARTHEST["emd"]
        )

    def _ranked(self, query: Description, place: RowRef, score: float, verdict: Verdict | None) -> Ranked:
        if not verdict or not verdict.verified:
            return Ranked(place, score)
        hit = self.snapshot.description(place)
        points = geometry.corners(verdict.transform, (query.width, query.height))
        pixels = points * np.sqrt(hit.width * hit.height) + (hit.width / 2, hit.height / 2)
        return Ranked(place, score, True, tuple((x, y) for x, y in (pixels.round(1) + 0.0).tolist()))
