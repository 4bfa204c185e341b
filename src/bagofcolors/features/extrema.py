"""The extrema of a pyramid's differences of Gaussians (Lowe, 2004)."""

import numpy as np

from bagofcolors.core.arrays import Floats, Integers
from bagofcolors.features.scale_space import (
    BORDER,
    HEIGHT,
    OCTAVE,
    OCTAVE_SIGMA,
    OFFSET,
    STEP,
    STEPS,
    STRIDE,
    WIDTH,
    Pyramid,
)
from bagofcolors.jit import empty, kernel, zeros
from bagofcolors.jit.vectors import LANES, bit_mask, load, lowest_bit, maximum, minimum, pick

EDGE_RATIO = 10.0
INNER = LANES - 2  # the lanes of a vector that have both their neighbours in it
PIXELS_PER_EXTREMUM = 8  # an octave keeps no more than this allows
MASKS_AT_ONCE = 32


def find_extrema(pyramid: Pyramid, contrast: float) -> Floats:
    """Rows of x, y and σ in the image's pixels, the response, and the level in which it was found."""
    layout = pyramid.layout
    firsts = np.flatnonzero(np.diff(layout[:, OCTAVE], prepend=-1, append=-1))
    rooms = layout[firsts[:-1], HEIGHT] * layout[firsts[:-1], WIDTH] // PIXELS_PER_EXTREMUM
    points, count = np.empty((rooms.sum(), 5), np.float32), 0
    for first, end, room in zip(firsts.tolist(), firsts[1:].tolist(), rooms.tolist(), strict=False):
        threshold = np.float32(contrast / STEPS)
        count += _extrema(
            pyramid.pixels, layout[first], first, end - first, threshold, points[count : count + room]
        )
    return points[:count]


@kernel
def _extrema(
    pixels: Floats, base: Integers, first: int, depth: int, threshold: np.float32, points: Floats
) -> int:
    """Fill `points` from the octave of `depth` levels that starts with `base`; return how many there are."""
    height, width, stride = base[HEIGHT], base[WIDTH], base[STRIDE]
    plane, zoom = height * stride, 1 << base[OCTAVE]
    blocks = (width - 2 * BORDER + INNER - 1) // INNER
    masks = zeros((depth, blocks + MASKS_AT_ONCE), np.uint16)
    cube = empty((3, 3, 3), np.float32)
    count = 0
    for y in range(BORDER, height - BORDER):
        row = base[OFFSET] + y * stride
        _mark_row(pixels, row + BORDER - 1, stride, plane, threshold, blocks, masks)
        for level in range(1, depth - 2):
            for group in range(0, blocks, MASKS_AT_ONCE):
                marked = bit_mask(load(masks, level * masks.shape[1] + group, MASKS_AT_ONCE) > 0)
                while marked:
                    block = group + lowest_bit(marked)
                    x = BORDER + block * INNER + lowest_bit(masks[level, block])
                    masks[level, block] &= masks[level, block] - 1
                    marked &= marked - (masks[level, block] == 0)
                    if x >= width - BORDER or count == len(points):
                        continue
                    if not _cut_cube(pixels, row + level * plane + x, stride, plane, cube):
                        continue
                    along_x, along_y, along_scale, response = _refine(cube)
                    if response > 0:
                        sigma = OCTAVE_SIGMA * np.exp2((base[STEP] + level + along_scale) / STEPS)
                        points[count, 0], points[count, 1] = (x + along_x) * zoom, (y + along_y) * zoom
                        points[count, 2], points[count, 3] = sigma * zoom, response
                        points[count, 4] = first + level
                        count += 1
    return count


@kernel
def _mark_row(
    pixels: Floats, start: int, stride: int, plane: int, threshold: np.float32, blocks: int, masks: Integers
) -> None:
    """Set a bit in masks[level, block] for each pixel that none of its 26 neighbours outdoes."""
    for block in range(blocks):
        at = start + block * INNER
        up, row, down = (
            load(pixels, at - stride, LANES),
            load(pixels, at, LANES),
            load(pixels, at + stride, LANES),
        )
        # Climbing through the differences, keep the highs and lows of the last one and of the last two.
        value = high = low = two_high = two_low = row
        for level in range(-1, len(masks) - 2):
            at += plane
            next_up, next_down = load(pixels, at - stride, LANES), load(pixels, at + stride, LANES)
            next_row = load(pixels, at, LANES)
            above, next_value, below = next_up - up, next_row - row, next_down - down
            next_high = maximum(maximum(above, below), next_value)
            next_low = minimum(minimum(above, below), next_value)
            if level > 0:
                top, bottom = maximum(two_high, next_high), minimum(two_low, next_low)
                top = maximum(maximum(pick(top, -1, 1), pick(top, 1, 1)), top)
                bottom = minimum(minimum(pick(bottom, -1, 1), pick(bottom, 1, 1)), bottom)
                extreme = ((value >= top) & (value > threshold)) | ((value <= bottom) & (value < -threshold))
                masks[level, block] = bit_mask(extreme) >> 1 & (1 << INNER) - 1
            two_high, two_low = maximum(high, next_high), minimum(low, next_low)
            up, row, down, value, high, low = next_up, next_row, next_down, next_value, next_high, next_low


@kernel
def _cut_cube(pixels: Floats, at: int, stride: int, plane: int, cube: Floats) -> bool:
    """Copy the differences around an extremum, a pit as a peak. Of equal neighbours only the first counts."""
    sign = np.float32(1 if pixels[np.uint64(at + plane)] > pixels[np.uint64(at)] else -1)
    for ds in range(3):
        for dy in range(3):
            for dx in range(3):
                sharp = at + (ds - 1) * plane + (dy - 1) * stride + dx - 1
                cube[ds, dy, dx] = sign * (pixels[np.uint64(sharp + plane)] - pixels[np.uint64(sharp)])
    return bool(
        cube[1, 1, 1] > max(cube[1, 0, 0], cube[1, 0, 1], cube[1, 0, 2], cube[1, 1, 0], cube[0, 1, 1])
    )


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
