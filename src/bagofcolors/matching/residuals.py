"""What is left when one aligned picture is taken from another, and where that is more than noise."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np

from bagofcolors.core.arrays import Array, Bytes, Flags, Floats
from bagofcolors.matching.alignment import Laid

CELL = 8  # pixels
STRIP = 1 << 21  # pixels at a time, which bounds the memory
BUSY = 24  # levels of contrast; the noise of compression is measured where there is something to compress
FEWEST_BUSY = 32  # cells
NOISE_QUANTILE = 0.75


class Residuals(NamedTuple):
    """Maps with a value for each cell, in levels of 255. Triples are Y, Cr and Cb."""

    fine: Floats  # the largest difference of brightness, blurred by one pixel
    chroma: Floats  # the largest difference of colour, blurred by two
    mean: Floats  # triples: the first less the second
    levels: Floats  # triples: the first's own mean
    contrasts: tuple[Floats, Floats]  # triples: each picture's range around the cell
    shared: Flags


class Limit(NamedTuple):
    """A difference counts above `floor`, plus the pair's own noise, plus a share of the contrast there."""

    floor: float
    noise: float  # times the usual difference in busy cells
    most: float  # for those two together, since a change all over the picture would pass for noise
    contrast: float


@dataclass(frozen=True)
class Tolerance:
    fine: Limit
    chroma: Limit
    mean: Limit


# Between a picture and a resized or recompressed copy of it.
RESAVING = Tolerance(
    fine=Limit(3, 2.5, 22, 0.04), chroma=Limit(4, 2.5, 22, 0.25), mean=Limit(2, 2.5, 8, 0.02)
)
# Between a page and a copy that is to be removable: a comma for a full stop is about one pixel.
SPARING_A_PAGE = replace(RESAVING, fine=Limit(2.5, 2, 16, 0.027))
# Once an edit's turn and tones are undone, which is never exact. On a page every mark matters.
EDITING_A_PAGE = Tolerance(
    fine=Limit(8, 2.5, 22, 0.08), chroma=Limit(12, 2.5, 30, 0.3), mean=Limit(20, 0, 20, 0.1)
)
EDITING = Tolerance(fine=Limit(20, 2.5, 36, 0.2), chroma=Limit(30, 2.5, 45, 0.4), mean=Limit(30, 0, 30, 0.2))
CLIPPED_RINGING = 0.015  # of the contrast: what is cut off around black text on white shifts its mean
FAINT_COLOR = 3  # levels
SATURATION_SHIFT = 0.04
TONE_SHIFT = 1.25  # levels by which converters' rounding may move a whole range of tones


