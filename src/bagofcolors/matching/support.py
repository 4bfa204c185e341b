"""Where two pictures' keypoints bear out an alignment, and where they contradict it.

A count of inliers cannot tell a subject from its backdrop. Two more questions can: do the matches lie on
what each picture is of, and is what lies between them found again in the other picture?
"""

from typing import NamedTuple

import numpy as np

from bagofcolors.core.arrays import Floats, Integers
from bagofcolors.features.description import Features
from bagofcolors.features.places import ANGLES, SCALE_STEPS, SCALES
from bagofcolors.jit import count_bits, empty, kernel, read_only, zeros
from bagofcolors.matching.appearance import weights_at
from bagofcolors.matching.geometry import (
    CELL_BITS,
    HAMMING,
    TOLERANCE,
    cell_of,
    locate,
    locate_matches,
    poses_agree,
)

MOST_COMPARED = 192  # of the closest matches, since each is held against every other
REACH = 0.3  # units; matches this near in the picture that shows them larger lie on one surface
CLOSE_BITS = 16  # a match that differs in so many is worth 1/e of a perfect one
GRID = 6  # cells across the overlap
BUCKETS = 32  # across a picture, for finding the keypoints near a point
FINEST_SHARE = 0.1  # of a picture's keypoints are too fine to be expected in the other
POSE_LEEWAY = 3  # steps of scale and of angle, for a keypoint found again


class Coherence(NamedTuple):
    """Matches that their neighbours bear out, on any number of surfaces (Cavalli et al., 2020)."""

    matches: float
    central: float  # their number, each weighted by how central it is, in the picture where that is more
    on_subject: float  # the same, by how surely it lies on the subject
    telling: float  # their number, each weighted by its closeness and by the rarity of its word there
    telling_central: float  # and also by how central it is
    telling_on_subject: float
    coarse: float  # their mean scale in octaves above the finest; a carpet's are fine


class Coverage(NamedTuple):
    """Of the keypoints in the overlap that are coarse enough for both pictures, how many are in both."""

    expected: float  # the lesser of the two pictures' numbers, cell by cell
    matched: float  # how many have a twin in place, scale, angle and looks
    expected_on_subject: float
    matched_on_subject: float
    uneven: float  # the share of the matches that are missing, at the rate of the better cells


def coherence(pairs: Integers, halves: Floats, first: Floats, second: Floats) -> Coherence:
    """`halves` holds both pictures' half sides; `first` and `second` are their `Appearance.colors`."""
    return Coherence(*_cohere(pairs[:MOST_COMPARED], halves, first, second))


def coverage(
    first: Features, second: Features, halves: Floats, transform: Floats, colors: Floats
) -> Coverage:
    """A keypoint's rows in `first` are adjacent. `transform` does not mirror. `colors` are the second's."""
    cells = _tally_cells(*map(read_only, (*first, *second)), halves, np.ascontiguousarray(transform), colors)
    return Coverage(*_summarise_cells(cells))


