"""A preview made ready for comparing: its brightness, its colour, and where its subject lies."""

from typing import NamedTuple

import numpy as np

from bagofcolors.core.arrays import Bytes, Floats
from bagofcolors.features.description import Description
from bagofcolors.features.preview import decode_preview
from bagofcolors.features.subject import RIM
from bagofcolors.jit import empty, kernel, read_only, zeros
from bagofcolors.matching.filters import blur
from bagofcolors.matching.geometry import from_shares

GREY_BINS, COLOR_BINS, COLOR_STEP = 6, 12, 12  # of the histogram that tells a subject from its backdrop
MIDDLE = 0.4  # of a half side: how fast the chance of being on the subject falls towards the rim
MIDDLE_SHARE = 0.245  # the mean of that weight over a whole picture
BACKDROP = 0.05  # the weight that the rim's own colours keep


class Appearance(NamedTuple):
    grey: Floats  # (rows, columns, 1)
    # Red against green and yellow against blue, about on Lab's scale; and from 0 to 1, how much rarer the
    # colour is at the picture's rim than overall, as a subject's is.
    colors: Floats
    to_pixels: Floats  # from the picture's units, to coordinates in which a pixel's centre is whole

    @property
    def border(self) -> float:
        """The share of its outermost pixels that are one level, as a frame's or an empty corner's are."""
        ring = np.concatenate([self.grey[0], self.grey[-1], self.grey[:, 0], self.grey[:, -1]])
        return float(np.bincount(ring.ravel().astype(np.intp) // 6).max() / len(ring))


def appearance_of(image: Description, preview: bytes) -> Appearance:
    size = image.width, image.height
    pixels = decode_preview(preview, image.grey, size)
    height, width, _ = pixels.shape
    grey, colors = _planes(read_only(pixels))
    from_shares_to_pixels = np.array([[width, 0, -0.5], [0, height, -0.5], [0, 0, 1]])
    return Appearance(grey, blur(colors, 1.2, 1), from_shares_to_pixels @ np.linalg.inv(from_shares(size)))


@kernel
def weights_at(colors: Floats, u: float, v: float) -> tuple[float, float]:
    """How central a point is, and how surely on the subject, from 0 to 1. It runs from -1 to 1 both ways."""
    height, width, _ = colors.shape
    row, column = (
        min(max(int((v + 1) * height / 2), 0), height - 1),
        min(max(int((u + 1) * width / 2), 0), width - 1),
    )
    central = np.exp(-0.5 * min(u * u + v * v, 9.0) / MIDDLE**2)
    return central, central * (colors[row, column, 2] + BACKDROP)


@kernel
def _planes(pixels: Bytes) -> tuple[Floats, Floats]:
    height, width, _ = pixels.shape
    grey, colors = empty((height, width, 1), np.float32), empty((height, width, 3), np.float32)
    bins, counts = empty((height, width), np.uint32), zeros((GREY_BINS * COLOR_BINS**2, 2), np.float32)
    margin, at_rim = max(int(RIM * min(height, width) + 0.5), 1), 0
    for y in range(height):
        for x in range(width):
            red, green, blue = float(pixels[y, x, 0]), float(pixels[y, x, 1]), float(pixels[y, x, 2])
            level = grey[y, x, 0] = 0.299 * red + 0.587 * green + 0.114 * blue
            colors[y, x, 0], colors[y, x, 1] = 0.4 * (red - green), 0.25 * (red + green) - 0.5 * blue
            own = int(level * (GREY_BINS / 256))
            for axis in range(2):  # greys lie in the middle of a bin
                place = int(colors[y, x, axis] * (1 / COLOR_STEP) + COLOR_BINS / 2 - 0.5)
                own = own * COLOR_BINS + min(max(place, 0), COLOR_BINS - 1)
            rim = min(x, y, width - 1 - x, height - 1 - y) < margin
            bins[y, x], at_rim = own, at_rim + rim
            counts[own, 0] += 1
            counts[own, 1] += rim
    for own in range(len(counts)):
        counts[own, 0] = max(1 - counts[own, 1] / at_rim * height * width / max(counts[own, 0], 1), 0)
    for y in range(height):
        for x in range(width):
            colors[y, x, 2] = counts[bins[y, x], 0]
    return grey, colors
