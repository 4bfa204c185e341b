"""What is known of an image once its pixels are gone."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from bagofcolors.core.arrays import Bytes, Integers
from bagofcolors.features.places import mirror_places

GREY_SIDE = 32


class Features(NamedTuple):
    """Local features. In a query a keypoint has a row for each word it visits, and they are adjacent."""

    words: Integers  # uint32
    signatures: Integers  # uint64
    places: Integers  # uint32

    def take(self, rows: Integers | slice) -> "Features":
        return Features(self.words[rows], self.signatures[rows], self.places[rows])

    def by_word(self) -> "Features":
        # A stable argsort, many times as fast as NumPy's.
        return self.take(np.sort(self.words.astype(np.int64) << 32 | np.arange(len(self.words))) & 0xFFFFFFFF)

    def mirrored(self) -> "Features":
        """The features of the same picture, mirrored left to right."""
        return Features(self.words ^ 1, self.signatures, mirror_places(self.places))

    @classmethod
    def empty(cls) -> Self:
        return cls(np.empty(0, np.uint32), np.empty(0, np.uint64), np.empty(0, np.uint32))


class ColorCounts(NamedTuple):
    """How many pixels are nearest to each colour of the palette, as uint16."""

    stretched: Integers  # after the contrast stretch
    true: Integers
    subject: Integers  # true colours, with the backdrop discounted


@dataclass(frozen=True, eq=False)
class Basics:
    """What an index keeps of every image, whatever its channels."""

    width: int  # upright and full size; for a region, the region's
    height: int
    captured: int  # milliseconds, 0 if unknown
    raw: bool
    grey: Bytes  # the whole picture squeezed into 32×32


@dataclass(frozen=True, eq=False)
class Description(Basics):
    counts: Integers  # uint16 palette counts after the contrast stretch
    true_counts: Integers
    subject_counts: Integers
    features: Features
    preview: bytes = b""  # a small WebP file, where there are keypoints to verify
