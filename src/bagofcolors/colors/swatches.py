"""A picture's main colours, with near shades merged."""

import numpy as np

from bagofcolors.colors.space import even
from bagofcolors.core.arrays import Array, Bytes, Flags, Floats
from bagofcolors.core.results import Swatch
from bagofcolors.features import histogram
from bagofcolors.features.lab import lab_to_rgb, rgb_to_lab
from bagofcolors.features.palette import Palette
from bagofcolors.features.subject import subject_counts
from bagofcolors.images.decode import Picture

NEAR = 12.0  # in even Lab: shades this close to a swatch's centre are that swatch
REACH = 2 * NEAR  # what is left over joins the nearest swatch, unless it is further than this
LEAST_SHARE = 0.015  # less is the blur along an edge


def main_colors(counts: Array, palette: Palette, most: int = 6) -> list[Swatch]:
    """From one picture's palette counts, the largest first."""
    present = np.flatnonzero(counts)
    lab, weights = palette.lab[present], counts[present].astype(np.float64)
    return [
        _swatch(lab_to_rgb(np.average(lab[members], axis=0, weights=weights[members])), share)
        for members, share in _groups(lab, weights, most)
    ]


def picture_colors(picture: Picture, palette: Palette, subject: bool, most: int = 6) -> list[Swatch]:
    """From the pixels, so that each swatch is a colour that the picture has."""
    pixels, weights = _weighted_pixels(picture, palette, subject)
    # Bins of 16 levels a channel rather than the palette, which may take a purple for a blue.
    bins = np.unique(np.ravel_multi_index(tuple(pixels.T >> 4), (16, 16, 16)), return_inverse=True)[1]
    totals = np.bincount(bins, weights).astype(np.float64)
    means = np.stack([np.bincount(bins, weights * channel) / totals for channel in pixels.T], axis=1)
    return [
        _swatch(_typical(pixels[members[bins]], weights[members[bins]]), share)
        for members, share in _groups(rgb_to_lab(means), totals, most)
    ]


def _weighted_pixels(picture: Picture, palette: Palette, subject: bool) -> tuple[Bytes, Floats]:
    """The pixels that count, and how much each does."""
    small = histogram.shrink(picture.pixels)
    alpha = None if picture.alpha is None else histogram.shrink(picture.alpha)
    if alpha is not None and alpha.sum() < 255:
        alpha = None  # as in the index: with nothing visible, it is the white page that it looks like
    weights = np.ones(small.shape[:2]) if alpha is None else alpha / 255
    if subject:
        labels = histogram.label_pixels(small, palette)
        seen = histogram.count_labels(labels, len(palette), alpha)
        weights *= (subject_counts(labels, palette, alpha) / np.maximum(seen, 1e-9))[labels]
    return small[weights > 0], weights[weights > 0]


def _groups(lab: Floats, weights: Floats, most: int) -> list[tuple[Flags, float]]:
    """Which of the colours look like one, and their share, the largest first."""
    if not len(lab) or most < 1:
        return []
    places, shares = even(lab), weights / weights.sum()
    centres = _centres(places, shares, most)
    distances = np.linalg.norm(places[:, None] - places[centres], axis=2)
    owners = np.where(distances.min(axis=1) <= REACH, distances.argmin(axis=1), -1)
    groups = [(owners == n, float(shares[owners == n].sum())) for n in range(len(centres))]
    return sorted(groups, key=lambda group: -group[1])


def _centres(places: Floats, shares: Floats, most: int) -> list[int]:
    """Again and again, the colour with the most around it that no earlier centre has."""
    near = np.asarray(sum((axis[:, None] - axis) ** 2 for axis in places.T) <= NEAR**2)
    left, centres = shares.copy(), list[int]()
    while len(centres) < most:
        around = np.einsum("ij,j", near, left)
        if centres:
            around[around < LEAST_SHARE] = 0
        # Its own share counts too, or the thin blend between two flat colours would swallow both.
        merits = around * np.sqrt(left)
        if not merits.any():
            break
        centres.append(int(merits.argmax()))
        left[near[centres[-1]]] = 0
    return centres


def _typical(pixels: Bytes, weights: Floats) -> Bytes:
    """The pixel nearest to the median. A mean would let blurred edges tint a flat colour."""
    median = np.quantile(pixels, 0.5, axis=0, weights=weights, method="inverted_cdf")
    return np.asarray(pixels[np.abs(pixels - median.astype(np.int16)).sum(axis=1).argmin()])


def _swatch(rgb: Bytes, share: float) -> Swatch:
    return Swatch("#" + rgb.tobytes().hex(), round(share, 4))
