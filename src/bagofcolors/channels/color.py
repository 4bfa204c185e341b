"""The global colour signature: the paper's bag of colours, and search by typed colours."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np

from bagofcolors.channels.protocol import Channel, Query
from bagofcolors.core.arrays import Array, Floats, Integers
from bagofcolors.core.options import Metric, Weighting
from bagofcolors.features import extraction, histogram
from bagofcolors.features.codes import color_codes
from bagofcolors.features.description import ColorCounts, Description
from bagofcolors.features.distances import color_distance
from bagofcolors.features.model import Model
from bagofcolors.features.weighting import color_signature
from bagofcolors.scoring.probe import Probe, Scored, Table
from bagofcolors.store.layer import LayerWriter, Packed, Sources, copy_rows, rowwise_layout
from bagofcolors.store.snapshot import RowRef, Snapshot

PICTURE_WEIGHT = 3.0  # nats between a picture of the same colours and one that shares none
TYPED_WEIGHT = 4.5  # nats between a picture that is all of the typed colours and one that has none
CHUNK_ROWS = 2048
COUNTS = "counts", "true", "subject"  # the arrays that hold the fields of ColorCounts
BY_COLUMN = "sums"  # the one array with a column an image
# About the distance between pictures that share no colour, at which the score is 0.
FARTHEST = {"l1": 2.0, "l2": 2**0.5, "chi2": 1.0, "js": 1.0, "intersection": 1.0, "emd": 100.0}


class ColorChannel(Channel):
    name = "color"
    method = "color"

    @property
    def area(self) -> int:
        return histogram.PIXELS

    def extract(self, image: extraction.Prepared) -> ColorCounts:
        return extraction.count_colors(image, self.model.palette)

    def pack(self, images: Sequence[ColorCounts]) -> Packed:
        arrays = dict(zip(COUNTS, map(np.array, zip(*images, strict=True)), strict=True))
        arrays["codes"], arrays[BY_COLUMN] = color_codes(self.model.weigh(arrays["counts"]))
        return Packed(arrays, {})

    def merge(self, sources: Sources, writing: LayerWriter) -> None:
        by_row, columns = [*COUNTS, "codes"], len(sources[0][0].arrays[BY_COLUMN])
        layout = rowwise_layout(sources, by_row)
        layout[BY_COLUMN] = np.uint8, (columns, sum(len(kept) for _, kept in sources))
        with writing({}, layout) as append:
            for column in range(columns):
                append(BY_COLUMN, np.concatenate([s.arrays[BY_COLUMN][column, kept] for s, kept in sources]))
            copy_rows(sources, by_row, append)

    def recall(self, snapshot: Snapshot, ref: RowRef) -> dict[str, Any]:
        return dict(
            zip(("counts", "true_counts", "subject_counts"), stored_counts(snapshot, ref), strict=True)
        )

    def kept_of(self, image: Description) -> ColorCounts:
        return ColorCounts(image.counts, image.true_counts, image.subject_counts)

    def is_rough(self, query: Query) -> bool:
        return query.metric == "emd" and query.asks(self)

    def compare(self, query: Query, images: Sequence[Description]) -> Floats:
        assert query.description
        ours, theirs = query.description.counts, np.array([image.counts for image in images])
        if query.metric != "emd":
            return Similarity.to(ours, self.model, query.weighting, query.metric)(theirs)
        first, others = (self.model.weigh(counts, query.weighting) for counts in (ours, theirs))
        return 1 - color_distance(first, others, "emd", self.model.palette) / np.float32(FARTHEST["emd"])

    def probes(self, query: Query, snapshot: Snapshot) -> list[Probe]:
        probes: list[Probe] = []
        if query.description and query.asks(self):
            measure = Similarity.to(query.description.counts, self.model, query.weighting, query.metric)
            as_stored = measure.weighting == self.model.settings.weighting and measure.weighting.norm == "l1"
            coded = as_stored and measure.metric in ("l1", "intersection")
            probes.append(CodedProbe(measure) if coded else ColorProbe(measure))
        if query.colors is not None:
            from bagofcolors.colors.matching import ColorMatcher
            from bagofcolors.colors.typed import parse_colors

            matcher = ColorMatcher(parse_colors(query.colors), self.model.palette)
            # Words name a thing, and the colours are its.
            of_subject = query.subject or query.text is not None
            probes.append(TypedProbe(matcher, "subject" if of_subject else "true", TYPED_WEIGHT, False))
        return probes


def stored_counts(snapshot: Snapshot, ref: RowRef) -> ColorCounts:
    """Zeros for an image that lacks the channel."""
    if not (found := snapshot.find(ColorChannel.name, ref)):
        return ColorCounts(*np.zeros((len(COUNTS), len(snapshot.model.palette)), np.uint16))
    arrays, row = found[0].arrays, found[1]
    return ColorCounts(arrays["counts"][row], arrays["true"][row], arrays["subject"][row])


@dataclass(frozen=True)
class Similarity:
    """Scores rows of counts against one signature, from 1 for the same down to about 0."""

    signature: Floats
    weighting: Weighting
    idf: Floats
    metric: Metric

    @classmethod
    def to(cls, counts: Array, model: Model, weighting: Weighting | None, metric: Metric) -> Self:
        """The earth mover's distance is too slow for more than a short list, which L1 picks for it."""
        weighting = weighting or model.settings.weighting
        signature = model.weigh(counts, weighting)
        return cls(signature, weighting, model.arrays["color_idf"], "l1" if metric == "emd" else metric)

    def __call__(self, counts: Array) -> Floats:
        from bagofcolors.scoring.color_l1 import is_usual, l1_to_counts  # indexing need not load Numba

        if self.metric == "l1" and is_usual(self.weighting):
            distances = l1_to_counts(self.signature, np.atleast_2d(counts), self.weighting, self.idf)
        else:
            signatures = color_signature(counts, self.weighting, self.idf)
            distances = color_distance(self.signature, signatures, self.metric)
        farthest = FARTHEST[self.metric]
        if self.weighting.norm == "l2" and self.metric in ("l1", "chi2", "js"):  # these grow with the sum
            farthest *= float(self.signature.sum())
        return 1 - distances / np.float32(farthest)


