"""Laying one preview over another: how much of their subject agrees, in structure and in colour.

The two are compared in small windows, by the correlation of their band-passed brightness, which other
light and other tones leave alone. Only a window with detail has a say.
"""

import math
from typing import NamedTuple

import numpy as np

from bagofcolors.core.arrays import Floats
from bagofcolors.jit import empty, kernel, zeros
from bagofcolors.matching.appearance import MIDDLE_SHARE, Appearance, weights_at
from bagofcolors.matching.filters import band_pass, blur, project, sample
from bagofcolors.matching.flow import add_flow
from bagofcolors.matching.geometry import fit_homography, zoom_of

WINDOW, STRIDE = 2.0, 3  # pixels: a window's Gaussian, and the step from one to the next
FLOWS = (5, 2), (2, 1)  # the reach and the step of each round, the coarser first
DETAIL = 6.0  # the variance, in squared grey levels, at which a window has half a say
# Correlations between which a window goes from disagreeing to agreeing: as two shots do, and as a copy does.
ALIKE, SAME = (0.5, 0.8), (0.75, 0.95)
COLOR_NOISE, COLOR_SLACK = 40.0, 0.15  # squared difference that is no other colour; more, by squared chroma
STILL = 0.5  # pixels that a window of a copy may seem to move


class Overlay(NamedTuple):
    """Shares run from 0 to 1. A pair of them is of each picture's own detail, the lesser first."""

    subject: float = 0  # of the subject, which agrees in structure and in colour
    sharp: float = 0  # of the subject, which agrees as closely as a copy's does
    backdrop_lead: float = 0  # by how much more of the rest agrees than of the subject
    conflict: float = 0  # of the subject, where both have detail and it is not the same at all
    amount: float = 0  # how many windows of the subject agree
    color: float = 0  # the correlation of the colours, where the structure agrees
    seen: float = 0  # of the middle of one picture, which the other shows
    parallax: float = 3  # pixels that agreeing windows had to be moved, on average

    # The rest tells a copy. It is of the whole overlap, and counts only what one plane transform explains.
    rigid: tuple[float, float] = (0, 0)  # which agrees
    exact: float = 0  # which agrees as closely as a copy does
    exact_subject: float = 0  # the same, of the subject
    exact_amount: float = 0  # in windows
    bend: float = 3  # pixels by which agreeing windows stray from that transform, on average
    cover: float = 0  # of one picture's area, which the other shows
    transform: Floats = np.eye(3)  # that transform, from the first picture's units to the second's


class _Windows(NamedTuple):
    """A value for each window. Those with two rows have one for each picture."""

    correlation: Floats
    detail: Floats  # from 0 to 1; 0 outside the overlap
    cornered: Floats  # from 0 to 1; a lone edge, such as an outline, fits any other
    central: Floats
    subject: Floats
    inside: Floats
    colors: Floats  # (2, 2, windows)
    moves: Floats  # (windows, 4): x and y before and after the flow


def overlay(first: Appearance, second: Appearance, transform: Floats) -> Overlay:
    """`transform` takes the first picture's units to the second's. They are compared on the coarser grid."""
    zoom = zoom_of(transform) * math.sqrt(second.grey.size / first.grey.size)
    if zoom >= 1:
        return _overlay(first, second, transform, zoom)
    laid = _overlay(second, first, np.linalg.inv(transform), 1 / max(zoom, 1e-3))
    return laid._replace(transform=np.linalg.inv(laid.transform))


