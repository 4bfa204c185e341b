"""Which videos are worth comparing, and at what offset, by their stored frames."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bagofcolors.channels.protocol import Query
from bagofcolors.channels.registry import FEATURES, open_channels
from bagofcolors.core.parts import FilePart
from bagofcolors.duplicates.footage import REACH, Placing
from bagofcolors.features.description import Description
from bagofcolors.ranking.corpus import Corpus
from bagofcolors.ranking.verdicts import Judge
from bagofcolors.scoring.shortlist import Question, score_batch
from bagofcolors.search.crowding import uncrowded
from bagofcolors.store.snapshot import Part, RowRef, Snapshot

ASKED_FRAMES = 5  # of each video
LISTED_FRAMES = 24  # for each of those
PARTNERS = 5  # the likeliest videos that each is compared with; more copies join through each other
ALIKE_INLIERS = 12  # a frame that is not verified may be a second away from one that would be


class _Resemblance(NamedTuple):
    weight: int
    placing: Placing


def likely_partners(
    corpus: Corpus, parts: Sequence[Part], rows: Sequence[RowRef]
) -> dict[bytes, list[Placing]]:
    """The videos in `parts` that resemble half of the one with these rows, and where it may lie in each."""
    snapshot, found = corpus.snapshot, defaultdict(list)
    asked = [rows[n] for n in np.unique(np.linspace(0, len(rows) - 1, ASKED_FRAMES).round().astype(int))]
    for ref in asked:
        image, best = corpus.description(ref), dict[bytes, RowRef]()
        for row in _nearest(snapshot, parts, image):
            best.setdefault(snapshot.digest(row), row)
        best.pop(snapshot.digest(ref), None)
        judge = Judge(image)
        for other, row in list(best.items())[:PARTNERS]:
            verdict = judge(corpus.description(row))
            if verdict.verified or verdict.inliers >= ALIKE_INLIERS:
                placing = Placing(time_of(snapshot, row) - time_of(snapshot, ref), verdict.transform)
                found[other].append(_Resemblance(1 + verdict.inliers, placing))
    likely = [other for other, own in found.items() if len(own) >= len(asked) // 2]
    likely.sort(key=lambda other: (-sum(one.weight for one in found[other]), other))
    return {other: _commonest(found[other]) for other in likely[:PARTNERS]}


def time_of(snapshot: Snapshot, ref: RowRef) -> float:
    return (snapshot.part(ref) or FilePart()).position


def _nearest(snapshot: Snapshot, parts: Sequence[Part], image: Description) -> list[RowRef]:
    channels, query = open_channels(snapshot.channels, snapshot.model), Query(description=image)
    names = [name for name in FEATURES["all"] if name in channels]
    probes = tuple(probe for name in names for probe in channels[name].probes(query, snapshot))
    (listed,) = uncrowded(score_batch, snapshot)(parts, [Question(LISTED_FRAMES, probes)])
    columns = zip(probes, np.nan_to_num(listed.scores.T), strict=True)
    evidence = np.sum([probe.evidence(scores) for probe, scores in columns], axis=0)
    return listed.take(listed.order(evidence)).refs()


def _commonest(resemblances: list[_Resemblance]) -> list[Placing]:
    """Frames that agree in order share an offset. Gives the one with the most weight, and its best rival."""

    def support(own: _Resemblance) -> tuple[int, int]:
        near = (one for one in resemblances if abs(one.placing.offset - own.placing.offset) <= REACH / 2)
        return sum(one.weight for one in near), own.weight

    first, *others = (one.placing for one in sorted(resemblances, key=support, reverse=True))
    return [first, *[other for other in others if abs(other.offset - first.offset) > REACH][:1]]
