"""Which of two files of one picture holds more of it, read from the spectra of small patches."""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

from bagofcolors.core.arrays import Array, Bytes, Floats, Integers
from bagofcolors.images.inventory import Contents
from bagofcolors.matching.alignment import Laid

PATCH = 32  # pixels of the smaller picture
FEWEST_PATCHES, PATCHES = 6, 48
BLURS = (0, 0.6, 0.9, 1.3, 1.8, 2.5, 3.5)  # σ, in pixels
# Rings of a patch's spectrum. The smaller picture's ends at PATCH.
LOW, TOP, BEYOND = (3, 10), (16, 28), (35, 48)
BARE_POWER = 0.15 / PATCH**2  # of a ring that holds little more than the rounding of its pixels

BLOCK = 8  # JPEG's
BLOCKS = 36  # along a side, at most
FEWEST_BLOCKS = 24
FILTER = 5  # pixels a side
TONE_RANGES = 4
MARKED_BLOCK = 6  # times the usual squared difference; there one picture has something else than grain
UNKNOWN_STEP = 16  # stands for the quantisation of a lossy format that has no table
ROUNDING = 1.0  # what rounding pixels to whole levels can do to a coefficient
GAMUT_ERROR = 0.02  # and what bringing them to sRGB can, as a share of it
STRAY_SHARE = 0.02
_ORDER = np.add.outer(np.arange(BLOCK), np.arange(BLOCK)).ravel()
_COARSE = (_ORDER > 0) & (_ORDER <= 2)  # frequencies on which all ways of resizing agree
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)


class Spectra(NamedTuple):
    """Of a larger picture beside a smaller one. Resizing either way weakens the finest detail, so the one
    that was made from the other has less of it; and only a true original has detail beyond the smaller's."""

    gain: float  # the larger's finest shared detail over the smaller's
    beyond: float  # the larger's detail beyond the smaller's reach over that just within it


class Blocks(NamedTuple):
    """The cosine transforms of a JPEG's own blocks, and of the same places in another picture."""

    own: Floats  # (blocks, 64)
    other: Floats
    unclipped: Array  # blocks with no black or white, which would bend their coefficients
    steps: Floats

    @property
    def unexplained(self) -> float:
        """Their difference as a multiple of what this file's own compression and resizing account for."""
        own, other = self.own[:, _COARSE], self.other[:, _COARSE]
        expected = (self.steps[_COARSE] ** 2).mean() / 12 + ROUNDING**2 + 0.05**2 * (own**2).mean(axis=1)
        return float(np.sqrt((((own - other) ** 2).mean(axis=1) / expected).mean()))


def spectra(small: Bytes, large: Bytes) -> Spectra | None:
    """None for a picture that is too small or too smooth to tell."""
    zoom = np.divide(large.shape[:2], small.shape[:2])
    sides = np.rint(PATCH * zoom).astype(int)
    places = _grid(small, PATCH, 14)
    if len(places) < FEWEST_PATCHES or min(sides) < PATCH:
        return None
    ours = _cut(small, places, (PATCH, PATCH))
    busiest = np.argsort(np.abs(np.diff(ours)).sum(axis=(1, 2)), kind="stable")[-PATCHES:]
    theirs = _cut(large, np.minimum(np.rint(places[busiest] * zoom), large.shape[:2] - sides), tuple(sides))
    powers = [(_cosines(p) ** 2).mean(axis=0) / p[0].size for p in (ours[busiest], theirs)]
    (low, top, _), (their_low, their_top, beyond) = (
        [_ring(power, *ring) for ring in (LOW, TOP, BEYOND)] for power in powers
    )
    if max(top, their_top) < BARE_POWER:
        return None
    return Spectra(float(np.sqrt(their_top / their_low * low / top)), beyond / their_top)


