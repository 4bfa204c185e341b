"""The Gaussian pyramid and its difference-of-Gaussian extrema (Lowe, 2004).

Lowe doubles the image to reach fine scales, which is three quarters of his pyramid's cost. Here the
first octave stays at the image's own resolution and starts `FINE_LEVELS` steps of blur lower.
Coordinates: the centre of the top-left pixel is (0, 0), x runs right and y down.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from bagofcolors.arrays import Floats, Integers
from bagofcolors.jit import kernel, reordering_kernel

STEPS = 3  # levels to an octave
OCTAVE_SIGMA = 1.6
FINE_LEVELS = 2
CAMERA_SIGMA = 0.5
EDGE_RATIO = 10.0
BORDER = 4
SMALLEST_SIDE = 2 * BORDER + 4


@dataclass(frozen=True)
class Pyramid:
    """Every level in one buffer, so that a kernel can sample any of them."""

    pixels: Floats
    layout: Integers  # a row a level: offset, height, width, octave
    sigmas: Floats  # each level's blur, in its own pixels

    def octave(self, number: int) -> tuple[int, Floats]:
        """The number of the octave's first level, and its levels as (levels, height, width)."""
        levels = np.flatnonzero(self.layout[:, 3] == number)
        offset, height, width, _ = self.layout[levels[0]]
        block = self.pixels[offset : offset + len(levels) * height * width]
        return int(levels[0]), block.reshape(-1, height, width)

    @property
    def octaves(self) -> int:
        return int(self.layout[-1, 3]) + 1


def build_pyramid(grey: Floats) -> Pyramid:
    """Blur a float32 image, at least SMALLEST_SIDE a side, ever more."""
    height, width = grey.shape
    layout, sigmas, offset, octave = [], [], 0, 0
    while min(height, width) >= SMALLEST_SIDE:
        for step in range(0 if octave else -FINE_LEVELS, STEPS + 3):
            layout.append((offset, height, width, octave))
            sigmas.append(OCTAVE_SIGMA * 2 ** (step / STEPS))
            offset += height * width
        height, width, octave = (height + 1) // 2, (width + 1) // 2, octave + 1
    pyramid = Pyramid(np.empty(offset, np.float32), np.array(layout), np.array(sigmas))
    for octave in range(pyramid.octaves):
        first, levels = pyramid.octave(octave)
        if octave:
            levels[0] = pyramid.octave(octave - 1)[1][-3, ::2, ::2]
        else:
            blur(grey, _taps(CAMERA_SIGMA, sigmas[0]), levels[0])
        for level in range(1, len(levels)):
            blur(levels[level - 1], _taps(sigmas[first + level - 1], sigmas[first + level]), levels[level])
    return pyramid


