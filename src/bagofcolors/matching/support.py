"""Where two pictures' keypoints bear out an alignment, and where they contradict it.

A count of inliers cannot tell a subject from its backdrop. Two more questions can: do the matches lie on
what each picture is of, and is what lies between them found again in the other picture?
"""

from typing import NamedTuple

import numpy as np

from bagofcolors.core.arrays import Bytes, Floats, Integers
from bagofcolors.features.description import GREY_SIDE, Features
from bagofcolors.features.places import ANGLES, SCALE_STEPS, SCALES
from bagofcolors.jit import count_bits, kernel, read_only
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
MIDDLE_SIGMA = 0.4  # of a half side: how fast the chance of being on the subject falls towards the rim
CLOSE_BITS = 16  # a match that differs in so many is worth 1/e of a perfect one
GRID = 6  # cells across the overlap
BUCKETS = 32  # across a picture, for finding the keypoints near a point
FINEST_SHARE = 0.1  # of a picture's keypoints are too fine to be expected in the other
POSE_LEEWAY = 3  # steps of scale and of angle, for a keypoint found again


class Coherence(NamedTuple):
    """Matches that their neighbours bear out, on any number of surfaces (Cavalli et al., 2020)."""

    matches: float
    central: float  # their number, each weighted by how central it is in both pictures
    most_central: float  # the same in one picture alone: the one in which they are more central
    distinct: float  # their number, each weighted by how far its tone is from that of both pictures' rims
    telling: float  # their number, each weighted by its closeness and by the rarity of its word there
    telling_central: float  # and also by how central it is
    coarse: float  # their mean scale in octaves above the finest; a carpet's are fine


class Coverage(NamedTuple):
    """Of the keypoints in the overlap that are coarse enough for both pictures, how many are in both."""

    expected: float  # the lesser of the two pictures' numbers, cell by cell
    refound: float  # how many have a twin in place, scale and angle
    matched: float  # and in looks too
    expected_in_middle: float
    refound_in_middle: float
    matched_in_middle: float
    barren: float  # the share of the expected that lie in cells with no match
    uneven: float  # the share of the matches that are missing, at the rate of the better cells


def coherence(pairs: Integers, halves: Floats, first_grey: Bytes, second_grey: Bytes) -> Coherence:
    """`halves` holds both pictures' half sides."""
    return Coherence(*_cohere(pairs[:MOST_COMPARED], halves, read_only(first_grey), read_only(second_grey)))


def coverage(first: Features, second: Features, halves: Floats, transform: Floats) -> Coverage:
    """A keypoint's rows in `first` are adjacent. `transform` does not mirror."""
    cells = _tally_cells(*map(read_only, (*first, *second)), halves, np.ascontiguousarray(transform))
    return Coverage(*_summarise_cells(cells))


@kernel
def _rim_tone(grey: Bytes) -> tuple[float, float]:
    """The mean and the deviation of the outermost cells."""
    total = squares = 0.0
    for n in range(GREY_SIDE):
        for value in (grey[0, n], grey[GREY_SIDE - 1, n], grey[n, 0], grey[n, GREY_SIDE - 1]):
            total, squares = total + value, squares + float(value) ** 2
    mean = total / (4 * GREY_SIDE)
    return mean, np.sqrt(max(squares / (4 * GREY_SIDE) - mean * mean, 0.0))


@kernel
def _standing_out(grey: Bytes, rim: tuple[float, float], u: float, v: float) -> float:
    """From 0 to 1, at a point whose coordinates run from −1 to 1."""
    row, column = int((v + 1) * GREY_SIDE / 2), int((u + 1) * GREY_SIDE / 2)
    return float(min(abs(grey[row, column] - rim[0]) / (2 * rim[1] + 10), 1.0))


