"""Geometric verification: the one plane transform that most matching keypoints agree on.

A single match fixes a turn, a scale and a shift, so hypotheses are enumerated, not drawn at random
(Philbin et al., 2007), and then refined (Chum, Matas and Kittler, 2003). Both pictures are measured in
*units*: the origin is the centre, and the picture's area is 1.
"""

from typing import NamedTuple

import numpy as np

from bagofcolors.core.arrays import Flags, Floats, Integers
from bagofcolors.features.description import Features
from bagofcolors.features.places import (
    ANGLE_MASK,
    ANGLES,
    POSITION_BITS,
    POSITION_MASK,
    POSITIONS,
    SCALE_MASK,
    SCALE_SHIFT,
    SCALE_STEPS,
    X_SHIFT,
    Y_SHIFT,
)
from bagofcolors.jit import count_bits, empty, kernel, read_only, zeros
from bagofcolors.jit.vectors import load, repeat, store

HAMMING = 24  # most differing bits in a match
MOST_MATCHES = 512  # the closest are kept
HYPOTHESES = 48  # the closest matches each propose a transform
TOLERANCE = 0.012  # units: about 7 pixels at the working size
PRECISION = 0.0025  # what the keypoints of a true copy keep to
POSE_ERROR = 0.06  # of one keypoint's turn and scale: the squared miss, per squared distance from it
TURN_TOLERANCE = 5  # of ANGLES
ZOOM_TOLERANCE = 6  # of SCALE_STEPS
SIMILARITY, AFFINE, PERSPECTIVE = 4, 6, 8  # degrees of freedom
CELL_BITS = 7  # keypoints in one cell of a 128×128 grid count once
# The eight ways to turn and mirror a whole picture.
ORIENTATIONS = [
    np.array(m) * [sx, sy] for m in ([[1, 0], [0, 1]], [[0, 1], [1, 0]]) for sx in (1, -1) for sy in (1, -1)
]
# What a point's 1, x and y give to each parameter: shift, zoom and turn, stretch and shear, and tilt.
TERMS = np.array(
    [
        [1, 0, 0, 0, 0, 0, 0, 0],  # for the x at which it lands
        [0, 0, 1, 0, 1, 0, 0, 0],
        [0, 0, 0, -1, 0, 1, 0, 0],
        [0, 1, 0, 0, 0, 0, 0, 0],  # for the y
        [0, 0, 0, 1, 0, 1, 0, 0],
        [0, 0, 1, 0, -1, 0, 0, 0],
        [0, 0, 0, 0, 0, 0, -1, 0],  # its x and y, times either
        [0, 0, 0, 0, 0, 0, 0, -1],
    ],
    np.float64,
)


class Alignment(NamedTuple):
    transform: Floats  # (3, 3), from the query's units to the other picture's
    freedom: int
    inliers: int  # distinct places on both sides
    exact: int  # of those, how many lie within PRECISION
    central: int  # and how many in the query's middle quarter
    spread: float  # the share of a picture that the inliers span: of the query or of the other, the larger
    mirrored: bool


def half_sides(width: float, height: float) -> tuple[float, float]:
    """Half a picture's width and height, in units."""
    return 0.5 * (width / height) ** 0.5, 0.5 * (height / width) ** 0.5


def align(
    query: Features,
    query_size: tuple[int, int],
    other: Features,
    size: tuple[int, int],
    mirrored: bool = False,
) -> Alignment:
    """Both sets of features are sorted by word. With `mirrored`, `query` is of the mirrored picture."""
    return align_matches(match(query, other), query_size, size, mirrored)


def match(query: Features, other: Features) -> Integers:
    """A row for each match, the closest first. Both sets are sorted by word.

    The columns are the two places, the bits that differ, and how many of the other's features have that word.
    """
    return _match(*map(read_only, (*query, *other)))


