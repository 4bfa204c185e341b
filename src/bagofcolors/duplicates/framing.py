"""How a copy is framed: all of the picture, a crop of it, or the picture with something added around it."""

from enum import Enum

import numpy as np

from bagofcolors.arrays import Floats
from bagofcolors.features.description import GREY_SIDE, Description
from bagofcolors.ranking.geometry import corners, half_sides

OVERHANG = 0.012  # units by which a picture may stick out of another and still be inside it
SEAM_RATIO = 2.0
LEAST_SHARE = 0.6  # of a picture with a caption or a frame; with less, it is a collage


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
    """None where the two only overlap, as two shots of a pan do, or one is a piece of a collage."""
    inverse = np.linalg.inv(transform)
    within, around = _is_inside(first, second, transform), _is_inside(second, first, inverse)
    if within and around:
        return Framing.SAME
    if within:
        return _inner_framing(first, second, transform)
    if around:
        inner = _inner_framing(second, first, inverse)
        return inner and inner.reversed()
    if _is_turned_in_place(transform):  # within the old frame, which cuts its corners off
        return Framing.CROP if _corner_detail(first) < _corner_detail(second) else Framing.UNCROPPED
    return None


def _is_inside(inner: Description, outer: Description, transform: Floats) -> bool:
    points = corners(transform, (inner.width, inner.height))
    overhang = (np.abs(points) - half_sides(outer.width, outer.height)).max()
    return bool(
        overhang < OVERHANG + 1 / np.sqrt(min(inner.width * inner.height, outer.width * outer.height))
    )


def _is_turned_in_place(transform: Floats) -> bool:
    turn = np.arctan2(abs(transform[1, 0]), abs(transform[0, 0]))
    return bool(np.abs(transform[:2, 2]).max() < OVERHANG / 2 and 0.01 < turn < np.pi / 2 + 0.01)


def _inner_framing(inner: Description, outer: Description, transform: Floats) -> Framing | None:
    """A crop's outline runs through its source unseen. Around a pasted picture there is a seam."""
    cells = (np.arange(GREY_SIDE) + 0.5) / GREY_SIDE * 2 - 1
    x, y = np.multiply.outer(half_sides(outer.width, outer.height), cells)
    points = (
        np.stack([*np.meshgrid(x, y), np.ones((GREY_SIDE, GREY_SIDE))], axis=-1) @ np.linalg.inv(transform).T
    )
    zoom = np.sqrt(abs(np.linalg.det(transform[:2, :2])))
    # How many cells outside the inner picture's outline each cell of the outer one is.
    away = (np.abs(points[..., :2]) - half_sides(inner.width, inner.height)).max(axis=-1) * zoom * GREY_SIDE
    slope = np.hypot(*np.gradient(outer.grey.astype(np.float32)))
    seam, beside, outside = (
        slope[np.abs(away) < 0.75],
        slope[(np.abs(away) > 1.5) & (np.abs(away) < 4)],
        slope[away > 2],
    )
    if (away > 0.5).mean() < 0.02 or not len(seam) or not len(beside):
        return Framing.CROP
    if len(outside) and np.percentile(outside, 90) < 1 and _is_turned_in_place(transform):
        return Framing.UNPADDED
    if np.median(seam[away[np.abs(away) < 0.75] > -0.75]) < SEAM_RATIO * (np.median(beside) + 2):
        return Framing.CROP
    plain = not len(outside) or np.percentile(outside, 75) < 1
    return Framing.UNPADDED if plain or zoom**2 >= LEAST_SHARE else None


def _corner_detail(image: Description) -> float:
    """Least where the corners are filled with one colour."""
    return float(np.ptp(image.grey[:: GREY_SIDE - 1, :: GREY_SIDE - 1]))
