"""SIFT keypoints and RootSIFT descriptors (Lowe, 2004; Arandjelović and Zisserman, 2012).

Each patch is resampled to a fixed 16×16 grid in the keypoint's own frame, so that a descriptor costs
the same at every scale and its histogram is a product with constant weights.
"""

import numpy as np

from bagofcolors.arrays import Bytes, Floats, Integers
from bagofcolors.features.scale_space import SMALLEST_SIDE, Pyramid, build_pyramid, find_extrema
from bagofcolors.jit import kernel, reordering_kernel

GRID = 16
DESCRIPTOR_STEP = 0.875  # in σ: the grid spans four cells of 3σ and most of their fringe
ORIENTATION_STEP = 0.5
ORIENTATION_BINS = 36
SECOND_PEAK = 0.8
CELLS_ACROSS = 6  # for spreading keypoints over the picture

_OFFSETS = np.arange(GRID) - (GRID - 1) / 2
_FALLOFF = np.exp(-0.5 * (_OFFSETS * ORIENTATION_STEP / 1.5) ** 2)
ORIENTATION_WINDOW = np.outer(_FALLOFF, _FALLOFF).astype(np.float32).ravel()
_IN_CELLS = _OFFSETS * DESCRIPTOR_STEP / 3
CELL_WEIGHTS = (
    np.maximum(0, 1 - np.abs(_IN_CELLS - (np.arange(4)[:, None] - 1.5))) * np.exp(-0.5 * (_IN_CELLS / 2) ** 2)
).astype(np.float32)


def sift(grey: Floats, limit: int, contrast: float, channels: Floats | None = None) -> tuple[Floats, Bytes]:
    """Find and describe at most `limit` keypoints of a float32 image with values from 0 to 1.

    Returns rows of x, y, σ and angle (radians, from x towards y), the best first, and their 128-byte
    descriptors. Given `channels` (c, height, width), the descriptors are of those instead, side by side.
    """
    if min(grey.shape) < SMALLEST_SIDE:
        size = 128 * (1 if channels is None else len(channels))
        return np.empty((0, 4), np.float32), np.empty((0, size), np.uint8)
    pyramid = build_pyramid(grey)
    extrema = find_extrema(pyramid, contrast)
    extrema = extrema[_best_first(extrema, grey.shape)[:limit]]
    frames = np.empty((limit, 5), np.float32)
    frames = frames[: _orient(pyramid.pixels, pyramid.layout, extrema, frames)]
    described = [pyramid] if channels is None else map(build_pyramid, channels)
    return frames[:, :4].copy(), np.hstack([describe(source, frames) for source in described])


def describe(pyramid: Pyramid, frames: Floats) -> Bytes:
    """Descriptors for rows of x, y, σ, angle and pyramid level."""
    descriptors = np.empty((len(frames), 128), np.uint8)
    _describe(pyramid.pixels, pyramid.layout, frames, descriptors)
    return descriptors