def _overlay(coarse: Appearance, fine: Appearance, transform: Floats, zoom: float) -> Overlay:
    matrix = fine.to_pixels @ transform @ np.linalg.inv(coarse.to_pixels)
    inside, (left, top, right, bottom) = _overlap(_flat(matrix), coarse.grey, fine.grey)
    if min(right - left, bottom - top) < 2 * STRIDE:
        return Overlay(transform=transform)
    box, from_box = np.s_[top:bottom, left:right], np.array([[1, 0, left], [0, 1, top], [0, 0, 1.0]])
    matrix, inside = matrix @ from_box, np.ascontiguousarray(inside[box])
    softness = min(0.45 * math.sqrt(zoom**2 - 1), 8.0) if zoom > 1.2 else 0.0
    followed = _follow(np.ascontiguousarray(coarse.grey[box]), fine.grey, softness, _flat(matrix), inside)
    windows = _Windows(*_windows(*followed, left, top, coarse.colors, fine.colors))

    alike, same = (_ramp(windows.correlation, *ends) for ends in (ALIKE, SAME))
    shared, likeliest = windows.detail.min(axis=0), windows.subject.max(axis=0)
    agreed, subject = alike * shared, windows.detail * windows.subject * windows.cornered
    color, same_color = _compare_colors(windows.colors, agreed * windows.central.max(axis=0))
    plane, strays = fit_homography(windows.moves, agreed * windows.cornered, STILL)
    still = 1 / (1 + (strays / STILL) ** 4)
    shares = np.array([STRIDE**2 / coarse.grey.size, (STRIDE * zoom) ** 2 / fine.grey.size])
    to_box = np.linalg.inv(from_box) @ coarse.to_pixels
    return Overlay(
        subject=_both(alike * same_color, subject, 0.2)[0],
        sharp=_both(same, subject, 0.2)[1],
        backdrop_lead=_share(alike, shared * (1 - likeliest) ** 4, 2) - _both(alike, subject, 0.2)[1],
        conflict=_share(1 - _ramp(windows.correlation, 0.2, 0.6), shared * likeliest * windows.cornered, 0.2),
        amount=float(agreed @ (likeliest * windows.cornered)),
        color=color,
        seen=min(float((windows.central @ windows.inside * shares).max()) / MIDDLE_SHARE, 1),
        parallax=_share(
            np.minimum(np.hypot(*(windows.moves[:, 2:] - windows.moves[:, :2]).T), 3), agreed, 1e-3
        ),
        rigid=_both(alike * still, windows.detail, 2),
        exact=_both(same * still, windows.detail, 2)[1],
        exact_subject=_both(same * still, windows.detail * windows.subject, 0.3)[1],
        exact_amount=float((same * still * shared) @ windows.cornered),
        bend=_share(np.minimum(strays, 1), same * agreed * windows.cornered + 1e-6, 0),
        cover=min(float(shares.max() * inside.sum()) / STRIDE**2, 1),
        transform=np.linalg.inv(fine.to_pixels) @ matrix @ plane @ to_box,
    )


def _flat(matrix: Floats) -> Floats:
    return matrix.astype(np.float32).ravel()


def _ramp(values: Floats, low: float, high: float) -> Floats:
    return np.minimum(np.maximum((values - low) / (high - low), 0), 1)


def _share(values: Floats, weights: Floats, doubt: float) -> float:
    """A weighted mean, drawn towards 0 as if by so many windows that disagree."""
    return float(values @ weights / (weights.sum() + doubt))


def _both(values: Floats, weights: Floats, doubt: float) -> tuple[float, float]:
    ours, theirs = (weights @ values / (weights.sum(axis=1) + doubt)).tolist()
    return min(ours, theirs), max(ours, theirs)


def _compare_colors(colors: Floats, weights: Floats) -> tuple[float, Floats]:
    """Their correlation, and from 0 to 1 for each window whether it is the same. A lamp's tint and a
    camera's saturation are taken out first."""
    weights = (weights + 1e-6) / (weights + 1e-6).sum()
    ours, theirs = colors - (colors @ weights)[..., None]
    our_chroma, their_chroma, products = (
        (ours * ours).sum(0),
        (theirs * theirs).sum(0),
        (ours * theirs).sum(0),
    )
    our_spread, their_spread = our_chroma @ weights + 4, their_chroma @ weights + 4  # two greys are alike
    gain = min(max(math.sqrt(our_spread / their_spread), 0.6), 1.6)
    misses = our_chroma - 2 * gain * products + gain**2 * their_chroma
    same = 1 / (1 + (misses / (COLOR_NOISE + COLOR_SLACK * (our_chroma + their_chroma))) ** 2)
    return float((products @ weights + 4) / math.sqrt(our_spread * their_spread)), same