def find_extrema(pyramid: Pyramid, contrast: float) -> Floats:
    """Rows of x, y and σ in the image's pixels, the response, and the level in which it was found."""
    found = []
    for octave in range(pyramid.octaves):
        first, levels = pyramid.octave(octave)
        points = np.empty((levels[0].size // 8, 5), np.float32)
        points = points[: _extrema(levels, np.float32(contrast / STEPS), points)]
        points[:, 2] = pyramid.sigmas[first] * 2 ** (points[:, 2] / STEPS)
        points[:, :3] *= 2**octave
        points[:, 4] += first
        found.append(points)
    return np.concatenate(found)


@cache
def _taps(have: float, want: float) -> Floats:
    """The centre and one side of the Gaussian that takes a blur of `have` to `want`."""
    sigma = np.sqrt(want**2 - have**2)
    side = np.exp(-0.5 * (np.arange(int(3 * sigma) + 2) / sigma) ** 2)
    return np.asarray(side / (2 * side.sum() - 1), np.float32)


@reordering_kernel
def blur(source: Floats, taps: Floats, target: Floats) -> None:
    """Separable symmetric convolution, with the edge pixels repeated."""
    height, width = source.shape
    radius = len(taps) - 1
    padded = np.empty(width + 2 * radius, np.float32)
    middle = padded[radius : radius + width]
    for y in range(height):
        row, out, centre = source[y], target[y], taps[0]
        for x in range(width):
            middle[x] = centre * row[x]
        for reach in range(1, radius + 1):
            above, below, tap = source[max(y - reach, 0)], source[min(y + reach, height - 1)], taps[reach]
            for x in range(width):
                middle[x] += tap * (above[x] + below[x])
        for x in range(radius):
            padded[x] = middle[0]
            padded[radius + width + x] = middle[width - 1]
        for x in range(width):
            out[x] = centre * middle[x]
        for reach in range(1, radius + 1):
            left, right, tap = padded[radius - reach :], padded[radius + reach :], taps[reach]
            for x in range(width):
                out[x] += tap * (left[x] + right[x])


@kernel
def _extrema(levels: Floats, threshold: np.float32, points: Floats) -> int:
    """Fill `points` with x, y, fractional level, response and level; return how many there are."""
    depth, height, width = levels.shape
    # Differences are made a row at a time into a ring of three rows, and so stay in the cache.
    ring = np.zeros((depth - 1, 3, width), np.float32)
    flags = np.zeros((width + 7) // 8 * 8, np.uint8)
    flag_words = flags.view(np.uint64)
    cube = np.empty((3, 3, 3), np.float32)
    count = 0
    for newest in range(BORDER - 1, height - BORDER + 1):
        for level in range(depth - 1):
            sharp, soft, out = levels[level, newest], levels[level + 1, newest], ring[level, newest % 3]
            for x in range(width):
                out[x] = soft[x] - sharp[x]
        y = newest - 1
        if y < BORDER:
            continue
        for level in range(1, depth - 2):
            up, row, down = ring[level, (y - 1) % 3], ring[level, y % 3], ring[level, (y + 1) % 3]
            finer, coarser = ring[level - 1, y % 3], ring[level + 1, y % 3]
            for x in range(width - 2):
                a, b, c, d, e = up[x], up[x + 1], up[x + 2], row[x], finer[x + 1]
                f, g, h, i, j = down[x], down[x + 1], down[x + 2], row[x + 2], coarser[x + 1]
                value = row[x + 1]
                peak = value > max(a, b, c, d, e, threshold), value >= max(f, g, h, i, j)
                pit = value < min(a, b, c, d, e, -threshold), value <= min(f, g, h, i, j)
                flags[x + 1] = (peak[0] & peak[1]) | (pit[0] & pit[1])
            for word in range(len(flag_words)):
                if not flag_words[word]:
                    continue
                for x in range(max(8 * word, BORDER), min(8 * word + 8, width - BORDER)):
                    if not flags[x] or count == len(points):
                        continue
                    sign, highest = np.float32(1 if row[x] > 0 else -1), np.float32(0)
                    for dy in range(3):
                        slot = (y - 1 + dy) % 3
                        for ds in range(3):
                            for dx in range(3):
                                cube[ds, dy, dx] = sign * ring[level - 1 + ds, slot, x - 1 + dx]
                                highest = max(highest, cube[ds, dy, dx])
                    if highest > cube[1, 1, 1]:
                        continue
                    along_x, along_y, along_scale, response = _refine(cube)
                    if response > 0:
                        points[count, 0], points[count, 1] = x + along_x, y + along_y
                        points[count, 2], points[count, 3] = level + along_scale, response
                        points[count, 4] = level
                        count += 1
    return count


@kernel
def _refine(cube: Floats) -> tuple[float, float, float, float]:
    """Offset and height of the quadratic through a peak's neighbours; height 0 for a ridge."""
    centre = float(cube[1, 1, 1])
    xx = cube[1, 1, 2] + cube[1, 1, 0] - 2 * centre
    yy = cube[1, 2, 1] + cube[1, 0, 1] - 2 * centre
    ss = cube[2, 1, 1] + cube[0, 1, 1] - 2 * centre
    xy = (cube[1, 2, 2] - cube[1, 2, 0] - cube[1, 0, 2] + cube[1, 0, 0]) / 4
    xs = (cube[2, 1, 2] - cube[2, 1, 0] - cube[0, 1, 2] + cube[0, 1, 0]) / 4
    ys = (cube[2, 2, 1] - cube[2, 0, 1] - cube[0, 2, 1] + cube[0, 0, 1]) / 4
    plane = xx * yy - xy * xy
    if (xx + yy) ** 2 * EDGE_RATIO >= (EDGE_RATIO + 1) ** 2 * plane:
        return 0.0, 0.0, 0.0, 0.0
    gx = (cube[1, 1, 2] - cube[1, 1, 0]) / 2
    gy = (cube[1, 2, 1] - cube[1, 0, 1]) / 2
    gs = (cube[2, 1, 1] - cube[0, 1, 1]) / 2
    # Eliminate x and y, solve for the scale, and substitute back.
    drift_x, drift_y = (yy * xs - xy * ys) / plane, (xx * ys - xy * xs) / plane
    base_x, base_y = (xy * gy - yy * gx) / plane, (xy * gx - xx * gy) / plane
    curvature = min(ss - xs * drift_x - ys * drift_y, -1e-12)
    ds = min(max(-(gs + xs * base_x + ys * base_y) / curvature, -0.7), 0.7)
    dx, dy = base_x - drift_x * ds, base_y - drift_y * ds
    if abs(dx) > 1.5 or abs(dy) > 1.5:
        return 0.0, 0.0, 0.0, 0.0
    return dx, dy, ds, centre + (gx * dx + gy * dy + gs * ds) / 2
