"""How a copy is framed: all of the picture, a crop of it, or the picture with something added around it."""

import math
from enum import Enum

import numpy as np

from bagofcolors.core.arrays import Bytes, Floats
from bagofcolors.features.description import GREY_SIDE, Description
from bagofcolors.jit import empty, kernel, read_only, zeros
from bagofcolors.matching.geometry import corners, half_sides

OVERHANG = 0.012  # units by which a picture may stick out of another and still be inside it
FAINT_SEAM, PLAIN_SEAM = 1.2, 3.0  # a tenth of true crops reach the first, a hundredth the second
LEAST_SHARE = 0.6  # a picture with a plain seam that fills less of another was pasted into it


class Framing(Enum):
    """What the first picture of a pair is to the second."""

    SAME = 1
    CROP = 2
    UNCROPPED = -2
    PADDED = 3  # with a caption, a frame, or the empty corners of a turn
    UNPADDED = -3

    def reversed(self) -> "Framing":
        return self if self is Framing.SAME else Framing(-self.value)


def framing(first: Description, second: Description, transform: Floats) -> Framing | None:
    """None where the two only overlap, as two shots of a pan do."""
    inverse = np.linalg.inv(transform)
    within, around = _is_inside(first, second, transform), _is_inside(second, first, inverse)
    if within and around:
        trimmed = np.log(abs(np.linalg.det(transform[:2, :2]))) / 2
        if abs(trimmed) < OVERHANG / 2 + _pixel(first, second):
            return Framing.SAME
        return Framing.CROP if trimmed < 0 else Framing.UNCROPPED
    if within:
        return _inner_framing(first, second, transform)
    if around:
        return _inner_framing(second, first, inverse).reversed()
    if _is_turned_in_place(transform):  # within the old frame, which cuts its corners off
        return Framing.CROP if _rim_contrast(first) > _rim_contrast(second) else Framing.UNCROPPED
    # A crop with a border, a caption or empty corners sticks out of its source only with those.
    if _is_filled(first, _away(second, first, inverse), 0.7):
        return Framing.CROP
    return Framing.UNCROPPED if _is_filled(second, _away(first, second, transform), 0.7) else None


def is_pasted(first: Description, second: Description, transform: Floats) -> bool:
    """Whether one seems to be a piece of a collage, with other pictures around it."""
    if abs(np.linalg.det(transform[:2, :2])) > 1:
        first, second, transform = second, first, np.linalg.inv(transform)
    if not _is_inside(first, second, transform):
        return False
    away = _away(first, second, transform)
    return _is_inset(second, away) and not _is_filled(second, away, 1)


def _is_filled(image: Description, away: Floats, beyond: float) -> bool:
    """Whether its cells that far out are mostly one flat colour, or black or white with lettering."""
    flat, extreme = _fill_shares(read_only(image.grey), away, float(beyond))
    return flat > 0.7 or extreme > 0.3


