"""How a copy is framed: all of the picture, a crop of it, or the picture with something added around it."""

from enum import Enum

import numpy as np

from bagofcolors.core.arrays import Bytes, Floats
from bagofcolors.features.description import GREY_SIDE, Description
from bagofcolors.matching.geometry import corners, half_sides

OVERHANG = 0.012  # units by which a picture may stick out of another and still be inside it
FAINT_SEAM, PLAIN_SEAM = 1.2, 3.0  # a tenth of true crops reach the first, a hundredth the second
LEAST_SHARE = 0.6  # a picture with a plain seam that fills less of another was pasted into it
_CELLS = (np.arange(GREY_SIDE) + 0.5) / GREY_SIDE * 2 - 1  # their middles, in half sides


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
    if _is_filled(first.grey[_away(second, first, inverse) > 0.7]):
        return Framing.CROP
    return Framing.UNCROPPED if _is_filled(second.grey[_away(first, second, transform) > 0.7]) else None


def is_pasted(first: Description, second: Description, transform: Floats) -> bool:
    """Whether one seems to be a piece of a collage, with other pictures around it."""
    if abs(np.linalg.det(transform[:2, :2])) > 1:
        first, second, transform = second, first, np.linalg.inv(transform)
    if not _is_inside(first, second, transform):
        return False
    away = _away(first, second, transform)
    return _is_inset(second, away) and not _is_filled(second.grey[away > 1])


def _is_filled(cells: Bytes) -> bool:
    """Whether these grey cells are mostly one flat colour, or black or white with lettering."""
    if len(cells) < 4:
        return False
    counts, median = (
        np.bincount(cells, minlength=256),
        int(np.partition(cells, len(cells) // 2)[len(cells) // 2]),
    )
    flat, extreme = counts[max(median - 1, 0) : median + 2].sum(), counts[:12].sum() + counts[-12:].sum()
    return bool(flat > 0.7 * len(cells) or extreme > 0.3 * len(cells))


def _pixel(first: Description, second: Description) -> float:
    """The coarser picture's, in units."""
    return float(1 / np.sqrt(min(first.width * first.height, second.width * second.height)))


def _is_inside(inner: Description, outer: Description, transform: Floats) -> bool:
    points = corners(transform, (inner.width, inner.height))
    overhang = (np.abs(points) - half_sides(outer.width, outer.height)).max()
    return bool(overhang < OVERHANG + _pixel(inner, outer))


def _is_turned_in_place(transform: Floats) -> bool:
    turn = np.arctan2(abs(transform[1, 0]), abs(transform[0, 0]))
    return bool(np.abs(transform[:2, 2]).max() < OVERHANG / 2 and 0.01 < turn < np.pi / 2 + 0.01)


def may_be_piece(inner: Description, outer: Description, transform: Floats) -> bool:
    """Whether what looks like a crop could be a piece of a collage: it has a seam, or fills a corner."""
    points = np.abs(corners(transform, (inner.width, inner.height)))
    in_corner = (np.abs(points - half_sides(outer.width, outer.height)).max(axis=1) < OVERHANG).any()
    return bool(in_corner) or _seam(outer, _away(inner, outer, transform)) > FAINT_SEAM


def _inner_framing(inner: Description, outer: Description, transform: Floats) -> Framing:
    """A crop's outline runs through its source unseen. Around a pasted picture there is a seam."""
    away = _away(inner, outer, transform)
    added = outer.grey[away > 1]
    if not len(added):
        return Framing.CROP
    if _is_filled(added) and (_seam(outer, away) > FAINT_SEAM or _is_turned_in_place(transform)):
        return Framing.UNPADDED
    return Framing.UNPADDED if _is_inset(outer, away) else Framing.CROP


def _is_inset(outer: Description, away: Floats) -> bool:
    return bool((away < 0).mean() < LEAST_SHARE and _seam(outer, away) > PLAIN_SEAM)


def _away(inner: Description, outer: Description, transform: Floats) -> Floats:
    """How many cells outside the inner picture's outline each cell of the outer one is."""
    x, y = np.multiply.outer(half_sides(outer.width, outer.height), _CELLS)
    across, down = (
        np.abs(a * x + (b * y + c)[:, None]) - half
        for (a, b, c), half in zip(
            np.linalg.inv(transform)[:2], half_sides(inner.width, inner.height), strict=True
        )
    )
    (a, b, _), (c, d, _), _ = transform.tolist()
    return np.asarray(np.maximum(across, down) * (abs(a * d - b * c) ** 0.5 * GREY_SIDE))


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