def align_matches(
    pairs: Integers, query_size: tuple[int, int], size: tuple[int, int], mirrored: bool = False
) -> Alignment:
    transform = np.eye(3)
    outcome = _align(pairs, np.array([*half_sides(*query_size), *half_sides(*size)]), transform)
    if mirrored:
        transform[:, 0] *= -1
    return Alignment(transform, *outcome, mirrored)


def corners(transform: Floats, size: tuple[int, int]) -> Floats:
    """Where a picture's corners land, in units, clockwise from the top left."""
    x, y = half_sides(*size)
    points = np.array([[-x, -y, 1], [x, -y, 1], [x, y, 1], [-x, y, 1]]) @ transform.T
    return np.asarray(points[:, :2] / np.maximum(points[:, 2:], 0.05))  # one past the horizon lands far out


def guess(
    pairs: Integers, query_size: tuple[int, int], size: tuple[int, int], mirrored: bool = False
) -> Floats:
    """For matches that are too few to fit: the rough transform of the one that most others agree with."""
    points, poses = locate_matches(
        pairs[:HYPOTHESES], np.array([*half_sides(*query_size), *half_sides(*size)])
    )
    ours, theirs = points[:, 0] + 1j * points[:, 1], points[:, 2] + 1j * points[:, 3]
    factors = 2.0 ** (poses[:, 1] / SCALE_STEPS) * np.exp(2j * np.pi * poses[:, 0] / ANGLES)
    expected = factors[:, None] * (ours - ours[:, None])
    agree = np.abs(theirs - theirs[:, None] - expected) ** 2 <= POSE_ERROR * np.abs(expected) ** 2
    agree &= np.abs(factors / factors[:, None] - 1) < 0.5
    best = (agree & (expected != 0)).sum(axis=1).argmax()
    factor, shift, side = factors[best], theirs[best] - factors[best] * ours[best], -1 if mirrored else 1
    return np.array(
        [
            [side * factor.real, -factor.imag, shift.real],
            [side * factor.imag, factor.real, shift.imag],
            [0, 0, 1],
        ]
    )


def to_pixels(points: Floats, size: tuple[int, int]) -> Floats:
    """From a picture's units."""
    return np.asarray(points * np.sqrt(size[0] * size[1]) + np.divide(size, 2))


def from_part(box: tuple[int, int, int, int], size: tuple[int, int]) -> Floats:
    """The transform from the units of a part (x, y, width and height in pixels) to the whole picture's."""
    (x, y, width, height), unit = box, (size[0] * size[1]) ** 0.5
    zoom = (width * height) ** 0.5 / unit
    shift = (x + (width - size[0]) / 2) / unit, (y + (height - size[1]) / 2) / unit
    return np.array([[zoom, 0, shift[0]], [0, zoom, shift[1]], [0, 0, 1]])


def from_shares(size: tuple[int, int]) -> Floats:
    """The transform from shares of a picture's sides, counted from its top left, to its units."""
    x, y = half_sides(*size)
    return np.array([[2 * x, 0, -x], [0, 2 * y, -y], [0, 0, 1]])


def whole_transform(orientation: Floats, first: tuple[int, int], second: tuple[int, int]) -> Floats:
    """The map of one whole frame onto another, for pictures of these sizes."""
    transform = np.eye(3)
    transform[:2, :2] = orientation * np.array(half_sides(*second))[:, None] / half_sides(*first)
    return transform


def zoom_of(transform: Floats) -> float:
    """By what factor the transform enlarges a picture's middle, in units."""
    (a, b, x), (c, d, y), (u, v, w) = transform.tolist()
    determinant = a * (d * w - y * v) - b * (c * w - y * u) + x * (c * v - d * u)
    return float(abs(determinant / max(abs(w), 1e-3) ** 3) ** 0.5)


@kernel
def locate(place: int, half_width: float, half_height: float) -> tuple[float, float, int, int]:
    """A packed place's x and y in units, its scale in steps and its angle in steps."""
    x = (((place >> X_SHIFT) + 0.5) * 2 / POSITIONS - 1) * half_width
    y = (((place >> Y_SHIFT & POSITION_MASK) + 0.5) * 2 / POSITIONS - 1) * half_height
    return x, y, place >> SCALE_SHIFT & SCALE_MASK, place & ANGLE_MASK