def measure(laid: Laid) -> Residuals:
    height, width = laid.first.shape[:2]
    step = max(STRIP // width // CELL, 1) * CELL
    strips = [
        _measure(laid.first[rows], laid.second[rows], None if laid.shared is None else laid.shared[rows])
        for rows in (slice(top, top + step) for top in range(0, height, step))
    ]
    fine, chroma, mean, levels, ours, theirs, shared = map(np.concatenate, zip(*strips, strict=True))
    return Residuals(fine, chroma, mean, levels, (ours, theirs), shared)


def excess(left: Residuals, tolerance: Tolerance) -> Floats:
    """Each cell's difference as a multiple of what is tolerated there, so a change is above 1."""
    # The lower of the two, or a new mark would excuse itself.
    contrast = np.minimum(*left.contrasts)
    bright, colored = contrast[..., 0], np.maximum(contrast[..., 1], contrast[..., 2])
    busy = left.shared & (bright >= BUSY)
    if busy.sum() < FEWEST_BUSY:
        busy = left.shared
    if np.count_nonzero(left.fine[busy]) < (1 - NOISE_QUANTILE) * busy.sum():
        bright = colored = np.zeros_like(bright)  # most detail is the very same, so nothing was resampled

    def ratio(difference: Floats, limit: Limit, around: Floats) -> Floats:
        noise = np.quantile(difference[busy], NOISE_QUANTILE) if busy.any() else 0
        return difference / (min(limit.floor + limit.noise * noise, limit.most) + limit.contrast * around)

    return np.maximum(
        np.maximum(ratio(left.fine, tolerance.fine, bright), ratio(left.chroma, tolerance.chroma, colored)),
        ratio(np.abs(left.mean[..., 0]), tolerance.mean, bright),
    )


def tone_shift(left: Residuals) -> float:
    """The largest mean difference within a quarter of the picture, taken by each channel's level."""
    stride = int(left.shared.sum()) // 4096 + 1 | 1
    means, levels, contrast = (v[left.shared][::stride] for v in (left.mean, left.levels, left.contrasts[0]))
    levels, quarters = levels - means / 2, min(4, len(means) // FEWEST_BUSY + 1)
    return max(
        float(abs(means[part, channel].mean()) - CLIPPED_RINGING * contrast[part, channel].mean())
        for channel in range(3)
        for part in np.array_split(np.argsort(levels[:, channel], kind="stable"), quarters)
    )


def saturation_shift(left: Residuals) -> float:
    """By what share one's colours are stronger; less where all colours are faint."""
    if min(left.shared.shape) < 3:
        return 0
    # Over several cells, since compression bleeds the colour of thin lines into their surroundings.
    means, levels = (cv2.blur(values, (3, 3))[left.shared][:, 1:] for values in (left.mean, left.levels))
    colors = levels - 128 - means / 2
    return float(abs((means * colors).sum()) / ((colors**2).sum() + FAINT_COLOR**2 * colors.size))


def _measure(first: Bytes, second: Bytes, shared: Flags | None) -> tuple[Array, ...]:
    ours, theirs = (_padded(cv2.cvtColor(pixels, cv2.COLOR_RGB2YCrCb)) for pixels in (first, second))
    bright = cv2.subtract(cv2.extractChannel(ours, 0), cv2.extractChannel(theirs, 0), dtype=cv2.CV_32F)
    ours, theirs = _shrunk(ours, 2), _shrunk(theirs, 2)
    halved = cv2.subtract(ours, theirs, dtype=cv2.CV_32F)
    whole_cells = np.ones((len(bright) // CELL, bright.shape[1] // CELL), bool)
    if shared is not None:
        outside = _padded((~shared).view(np.uint8))
        bright[outside > 0], halved[_largest(outside, 2) > 0] = 0, 0
        whole_cells = _largest(outside, CELL) == 0
    fine = _largest(np.abs(cv2.GaussianBlur(bright, (5, 5), 1)), CELL)
    chroma = _largest(np.abs(cv2.GaussianBlur(halved, (5, 5), 1)), CELL // 2)
    around, middle = np.ones((CELL, CELL), np.uint8), np.s_[CELL // 4 :: CELL // 2, CELL // 4 :: CELL // 2]
    contrasts = (cv2.morphologyEx(p, cv2.MORPH_GRADIENT, around)[middle] for p in (ours, theirs))
    return (
        fine,
        np.maximum(chroma[..., 1], chroma[..., 2]),
        _shrunk(halved, CELL // 2),
        _shrunk(ours, CELL // 2).astype(np.float32),
        *(contrast.astype(np.float32) for contrast in contrasts),
        whole_cells,
    )


def _padded(pixels: Array) -> Array:
    below, right = (-side % CELL for side in pixels.shape[:2])
    return cv2.copyMakeBorder(pixels, 0, below, 0, right, cv2.BORDER_REFLECT) if below or right else pixels


def _shrunk(pixels: Array, factor: int) -> Array:
    size = pixels.shape[1] // factor, pixels.shape[0] // factor
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)


def _largest(values: Array, side: int) -> Array:
    """In each square of that side."""
    return cv2.dilate(values, np.ones((side, side), np.uint8), anchor=(0, 0))[::side, ::side].copy()
