"""Comparing two documents word by word, be they files, scans or photos of paper."""

import cv2
import numpy as np

from bagofcolors.core.arrays import Bytes, Floats
from bagofcolors.matching.templates import detail_of, from_shares, grey_of

WINDOW = 24  # pixels, about the size of a word
INK = 4.0  # grey levels of detail in a window that holds any
WORD_AGREEMENT = 0.6


def differing_ink(first: Bytes, second: Bytes, matrix: Floats) -> float:
    """Of the windows with ink in both pictures, the share in which it differs.

    `matrix` takes shares of the first's sides to shares of the second's.
    """
    ours, theirs = grey_of(first), grey_of(second)
    to_theirs = from_shares(theirs) @ matrix @ np.linalg.inv(from_shares(ours))
    zoom = abs(np.linalg.det(to_theirs[:2, :2])) ** 0.5 / abs(to_theirs[2, 2])
    if zoom < 1:  # compare on the coarser of the two grids
        ours, theirs, to_theirs, zoom = theirs, ours, np.linalg.inv(to_theirs), 1 / zoom
    theirs = cv2.GaussianBlur(theirs, (0, 0), 0.5 * max(zoom**2 - 1, 0.01) ** 0.5)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    laid = cv2.warpPerspective(theirs, to_theirs, ours.shape[::-1], flags=flags, borderValue=(np.nan,))
    ours, laid, side = detail_of(ours), detail_of(laid), WINDOW
    rows, columns = ours.shape[0] // side, ours.shape[1] // side

    def means(values: Floats) -> Floats:
        return np.asarray(
            values[: rows * side, : columns * side].reshape(rows, side, columns, side).mean(axis=(1, 3))
        )

    energies = means(ours * ours), means(laid * laid)
    inked = np.minimum(*energies) >= INK**2  # false outside the overlap, which is NaN
    if not inked.any():
        return 0.0
    # Paper bends and alignments are rough, so each window may shift by a little.
    shifts = ((y, x) for y in (-2, 0, 2) for x in (-2, 0, 2))
    products = np.fmax.reduce([means(ours * np.roll(laid, shift, (0, 1))) for shift in shifts])
    # Against the lesser ink, so that a stamp or a note added to one of them is no difference.
    return float(np.mean(products[inked] < WORD_AGREEMENT * np.minimum(*energies)[inked]))