@kernel
def _overlap(matrix: Floats, ours: Floats, theirs: Floats) -> tuple[Floats, tuple[int, ...]]:
    """1 where a pixel of ours lands in their picture, and the box round those."""
    (rows, columns, _), (height, width, _) = ours.shape, theirs.shape
    places = project(matrix, zeros((rows, columns, 2), np.float32))
    inside = zeros((rows, columns, 1), np.float32)
    left, top, right, bottom = columns, rows, 0, 0
    for y in range(rows):
        for x in range(columns):
            if -0.5 <= places[y, x, 0] <= width - 0.5 and -0.5 <= places[y, x, 1] <= height - 0.5:
                inside[y, x, 0] = 1
                left, top, right, bottom = min(left, x), min(top, y), max(right, x + 1), y + 1
    return inside, (left, top, right, bottom)


@kernel
def _follow(
    first: Floats, second: Floats, softness: float, matrix: Floats, inside: Floats
) -> tuple[Floats, Floats, Floats]:
    """Each window's sums, where each pixel of the first lands, and the flow that takes it there.

    It is one kernel, since threads that hand the GIL over after each small step mostly wait for it.
    """
    ours, flow = band_pass(first, inside), zeros((first.shape[0], first.shape[1], 2), np.float32)
    if softness:
        second = blur(second, softness, 1)
    for reach, step in FLOWS:
        add_flow(flow, ours, band_pass(sample(second, project(matrix, flow)), inside), reach, step)
    places = project(matrix, flow)
    products = _products(ours, band_pass(sample(second, places), inside), inside)
    return blur(products, WINDOW, STRIDE), places, flow


@kernel
def _products(ours: Floats, theirs: Floats, inside: Floats) -> Floats:
    """What each window sums: for the correlation, for our structure tensor, and for the overlap."""
    height, width, _ = ours.shape
    result = empty((height, width, 7), np.float32)
    for y in range(height):
        for x in range(width):
            a, b = ours[y, x, 0], theirs[y, x, 0]
            across = ours[y, min(x + 1, width - 1), 0] - ours[y, max(x - 1, 0), 0]
            down = ours[min(y + 1, height - 1), x, 0] - ours[max(y - 1, 0), x, 0]
            result[y, x, 0], result[y, x, 1], result[y, x, 2] = a * a, b * b, a * b
            result[y, x, 3], result[y, x, 4], result[y, x, 5] = across * across, down * down, across * down
            result[y, x, 6] = inside[y, x, 0]
    return result


@kernel
def _windows(
    sums: Floats, places: Floats, flow: Floats, left: int, top: int, ours: Floats, theirs: Floats
) -> tuple[Floats, ...]:
    """The fields of `_Windows`. `ours` and `theirs` are each picture's `Appearance.colors`."""
    rows, columns, _ = sums.shape
    count = rows * columns
    correlation, cornered, inside = (
        empty(count, np.float64),
        empty(count, np.float64),
        empty(count, np.float64),
    )
    detail, central, subject = (
        empty((2, count), np.float64),
        empty((2, count), np.float64),
        empty((2, count), np.float64),
    )
    colors, moves = empty((2, 2, count), np.float64), empty((count, 4), np.float64)
    for n in range(count):
        own, y, x = sums[n // columns, n % columns], n // columns * STRIDE + 1, n % columns * STRIDE + 1
        correlation[n] = own[2] / np.sqrt((own[0] + 0.3) * (own[1] + 0.3))
        cornered[n] = max(4 * (own[3] * own[4] - own[5] ** 2), 0) / (own[3] + own[4] + 0.06) ** 2
        inside[n] = max(2 * own[6] - 1, 0)
        moves[n, 0], moves[n, 1], moves[n, 2], moves[n, 3] = x, y, x + flow[y, x, 0], y + flow[y, x, 1]
        for side, (picture, u, v) in enumerate(
            (
                (ours, float(x + left), float(y + top)),
                (theirs, np.float64(places[y, x, 0]), np.float64(places[y, x, 1])),
            )
        ):
            height, width, _ = picture.shape
            u, v = min(max(u + 0.5, 0), width - 0.5), min(max(v + 0.5, 0), height - 0.5)
            detail[side, n] = inside[n] * own[side] / (own[side] + DETAIL)
            central[side, n], subject[side, n] = weights_at(picture, 2 * u / width - 1, 2 * v / height - 1)
            colors[side, 0, n], colors[side, 1, n] = picture[int(v), int(u), 0], picture[int(v), int(u), 1]
    return correlation, detail, cornered, central, subject, inside, colors, moves
