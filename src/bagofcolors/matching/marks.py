"""What each of two aligned pictures shows where they differ, and how that fits in with its surroundings."""

from typing import NamedTuple

import cv2
import numpy as np

from bagofcolors.core.arrays import Array, Bytes, Flags, Floats
from bagofcolors.matching.alignment import Laid, luma
from bagofcolors.matching.layout import flat_share, sample_colors
from bagofcolors.matching.residuals import CELL

STRONG = 24  # levels of difference within a mark


class Mark(NamedTuple):
    """Each pair has a value for the first picture and one for the second."""

    foreignness: tuple[float, ...]  # the share of it whose colours are not found around it
    outline: tuple[float, ...]  # the share of the edges along its outline that are this picture's
    grain: tuple[float, ...]  # its finest detail over that around it
    blurred: tuple[float, ...]  # the share of the difference that goes when the other picture is blurred


def measure(laid: Laid, toned: Laid, changed: Flags) -> Mark | None:
    """`changed` has a flag for each cell. None if nothing in those cells differs strongly."""
    square = np.ones((3, 3), np.uint8)
    near = cv2.dilate(changed.view(np.uint8), square)
    x, y, w, h = (CELL * n for n in cv2.boundingRect(cv2.dilate(near, square, iterations=2)))
    box = np.s_[y : y + h, x : x + w]

    def pixels_of(cells: Array) -> Flags:
        flags = cells.repeat(CELL, axis=0).repeat(CELL, axis=1)[: len(laid.first), : laid.first.shape[1]] > 0
        return np.asarray((flags if laid.shared is None else flags & laid.shared)[box])

    plain, soft = [p[box] for p in laid[:2]], [cv2.GaussianBlur(p[box], (3, 3), 0.8) for p in toned[:2]]
    mark = (cv2.absdiff(soft[0], soft[1]).max(axis=2) > STRONG) & pixels_of(near)
    solid = cv2.morphologyEx(mark.view(np.uint8), cv2.MORPH_CLOSE, np.ones((CELL + 1,) * 2, np.uint8))
    cv2.drawContours(
        solid, cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], -1, (1,), -1
    )
    around = pixels_of(cv2.dilate(near, square, iterations=2)) & (
        cv2.dilate(solid, square, iterations=3) == 0
    )
    outline = (solid > cv2.erode(solid, square, borderValue=(1,))) & mark
    if not (outline.any() and around.any()):
        return None
    edges = [cv2.morphologyEx(p, cv2.MORPH_GRADIENT, square)[outline].max(axis=1) for p in soft]
    lead = edges[0].astype(np.float32) - edges[1]
    greys = [luma(p).astype(np.float32) for p in soft]
    fine = [np.abs(cv2.Laplacian(luma(p), cv2.CV_32F)) for p in plain]
    return Mark(
        tuple(_foreign(sample_colors(p, mark), sample_colors(p, around)) for p in plain),
        tuple(float((sign * lead).clip(0).sum() / (np.abs(lead).sum() + 1)) for sign in (1, -1)),
        tuple(float((np.median(f[solid > 0]) + 1) / (np.median(f[around]) + 1)) for f in fine),
        tuple(_blurred(own, other, mark) for own, other in (greys, greys[::-1])),
    )


def flatness_around(outer: Bytes, outline: Floats) -> float:
    """The share of all outside an outline, in pixels, that is one flat colour, as a turn's corners are."""
    inside = np.zeros(outer.shape[:2], np.uint8)
    cv2.fillConvexPoly(inside, np.rint(outline).astype(np.int32), (1,))
    return 0 if inside.all() else flat_share(sample_colors(outer, inside == 0), 1)


def _foreign(colors: Floats, around: Floats) -> float:
    near = np.abs(colors[::4, None] - around[::4]).max(axis=2) <= STRONG
    return float((near.mean(axis=1) < 0.02).mean())


def _blurred(own: Array, other: Array, mark: Flags) -> float:
    errors = [np.square(own - cv2.blur(other, (side, side)))[mark].mean() for side in (1, 5, 9, 17, 33)]
    return float(1 - min(errors) / (errors[0] + 1))
