"""Pixels to palette counts: the contrast stretch and the histogram of the global signature."""

import sys

import numpy as np
from PIL import Image

from bagofcolors.core.arrays import Bytes, Floats, Integers
from bagofcolors.core.errors import UsageError
from bagofcolors.features.palette import Palette

PIXELS = 16384
STRETCH_TAIL = 1e-4
MOST_STRETCH = 5
NO_STRETCH = np.ones(256, np.float32)


def shrink(image: Bytes, area: int = PIXELS) -> Bytes:
    """To about `area` pixels, keeping the aspect ratio. A picture that is not much larger is left alone."""
    height, width = image.shape[:2]
    if height * width <= 1.1 * area:
        return image
    factor = (area / (height * width)) ** 0.5
    size = max(1, min(area, round(width * factor))), max(1, min(area, round(height * factor)))
    return np.asarray(Image.fromarray(image).resize(size, Image.Resampling.BILINEAR, reducing_gap=1.5))


def stretch_gains(image: Bytes, alpha: Bytes | None = None) -> Floats:
    """For each brightness (the largest of R, G and B), the factor that stretches it over 0 to 255."""
    brightness = np.maximum(np.maximum(image[..., 0], image[..., 1]), image[..., 2])
    weights = None if alpha is None else alpha.ravel()
    below = np.cumsum(np.bincount(brightness.ravel(), weights, minlength=256))
    low, high = np.searchsorted(below, below[-1] * np.array([STRETCH_TAIL, 1 - STRETCH_TAIL]))
    # A range too narrow to stretch fully widens about its own place, so a flat colour stays itself.
    span = max(high - low, 255 / MOST_STRETCH)
    black = low - (span - (high - low)) * low / max(255 - (high - low), 1)
    values = np.arange(256)
    return np.asarray(np.clip((values - black) * 255 / span, 0, 255) / np.maximum(values, 1), np.float32)


def label_pixels(image: Bytes, palette: Palette, gains: Floats = NO_STRETCH) -> Integers:
    """The number of each pixel's palette colour, after multiplying it by the gain for its brightness."""
    # Loading Numba takes as long as NumPy needs for thousands of pictures, so colour alone does without.
    if "numba" not in sys.modules:
        return _label_with_numpy(image, gains, palette.table)
    from bagofcolors.features import labelling

    return labelling.label(image, gains, palette.table)


def _label_with_numpy(image: Bytes, gains: Floats, table: Integers) -> Integers:
    planes = np.ascontiguousarray(np.moveaxis(image, 2, 0))
    if gains is not NO_STRETCH:
        planes = (planes * gains.take(planes.max(axis=0)) + np.float32(0.5)).astype(np.uint8)
    red, green, blue = (planes >> 2).astype(np.uint32)
    return np.asarray(table.ravel().take(red << 12 | green << 6 | blue), np.uint16)


def count_labels(labels: Integers, colors: int, alpha: Bytes | None = None) -> Floats:
    weights = None if alpha is None else alpha.ravel() / 255
    return np.bincount(labels.ravel(), weights, minlength=colors).astype(np.float32)


def color_histogram(image: Bytes, palette: Palette, stretch: bool = True) -> Floats:
    """Count how many of an image's pixels are nearest to each colour of a palette.

    `image` is a (height, width, 3) uint8 RGB array; a large one is first shrunk to about 16,384 pixels.
    `palette` gives the colours, and the result has one count for each. With `stretch`, the image's
    brightness is first stretched over the whole range, so that a dull copy counts much as the original does.
    """
    if image.dtype != np.uint8 or image.ndim != 3 or image.shape[2] != 3 or not image.size:
        raise UsageError(
            f"An image must be a (height, width, 3) uint8 array, not {image.shape} {image.dtype}."
        )
    small = shrink(image)
    return count_labels(
        label_pixels(small, palette, stretch_gains(small) if stretch else NO_STRETCH), len(palette)
    )