def _best_first(extrema: Floats, shape: tuple[int, ...]) -> Integers:
    """Prefer strong extrema, large ones (they survive shrinking) and lonely ones (for crops)."""
    x, y, sigma, response, _ = extrema.T
    strength = response * np.sqrt(sigma)
    side = np.sqrt(shape[0] * shape[1]) / CELLS_ACROSS
    cells = (y // side) * (shape[1] // side + 1) + x // side
    by_cell = np.lexsort((-strength, cells))
    rank_in_cell = np.arange(len(cells)) - np.searchsorted(cells[by_cell], cells[by_cell])
    return by_cell[np.argsort(-strength[by_cell] / np.sqrt(1 + rank_in_cell), kind="stable")]


@kernel
def _gradients(
    pixels: Floats, level: Integers, x: float, y: float, step: float, angle: float, work: Floats
) -> None:
    """Put a turned grid's gradient lengths in work[1], and their directions (in turns) in work[2]."""
    offset, height, width = level[0], level[1], level[2]
    shrink = 1.0 / (1 << level[3])
    cos, sin = np.float32(np.cos(angle) * step * shrink), np.float32(np.sin(angle) * step * shrink)
    left = np.float32(x * shrink - (cos - sin) * GRID / 2)
    top = np.float32(y * shrink - (cos + sin) * GRID / 2)
    last_x, last_y, zero = np.float32(width - 1.01), np.float32(height - 1.01), np.float32(0)
    image, stride, one = pixels[offset:], np.uint64(width), np.uint64(1)
    patch, lengths, turns = work[0], work[1], work[2]
    for n in range((GRID + 1) ** 2):
        row, column = (
            np.float32(np.int32(n) // np.int32(GRID + 1)),
            np.float32(np.int32(n) % np.int32(GRID + 1)),
        )
        lengths[n] = min(max(left + cos * column - sin * row, zero), last_x)
        turns[n] = min(max(top + sin * column + cos * row, zero), last_y)
    for n in range((GRID + 1) ** 2):
        whole_x, whole_y = np.uint32(lengths[n]), np.uint32(turns[n])
        part_x, part_y = lengths[n] - np.float32(whole_x), turns[n] - np.float32(whole_y)
        at = whole_y * stride + whole_x
        upper = image[at] + part_x * (image[at + one] - image[at])
        lower = image[at + stride] + part_x * (image[at + stride + one] - image[at + stride])
        patch[n] = upper + part_y * (lower - upper)
    for v in range(GRID):
        for u in range(GRID):
            corner = v * (GRID + 1) + u
            falling, rising = (
                patch[corner + GRID + 2] - patch[corner],
                patch[corner + 1] - patch[corner + GRID + 1],
            )
            lengths[v * GRID + u], turns[v * GRID + u] = falling + rising, falling - rising
    for n in range(GRID * GRID):
        dx, dy = lengths[n], turns[n]
        ratio = min(abs(dx), abs(dy)) / (max(abs(dx), abs(dy)) + np.float32(1e-12))
        turn = ratio * (np.float32(0.125) + np.float32(0.0435) * (np.float32(1) - ratio))  # arctan, to 0.3°
        turn = np.float32(0.25) - turn if abs(dy) > abs(dx) else turn
        turn = np.float32(0.5) - turn if dx < 0 else turn
        turns[n] = np.float32(1) - turn if dy < 0 else turn
        lengths[n] = np.sqrt(dx * dx + dy * dy)


@kernel
def _orient(pixels: Floats, layout: Integers, extrema: Floats, frames: Floats) -> int:
    """Write a frame for each dominant direction of each extremum until `frames` is full; return the count."""
    bins = ORIENTATION_BINS
    work = np.empty((3, (GRID + 1) ** 2), np.float32)
    votes, smooth = np.empty(bins + 2, np.float32), np.empty(bins, np.float32)
    count = 0
    for point in extrema:
        x, y, sigma = np.float64(point[0]), np.float64(point[1]), np.float64(point[2])
        _gradients(pixels, layout[int(point[4])], x, y, sigma * ORIENTATION_STEP, 0.0, work)
        votes[:] = 0
        for n in range(GRID * GRID):
            place, weight = work[2, n] * np.float32(bins), work[1, n] * ORIENTATION_WINDOW[n]
            low = np.uint32(place)
            part = weight * (place - np.float32(low))
            votes[low] += weight - part
            votes[low + np.uint32(1)] += part
        votes[0] += votes[bins]
        votes[1] += votes[bins + 1]
        highest = np.float32(0)
        for n in range(bins):
            near = votes[(n + 1) % bins] + votes[(n + bins - 1) % bins]
            smooth[n] = 6 * votes[n] + 4 * near + votes[(n + 2) % bins] + votes[(n + bins - 2) % bins]
            highest = max(highest, smooth[n])
        for n in range(bins):
            before, peak, after = smooth[n - 1], smooth[n], smooth[(n + 1) % bins]
            if peak >= SECOND_PEAK * highest and peak > before and peak >= after and count < len(frames):
                turn = (n + 0.5 * (before - after) / (before - 2 * peak + after)) / bins
                frames[count, 0], frames[count, 1], frames[count, 2] = x, y, sigma
                frames[count, 3], frames[count, 4] = 2 * np.pi * (turn % 1), point[4]
                count += 1
    return count


@reordering_kernel
def _describe(pixels: Floats, layout: Integers, frames: Floats, descriptors: Bytes) -> None:
    work = np.empty((3, (GRID + 1) ** 2), np.float32)
    lengths, turns = work[1], work[2]
    plane, strip = np.empty(GRID * GRID, np.float32), np.empty(GRID, np.float32)
    histogram = np.empty(128, np.float32)
    for index in range(len(frames)):
        frame = frames[index]
        x, y, step = np.float64(frame[0]), np.float64(frame[1]), frame[2] * DESCRIPTOR_STEP
        _gradients(pixels, layout[int(frame[4])], x, y, step, np.float64(frame[3]), work)
        for direction in range(8):
            for n in range(GRID * GRID):
                away = abs(turns[n] * np.float32(8) - np.float32(direction))
                plane[n] = lengths[n] * max(np.float32(1) - away, away - np.float32(7), np.float32(0))
            for row in range(4):
                for u in range(GRID):
                    total = np.float32(0)
                    for v in range(GRID):
                        total += CELL_WEIGHTS[row, v] * plane[v * GRID + u]
                    strip[u] = total
                for column in range(4):
                    total = np.float32(0)
                    for u in range(GRID):
                        total += CELL_WEIGHTS[column, u] * strip[u]
                    histogram[(row * 4 + column) * 8 + direction] = total
        energy, mass = np.float32(0), np.float32(1e-12)
        for n in range(128):
            energy += histogram[n] * histogram[n]
        ceiling = np.float32(0.2) * np.sqrt(energy)
        for n in range(128):
            histogram[n] = min(histogram[n], ceiling)
            mass += histogram[n]
        out = descriptors[index]
        for n in range(128):
            out[n] = np.uint8(
                min(np.float32(512) * np.sqrt(histogram[n] / mass) + np.float32(0.5), np.float32(255))
            )
