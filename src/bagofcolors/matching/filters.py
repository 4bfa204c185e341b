"""Blurring and warping small pictures. An image here is float32, with rows, columns and channels."""

from functools import lru_cache

import numpy as np

from bagofcolors.core.arrays import Floats
from bagofcolors.jit import empty, kernel, zeros
from bagofcolors.jit.vectors import LANES, load, repeat, store

RUN = 2 * LANES  # values at a time; an image that is blurred with a step has no more channels
FINE, COARSE = 0.7, 2.5  # pixels: the band of detail that survives both compression and other light


def blur(image: Floats, sigma: float, step: int) -> Floats:
    """By a Gaussian, keeping every `step`-th row and column from the middle of the first step."""
    height, width, depth = image.shape
    rows, columns = max(height // step, 1), max(width // step, 1)
    result = np.empty(rows * columns * depth + RUN, np.float32)
    _convolve(image.reshape(-1), height, width, depth, _taps(sigma), step, result)
    return result[:-RUN].reshape(rows, columns, depth)


@lru_cache(32)
def _taps(sigma: float) -> Floats:
    reach = int(2 * sigma + 0.5)
    taps = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    return np.asarray(taps / taps.sum(), np.float32)


@kernel
def _convolve(
    image: Floats, height: int, width: int, depth: int, taps: Floats, step: int, result: Floats
) -> None:
    """Down and then across. Runs spill past a row's end, so what is read or written has room for one more."""
    reach, length, first = len(taps) // 2, width * depth, (step - 1) // 2
    source = zeros(len(image) + RUN, np.float32)
    line = zeros(length + 2 * reach * depth + RUN, np.float32)
    for n in range(len(image)):
        source[n] = image[n]
    columns = max(width // step, 1)
    for y in range(max(height // step, 1)):
        for x in range(0, length, RUN):
            total = repeat(np.float32(0), RUN)
            for tap in range(len(taps)):
                row = min(max(y * step + first + tap - reach, 0), height - 1)
                total += load(source, row * length + x, RUN) * taps[tap]
            store(line, reach * depth + x, total)
        for n in range(reach * depth):  # the rim goes on
            line[reach * depth - 1 - n] = line[reach * depth - 1 - n + depth]
            line[reach * depth + length + n] = line[reach * depth + length + n - depth]
        # With a step, a run starts at each pixel that is kept, and the next overwrites all but its channels.
        for x in range(0, columns * depth, RUN if step == 1 else depth):
            start = x if step == 1 else min(x * step + first * depth, length - depth)
            total = repeat(np.float32(0), RUN)
            for tap in range(len(taps)):
                total += load(line, start + tap * depth, RUN) * taps[tap]
            store(result, y * columns * depth + x, total)


def band_pass(image: Floats) -> Floats:
    return blur(image, FINE, 1) - blur(image, COARSE, 1)


@kernel
def sample(grey: Floats, places: Floats) -> Floats:
    """One channel, bilinearly, at each x and y of `places`. Beyond the image its rim goes on."""
    height, width, _ = grey.shape
    result = empty((places.shape[0], places.shape[1], 1), np.float32)
    levels, points, found = grey.reshape(-1), places.reshape(-1), result.reshape(-1)
    zero, right, bottom = np.float32(0), np.float32(max(width - 1.01, 0)), np.float32(max(height - 1.01, 0))
    across, down = np.uint32(min(width - 1, 1)), np.uint32(width * min(height - 1, 1))
    for n in range(len(found)):
        u, v = min(max(points[2 * n], zero), right), min(max(points[2 * n + 1], zero), bottom)
        x, y = np.int32(u), np.int32(v)
        at, u, v = np.uint32(y * width + x), u - np.float32(x), v - np.float32(y)
        upper = levels[at] + u * (levels[at + across] - levels[at])
        lower = levels[at + down] + u * (levels[at + down + across] - levels[at + down])
        found[n] = upper + v * (lower - upper)
    return result


def project(matrix: Floats, shifts: Floats) -> Floats:
    """Where the matrix takes each pixel, once it is moved by its shift. Past the horizon, far away."""
    return np.asarray(_project(matrix.astype(np.float32).ravel(), shifts))


@kernel
def _project(matrix: Floats, shifts: Floats) -> Floats:
    height, width, _ = shifts.shape
    places = empty(shifts.shape, np.float32)
    a, b, c, d, e, f, g, h, i = matrix
    for row in range(height):
        moves, line = shifts[row].reshape(-1), places[row].reshape(-1)
        for column in range(width):
            x, y = np.float32(np.int32(column)) + moves[2 * column], np.float32(row) + moves[2 * column + 1]
            nearness = np.float32(1) / max(g * x + h * y + i, np.float32(1e-9))
            line[2 * column] = (a * x + b * y + c) * nearness
            line[2 * column + 1] = (d * x + e * y + f) * nearness
    return places
