"""An index's segments as of one commit."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bagofcolors.arrays import Flags, Floats
from bagofcolors.features.description import Description, Features
from bagofcolors.features.model import Model
from bagofcolors.store.segment import Segment

PRIOR_IMAGES = 300  # the model's word frequencies count as this many images, which steadies a small index
RowRef = tuple[int, int]  # a segment's id and a row


class Part(NamedTuple):
    id: int
    segment: Segment
    allowed: Flags  # the rows that may be found


@dataclass(frozen=True, eq=False)
class Snapshot:
    model: Model
    parts: dict[int, Part]
    local: bool
    generation: int = 0

    def description(self, place: RowRef) -> Description:
        return self.parts[place[0]].segment.description(place[1])

    def digest(self, place: RowRef) -> bytes:
        return self.parts[place[0]].segment.digest(place[1])

    def refs(self) -> Iterator[RowRef]:
        for part in self.parts.values():
            for row in np.flatnonzero(part.allowed).tolist():
                yield part.id, row

    def only(self, places: list[RowRef]) -> list[Part]:
        """The parts, with no rows allowed but these."""
        masks = {part.id: np.zeros(len(part.allowed), np.bool_) for part in self.parts.values()}
        for segment, row in places:
            masks[segment][row] = True
        return [part._replace(allowed=masks[part.id]) for part in self.parts.values() if masks[part.id].any()]

    def idf_of(self, features: Features) -> Floats:
        return self.idf.take(features.words, mode="clip")  # the words may come from a damaged file

    @cached_property
    def idf(self) -> Floats:
        """Each word's, over the live contents, however they are split into segments."""
        settings = self.model.settings
        counts = np.zeros(settings.words, np.int64)
        for part in self.parts.values():
            starts = part.segment.inverted.starts
            counts += np.subtract(starts[1:], starts[:-1], dtype=np.int64)
            for row in np.flatnonzero(~part.allowed).tolist():
                np.subtract.at(counts, part.segment.features(row, row + 1).words % settings.words, 1)
        expected = self.model.arrays["word_shares"].repeat(2) * (PRIOR_IMAGES * settings.keypoints)
        smoothed = counts.clip(0) + expected
        return np.asarray(np.log1p(smoothed.sum() / smoothed / settings.keypoints), np.float32)