@kernel
def _cohere(pairs: Integers, halves: Floats, first: Floats, second: Floats) -> tuple[float, ...]:
    points, poses = locate_matches(pairs, halves)
    taken = zeros((2, 1 << 2 * CELL_BITS), np.bool_)
    sums, matches, telling, octaves = zeros((2, 4), np.float64), 0.0, 0.0, 0.0
    for n in range(len(pairs)):
        ours, theirs = cell_of(pairs[n, 0]), cell_of(pairs[n, 1])
        if taken[0, ours] or taken[1, theirs]:
            continue
        scale, turn = 2.0 ** (poses[n, 1] / SCALE_STEPS), poses[n, 0] * 2 * np.pi / ANGLES
        cos, sin, last, supporters = scale * np.cos(turn), scale * np.sin(turn), -1, 0
        for other in range(len(pairs)):
            if not poses_agree(poses, n, other):
                continue
            x, y = points[other, 0] - points[n, 0], points[other, 1] - points[n, 1]
            dx = cos * x - sin * y - points[other, 2] + points[n, 2]
            dy = sin * x + cos * y - points[other, 3] + points[n, 3]
            apart = (x * x + y * y) * scale**2
            near = TOLERANCE**2 * scale < apart < REACH**2 * min(scale, 1.0) ** 2
            if near and dx * dx + dy * dy < 0.1 * apart and cell_of(pairs[other, 0]) != last:
                last, supporters = cell_of(pairs[other, 0]), supporters + 1
                if supporters == 2:
                    break
        if supporters < 2:
            continue
        taken[0, ours] = taken[1, theirs] = True
        here, ours_on = weights_at(first, points[n, 0] / halves[0], points[n, 1] / halves[1])
        there, theirs_on = weights_at(second, points[n, 2] / halves[2], points[n, 3] / halves[3])
        worth = np.exp(-((pairs[n, 2] / CLOSE_BITS) ** 2)) / pairs[n, 3]
        coarse = min(locate(pairs[n, 0], 1.0, 1.0)[2], locate(pairs[n, 1], 1.0, 1.0)[2]) / SCALE_STEPS
        matches, telling, octaves = matches + 1, telling + worth, octaves + coarse
        for i, value in enumerate((here, there, ours_on, theirs_on)):
            sums[0, i] += value
            sums[1, i] += worth * value
    central, telling_central = max(sums[0, 0], sums[0, 1]), max(sums[1, 0], sums[1, 1])
    on_subject, telling_on_subject = max(sums[0, 2], sums[0, 3]), max(sums[1, 2], sums[1, 3])
    return (
        matches,
        central,
        on_subject,
        telling,
        telling_central,
        telling_on_subject,
        octaves / max(matches, 1),
    )


@kernel
def _finest(places: Integers) -> int:
    counts = zeros(SCALES, np.int64)
    for place in places:
        counts[locate(np.int64(place), 1.0, 1.0)[2]] += 1
    below = 0
    for scale in range(SCALES):
        below += counts[scale]
        if below >= FINEST_SHARE * len(places):
            return scale
    return 0


@kernel
def _bucket(value: float, half: float) -> int:
    return min(max(int((value / half + 1) * BUCKETS / 2), 0), BUCKETS - 1)


@kernel
def _carry(places: Integers, halves: Floats, h: Floats) -> Floats:
    """The first picture's keypoints that land in the second: x, y, scale, angle, zoom in steps, and row."""
    landed, count = empty((len(places), 6), np.float64), 0
    for n in range(len(places)):
        if n and places[n] == places[n - 1]:
            continue
        x, y, scale, angle = locate(np.int64(places[n]), halves[0], halves[1])
        depth = h[2, 0] * x + h[2, 1] * y + h[2, 2]
        if depth < 0.1:
            continue
        u, v = (h[0, 0] * x + h[0, 1] * y + h[0, 2]) / depth, (h[1, 0] * x + h[1, 1] * y + h[1, 2]) / depth
        a, b, c, d = (
            h[0, 0] - u * h[2, 0],
            h[0, 1] - u * h[2, 1],
            h[1, 0] - v * h[2, 0],
            h[1, 1] - v * h[2, 1],
        )
        if abs(u) < halves[2] and abs(v) < halves[3] and a * d > b * c:
            zoom = 0.5 * SCALE_STEPS * np.log2((a * d - b * c) / depth**2)
            landed[count, 0], landed[count, 1], landed[count, 2] = u, v, scale + zoom
            landed[count, 3] = angle + np.arctan2(c - b, a + d) * ANGLES / (2 * np.pi)
            landed[count, 4], landed[count, 5] = zoom, n
            count += 1
    return landed[:count]