@dataclass(frozen=True)
class ColorProbe(Probe):
    """Any measure of one of the arrays of counts."""

    measure: Callable[[Array], Floats]
    array: str = "counts"
    weight: float = PICTURE_WEIGHT
    reranked: bool = True
    channel = ColorChannel.name

    def score_table(self, table: Table) -> Floats:
        scores, rows = np.zeros(len(table.allowed), np.float32), np.flatnonzero(table.allowed)
        scores[rows] = self.score_rows([table], [rows])
        return scores

    def score_rows(self, tables: Sequence[Table], rows: list[Integers]) -> Floats:
        arrays = [table.layer.arrays[self.array] for table in tables]
        if sum(map(len, rows)) <= CHUNK_ROWS:
            return self.measure(np.concatenate([a[own] for a, own in zip(arrays, rows, strict=True)]))
        return np.concatenate(
            [
                self.measure(counts[own[start : start + CHUNK_ROWS]])
                for counts, own in zip(arrays, rows, strict=True)
                for start in range(0, len(own), CHUNK_ROWS)
            ]
        )

    def evidence(self, scores: Floats) -> Floats:
        return self.weight * scores


@dataclass(frozen=True)
class TypedProbe(ColorProbe):
    """Typed colours. Having a colour at all counts for more than having more of it."""

    def evidence(self, scores: Floats) -> Floats:
        return np.asarray(self.weight * np.sqrt(np.maximum(scores, 0)))


@dataclass(frozen=True)
class CodedProbe(ColorProbe):
    """A measure that ranks as L1 on the stored codes does, so that most rows need not be measured."""

    measure: Similarity

    @classmethod
    def score(
        cls, probes: Sequence[Self], tables: Sequence[Table], wanted: int, least: float
    ) -> list[Scored]:
        from bagofcolors.scoring.color_scan import scan_batch  # indexing by colour need not load Numba

        codes = [
            (table.layer.arrays["codes"], table.layer.arrays[BY_COLUMN], table.allowed) for table in tables
        ]
        found = scan_batch(np.array([probe.measure.signature for probe in probes]), codes, wanted)
        return [
            Scored(best, partial(probe.score_rows, tables)) for probe, best in zip(probes, found, strict=True)
        ]
