"""The Gaussian pyramid (Lowe, 2004).

Lowe doubles the image to reach fine scales, which is three quarters of his pyramid's cost. Here the
first octave stays at the image's own resolution and starts `FINE_LEVELS` steps of blur lower.
Coordinates: the centre of the top-left pixel is (0, 0), x runs right and y down.
"""

from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from bagofcolors.core.arrays import Floats, Integers
from bagofcolors.jit import aligned_empty, empty, kernel, zeros
from bagofcolors.jit.vectors import LANES, load, multiply_add, store

STEPS = 3  # levels to an octave
OCTAVE_SIGMA = 1.6
FINE_LEVELS = 2
CAMERA_SIGMA = 0.5
BORDER = 4
SMALLEST_SIDE = 2 * BORDER + 4
OFFSET, HEIGHT, WIDTH, STRIDE, OCTAVE, STEP = range(6)  # the columns of a layout
DOWN, ACROSS = 2 * LANES, 4 * LANES  # pixels of a row that each pass of the blur takes at once


@dataclass(frozen=True)
class Pyramid:
    """Every level in one buffer, so that a kernel can sample any of them.

    Rows are padded to whole vectors, and `ACROSS` spare values follow the last. Padding holds anything.
    """

    pixels: Floats
    layout: Integers  # a row a level

    def level(self, number: int) -> Floats:
        offset, height, width, stride = self.layout[number, :OCTAVE]
        return self.pixels[offset : offset + height * stride].reshape(height, stride)[:, :width]


def build_pyramid(grey: Floats) -> Pyramid:
    """Blur a float32 image, at least SMALLEST_SIDE a side, ever more."""
    layout, size = _layout(*grey.shape)
    pyramid = Pyramid(aligned_empty(size + ACROSS, np.float32), layout)
    pyramid.level(2)[:] = grey  # it waits in the place of a level that is made later
    _fill_levels(pyramid.pixels, layout, *_taps())
    return pyramid


@lru_cache(64)
def _layout(height: int, width: int) -> tuple[Integers, int]:
    levels, offset, octave = [], 0, 0
    while min(height, width) >= SMALLEST_SIDE:
        stride = -(-width // LANES) * LANES
        for step in range(0 if octave else -FINE_LEVELS, STEPS + 3):
            levels.append((offset, height, width, stride, octave, step))
            offset += height * stride
        height, width, octave = (height + 1) // 2, (width + 1) // 2, octave + 1
    return np.array(levels, np.int64), offset


@cache
def _taps() -> tuple[Floats, Integers]:
    """For each step, the centre and one side of the Gaussian that leads to it; and how far each reaches."""
    blurs = np.array([CAMERA_SIGMA, *OCTAVE_SIGMA * 2 ** (np.arange(-FINE_LEVELS, STEPS + 3) / STEPS)])
    sigmas = np.sqrt(np.diff(blurs**2))[:, None]
    radii = (3 * sigmas).astype(np.int64) + 1
    reach = np.arange(radii.max() + 1)
    sides = np.exp(-0.5 * (reach / sigmas) ** 2) * (reach <= radii)
    return (sides / (2 * sides.sum(axis=1, keepdims=True) - 1)).astype(np.float32), radii.ravel()


@kernel
def _fill_levels(pixels: Floats, layout: Integers, taps: Floats, radii: Integers) -> None:
    for number in range(len(layout)):
        level = layout[number]
        if level[OCTAVE] and not level[STEP]:
            twice = layout[number - 3]
            for y in range(level[HEIGHT]):
                source, target = twice[OFFSET] + 2 * y * twice[STRIDE], level[OFFSET] + y * level[STRIDE]
                for x in range(level[WIDTH]):
                    pixels[np.uint64(target + x)] = pixels[np.uint64(source + 2 * x)]
        else:
            step = level[STEP] + FINE_LEVELS
            _blur(pixels, layout[number - 1 if number else 2, OFFSET], level, taps[step], radii[step])


@kernel
def _blur(pixels: Floats, source: int, level: Integers, taps: Floats, radius: int) -> None:
    """Make `level` from the image at `source`, by a separable convolution with the edge pixels repeated.

    The end of a row spills into the rows after it, which are written later.
    """
    target, height, width, stride = level[OFFSET], level[HEIGHT], level[WIDTH], level[STRIDE]
    upper = LANES  # where each of two half-blurred rows starts; no radius is larger
    lower = upper + stride + ACROSS + 2 * LANES
    rows = zeros(2 * lower, np.float32)
    to_line = int(-np.int64(rows.ctypes.data // 4) % LANES)
    upper, lower = upper + to_line, lower + to_line
    highs, lows = empty(radius + 1, np.int64), empty(radius + 1, np.int64)
    for y in range(0, height, 2):
        # Two rows at once, since each needs what the other has just loaded.
        for reach in range(radius + 1):
            highs[reach] = source + max(y - reach, 0) * stride
            lows[reach] = source + min(y + 1 + reach, height - 1) * stride
        for x in range(0, width, DOWN):
            above, below = load(pixels, highs[0] + x, DOWN), load(pixels, lows[0] + x, DOWN)
            first, second = taps[0] * above, taps[0] * below
            for reach in range(1, radius + 1):
                higher, deeper = load(pixels, highs[reach] + x, DOWN), load(pixels, lows[reach] + x, DOWN)
                first = multiply_add(taps[reach], higher + below, first)
                second = multiply_add(taps[reach], above + deeper, second)
                above, below = higher, deeper
            store(rows, upper + x, first)
            store(rows, lower + x, second)
        for row in range(y, min(y + 2, height)):
            start = upper if row == y else lower
            for reach in range(1, radius + 1):
                rows[start - reach], rows[start + width - 1 + reach] = rows[start], rows[start + width - 1]
            for x in range(0, width, ACROSS):
                blurred = taps[0] * load(rows, start + x, ACROSS)
                for reach in range(1, radius + 1):
                    sides = load(rows, start + x - reach, ACROSS) + load(rows, start + x + reach, ACROSS)
                    blurred = multiply_add(taps[reach], sides, blurred)
                store(pixels, target + row * stride + x, blurred)
