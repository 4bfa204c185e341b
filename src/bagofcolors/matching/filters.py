"""Blurring and warping small pictures. An image here is float32, with rows, columns and channels."""

import numpy as np

from bagofcolors.core.arrays import Floats
from bagofcolors.jit import empty, kernel, zeros
from bagofcolors.jit.vectors import LANES, load, repeat, store

RUN = 2 * LANES  # values at a time; an image that is blurred with a step has no more channels
FINE, COARSE = 0.7, 2.5  # pixels: the band of detail that survives both compression and other light


@kernel
def blur(image: Floats, sigma: float, step: int) -> Floats:
    """By a Gaussian, keeping every `step`-th row and column from the middle of the first step.

    It goes down and then across. Runs spill past a row's end, so each array has room for one more.
    """
    height, width, depth = image.shape
    rows, columns = max(height // step, 1), max(width // step, 1)
    reach, length, first = int(2 * sigma + 0.5), width * depth, (step - 1) // 2
    taps, result = _taps(sigma, reach), empty(rows * columns * depth + RUN, np.float32)
    source, line = empty(image.size + RUN, np.float32), zeros(length + 2 * reach * depth + RUN, np.float32)
    for n, value in enumerate(image.reshape(-1)):
        source[n] = value
    source[image.size :] = 0
    for y in range(rows):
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
    return result[:-RUN].reshape(rows, columns, depth)


@kernel
def _taps(sigma: float, reach: int) -> Floats:
    taps, total = empty(2 * reach + 1, np.float32), 0.0
    for tap in range(len(taps)):
        taps[tap] = np.exp(-0.5 * ((tap - reach) / sigma) ** 2)
        total += taps[tap]
    for tap in range(len(taps)):
        taps[tap] /= total
    return taps


@kernel
def band_pass(image: Floats, weights: Floats) -> Floats:
    """Its detail, times a weight for each pixel."""
    detail = blur(image, FINE, 1)
    fine, coarse, factors = detail.reshape(-1), blur(image, COARSE, 1).reshape(-1), weights.reshape(-1)
    for n in range(len(fine)):
        fine[n] = (fine[n] - coarse[n]) * factors[n]
    return detail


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


@kernel
def project(matrix: Floats, shifts: Floats) -> Floats:
    """Where nine float32 values of a matrix take each pixel, once it is moved by its shift. Past the horizon,
    far away."""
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