@kernel
def _tally_cells(
    words: Integers,
    bits: Integers,
    places: Integers,
    their_words: Integers,
    their_bits: Integers,
    theirs: Integers,
    halves: Floats,
    h: Floats,
    colors: Floats,
) -> Floats:
    """For each cell of the overlap: our keypoints, theirs, and those that match; plain, and by subject."""
    cells, landed = zeros((GRID, GRID, 2, 3), np.float64), _carry(places, halves, h)
    if not len(landed):
        return cells
    left, top, right, bottom, zoom = halves[2], halves[3], -halves[2], -halves[3], 0.0
    for point in landed:
        left, right = min(left, point[0]), max(right, point[0] + 1e-6)
        top, bottom = min(top, point[1]), max(bottom, point[1] + 1e-6)
        zoom += point[4] / len(landed)
    finest = max(_finest(theirs), _finest(places) + zoom)
    tolerance = 0.6 * TOLERANCE * 2.0 ** (0.5 * zoom / SCALE_STEPS)
    heads, links = empty((BUCKETS, BUCKETS), np.int32), empty(len(theirs), np.int32)
    heads[:] = -1
    for n in range(len(theirs)):
        x, y, scale, _ = locate(np.int64(theirs[n]), halves[2], halves[3])
        row, column = _bucket(y, halves[3]), _bucket(x, halves[2])
        links[n], heads[row, column] = heads[row, column], n
        if scale >= finest and left <= x < right and top <= y < bottom:
            cell = cells[int((y - top) / (bottom - top) * GRID), int((x - left) / (right - left) * GRID)]
            cell[0, 1] += 1
            cell[1, 1] += weights_at(colors, x / halves[2], y / halves[3])[1]
    for point in landed:
        u, v, first, found = point[0], point[1], int(point[5]), False
        for row in range(_bucket(v - tolerance, halves[3]), _bucket(v + tolerance, halves[3]) + 1):
            for column in range(_bucket(u - tolerance, halves[2]), _bucket(u + tolerance, halves[2]) + 1):
                other = heads[row, column]
                while other >= 0:
                    x, y, scale, angle = locate(np.int64(theirs[other]), halves[2], halves[3])
                    if (x - u) ** 2 + (y - v) ** 2 < tolerance**2 and abs(scale - point[2]) <= POSE_LEEWAY:
                        turned = abs((angle - point[3] + ANGLES / 2) % ANGLES - ANGLES / 2)
                        n = first
                        while turned <= POSE_LEEWAY and n < len(places) and places[n] == places[first]:
                            alike = count_bits(bits[n] ^ their_bits[other]) <= HAMMING
                            found |= alike and words[n] == their_words[other]
                            n += 1
                    other = links[other]
        row, column = int((v - top) / (bottom - top) * GRID), int((u - left) / (right - left) * GRID)
        for kind, weight in enumerate((1.0, weights_at(colors, u / halves[2], v / halves[3])[1])):
            cells[row, column, kind, 0] += weight * (point[2] >= finest)
            cells[row, column, kind, 2] += weight * found
    return cells


@kernel
def _summarise_cells(cells: Floats) -> tuple[float, ...]:
    cells, totals, rate, missing = cells.reshape(GRID * GRID, 2, 3), zeros((2, 2), np.float64), 0.0, 0.0
    for cell in cells:
        for kind in range(2):
            cell[kind, 0] = max(min(cell[kind, 0], cell[kind, 1]), cell[kind, 2])
            totals[kind, 0] += cell[kind, 0]
            totals[kind, 1] += cell[kind, 2]
        rate += cell[0, 2] ** 2 / (cell[0, 0] + 2)  # weighted by the matches, so the better cells set it
    rate /= max(totals[0, 1], 1.0)
    for cell in cells:
        missing += max(0.0, 0.5 * rate * cell[0, 0] - cell[0, 2])
    return totals[0, 0], totals[0, 1], totals[1, 0], totals[1, 1], missing / (0.5 * rate * totals[0, 0] + 1)