@kernel
def _cohere(pairs: Integers, halves: Floats, first_grey: Bytes, second_grey: Bytes) -> tuple[float, ...]:
    points, poses = locate_matches(pairs, halves)
    taken = np.zeros((2, 1 << 2 * CELL_BITS), np.bool_)
    first_rim, second_rim = _rim_tone(first_grey), _rim_tone(second_grey)
    matches = central = first_central = second_central = distinct = coarse = 0.0
    telling, first_telling, second_telling = 0.0, 0.0, 0.0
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
        u, v = points[n, 0] / halves[0], points[n, 1] / halves[1]
        s, t = points[n, 2] / halves[2], points[n, 3] / halves[3]
        here = np.exp(-0.5 * (u * u + v * v) / MIDDLE_SIGMA**2)
        there = np.exp(-0.5 * (s * s + t * t) / MIDDLE_SIGMA**2)
        matches, central = matches + 1, central + min(here, there)
        first_central, second_central = first_central + here, second_central + there
        worth = np.exp(-((pairs[n, 2] / CLOSE_BITS) ** 2)) / pairs[n, 3]
        telling += worth
        first_telling, second_telling = first_telling + worth * here, second_telling + worth * there
        distinct += _standing_out(first_grey, first_rim, u, v) * _standing_out(second_grey, second_rim, s, t)
        coarse += min(locate(pairs[n, 0], 1.0, 1.0)[2], locate(pairs[n, 1], 1.0, 1.0)[2]) / SCALE_STEPS
    most_central, telling_central = max(first_central, second_central), max(first_telling, second_telling)
    return matches, central, most_central, distinct, telling, telling_central, coarse / max(matches, 1.0)


@kernel
def _finest(places: Integers) -> int:
    counts = np.zeros(SCALES, np.int64)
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
    landed, count = np.empty((len(places), 6)), 0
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
) -> Floats:
    """For each cell of the overlap: our keypoints, theirs, those found again, and those that match."""
    cells, landed = np.zeros((GRID, GRID, 4)), _carry(places, halves, h)
    if not len(landed):
        return cells
    left, top, right, bottom, zoom = halves[2], halves[3], -halves[2], -halves[3], 0.0
    for point in landed:
        left, right = min(left, point[0]), max(right, point[0] + 1e-6)
        top, bottom = min(top, point[1]), max(bottom, point[1] + 1e-6)
        zoom += point[4] / len(landed)
    finest = max(_finest(theirs), _finest(places) + zoom)
    tolerance = 0.6 * TOLERANCE * 2.0 ** (0.5 * zoom / SCALE_STEPS)
    heads, links = np.full((BUCKETS, BUCKETS), -1, np.int32), np.empty(len(theirs), np.int32)
    for n in range(len(theirs)):
        x, y, scale, _ = locate(np.int64(theirs[n]), halves[2], halves[3])
        row, column = _bucket(y, halves[3]), _bucket(x, halves[2])
        links[n], heads[row, column] = heads[row, column], n
        if scale >= finest and left <= x < right and top <= y < bottom:
            cells[int((y - top) / (bottom - top) * GRID), int((x - left) / (right - left) * GRID), 1] += 1
    for point in landed:
        u, v, first, found = point[0], point[1], int(point[5]), 0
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
                            found = max(found, 2 if alike and words[n] == their_words[other] else 1)
                            n += 1
                    other = links[other]
        row, column = int((v - top) / (bottom - top) * GRID), int((u - left) / (right - left) * GRID)
        cells[row, column, 0] += point[2] >= finest
        cells[row, column, 2] += found > 0
        cells[row, column, 3] += found > 1
    return cells


@kernel
def _summarise_cells(cells: Floats) -> tuple[float, ...]:
    whole, middle, barren, rate = np.zeros(3), np.zeros(3), 0.0, 0.0
    expected = np.empty((GRID, GRID))
    for row in range(GRID):
        for column in range(GRID):
            ours, theirs, refound, matched = cells[row, column]
            wanted = expected[row, column] = max(min(ours, theirs), refound)
            off_centre = ((2 * row + 1 - GRID) ** 2 + (2 * column + 1 - GRID) ** 2) / GRID**2
            weight = np.exp(-0.5 * off_centre / MIDDLE_SIGMA**2)
            for i, value in enumerate((wanted, refound, matched)):
                whole[i] += value
                middle[i] += weight * value
            barren += wanted * (matched == 0)
            rate += matched * matched / (wanted + 2)  # weighted by the matches, so the better cells set it
    rate /= max(whole[2], 1.0)
    missing = 0.0
    for row in range(GRID):
        for column in range(GRID):
            missing += max(0.0, 0.5 * rate * expected[row, column] - cells[row, column, 3])
    uneven = missing / (0.5 * rate * whole[0] + 1)
    return whole[0], whole[1], whole[2], middle[0], middle[1], middle[2], barren / (whole[0] + 1), uneven
