"""Laying one 32×32 grey picture over another, to see whether they show the same thing where they meet."""

from typing import NamedTuple

import numpy as np

from bagofcolors.arrays import Bytes, Floats
from bagofcolors.features.description import GREY_SIDE, Description
from bagofcolors.jit import kernel, read_only
from bagofcolors.ranking.geometry import half_sides

NOISE = 3.0  # grey levels between neighbouring cells that say nothing
_SOFTEN = np.exp(-0.5 * np.subtract.outer(np.arange(GREY_SIDE), np.arange(GREY_SIDE)) ** 2)
_SOFTEN /= _SOFTEN.sum(axis=1, keepdims=True)


class Overlay(NamedTuple):
    agreement: float  # of the edges, from −1 to 1; a caption or a change of colours lowers it only a little
    middle: float  # the same, in the middle of the overlap, where a backdrop is not
    edges: float  # how many cells had an edge to compare
    cover: float  # the overlap's share of the picture that it fills more
    tone: float  # how much lighter or darker one is, in grey levels


def overlay(first: Description, second: Description, transform: Floats) -> Overlay:
    """`transform` takes the first picture's units to the second's."""
    to_second = _to_cells(second) @ transform @ np.linalg.inv(_to_cells(first))
    ours, theirs = first.grey, second.grey
    if min(first.width, first.height, second.width, second.height) < 1.25 * GREY_SIDE:
        ours, theirs = _soften(ours), _soften(theirs)  # a picture so small has no detail in single cells
    if abs(np.linalg.det(transform[:2, :2])) < 1:  # compare on the coarser of the two grids
        return Overlay(*_compare(read_only(theirs), read_only(ours), np.linalg.inv(to_second)))
    return Overlay(*_compare(read_only(ours), read_only(theirs), to_second))


def _soften(grey: Bytes) -> Bytes:
    return np.asarray(np.rint(_SOFTEN @ grey @ _SOFTEN.T), np.uint8)


def _to_cells(image: Description) -> Floats:
    x, y = half_sides(image.width, image.height)
    middle = (GREY_SIDE - 1) / 2
    return np.array([[GREY_SIDE / 2 / x, 0, middle], [0, GREY_SIDE / 2 / y, middle], [0, 0, 1]])


@kernel
def _sample(grey: Bytes, h: Floats, x: float, y: float) -> float:
    """Bilinear, at where `h` takes the point; negative outside the picture."""
    depth = h[2, 0] * x + h[2, 1] * y + h[2, 2]
    if depth <= 1e-6:
        return -1e6
    u, v = (h[0, 0] * x + h[0, 1] * y + h[0, 2]) / depth, (h[1, 0] * x + h[1, 1] * y + h[1, 2]) / depth
    if not (-0.6 <= u <= GREY_SIDE - 0.4 and -0.6 <= v <= GREY_SIDE - 0.4):
        return -1e6
    u, v = min(max(u, 0.0), GREY_SIDE - 1.001), min(max(v, 0.0), GREY_SIDE - 1.001)
    column, row = int(u), int(v)
    u, v = u - column, v - row
    upper = grey[row, column] * (1 - u) + grey[row, column + 1] * u
    return float(upper * (1 - v) + (grey[row + 1, column] * (1 - u) + grey[row + 1, column + 1] * u) * v)


@kernel
def _compare(coarse: Bytes, fine: Bytes, h: Floats) -> tuple[float, float, float, float, float]:
    side = GREY_SIDE
    zoom = abs(h[0, 0] * h[1, 1] - h[0, 1] * h[1, 0]) / max(h[2, 2] ** 2, 1e-9)
    reach = 0.4 * np.sqrt(max(0.0, 1 - 1 / max(zoom, 1e-9)))  # blurs the finer picture to match
    laid = np.empty((side, side))
    inside, centre_x, centre_y, lighter = 0, 0.0, 0.0, 0.0
    for y in range(side):
        for x in range(side):
            total = 0.0
            for corner in range(4):
                total += _sample(fine, h, x + reach * (corner % 2 * 2 - 1), y + reach * (corner // 2 * 2 - 1))
            laid[y, x] = total / 4
            if total >= 0:
                inside, centre_x, centre_y = inside + 1, centre_x + x, centre_y + y
                lighter += laid[y, x] - coarse[y, x]
    agreed = edges = middle_agreed = middle_edges = 0.0
    for y in range(side - 1):
        for x in range(side - 1):
            if min(laid[y, x], laid[y + 1, x], laid[y, x + 1], laid[y + 1, x + 1]) < 0:
                continue
            a, b = laid[y + 1, x + 1] - laid[y, x], laid[y + 1, x] - laid[y, x + 1]
            c = np.float64(coarse[y + 1, x + 1]) - np.float64(coarse[y, x])
            d = np.float64(coarse[y + 1, x]) - np.float64(coarse[y, x + 1])
            ours, theirs = a * a + b * b, c * c + d * d
            # Every clear edge has one vote, however strong, and only its direction is compared.
            weight = (ours + theirs) / (ours + theirs + 4 * NOISE**2)
            vote = weight * (a * c + b * d) / np.sqrt((ours + 0.25) * (theirs + 0.25))
            agreed, edges = agreed + vote, edges + weight
            if (x + 0.5 - centre_x / inside) ** 2 + (y + 0.5 - centre_y / inside) ** 2 < inside / 12:
                middle_agreed, middle_edges = middle_agreed + vote, middle_edges + weight
    agreement = agreed / max(edges, 1e-9)
    middle = (middle_agreed + 4 * agreement) / (middle_edges + 4)
    return (
        agreement,
        middle,
        edges,
        min(1.0, inside / side**2 * max(zoom, 1.0)),
        abs(lighter) / max(inside, 1),
    )
