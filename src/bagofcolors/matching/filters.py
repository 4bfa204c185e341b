"""Blurring and warping small pictures. An image here is float32, with rows, columns and channels."""

import numpy as np

from bagofcolors.core.arrays import Floats
from bagofcolors.jit import kernel

FINE, COARSE = 0.7, 2.5  # pixels: the band of detail that survives both compression and other light


@kernel
def blur(image: Floats, sigma: float, step: int) -> Floats:
    """By a Gaussian, keeping every `step`-th row and column from the middle of the first step."""
    height, width, depth = image.shape
    reach = int(2 * sigma + 0.5)
    taps, total = np.empty(2 * reach + 1, np.float32), 0.0
    for tap in range(len(taps)):
        taps[tap] = np.exp(-0.5 * ((tap - reach) / sigma) ** 2)
        total += taps[tap]
    result = np.zeros((max(height // step, 1), max(width // step, 1), depth), np.float32)
    rows, lines = image.reshape(height, -1), result.reshape(len(result), -1)
    padded, whole = np.empty((width + 2 * reach) * depth, np.float32), np.empty(width * depth, np.float32)
    middle = padded[reach * depth : (reach + width) * depth]
    for y in range(len(result)):
        middle[:] = 0
        for tap in range(len(taps)):
            source = rows[min(max(y * step + (step - 1) // 2 + tap - reach, 0), height - 1)]
            _add(middle, source, np.float32(taps[tap] / total))
        for x in range(reach):
            for channel in range(depth):
                padded[x * depth + channel] = middle[channel]
                padded[(reach + width + x) * depth + channel] = middle[(width - 1) * depth + channel]
        line = lines[y] if step == 1 else whole
        line[:] = 0
        for tap in range(len(taps)):
            _add(line, padded[tap * depth :], np.float32(taps[tap] / total))
        for x in range(result.shape[1] if step > 1 else 0):
            for channel in range(depth):
                result[y, x, channel] = whole[min(x * step + (step - 1) // 2, width - 1) * depth + channel]
    return result


@kernel
def _add(total: Floats, values: Floats, weight: float) -> None:
    for n in range(len(total)):
        total[n] += weight * values[n]


def band_pass(image: Floats) -> Floats:
    return blur(image, FINE, 1) - blur(image, COARSE, 1)


@kernel
def sample(grey: Floats, places: Floats) -> Floats:
    """One channel, bilinearly, at each x and y of `places`. Beyond the image its rim goes on."""
    height, width, _ = grey.shape
    result = np.empty((places.shape[0], places.shape[1], 1), np.float32)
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
    """Where the matrix takes each pixel, once it is moved by its shift. Past the horizon, far away."""
    places = np.empty(shifts.shape, np.float32)
    a, b, c, d, e, f = matrix[0, 0], matrix[0, 1], matrix[0, 2], matrix[1, 0], matrix[1, 1], matrix[1, 2]
    g, h, i = matrix[2, 0], matrix[2, 1], matrix[2, 2]
    for row in range(shifts.shape[0]):
        for column in range(shifts.shape[1]):
            x, y = column + shifts[row, column, 0], row + shifts[row, column, 1]
            nearness = 1 / max(g * x + h * y + i, 1e-9)
            places[row, column, 0] = (a * x + b * y + c) * nearness
            places[row, column, 1] = (d * x + e * y + f) * nearness
    return places
