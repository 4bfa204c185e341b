"""Laying one 32×32 grey picture over another, to see whether they show the same thing where they meet."""

from typing import NamedTuple

import numpy as np

from bagofcolors.core.arrays import Bytes, Floats
from bagofcolors.features.description import GREY_SIDE, Description
from bagofcolors.jit import kernel, read_only
from bagofcolors.matching.geometry import half_sides

NOISE = 3.0  # grey levels between neighbouring cells that say nothing
MOST_GAIN = 1.3  # of contrast, that another exposure accounts for
WINDOW = 10  # cells
SOFT_SIDE = 80  # pixels; in a smaller picture single cells show its compression more than its subject
_SOFTEN = np.exp(-0.5 * np.subtract.outer(np.arange(GREY_SIDE), np.arange(GREY_SIDE)) ** 2)
_SOFTEN /= _SOFTEN.sum(axis=1, keepdims=True)


class Overlay(NamedTuple):
    agreement: float  # of the edges, from −1 to 1; a caption or a change of colours lowers it only a little
    middle: float  # the same, in the middle of the overlap, where a backdrop is not
    edges: float  # how many cells had an edge to compare
    cover: float  # the overlap's share of the picture that it fills more
    tone: float  # how much lighter or darker one is, in grey levels
    detail: float  # agreement of light and dark spots, which a shared gradient does not have
    spots: float  # how many cells had one
    worst: float  # the edges' agreement in the worst busy square of WINDOW cells a side
    middle_misfit: float  # grey levels between the two in the middle, once their tones are made alike
    rim_misfit: float  # the same around it


def overlay(first: Description, second: Description, transform: Floats) -> Overlay:
    """`transform` takes the first picture's units to the second's."""
    to_second: Floats = _to_cells(second) @ transform @ _from_cells(first)
    ours, theirs = first.grey, second.grey
    for side in (SOFT_SIDE, SOFT_SIDE / 3):
        if min(first.width * first.height, second.width * second.height) < side**2:
            ours, theirs = _soften(ours), _soften(theirs)
    (a, b, _), (c, d, _), _ = transform.tolist()
    if abs(a * d - b * c) < 1:  # compare on the coarser of the two grids
        ours, theirs, to_second = theirs, ours, np.linalg.inv(to_second)
    return Overlay(*_compare(read_only(ours), read_only(theirs), to_second))


def _soften(grey: Bytes) -> Bytes:
    return np.asarray(np.rint(_SOFTEN @ grey @ _SOFTEN.T), np.uint8)


def _to_cells(image: Description) -> Floats:
    x, y = half_sides(image.width, image.height)
    middle = (GREY_SIDE - 1) / 2
    return np.array([[GREY_SIDE / 2 / x, 0, middle], [0, GREY_SIDE / 2 / y, middle], [0, 0, 1]])


def _from_cells(image: Description) -> Floats:
    x, y = half_sides(image.width, image.height)
    middle = (GREY_SIDE - 1) / GREY_SIDE
    return np.array([[2 * x / GREY_SIDE, 0, -middle * x], [0, 2 * y / GREY_SIDE, -middle * y], [0, 0, 1]])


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
def _compare(coarse: Bytes, fine: Bytes, h: Floats) -> tuple[float, ...]:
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
    tallies = np.zeros((side, side, 2))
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
            tallies[y, x, 0], tallies[y, x, 1] = vote, weight
            if (x + 0.5 - centre_x / inside) ** 2 + (y + 0.5 - centre_y / inside) ** 2 < inside / 12:
                middle_agreed, middle_edges = middle_agreed + vote, middle_edges + weight
    agreement = agreed / max(edges, 1e-9)
    middle = (middle_agreed + 4 * agreement) / (middle_edges + 4)
    cover, tone = min(1.0, inside / side**2 * max(zoom, 1.0)), abs(lighter) / max(inside, 1)
    detail, spots = _compare_spots(coarse, laid)
    misfits = _misfits(coarse, laid, centre_x / max(inside, 1), centre_y / max(inside, 1), inside / 12)
    return (
        agreement,
        middle,
        edges,
        cover,
        tone,
        detail,
        spots,
        _worst_window(tallies),
        misfits[0],
        misfits[1],
    )


@kernel
def _misfits(coarse: Bytes, laid: Floats, x0: float, y0: float, squared_radius: float) -> tuple[float, float]:
    sums = np.zeros(5)
    for y in range(GREY_SIDE):
        for x in range(GREY_SIDE):
            if laid[y, x] >= 0:
                ours, theirs = laid[y, x], float(coarse[y, x])
                for i, value in enumerate((1.0, ours, theirs, ours * ours, theirs * theirs)):
                    sums[i] += value
    count = max(sums[0], 1.0)
    our_mean, their_mean = sums[1] / count, sums[2] / count
    gain = np.sqrt((sums[4] / count - their_mean**2 + NOISE**2) / (sums[3] / count - our_mean**2 + NOISE**2))
    gain = min(max(gain, 1 / MOST_GAIN), MOST_GAIN)
    totals, cells = np.zeros(2), np.full(2, 1e-9)
    for y in range(GREY_SIDE):
        for x in range(GREY_SIDE):
            if laid[y, x] >= 0:
                rim = int((x - x0) ** 2 + (y - y0) ** 2 >= squared_radius)
                totals[rim] += abs((laid[y, x] - our_mean) * gain - coarse[y, x] + their_mean)
                cells[rim] += 1
    return totals[0] / cells[0], totals[1] / cells[1]


@kernel
def _compare_spots(coarse: Bytes, laid: Floats) -> tuple[float, float]:
    agreed = spots = 0.0
    for y in range(2, GREY_SIDE - 2):
        for x in range(2, GREY_SIDE - 2):
            if min(laid[y - 2, x], laid[y + 2, x], laid[y, x - 2], laid[y, x + 2]) < 0:
                continue
            ours = laid[y, x] - (laid[y - 2, x] + laid[y + 2, x] + laid[y, x - 2] + laid[y, x + 2]) / 4
            around = 0.0 + coarse[y - 2, x] + coarse[y + 2, x] + coarse[y, x - 2] + coarse[y, x + 2]
            theirs = coarse[y, x] - around / 4
            strength = ours * ours + theirs * theirs
            weight = strength**2 / (strength**2 + NOISE**4)
            agreed, spots = agreed + weight * 2 * ours * theirs / (strength + 1e-9), spots + weight
    return agreed / max(spots, 1e-9), spots


@kernel
def _worst_window(tallies: Floats) -> float:
    worst = 1.0
    for top in range(0, GREY_SIDE - WINDOW, 3):
        for left in range(0, GREY_SIDE - WINDOW, 3):
            agreed = edges = 0.0
            for y in range(top, top + WINDOW):
                for x in range(left, left + WINDOW):
                    agreed, edges = agreed + tallies[y, x, 0], edges + tallies[y, x, 1]
            if edges > 0.75 * WINDOW**2:
                worst = min(worst, agreed / edges)
    return worst