@kernel
def locate_matches(pairs: Integers, halves: Floats) -> tuple[Floats, Integers]:
    """For each match, x and y in both pictures; and its turn and zoom, in steps."""
    points, poses = empty((len(pairs), 4), np.float64), empty((len(pairs), 2), np.int64)
    for n in range(len(pairs)):
        points[n, 0], points[n, 1], our_scale, our_angle = locate(pairs[n, 0], halves[0], halves[1])
        points[n, 2], points[n, 3], their_scale, their_angle = locate(pairs[n, 1], halves[2], halves[3])
        poses[n, 0], poses[n, 1] = (their_angle - our_angle) % ANGLES, their_scale - our_scale
    return points, poses


@kernel
def poses_agree(poses: Integers, first: int, second: int) -> bool:
    turned = abs((poses[first, 0] - poses[second, 0] + ANGLES // 2) % ANGLES - ANGLES // 2)
    return bool((turned <= TURN_TOLERANCE) & (abs(poses[first, 1] - poses[second, 1]) <= ZOOM_TOLERANCE))


@kernel
def cell_of(place: int) -> int:
    drop = POSITION_BITS - CELL_BITS
    return place >> X_SHIFT + drop << CELL_BITS | (place >> Y_SHIFT & POSITION_MASK) >> drop


@kernel
def _match(
    words: Integers,
    bits: Integers,
    places: Integers,
    their_words: Integers,
    their_bits: Integers,
    theirs: Integers,
) -> Integers:
    found = empty((8 * MOST_MATCHES, 4), np.int64)
    starts = zeros(HAMMING + 2, np.int64)
    count = first = 0
    for n in range(len(words)):
        while first < len(their_words) and their_words[first] < words[n]:
            first += 1
        least, best, other = HAMMING + 1, 0, first
        while other < len(their_words) and their_words[other] == words[n]:
            distance = count_bits(bits[n] ^ their_bits[other])
            if distance < least:
                least, best = distance, other
            other += 1
        if least <= HAMMING and count < len(found):
            found[count, 0], found[count, 1], found[count, 2] = places[n], theirs[best], least
            found[count, 3] = other - first
            starts[least + 1] += 1
            count += 1
    for distance in range(HAMMING + 1):
        starts[distance + 1] += starts[distance]
    pairs = empty((min(count, MOST_MATCHES), 4), np.int64)
    for n in range(count):
        rank = starts[found[n, 2]]
        starts[found[n, 2]] += 1
        if rank < len(pairs):
            for column in range(4):
                pairs[rank, column] = found[n, column]
    return pairs


@kernel
def _align(pairs: Integers, halves: Floats, best: Floats) -> tuple[int, int, int, int, float]:
    count = len(pairs)
    points, poses = locate_matches(pairs, halves)
    # An error is a squared distance over the scale, so that it means the same in both pictures.
    errors, weights = empty(count, np.float64), empty(count, np.float64)
    best_errors = empty(count, np.float64)
    best_errors[:] = 1
    agree, trial = empty(count, np.bool_), empty((3, 3), np.float64)
    best_merit, best_freedom = 0.0, 0
    for seed in range(min(count, HYPOTHESES)):
        if best_errors[seed] < TOLERANCE**2:
            continue
        scale, turn = 2.0 ** (poses[seed, 1] / SCALE_STEPS), poses[seed, 0] * 2 * np.pi / ANGLES
        cos, sin, support = scale * np.cos(turn), scale * np.sin(turn), 0
        for n in range(count):
            agree[n] = poses_agree(poses, n, seed)
            x, y = points[n, 0] - points[seed, 0], points[n, 1] - points[seed, 1]
            dx = cos * x - sin * y - points[n, 2] + points[seed, 2]
            dy = sin * x + cos * y - points[n, 3] + points[seed, 3]
            # One keypoint's turn and scale are rough, so the leeway grows with the distance from it.
            leeway = TOLERANCE**2 * scale + POSE_ERROR * scale**2 * (x * x + y * y)
            weights[n] = agree[n] & (dx * dx + dy * dy < leeway)
            support += int(weights[n])
        if support < max(3, 0.5 * best_merit):
            continue
        for freedom in range(SIMILARITY, PERSPECTIVE + 1, 2):
            if support < 2 * freedom - 6:
                break
            merit = 0.0
            for softness in (2.0, 1.0, 0.5, 2.0):  # tighten to shed outliers, then loosen for the next model
                if not _fit(points, weights, freedom, trial):
                    merit = 0.0
                    break
                merit, support = _reweigh(points, agree, trial, scale, softness * TOLERANCE, errors, weights)
            merit = merit * (1 - 0.015 * freedom) - 0.5 * (freedom - SIMILARITY)  # a freer model must earn it
            if merit > best_merit:
                best_merit, best_freedom = merit, freedom
                for n in range(9):
                    best[n // 3, n % 3] = trial[n // 3, n % 3]
                for n in range(count):
                    best_errors[n] = errors[n]
    inliers, exact, central, spread = _summarise(pairs, points, best_errors)
    return best_freedom, inliers, exact, central, spread


@kernel
def _reweigh(
    points: Floats, agree: Flags, h: Floats, scale: float, softness: float, errors: Floats, weights: Floats
) -> tuple[float, int]:
    """Set each match's error and weight under `h`; return a soft count of inliers, and of those weighed."""
    merit, support = 0.0, 0
    # A fit that contradicts its own keypoints' scale has collapsed onto a line or a point.
    area = (h[0, 0] * h[1, 1] - h[0, 1] * h[1, 0]) / scale**2
    sound = 0.15 < area < 7
    for n in range(len(points)):
        if not (sound and agree[n]):
            errors[n], weights[n] = 1.0, 0.0
            continue
        x, y = points[n, 0], points[n, 1]
        depth = h[2, 0] * x + h[2, 1] * y + 1
        dx = (h[0, 0] * x + h[0, 1] * y + h[0, 2]) / depth - points[n, 2]
        dy = (h[1, 0] * x + h[1, 1] * y + h[1, 2]) / depth - points[n, 3]
        error = errors[n] = (dx * dx + dy * dy) / scale if depth > 0.1 else 1.0
        weights[n] = 1 / (1 + error / softness**2) ** 2 if error < 9 * softness**2 else 0.0
        support += weights[n] > 0
        merit += max(0.0, 1 - np.sqrt(error) / TOLERANCE)
    return merit, support


@kernel
def _fit(points: Floats, weights: Floats, freedom: int, h: Floats) -> bool:
    """Weighted least squares for a transform with that many degrees of freedom; False if it is not fixed."""
    normal, row = zeros((8, 9), np.float64), empty(8, np.float64)
    sums = repeat(0.0, 8)
    for n in range(len(points)):
        if weights[n] == 0:
            continue
        x, y = points[n, 0], points[n, 1]
        tilt = load(TERMS, 48, 8) * x + load(TERMS, 56, 8) * y
        for axis in range(2):
            at, target = 24 * axis, points[n, 2 + axis]
            terms = load(TERMS, at, 8) + load(TERMS, at + 8, 8) * x + load(TERMS, at + 16, 8) * y
            terms += tilt * target
            store(row, 0, terms * weights[n])
            sums += load(row, 0, 8) * target
            for i in range(8):
                store(normal, 9 * i, load(normal, 9 * i, 8) + terms * row[i])
    store(row, 0, sums)
    for i in range(8):
        normal[i, 8] = row[i]
    for i in range(freedom):  # Gauss–Jordan; the matrix is positive, so it needs no pivoting
        if normal[i, i] < 1e-9:
            return False
        for other in range(freedom):
            factor = normal[other, i] / normal[i, i] if other != i else 0.0
            for j in range(9):
                normal[other, j] -= factor * normal[i, j]
    for i in range(8):
        row[i] = normal[i, 8] / normal[i, i] if i < freedom else 0.0
    h[0, 0], h[0, 1], h[0, 2] = row[2] + row[4], row[5] - row[3], row[0]
    h[1, 0], h[1, 1], h[1, 2] = row[5] + row[3], row[2] - row[4], row[1]
    h[2, 0], h[2, 1], h[2, 2] = row[6], row[7], 1.0
    return True


def fit_homography(points: Floats, weights: Floats, tolerance: float) -> tuple[Floats, Floats]:
    """For rows of x and y in both pictures, which hardly differ: the robust fit, and each row's distance."""
    return _fit_homography(points, weights, tolerance, np.eye(3), np.eye(3))


@kernel
def _fit_homography(
    points: Floats, weights: Floats, tolerance: float, h: Floats, trial: Floats
) -> tuple[Floats, Floats]:
    errors, reweighted = empty(len(points), np.float64), empty(len(points), np.float64)
    for softness in (4 * tolerance, 2 * tolerance, tolerance, 0.0):
        for n in range(len(points)):
            x, y = points[n, 0], points[n, 1]
            depth = max(h[2, 0] * x + h[2, 1] * y + 1, 0.1)
            dx = (h[0, 0] * x + h[0, 1] * y + h[0, 2]) / depth - points[n, 2]
            dy = (h[1, 0] * x + h[1, 1] * y + h[1, 2]) / depth - points[n, 3]
            errors[n] = np.sqrt(dx * dx + dy * dy)
            weight = weights[n] / (1 + errors[n] ** 2 / (softness**2 + 1e-9)) ** 2
            reweighted[n] = weight if weight > 0.05 and n % 2 else 0.0  # half of the rows are plenty
        # Points along one line of text fit a map that flattens the picture, and has no inverse.
        if softness and _fit(points, reweighted, PERSPECTIVE, trial) and 0.25 < _determinant(trial) < 4:
            h, trial = trial, h
    return h, errors


@kernel
def _determinant(m: Floats) -> float:
    total = 0.0
    for n in range(3):
        total += m[0, n] * (m[1, (n + 1) % 3] * m[2, (n + 2) % 3] - m[1, (n + 2) % 3] * m[2, (n + 1) % 3])
    return total


@kernel
def _summarise(pairs: Integers, points: Floats, errors: Floats) -> tuple[int, int, int, float]:
    taken = zeros((2, 1 << 2 * CELL_BITS), np.bool_)
    moments = zeros((2, 5), np.float64)
    inliers = exact = central = 0
    for n in range(len(pairs)):
        ours, theirs = cell_of(pairs[n, 0]), cell_of(pairs[n, 1])
        if errors[n] >= TOLERANCE**2 or taken[0, ours] or taken[1, theirs]:
            continue
        taken[0, ours] = taken[1, theirs] = True
        inliers += 1
        exact += errors[n] < PRECISION**2
        column, row = pairs[n, 0] >> X_SHIFT, pairs[n, 0] >> Y_SHIFT & POSITION_MASK
        central += max(abs(column - POSITIONS // 2), abs(row - POSITIONS // 2)) < POSITIONS // 4
        for side in range(2):
            x, y = points[n, 2 * side], points[n, 2 * side + 1]
            for i, value in enumerate((x, y, x * x, y * y, x * y)):
                moments[side, i] += value
    spread = 0.0
    for side in range(2 if inliers else 0):
        x, y = moments[side, 0] / inliers, moments[side, 1] / inliers
        xx, yy = moments[side, 2] / inliers - x * x, moments[side, 3] / inliers - y * y
        xy = moments[side, 4] / inliers - x * y
        spread = max(spread, 12 * np.sqrt(max(xx * yy - xy * xy, 0.0)))  # the area of an even rectangle
    return inliers, exact, central, spread