@kernel
def _fill_shares(grey: Bytes, away: Floats, beyond: float) -> tuple[float, float]:
    """Of those cells: within a level of their median, and nearly black or white."""
    up_to = zeros(258, np.int64)  # up_to[n + 1] counts the cells of level n or less
    for row in range(GREY_SIDE):
        for column in range(GREY_SIDE):
            up_to[grey[row, column] + 1] += away[row, column] > beyond
    for level in range(257):
        up_to[level + 1] += up_to[level]
    count, low, high = up_to[256], 0, 0
    if count < 4:
        return 0.0, 0.0
    for level in range(256):  # the two middle cells
        low, high = low + (up_to[level + 1] <= (count - 1) // 2), high + (up_to[level + 1] <= count // 2)
    flat = up_to[(low + high) // 2 + 2] - up_to[max((low + high - 1) // 2, 0)]
    return flat / count, (up_to[12] + count - up_to[244]) / count


def _pixel(first: Description, second: Description) -> float:
    """The coarser picture's, in units."""
    return float(min(first.width * first.height, second.width * second.height) ** -0.5)


def _is_inside(inner: Description, outer: Description, transform: Floats) -> bool:
    right, bottom = (half + OVERHANG + _pixel(inner, outer) for half in half_sides(outer.width, outer.height))
    return all(
        abs(x) < right and abs(y) < bottom
        for x, y in corners(transform, (inner.width, inner.height)).tolist()
    )


def _is_turned_in_place(transform: Floats) -> bool:
    (cos, _, x), (sin, _, y), _ = transform.tolist()
    return bool(max(abs(x), abs(y)) < OVERHANG / 2 and math.atan2(abs(sin), abs(cos)) > 0.01)


def may_be_piece(inner: Description, outer: Description, transform: Floats) -> bool:
    """Whether what looks like a crop could be a piece of a collage: it has a seam, or fills a corner."""
    points = np.abs(corners(transform, (inner.width, inner.height)))
    in_corner = (np.abs(points - half_sides(outer.width, outer.height)).max(axis=1) < OVERHANG).any()
    return bool(in_corner) or _seam(outer, _away(inner, outer, transform)) > FAINT_SEAM


def _inner_framing(inner: Description, outer: Description, transform: Floats) -> Framing:
    """A crop's outline runs through its source unseen. Around a pasted picture there is a seam."""
    away = _away(inner, outer, transform)
    if away.max() <= 1:
        return Framing.CROP
    if _is_filled(outer, away, 1) and (_seam(outer, away) > FAINT_SEAM or _is_turned_in_place(transform)):
        return Framing.UNPADDED
    return Framing.UNPADDED if _is_inset(outer, away) else Framing.CROP


def _is_inset(outer: Description, away: Floats) -> bool:
    return bool((away < 0).mean() < LEAST_SHARE and _seam(outer, away) > PLAIN_SEAM)


def _away(inner: Description, outer: Description, transform: Floats) -> Floats:
    """How many cells outside the inner picture's outline each cell of the outer one is."""
    (a, b, _), (c, d, _), _ = transform.tolist()
    halves = np.array([*half_sides(outer.width, outer.height), *half_sides(inner.width, inner.height)])
    return _distances(np.linalg.inv(transform), halves, abs(a * d - b * c) ** 0.5 * GREY_SIDE)


@kernel
def _distances(inward: Floats, halves: Floats, cells_a_unit: float) -> Floats:
    away = empty((GREY_SIDE, GREY_SIDE), np.float64)
    for row in range(GREY_SIDE):
        for column in range(GREY_SIDE):
            x, y = ((2 * column + 1) / GREY_SIDE - 1) * halves[0], ((2 * row + 1) / GREY_SIDE - 1) * halves[1]
            across = abs(inward[0, 0] * x + inward[0, 1] * y + inward[0, 2]) - halves[2]
            down = abs(inward[1, 0] * x + inward[1, 1] * y + inward[1, 2]) - halves[3]
            away[row, column] = max(across, down) * cells_a_unit
    return away


def _seam(outer: Description, away: Floats) -> float:
    """The steps in brightness across the outline, as a multiple of the steps just inside it."""
    across, inside = [], []
    for grey, distance in ((outer.grey, away), (outer.grey.T, away.T)):
        for flip in (1, -1):
            values, cells = grey[::flip].astype(np.float32), distance[::flip]
            steps = np.abs(values[2:] - values[:-2])
            crossing = ((cells[1:-1] > -0.5) & (cells[:-2] <= -0.5) & (cells[2:] > 0.4))[2:]
            across += steps[2:][crossing].tolist()
            inside += steps[:-2][crossing].tolist()
    return float(np.median(across) / (np.median(inside) + 2)) if across else 0.0


def _rim_contrast(image: Description) -> float:
    """Greater where a turn has left wedges of fill along the frame."""
    grey = image.grey.astype(np.float32)
    return float(sum(np.abs(side[0] - side[2]).mean() for side in (grey, grey[::-1], grey.T, grey.T[::-1])))
