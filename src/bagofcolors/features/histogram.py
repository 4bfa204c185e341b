"""Pixels to palette counts: the contrast stretch and the histogram of the global signature."""

import numpy as np
from PIL import Image

from bagofcolors.arrays import Bytes, Floats, Integers
from bagofcolors.errors import UsageError
from bagofcolors.features.palette import Palette
from bagofcolors.jit import kernel, read_only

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
    labels = np.empty(image.shape[:2], np.uint16)
    pixels = np.ascontiguousarray(image).ravel()
    _label(*map(read_only, (pixels, gains, palette.table.ravel())), labels.ravel())
    return labels


def count_labels(labels: Integers, colors: int, alpha: Bytes | None = None) -> Floats:
    weights = None if alpha is None else alpha.ravel() / 255
    return np.bincount(labels.ravel(), weights, minlength=colors).astype(np.float32)


def color_histogram(image: Bytes, palette: Palette, stretch: bool = True) -> Floats:
    """How many of about 16,384 pixels of a (height, width, 3) uint8 RGB image are nearest to each colour."""
    if image.dtype != np.uint8 or image.ndim != 3 or image.shape[2] != 3 or not image.size:
        raise UsageError(
            f"An image must be a (height, width, 3) uint8 array, not {image.shape} {image.dtype}."
        )
    small = shrink(image)
    return count_labels(
        label_pixels(small, palette, stretch_gains(small) if stretch else NO_STRETCH), len(palette)
    )


@kernel
def _label(pixels: Bytes, gains: Floats, table: Integers, labels: Integers) -> None:
    half, two = np.float32(0.5), np.uint32(2)
    for n in range(len(labels)):
        red, green, blue = pixels[3 * n], pixels[3 * n + 1], pixels[3 * n + 2]
        gain = gains[max(red, green, blue)]
        r, g, b = np.uint32(red * gain + half), np.uint32(green * gain + half), np.uint32(blue * gain + half)
        labels[n] = table[np.uint32((r >> two << 12) | (g >> two << 6) | (b >> two))]
