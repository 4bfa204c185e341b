"""A picture's main colours, with near shades merged."""

from functools import lru_cache

import numpy as np

from bagofcolors.arrays import Array, Bytes, Flags, Floats, Integers
from bagofcolors.colors.space import even
from bagofcolors.features import histogram
from bagofcolors.features.lab import lab_to_rgb
from bagofcolors.features.palette import Palette
from bagofcolors.features.subject import subject_counts
from bagofcolors.images.decode import Picture
from bagofcolors.results import Swatch

NEAR = 11.0  # in even Lab: shades this close to a swatch's centre are that swatch
REACH = 2 * NEAR  # what is left over joins the nearest swatch, unless it is further than this
LEAST_SHARE = 0.015  # less is the blur along an edge


def main_colors(counts: Array, palette: Palette, most: int = 6) -> list[Swatch]:
    """From one picture's palette counts, the largest first."""
    swatches = []
    for members, share in _groups(counts, palette, most):
        mean = np.average(palette.lab[members], axis=0, weights=counts[members])
        swatches.append(_swatch(lab_to_rgb(mean), share))
    return swatches


def picture_colors(picture: Picture, palette: Palette, subject: bool, most: int = 6) -> list[Swatch]:
    """The same groups, each shown by one of the picture's own pixels."""
    small = histogram.shrink(picture.pixels)
    alpha = None if picture.alpha is None else histogram.shrink(picture.alpha)
    if alpha is not None and alpha.sum() < 255:
        alpha = None  # as in the index: with nothing visible, it is the white page that it looks like
    labels = histogram.label_pixels(small, palette)
    seen = histogram.count_labels(labels, len(palette), alpha)
    counts = subject_counts(labels, palette, alpha) if subject else seen
    weights = (counts / np.maximum(seen, 1e-9))[labels] * (1 if alpha is None else alpha)
    swatches = []
    for members, share in _groups(counts, palette, most):
        inside = np.isin(labels, members) & (weights > 0)
        swatches.append(_swatch(_typical(small[inside], weights[inside]), share))
    return swatches


def _groups(counts: Array, palette: Palette, most: int) -> list[tuple[Integers, float]]:
    """Palette colours that look like one, and their share, the largest first."""
    present = np.flatnonzero(counts)
    if not len(present) or most < 1:
        return []
    shares = counts[present] / counts.sum(dtype=np.float64)
    near = _near(palette)[present][:, present]
    left, centres = shares.copy(), list[int]()
    while len(centres) < most and left.any():
        around = np.einsum("ij,j", near, left) * (left > 0)
        # Its own share counts too, or the thin blend between two flat colours would swallow both.
        centre = int(np.argmax(around * np.sqrt(left)))
        if around[centre] >= LEAST_SHARE or not centres:
            centres.append(centre)
        elif around.max() < LEAST_SHARE:
            break
        left[near[centre]] = 0
    places = even(palette.lab[present])
    distances = np.linalg.norm(places[:, None] - places[centres], axis=2)
    owners = np.where(distances.min(axis=1) <= REACH, distances.argmin(axis=1), -1)
    groups = [(present[owners == n], float(shares[owners == n].sum())) for n in range(len(centres))]
    return sorted(groups, key=lambda group: -group[1])


@lru_cache(maxsize=4)
def _near(palette: Palette) -> Flags:
    places = even(palette.lab)
    return np.asarray(sum((axis[:, None] - axis) ** 2 for axis in places.T) <= NEAR**2)


def _typical(pixels: Bytes, weights: Floats) -> Bytes:
    """The pixel nearest to the median. A mean would let blurred edges tint a flat colour."""
    median = np.quantile(pixels, 0.5, axis=0, weights=weights, method="inverted_cdf")
    return np.asarray(pixels[np.abs(pixels - median.astype(np.int16)).sum(axis=1).argmin()])


def _swatch(rgb: Bytes, share: float) -> Swatch:
    return Swatch("#" + rgb.tobytes().hex(), round(share, 4))
