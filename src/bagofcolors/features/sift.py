"""SIFT keypoints and RootSIFT descriptors (Lowe, 2004; Arandjelović and Zisserman, 2012).

Each patch is resampled to a fixed 16×16 grid in the keypoint's own frame, so that a descriptor costs
the same at every scale and its histogram is a product with constant weights.
"""

import numpy as np

from bagofcolors.core.arrays import Bytes, Floats, Integers
from bagofcolors.features.extrema import find_extrema
from bagofcolors.features.scale_space import (
    HEIGHT,
    OCTAVE,
    OFFSET,
    SMALLEST_SIDE,
    STRIDE,
    WIDTH,
    Pyramid,
    build_pyramid,
)
from bagofcolors.jit import empty, kernel, zeros
from bagofcolors.jit.vectors import (
    LANES,
    absolute,
    bit_mask,
    convert,
    interleave,
    load,
    lowest_bit,
    maximum,
    minimum,
    multiply_add,
    pick,
    repeat,
    square_root,
    store,
    total,
    where,
)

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

ONE_DIRECTION = np.eye(8, dtype=np.float32)[np.arange(10) % 8]  # a whole turn is direction 0 again
# Gradients are taken between the corners of the grid, which are listed in whole vectors.
CORNERS = -(-((GRID + 1) ** 2) // LANES) * LANES
CORNER_ROWS, CORNER_COLUMNS = np.array(np.divmod(np.arange(CORNERS) % (GRID + 1) ** 2, GRID + 1), np.float32)
PAIRS = 2 * LANES
# The parts of a patch's scratch array.
LENGTHS, TURNS, VALUES, PART_X, PART_Y, UPPER, LOWER, SCRATCH = (
    CORNERS * n for n in (0, 1, 2, 3, 4, 5, 7, 9)
)
TALLY = 2 * (ORIENTATION_BINS + 1)
TALLIES = 4  # neighbours vote alike, so they take turns among histograms rather than wait for one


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
    in_memory_order = np.argsort(frames[:, 4] * pyramid.layout[0, HEIGHT] + frames[:, 1])
    _describe(pyramid.pixels, pyramid.layout, frames, in_memory_order, descriptors)
    return descriptors


def _best_first(extrema: Floats, shape: tuple[int, ...]) -> Integers:
    """Prefer strong extrema, large ones (they survive shrinking) and lonely ones (for crops)."""
    x, y, sigma, response, _ = extrema.T
    strength = response * np.sqrt(sigma)
    side = np.sqrt(shape[0] * shape[1]) / CELLS_ACROSS
    cells = (y / side).astype(np.int64) * int(shape[1] / side + 1) + (x / side).astype(np.int64)
    ranks = _ranks_in_cells(cells, _descending(strength), cells.max(initial=0) + 1)
    return _descending((strength / np.sqrt(1 + ranks)).astype(np.float32))


def _descending(values: Floats) -> Integers:
    """A stable argsort, many times as fast as NumPy's: positive floats are in the order of their bits."""
    return np.sort(-values.view(np.int32).astype(np.int64) << 32 | np.arange(len(values))) & 0xFFFFFFFF


@kernel
def _ranks_in_cells(cells: Integers, order: Integers, cell_count: int) -> Integers:
    ranks, seen = empty(len(cells), np.int64), zeros(cell_count, np.int64)
    for n in order:
        ranks[n] = seen[cells[n]]
        seen[cells[n]] += 1
    return ranks


@kernel
def _scratch() -> tuple[Floats, Integers]:
    """Room for the work on one patch, starting on a cache line."""
    memory = empty(SCRATCH + LANES, np.float32)
    start = -np.int64(memory.ctypes.data // 4) % LANES
    return memory[start : start + SCRATCH], empty(CORNERS, np.int32)


@kernel
def _gradients(
    pixels: Floats,
    level: Integers,
    x: float,
    y: float,
    step: float,
    angle: float,
    work: Floats,
    spots: Integers,
) -> None:
    """Put a turned grid's gradient lengths at work[LENGTHS], and their directions at work[TURNS]."""
    shrink, stride = 1.0 / (1 << level[OCTAVE]), level[STRIDE]
    cos, sin = np.float32(np.cos(angle) * step * shrink), np.float32(np.sin(angle) * step * shrink)
    left, top = x * shrink - (cos - sin) * GRID / 2, y * shrink - (cos + sin) * GRID / 2
    offset, last_x, last_y = level[OFFSET], level[WIDTH] - 1.01, level[HEIGHT] - 1.01
    for n in range(0, CORNERS, LANES):
        row, column = load(CORNER_ROWS, n, LANES), load(CORNER_COLUMNS, n, LANES)
        at_x = minimum(maximum(multiply_add(cos, column, multiply_add(-sin, row, left)), 0), last_x)
        at_y = minimum(maximum(multiply_add(sin, column, multiply_add(cos, row, top)), 0), last_y)
        whole_x, whole_y = convert(at_x, np.int32), convert(at_y, np.int32)
        store(work, PART_X + n, at_x - convert(whole_x, np.float32))
        store(work, PART_Y + n, at_y - convert(whole_y, np.float32))
        store(spots, n, whole_y * stride + whole_x)
    for n in range(CORNERS):  # each corner's four pixels, as two pairs
        spot = offset + spots[n]
        store(work, UPPER + 2 * n, load(pixels, spot, 2))
        store(work, LOWER + 2 * n, load(pixels, spot + stride, 2))
    for n in range(0, CORNERS, LANES):
        upper, lower = load(work, UPPER + 2 * n, PAIRS), load(work, LOWER + 2 * n, PAIRS)
        part_x, part_y = load(work, PART_X + n, LANES), load(work, PART_Y + n, LANES)
        above = multiply_add(part_x, pick(upper, 1, 2) - pick(upper, 0, 2), pick(upper, 0, 2))
        below = multiply_add(part_x, pick(lower, 1, 2) - pick(lower, 0, 2), pick(lower, 0, 2))
        store(work, VALUES + n, multiply_add(part_y, below - above, above))
    for v in range(GRID):
        corner = VALUES + v * (GRID + 1)
        falling = load(work, corner + GRID + 2, GRID) - load(work, corner, GRID)
        rising = load(work, corner + 1, GRID) - load(work, corner + GRID + 1, GRID)
        dx, dy = falling + rising, falling - rising
        wide, tall = absolute(dx), absolute(dy)
        ratio = minimum(wide, tall) / (maximum(wide, tall) + 1e-12)
        turn = ratio * (0.125 + 0.0435 * (1 - ratio))  # arctan in turns, to 0.3°
        turn = where(tall > wide, 0.25 - turn, turn)
        turn = where(dx < 0, 0.5 - turn, turn)
        store(work, TURNS + v * GRID, where(dy < 0, 1 - turn, turn))
        store(work, LENGTHS + v * GRID, square_root(dx * dx + dy * dy))


@kernel
def _orient(pixels: Floats, layout: Integers, extrema: Floats, frames: Floats) -> int:
    """Write a frame for each dominant direction of each extremum until `frames` is full; return the count."""
    bins = ORIENTATION_BINS
    work, spots = _scratch()
    tallies = empty((TALLIES, bins + 1, 2), np.float32)  # for a bin and for the next
    votes, smooth = empty(bins + 4, np.float32), empty(bins + 2, np.float32)  # with both ends wrapped
    count = 0
    for point in extrema:
        if count == len(frames):
            break
        x, y, sigma = np.float64(point[0]), np.float64(point[1]), np.float64(point[2])
        _gradients(pixels, layout[int(point[4])], x, y, sigma * ORIENTATION_STEP, 0.0, work, spots)
        for n in range(0, GRID * GRID, LANES):
            place = load(work, TURNS + n, LANES) * bins
            weight = load(work, LENGTHS + n, LANES) * load(ORIENTATION_WINDOW, n, LANES)
            low = convert(place, np.int32)
            part = weight * (place - convert(low, np.float32))
            store(spots, n, 2 * low)
            store(work, UPPER + 2 * n, interleave(weight - part, part))
        tallies[:] = 0
        for n in range(0, GRID * GRID, TALLIES):
            for tally in range(TALLIES):
                at = tally * TALLY + spots[np.uint64(n + tally)]
                store(tallies, at, load(tallies, at, 2) + load(work, UPPER + 2 * (n + tally), 2))
        summed = load(tallies, 0, TALLY)
        for tally in range(1, TALLIES):
            summed += load(tallies, tally * TALLY, TALLY)
        store(tallies, 0, summed)
        for n in range(1, bins):
            votes[n + 2] = tallies[0, n, 0] + tallies[0, n - 1, 1]
        votes[2] = tallies[0, 0, 0] + tallies[0, bins, 0] + tallies[0, bins - 1, 1]
        votes[0], votes[1], votes[bins + 2], votes[bins + 3] = (
            votes[bins],
            votes[bins + 1],
            votes[2],
            votes[3],
        )
        near = load(votes, 1, ORIENTATION_BINS) + load(votes, 3, ORIENTATION_BINS)
        far = load(votes, 0, ORIENTATION_BINS) + load(votes, 4, ORIENTATION_BINS)
        heights = 6 * load(votes, 2, ORIENTATION_BINS) + 4 * near + far
        store(smooth, 1, heights)
        smooth[0], smooth[bins + 1] = smooth[bins], smooth[1]
        highest = np.float32(0)
        for n in range(bins):
            highest = max(highest, smooth[n])
        summits = (heights > pick(heights, -1, 1)) & (heights >= pick(heights, 1, 1))
        peaks = bit_mask(summits & (heights >= SECOND_PEAK * highest))
        while peaks and count < len(frames):
            n = lowest_bit(peaks)
            peaks &= peaks - 1
            before, peak, after = smooth[n], smooth[n + 1], smooth[n + 2]
            turn = (n + 0.5 * (before - after) / (before - 2 * peak + after)) / bins
            frames[count, 0], frames[count, 1], frames[count, 2] = x, y, sigma
            frames[count, 3], frames[count, 4] = 2 * np.pi * (turn + (turn < 0)), point[4]
            count += 1
    return count


@kernel
def _describe(pixels: Floats, layout: Integers, frames: Floats, order: Integers, descriptors: Bytes) -> None:
    work, spots = _scratch()
    strips, cells = empty((GRID, 32), np.float32), empty(128, np.float32)
    for index in order:
        frame = frames[index]
        x, y, step = np.float64(frame[0]), np.float64(frame[1]), frame[2] * DESCRIPTOR_STEP
        _gradients(pixels, layout[int(frame[4])], x, y, step, np.float64(frame[3]), work, spots)
        for n in range(0, GRID * GRID, LANES):
            place, length = load(work, TURNS + n, LANES) * 8, load(work, LENGTHS + n, LANES)
            low = convert(place, np.int32)
            part = length * (place - convert(low, np.float32))
            store(spots, n, 8 * low)
            store(work, LOWER + n, length - part)
            store(work, UPPER + n, part)
        for v in range(GRID):  # a row's gradients to four columns of eight directions
            first = second = third = fourth = repeat(np.float32(0), 8)
            for u in range(GRID):
                at = v * GRID + u
                direction = spots[np.uint64(at)]
                shares = work[np.uint64(LOWER + at)] * load(ONE_DIRECTION, direction, 8)
                shares = multiply_add(
                    work[np.uint64(UPPER + at)], load(ONE_DIRECTION, direction + 8, 8), shares
                )
                first = multiply_add(CELL_WEIGHTS[0, u], shares, first)
                second = multiply_add(CELL_WEIGHTS[1, u], shares, second)
                third = multiply_add(CELL_WEIGHTS[2, u], shares, third)
                fourth = multiply_add(CELL_WEIGHTS[3, u], shares, fourth)
            store(strips, 32 * v, first)
            store(strips, 32 * v + 8, second)
            store(strips, 32 * v + 16, third)
            store(strips, 32 * v + 24, fourth)
        for row in range(4):
            summed = repeat(np.float32(0), 32)
            for v in range(GRID):
                summed = multiply_add(CELL_WEIGHTS[row, v], load(strips, 32 * v, 32), summed)
            store(cells, 32 * row, summed)
        histogram = load(cells, 0, 128)
        histogram = minimum(histogram, 0.2 * np.sqrt(total(histogram * histogram)))
        roots = square_root(histogram * (1 / (total(histogram) + 1e-12)))
        store(descriptors, 128 * index, convert(convert(minimum(512 * roots + 0.5, 255), np.int32), np.uint8))