def blur_between(laid: Laid) -> float:
    """The σ of the blur that makes the sharper as soft as the other; negative if that is the second."""
    places = _grid(laid.first, PATCH, 7)
    if laid.shared is not None:
        places = places[laid.shared[tuple(places.T)] & laid.shared[tuple(places.T + PATCH - 1)]]
    if not len(places):
        return 0
    ours, theirs = (_cut(pixels, places, (PATCH, PATCH)) for pixels in laid[:2])
    busiest = np.argsort(np.minimum(ours.std(axis=(1, 2)), theirs.std(axis=(1, 2))))[-len(places) // 3 :]

    def blurred(patches: Floats, sigma: float) -> Floats:
        smooth = cv2.GaussianBlur(patches.reshape(-1, PATCH), (0, 0), np.hypot(sigma, 0.7))
        middles = smooth.reshape(-1, PATCH, PATCH)[:, 7:-7, 7:-7].reshape(len(patches), -1)
        middles = middles - middles.mean(axis=1, keepdims=True)
        return np.asarray(middles / (middles.std(axis=1, keepdims=True) + 1))  # whatever the contrast

    ours, theirs = (np.stack([blurred(p[busiest], sigma) for sigma in BLURS]) for p in (ours, theirs))
    errors = np.concatenate([((ours - theirs[0]) ** 2).sum(axis=2), ((theirs - ours[0]) ** 2).sum(axis=2)])
    best = int(np.log(errors + 0.01).mean(axis=1).argmin())
    return BLURS[best] if best < len(BLURS) else -BLURS[best - len(BLURS)]


def softened(laid: Laid, sigma: float) -> Laid:
    """The pair, made equally soft by the σ of `blur_between`."""
    if not sigma:
        return laid
    side = "first" if sigma > 0 else "second"
    return laid._replace(**{side: cv2.GaussianBlur(getattr(laid, side), (0, 0), abs(sigma))})


def blocks(own: Bytes, other: Bytes, contents: Contents) -> Blocks | None:
    """`own` is a file's upright pixels at full size, and `other` is laid on them."""
    own, other = (_as_stored(pixels, contents.orientation) for pixels in (own, other))
    places = _grid(own, BLOCK, BLOCKS)
    if not len(places):
        return None
    colors = _cut_colors(own, places, (BLOCK, BLOCK))
    unclipped = np.asarray(((colors > 0) & (colors < 255)).all(axis=(1, 2, 3)))
    ours, theirs = (
        _cosines(p).reshape(len(p), -1) for p in (colors @ _LUMA, _cut(other, places, (BLOCK, BLOCK)))
    )
    return Blocks(ours, theirs, unclipped, steps_of(contents))


def steps_of(contents: Contents) -> Floats:
    return np.array(contents.steps or [0 if contents.lossless else UNKNOWN_STEP] * BLOCK**2, np.float32)


def coarse_step(contents: Contents) -> float:
    return float(steps_of(contents)[_COARSE].mean())


def remoteness(own: Bytes, other: Bytes, contents: Contents) -> float | None:
    """How far the other picture's coefficients lie from this JPEG's, in its steps; None if too few tell.

    Saving rounds each coefficient to a multiple of its step. So a JPEG's source lies anywhere within half
    a step of it, a quarter on average, while whatever was made from the JPEG stays close to the multiples
    once the best small filter has undone its resizing or sharpening.
    """
    own, other = (_as_stored(pixels, contents.orientation) for pixels in (own, other))
    reach, side = FILTER // 2, BLOCK + FILTER - 1
    places = _grid(own[BLOCK:-BLOCK, BLOCK:-BLOCK], BLOCK, BLOCKS // 2) + BLOCK
    if len(places) < FEWEST_BLOCKS:
        return None
    colors = _cut_colors(own, places, (BLOCK, BLOCK))
    chosen = ((colors > 0) & (colors < 255)).all(axis=(1, 2, 3))
    if chosen.sum() < FEWEST_BLOCKS:
        return None
    ours, around = colors[chosen] @ _LUMA, _cut(other, places[chosen] - reach, (side, side))
    ours, around = (patches - ours.mean(axis=(1, 2), keepdims=True) for patches in (ours, around))
    taps = (
        sliding_window_view(around, (FILTER, FILTER), axis=(1, 2)).reshape(-1, FILTER**2).astype(np.float64)
    )
    weights = np.linalg.solve(taps.T @ taps + np.eye(FILTER**2), taps.T @ ours.ravel())
    ours, theirs = (_cosines(p).reshape(len(p), -1) for p in (ours, (taps @ weights).reshape(ours.shape)))
    steps = np.maximum(steps_of(contents), 1)
    telling = (np.abs(ours) > steps / 2) & (_ORDER > 0) & (_ORDER < BLOCK - 1)
    if telling.sum() < 8 * FEWEST_BLOCKS:
        return None
    return float(np.median((np.abs(ours - theirs) / steps)[telling]))


def is_saved_from(jpeg: Blocks) -> bool:
    """Whether saving the other picture, of the same size, would give this JPEG."""
    if jpeg.unclipped.sum() < FEWEST_BLOCKS:
        return jpeg.unexplained <= 1
    own, other = jpeg.own[jpeg.unclipped], jpeg.other[jpeg.unclipped]
    strays = np.abs(own - other) > jpeg.steps / 2 + ROUNDING + GAMUT_ERROR * np.abs(own)
    return bool(strays.sum() <= STRAY_SHARE * (np.abs(own) > jpeg.steps / 2).sum())


def is_interpolated(small: Bytes, large: Bytes) -> bool:
    """Whether one of the usual filters makes the larger picture from the smaller, to within rounding."""
    zoom = np.divide(small.shape[1::-1], large.shape[1::-1])
    places = _grid(large, PATCH, 7)
    if not len(places):
        return False
    patches = _cut_colors(large, places, (PATCH, PATCH)).astype(np.int16)
    busiest = np.argsort(np.abs(np.diff(patches, axis=2)).sum(axis=(1, 2, 3)))[-3:]
    if np.abs(np.diff(patches[busiest], 2, axis=2)).mean() < ROUNDING / 2:  # any filter makes a gradient
        return False
    image = Image.fromarray(small)

    def error(number: int, method: Image.Resampling) -> float:
        left, top = places[number, ::-1] * zoom
        right, bottom = np.minimum((places[number, ::-1] + PATCH) * zoom, image.size)
        made = image.resize((PATCH, PATCH), method, (left, top, right, bottom))
        return float(np.abs(patches[number] - np.asarray(made)).mean())

    return any(all(error(n, method) < ROUNDING / 2 for n in busiest) for method in Image.Resampling)


def richer(pair: Blocks) -> int:
    """1 if compression has zeroed far more of the other's coefficients, −1 if of its own, or else 0."""
    own, other = np.abs(pair.own[:, 1:]), np.abs(pair.other[:, 1:])
    kept, lost = (((a > 3 * ROUNDING) & (b < ROUNDING / 2)).sum() for a, b in ((own, other), (other, own)))
    return int(kept > 3 * lost + FEWEST_BLOCKS) - int(lost > 3 * kept + FEWEST_BLOCKS)


def separate_grain(pair: Blocks, other_steps: Floats) -> float:
    """Above 1 if each has noise of its own in flat places, beyond compression's, as two exposures have."""
    own, other = (values[pair.unclipped][:, _COARSE] for values in (pair.own, pair.other))
    if len(own) < 4 * FEWEST_BLOCKS:
        return 0
    # Near any one brightness, a change of exposure or tone only scales the contrast.
    ranges = np.array_split(np.argsort(pair.own[pair.unclipped, 0]), TONE_RANGES)
    for rows in ranges:
        gain = np.sqrt(((own[rows] ** 2).sum() + 1) / ((other[rows] ** 2).sum() + 1))
        own[rows], other[rows] = own[rows] / max(gain, 1), other[rows] * min(gain, 1)
    apart = ((own - other) ** 2).sum(axis=1)
    own, other = (values[apart <= MARKED_BLOCK * np.median(apart)] for values in (own, other))
    flattest = np.argsort(((own + other) ** 2).sum(axis=1))[: len(own) // 3]
    own, other = own[flattest], other[flattest]
    quantised = max((steps[_COARSE] ** 2).mean() for steps in (pair.steps, other_steps)) / 12
    return float(min((own * (own - other)).mean(), (other * (other - own)).mean()) / (1.5 * quantised + 0.3))


def sharpness(grey: Bytes) -> float:
    """How much of the contrast along a picture's edges is at the finest scale that noise leaves alone."""
    fine, coarse = (cv2.GaussianBlur(grey.astype(np.float32), (0, 0), sigma) for sigma in (0.8, 3))
    steep, broad = (cv2.magnitude(*(cv2.Sobel(g, -1, x, 1 - x) for x in (0, 1))) ** 2 for g in (fine, coarse))
    edges = broad >= np.quantile(broad[::2, ::2], 0.8)
    return float(steep[edges].mean() / (broad[edges].mean() + 1))


def _as_stored(pixels: Bytes, orientation: int) -> Bytes:
    pixels = pixels.swapaxes(0, 1) if orientation >= 5 else pixels
    return pixels[:: -1 if orientation in (3, 4, 6, 7) else 1, :: -1 if orientation in (2, 3, 7, 8) else 1]


def _grid(pixels: Array, side: int, most: int) -> Integers:
    """Rows of the top and the left of squares that are spread over the picture, on JPEG's grid."""
    if min(pixels.shape[:2]) < side:
        return np.empty((0, 2), np.intp)
    tops, lefts = (
        np.linspace(0, length - side, min(most, length // side)).astype(np.intp) // BLOCK * BLOCK
        for length in pixels.shape[:2]
    )
    return np.stack(np.meshgrid(tops, lefts), axis=-1).reshape(-1, 2)


def _cut_colors(pixels: Bytes, places: Array, sides: tuple[int, ...]) -> Bytes:
    windows = sliding_window_view(pixels, (*sides, 3))
    return np.asarray(windows[places[:, 0].astype(np.intp), places[:, 1].astype(np.intp), 0])


def _cut(pixels: Bytes, places: Array, sides: tuple[int, ...]) -> Floats:
    colors = _cut_colors(pixels, places, sides)
    return np.asarray(colors.reshape(-1, 3).astype(np.float32) @ _LUMA).reshape(colors.shape[:3])


def _cosines(patches: Floats) -> Floats:
    return np.asarray(_basis(patches.shape[1]) @ patches @ _basis(patches.shape[2]).T)


@cache
def _basis(side: int) -> Floats:
    """The orthonormal cosine transform, as JPEG scales it, up to the highest ring."""
    frequencies = np.arange(min(side, BEYOND[1]))[:, None]
    waves = np.cos(np.pi * frequencies * (np.arange(side) + 0.5) / side)
    return np.asarray(waves * np.sqrt(np.where(frequencies, 2, 1) / side), np.float32)


def _ring(power: Floats, inner: int, outer: int) -> float:
    radius = np.maximum.outer(np.arange(power.shape[0]), np.arange(power.shape[1]))
    values = power[(radius >= inner) & (radius < outer)]
    return float(values.mean()) + 1e-9 if values.size else 0.0
