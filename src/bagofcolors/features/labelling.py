"""The kernel behind `histogram.label_pixels`, in a module of its own because Numba is slow to load."""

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
