"""Kernels that map each pixel to one number, in a module of their own because Numba is slow to load."""

import numpy as np

from bagofcolors.core.arrays import Bytes, Floats, Integers
from bagofcolors.jit import kernel, read_only


def label(image: Bytes, gains: Floats, table: Integers) -> Integers:
    labels = np.empty(image.shape[:2], np.uint16)
    pixels = np.ascontiguousarray(image).ravel()
    _label(*map(read_only, (pixels, gains, table.ravel())), labels.ravel())
    return labels


@kernel
def _label(pixels: Bytes, gains: Floats, table: Integers, labels: Integers) -> None:
    half, two = np.float32(0.5), np.uint32(2)
    for n in range(len(labels)):
        red, green, blue = pixels[3 * n], pixels[3 * n + 1], pixels[3 * n + 2]
        gain = gains[max(red, green, blue)]
        r, g, b = np.uint32(red * gain + half), np.uint32(green * gain + half), np.uint32(blue * gain + half)
        labels[n] = table[np.uint32((r >> two << 12) | (g >> two << 6) | (b >> two))]


def luma(image: Bytes) -> Bytes:
    """What Pillow's `convert("L")` gives, without its two copies."""
    levels = np.empty(image.shape[:2], np.uint8)
    _luma(read_only(image).ravel(), levels.ravel())
    return levels


@kernel
def _luma(pixels: Bytes, levels: Bytes) -> None:
    for n in range(len(levels)):
        total = pixels[3 * n] * 19595 + pixels[3 * n + 1] * 38470 + pixels[3 * n + 2] * 7471
        levels[n] = np.uint32(total + 0x8000) >> 16
