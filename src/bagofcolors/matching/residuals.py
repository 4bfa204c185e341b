"""What is left when one aligned picture is taken from another, and where that is more than noise."""

from typing import NamedTuple

import cv2
import numpy as np

from bagofcolors.core.arrays import Array, Bytes, Flags, Floats
from bagofcolors.matching.alignment import Laid
from bagofcolors.matching.layout import sample_colors

CELL = 8  # pixels
STRIP = 1 << 21  # pixels at a time, which bounds the memory
NOISE, MOST_NOISE = 2.5, 17  # times the usual difference in busy cells; and in levels
FLOOR, CONTRAST_SHARE = 3.0, 0.035  # a prominence of 1, in levels and as a share of the contrast there
BLEEDING = 0.22  # of the contrast in colour, which most encoders store at half the size


class Residuals(NamedTuple):
    """Maps with a value for each cell, in levels of 255. Triples are Y, Cr and Cb."""

    fine: Floats  # the largest difference of brightness, blurred by one pixel
    chroma: Floats  # the largest difference of colour, blurred by two
    mean: Floats  # triples: the first less the second
    levels: Floats  # triples: the first's own mean
    contrasts: tuple[Floats, Floats]  # triples: each picture's range around the cell
    shared: Flags


def measure(laid: Laid) -> Residuals:
    height, width = laid.first.shape[:2]
    step = max(STRIP // width // CELL, 1) * CELL
    strips = [
        _measure(laid.first[rows], laid.second[rows], None if laid.shared is None else laid.shared[rows])
        for rows in (slice(top, top + step) for top in range(0, height, step))
    ]
    fine, chroma, mean, levels, ours, theirs, shared = map(np.concatenate, zip(*strips, strict=True))
    return Residuals(fine, chroma, mean, levels, (ours, theirs), shared)


def prominence(left: Residuals) -> Floats:
    """How far each cell's difference stands out from the pair's own noise. Saving again stays under 1."""
    contrast = np.minimum(*left.contrasts)  # the lower of the two, or a new mark would excuse itself
    bright, colored = contrast[..., 0], contrast[..., 1:].max(axis=2)
    if not left.shared.any():
        return np.zeros_like(bright)
    # The noise of compression is measured where there is something to compress.
    busy = left.shared & (bright >= bright[left.shared].mean())
    fine, chroma = (
        difference - min(NOISE * np.quantile(difference[busy], 0.75), MOST_NOISE)
        for difference in (left.fine, left.chroma)
    )
    if np.quantile(left.fine[busy], 0.75) == 0:  # most detail is the very same, so nothing was resampled
        bright = colored = np.zeros_like(bright)
    return np.asarray(
        np.maximum(
            fine / (FLOOR + CONTRAST_SHARE * bright),
            (chroma - BLEEDING * colored) / (1.5 * FLOOR + CONTRAST_SHARE * colored),
        )
    )


def tone_shift(left: Residuals) -> float:
    """The largest mean difference within a quarter of the picture, taken by each channel's level."""
    stride = int(left.shared.sum()) // 4096 + 1 | 1
    means, levels, contrast = (v[left.shared][::stride] for v in (left.mean, left.levels, left.contrasts[0]))
    levels, quarters = levels - means / 2, min(4, len(means) // 32 + 1)
    return max(  # the ringing that is clipped around black text on white shifts its mean
        float(abs(means[part, channel].mean()) - CONTRAST_SHARE / 2 * contrast[part, channel].mean())
        for channel in range(3)
        for part in np.array_split(np.argsort(levels[:, channel], kind="stable"), quarters)
    )


def hue_agreement(laid: Laid) -> float:
    """The cosine between the two pictures' colours, which brightness and saturation leave alone."""
    samples = (sample_colors(cv2.blur(pixels, (CELL, CELL)), laid.shared) for pixels in laid[:2])
    ours, theirs = (colors - colors.mean(axis=1, keepdims=True) for colors in samples)
    return float(((ours * theirs).sum() + ours.size) / (np.sqrt((ours**2).sum() * (theirs**2).sum()) + 1e-9))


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
