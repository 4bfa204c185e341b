"""What is known of an image once its pixels are gone."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from bagofcolors.arrays import Bytes, Floats, Integers

GREY_SIDE = 32

# A place is 32 bits: x (10), y (10), scale (6), angle (6). Position is a share of the picture's sides
# and scale a share of √area, so a place does not depend on the resolution at which it was found.
POSITIONS = 1024
ANGLES = 64
SCALE_STEPS = 8  # to an octave
SMALLEST_SCALE = 2.0**-9.5


class Features(NamedTuple):
    """Local features. In a query a keypoint has a row for each word it visits, and they are adjacent."""

    words: Integers  # uint32
    signatures: Integers  # uint64
    places: Integers  # uint32

    def take(self, rows: Integers | slice) -> "Features":
        return Features(self.words[rows], self.signatures[rows], self.places[rows])

    def by_word(self) -> "Features":
        return self.take(np.argsort(self.words, kind="stable"))

    def mirrored(self) -> "Features":
        """The features of the same picture, mirrored left to right."""
        angles = (np.uint32(ANGLES + ANGLES // 2) - (self.places & 63)) % ANGLES
        return Features(self.words ^ 1, self.signatures, (self.places ^ 0xFFC00000) & 0xFFFFFFC0 | angles)

    @classmethod
    def empty(cls) -> Self:
        return cls(np.empty(0, np.uint32), np.empty(0, np.uint64), np.empty(0, np.uint32))


@dataclass(frozen=True, eq=False)
class Description:
    width: int  # upright and full size; for a region, the region's
    height: int
    captured: int  # milliseconds, 0 if unknown
    raw: bool
    grey: Bytes  # the whole picture squeezed into 32×32
    counts: Integers  # uint16 palette counts after the contrast stretch
    true_counts: Integers
    subject_counts: Integers
    features: Features


def pack_places(keypoints: Floats, height: int, width: int) -> Integers:
    """From rows of x, y, σ and angle in the pixels of a picture of that size."""
    x, y, sigma, angle = keypoints.T
    columns = ((x + 0.5) / width * POSITIONS).clip(0, POSITIONS - 1).astype(np.uint32)
    rows = ((y + 0.5) / height * POSITIONS).clip(0, POSITIONS - 1).astype(np.uint32)
    scales = np.rint(SCALE_STEPS * np.log2(sigma / np.sqrt(height * width) / SMALLEST_SCALE)).clip(0, 63)
    angles = np.rint(angle / (2 * np.pi) * ANGLES) % ANGLES
    return np.asarray(columns << 22 | rows << 12 | scales.astype(np.uint32) << 6 | angles.astype(np.uint32))


def unpack_places(places: Integers, height: int, width: int) -> Floats:
    """To rows of x, y, σ and angle; (0, 0) is the picture's top-left corner."""
    x, y = ((places >> 22) + 0.5) / POSITIONS * width, ((places >> 12 & 1023) + 0.5) / POSITIONS * height
    sigma = SMALLEST_SCALE * np.sqrt(height * width) * 2 ** ((places >> 6 & 63) / SCALE_STEPS)
    return np.stack([x, y, sigma, (places & 63) * 2 * np.pi / ANGLES], axis=1).astype(np.float32)
