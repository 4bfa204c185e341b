"""How far a file is from what resizing another picture and saving it would give, read from its own blocks.

JPEG rounds each cosine coefficient of a block to a multiple of a step that the file states. So the picture
that was saved lies within half a step of the file everywhere, and is spread evenly over that interval. An
edit leaves the interval somewhere, and a picture that was made from the file crowds around the multiples.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from bagofcolors.containers.contents import Contents
from bagofcolors.core.arrays import Array, Bytes, Flags, Floats
from bagofcolors.matching.alignment import luma
from bagofcolors.matching.layout import is_page

BLOCK = 8
STRIP = 256  # rows at a time, which bounds the memory
SAMPLES = 600  # blocks from which the way of resizing is learnt
KERNEL = 5  # taps a side of the filter that is fitted
STIFFNESS = 10.0  # the pull of that fit towards Lanczos's filter
UNKNOWN_STEP = 24  # stands for the noise of a lossy format that states no steps

# What two programs may disagree by. A coefficient counts eightfold in a block's levels.
ROUNDING = 0.5  # of a coefficient, since pixels are whole numbers
TONE = 5.0  # of a block's mean coefficient
FLOOR = 0.3  # levels
ALIASING, BLEEDING = 0.08, 0.2  # shares of a block's fine contrast, in brightness and in colour

COARSE_STEP = 5  # smaller steps drown in the rounding of pixels
CALM = 8.0  # levels of fine contrast; smoothing spares whatever has more

_ORDER = np.add.outer(np.arange(BLOCK), np.arange(BLOCK)).ravel()
_WAVES = cv2.dct(np.eye(BLOCK, dtype=np.float32), flags=cv2.DCT_ROWS)
_COSINES = np.kron(_WAVES, _WAVES)  # from a row of a block's samples to its coefficients
_FINENESS = np.minimum(_ORDER / 4, 1).astype(np.float32) ** 2
_SLACK = np.where(_ORDER > 0, ROUNDING, TONE).astype(np.float32)
_UNBLEND = np.array([1, -7, 41, -7, 1]) / 29  # undoes the 1/8, 3/4, 1/8 of doubling and halving again
_AROUND = np.ones((3, 3), np.uint8)
# From a block and its surroundings to what a shift by each tap adds to it: (coefficients, samples, taps).
_SHIFTS = np.stack(
    [
        np.pad(_COSINES.T.reshape(-1, BLOCK, BLOCK), [(0, 0), (y, KERNEL - 1 - y), (x, KERNEL - 1 - x)])
        for y in range(KERNEL)
        for x in range(KERNEL)
    ],
    axis=-1,
).reshape(BLOCK**2, -1, KERNEL**2)
_SHIFTS -= _SHIFTS[..., [KERNEL**2 // 2]]


class Remake(NamedTuple):
    excess: float  # the worst block's distance from its intervals, as a multiple of what programs disagree by
    smoothing: float  # in standard deviations: how surely some region of the file has less faint detail
    sharpening: float  # its fine detail over that of a plain resizing
    spread: float  # 0.5 for an even spread over the intervals; errors of any other origin stay under 0.23
    crowding: float  # the share within a quarter step of the multiples; 0.5 for an even spread


class _Coefficients(NamedTuple):
    """A row for each block of one plane."""

    own: Floats  # coefficients
    made: Floats
    columns: int
    exact: Flags  # all its samples are known: none is clipped or lies beyond the picture


def remake(planes: Bytes, coding: Contents, resized: Bytes, source: Bytes) -> Remake:
    """`planes` are the Y, Cb and Cr of a JPEG or a lossless file. `source` is the other picture, and
    `resized` the same at the file's size. All lie as the file is stored."""
    tables = coding.steps, coding.chroma_steps or coding.steps
    steps, color_steps = (np.array(table or [0] * BLOCK**2, np.float32) for table in tables)
    plain, *colors = cv2.split(cv2.cvtColor(resized, cv2.COLOR_RGB2YCrCb))
    own, *own_colors = cv2.split(planes)
    places, reduced = _sample_places(own), source.shape != planes.shape
    fitted = _fit_resizing(own, plain, luma(source), places, steps) if reduced else plain

    excess, strays = [], []
    for blocks in _strips(own, fitted, steps):
        excess.append(_excess(blocks, steps, FLOOR, ALIASING if reduced else ALIASING / 4))
        strays.append(_strays(blocks, steps))
    for first, second in zip(own_colors, reversed(colors), strict=True):
        strips = _strips(_subsampled(first, coding, True), _subsampled(second, coding, False), color_steps)
        excess += [_excess(blocks, color_steps, 2 * FLOOR, BLEEDING) for blocks in strips]
    smoothing = 0 if coding.lossless else _smoothing(np.concatenate(strays), is_page(resized))

    ours, before, after = (_cut(plane, places) @ _COSINES for plane in (own, plain, fitted))
    fine = _ORDER >= 3
    sharpening = (np.vdot(after[:, fine], before[:, fine]) + 1) / ((before[:, fine] ** 2).sum() + 1)
    telling = (np.abs(ours) > steps / 2) & (steps >= COARSE_STEP) & (_ORDER > 0)
    count = max(int(telling.sum()), 1)

    def share(made: Floats, limit: float) -> float:
        return float(np.count_nonzero(telling & (np.abs(ours - made) <= limit * steps)) / count)

    chance = 1 / np.sqrt(count)  # about two standard errors
    spread = 2 * share(after, 0.5) - share(after, 0.25) - 1 - 1.5 * chance
    # What was made from the file may have been sharpened since.
    crowding = share(after if reduced else _fit_filter(own, plain, [], places, steps)[1], 0.25) - chance
    return Remake(*map(float, (max(excess), smoothing, sharpening, spread, crowding)))


def richness(first: Bytes, second: Bytes) -> float:
    """How many times more coefficients the first has where the second has none than the other way round, as
    a picture has beside its roughly compressed copy. Both are grey, and lie as they are stored."""
    ours, theirs = (np.abs(_cut(plane, _sample_places(first)) @ _COSINES)[:, 1:] for plane in (first, second))
    kept, lost = (((a > 6 * ROUNDING) & (b < ROUNDING)).sum() for a, b in ((ours, theirs), (theirs, ours)))
    return float((kept + 10) / (lost + 10))


def separate_grain(first: Bytes, second: Bytes, codings: tuple[Contents, Contents]) -> float:
    """The noise that each of two pictures of one size has alone in flat places, as two exposures have, as a
    multiple of what their compression adds. Both are grey, and lie as they are stored."""
    places, coarse = _sample_places(first), (_ORDER > 0) & (_ORDER <= 2)
    ours, theirs = (_cut(plane, places) @ _COSINES for plane in (first, second))
    if len(ours) < SAMPLES / 6:
        return 0
    ranges = np.array_split(np.argsort(ours[:, 0]), 4)
    ours, theirs = ours[:, coarse], theirs[:, coarse]
    for rows in ranges:  # near any one brightness, a change of exposure or tone only scales the contrast
        gain = np.sqrt(((ours[rows] ** 2).sum() + 1) / ((theirs[rows] ** 2).sum() + 1))
        ours[rows], theirs[rows] = ours[rows] / max(gain, 1), theirs[rows] * min(gain, 1)
    flattest = np.argsort(((ours + theirs) ** 2).sum(axis=1))[: len(ours) // 3]
    ours, theirs = ours[flattest], theirs[flattest]
    alone = min(np.median((a * (a - b)).mean(axis=1)) for a, b in ((ours, theirs), (theirs, ours)))
    steps = (np.array(c.steps)[coarse] if c.steps else UNKNOWN_STEP * (not c.lossless) for c in codings)
    return float(alone / (max(np.mean(np.square(step)) for step in steps) / 12 + ROUNDING**2))


def _fit_resizing(own: Array, plain: Array, source: Bytes, places: Array, steps: Floats) -> Floats:
    """`plain`, corrected by the one linear filter that brings it nearest to `own`. Beside a small kernel,
    its terms are two rougher ways of resizing, which alias, and a stretch by a fraction of a pixel."""
    base, size = plain.astype(np.float32), plain.shape[::-1]
    across, down = (np.linspace(-1, 1, side, dtype=np.float32) for side in size)
    planes = [
        cv2.resize(source, size, interpolation=way) - base for way in (cv2.INTER_LINEAR, cv2.INTER_AREA)
    ]
    planes += [
        cv2.Sobel(base, -1, 1, 0, ksize=1) * across,
        cv2.Sobel(base, -1, 0, 1, ksize=1) * down[:, None],
    ]
    weights, _ = _fit_filter(own, plain, planes, places, steps)
    kernel = weights[: KERNEL**2].reshape(KERNEL, KERNEL).copy()
    kernel[KERNEL // 2, KERNEL // 2] += 1 - kernel.sum()
    fitted = cv2.filter2D(base, -1, kernel, borderType=cv2.BORDER_REPLICATE)
    for weight, plane in zip(weights[KERNEL**2 :], planes, strict=True):
        fitted += np.float32(weight) * plane
    return np.asarray(fitted.clip(0, 255), np.float32)


def _fit_filter(
    own: Array, plain: Array, planes: list[Array], places: Array, steps: Floats
) -> tuple[Floats, Floats]:
    """The weights of a small kernel and of further planes, and the coefficients that they give."""
    reach = BLOCK + KERNEL - 1
    around = sliding_window_view(np.pad(plain, KERNEL // 2, "edge"), (reach, reach))[tuple(places.T)]
    around = (around - around[:, reach // 2, reach // 2, None, None].astype(np.float32)).reshape(
        len(places), -1
    )
    others = np.reshape([_cut(plane, places) @ _COSINES for plane in planes], (-1, len(places), BLOCK**2))
    start, ours = _cut(plain, places) @ _COSINES, _cut(own, places) @ _COSINES
    # Choosing by the prediction, and not by the file, keeps its rounding to zero out of the fit.
    telling = (np.abs(start) > steps) & (_ORDER > 0)
    normal, target = STIFFNESS * np.eye(KERNEL**2 + len(planes)), 0
    for n in np.flatnonzero(telling.any(axis=0)).tolist():
        blocks, weight = np.flatnonzero(telling[:, n]), 1 / (float(steps[n]) + 2) ** 2
        terms = np.concatenate(
            [around[blocks] @ _SHIFTS[n], others[:, blocks, n].T], axis=1, dtype=np.float64
        )
        normal += weight * (terms.T @ terms)
        target += weight * ((ours[blocks, n] - start[blocks, n]) @ terms)
    weights = np.linalg.solve(normal, target + np.zeros(len(normal)))
    shifted = around @ (_SHIFTS @ weights[: KERNEL**2].astype(np.float32)).T
    return weights, start + shifted + np.tensordot(weights[KERNEL**2 :], others, 1)


def _strips(own: Array, made: Array, steps: Floats) -> Iterator[_Coefficients]:
    return (
        _blocks(own[top : top + STRIP], made[top : top + STRIP], steps) for top in range(0, len(own), STRIP)
    )


def _blocks(own: Array, made: Array, steps: Floats) -> _Coefficients:
    """Decoding has clipped some samples, and cut off others. They are filled in again so as to bring their
    block as near to its intervals as they can, by alternating projections."""
    samples, theirs = _split(own), _split(made) @ _COSINES
    darker, brighter = samples == 0, samples == 255
    if any(spare := [-side % BLOCK for side in own.shape]):
        beyond = _split(np.pad(np.zeros_like(own), [(0, side) for side in spare], constant_values=1)) > 0
        darker, brighter = darker | beyond, brighter | beyond
    inexact, ours = (darker | brighter).any(axis=1), samples @ _COSINES
    low = np.where(darker[inexact], -np.inf, samples[inexact])
    high = np.where(brighter[inexact], np.inf, samples[inexact])
    filled, least, most = ours[inexact], *(theirs[inexact] + s * (steps / 2 + ROUNDING) for s in (-1, 1))
    rows = np.flatnonzero(inexact)
    for _ in range(16):
        nearest = np.minimum(np.maximum(filled, least), most)
        if not (outside := (nearest != filled).any(axis=1)).all():  # the others have arrived
            rows, filled, nearest, least, most, low, high = (
                one[outside] for one in (rows, filled, nearest, least, most, low, high)
            )
        filled = np.minimum(np.maximum((2 * nearest - filled) @ _COSINES.T, low), high) @ _COSINES
        ours[rows] = filled
    return _Coefficients(ours, theirs, -(-own.shape[1] // BLOCK), ~inexact)


def _excess(blocks: _Coefficients, steps: Floats, floor: float, share: float) -> float:
    difference, made = blocks.own - blocks.made, blocks.made
    # Thrifty encoders, such as mozjpeg, round up to a whole step towards zero.
    leeway = (difference * made < 0) * (steps / 2 * (_ORDER > 0)) + (steps / 2 + _SLACK)
    outside = np.maximum(np.abs(difference) - leeway, 0)
    contrast = _contrast(made).reshape(-1, blocks.columns)
    felt = np.maximum(contrast, cv2.dilate(contrast, _AROUND) / 4).ravel()  # edges ring into their neighbours
    return float((np.sqrt(np.einsum("ij,ij->i", outside, outside)) / BLOCK / (floor + share * felt)).max())


def _strays(blocks: _Coefficients, steps: Floats) -> Floats:
    """For each block: its coefficients that lie outside their intervals towards zero, and away from it;
    how many it has at all; its contrast; and its level."""
    difference, half = blocks.own - blocks.made, steps / 2 + ROUNDING
    usable = (_ORDER > 0) & blocks.exact[:, None]
    outside, inward = usable & (np.abs(difference) > half), difference * blocks.made < 0
    flags = outside & inward, outside & ~inward, usable & (np.abs(blocks.made) > half)
    columns = [*(one.sum(axis=1) for one in flags), _contrast(blocks.made), blocks.made[:, 0] / BLOCK]
    return np.stack(columns, axis=1, dtype=np.float32).reshape(-1, blocks.columns, len(columns))


def _smoothing(strays: Floats, page: bool) -> float:
    """A sign test in each region of 5×5 blocks. Errors stray either way, and smoothing only towards zero."""
    inward, outward, present, contrast, level = np.moveaxis(strays, 2, 0)
    busy, tested = contrast >= CALM, contrast < 2.5 * CALM
    if page:  # neither the grain of its paper nor the ringing beside its letters is part of it
        tested = cv2.dilate(busy.view(np.uint8), _AROUND) == 0
        tested &= np.abs(level - np.median(level)) > CALM
    # A thrifty encoder takes from busy blocks too, which a filter against noise spares.
    thrift = 2 * max((inward - outward)[busy].sum(), 0) / (present[busy].sum() + 1)
    lost, count = (
        cv2.boxFilter(
            (values * tested).astype(np.float32), -1, (5, 5), normalize=False, borderType=cv2.BORDER_CONSTANT
        )
        for values in (inward - outward - thrift * present, inward + outward)
    )
    return float((lost / np.sqrt(count + 5)).max())


def _contrast(coefficients: Floats) -> Floats:
    return np.asarray(np.sqrt(coefficients**2 @ _FINENESS) / BLOCK)


def _sample_places(plane: Array) -> Array:
    """The tops and lefts of blocks from all over the plane: unclipped ones, if there are any."""
    rows, columns = (side // BLOCK for side in plane.shape)
    places = _scattered(rows, columns)
    samples = sliding_window_view(plane, (BLOCK, BLOCK))[tuple(places.T)].reshape(-1, BLOCK**2)
    # A drawing repeats its blocks, which tells nothing new.
    unique = np.sort(np.unique(samples.view(f"V{samples[0].nbytes}"), return_index=True)[1])
    usable = unique[((samples[unique] > 0) & (samples[unique] < 255)).all(axis=1)]
    return np.asarray(places[usable if len(usable) else unique][:SAMPLES])


@lru_cache(16)
def _scattered(rows: int, columns: int) -> Array:
    numbers = np.random.default_rng(0).permutation(rows * columns)[: 4 * SAMPLES]
    return np.stack([numbers // columns * BLOCK, numbers % columns * BLOCK], axis=1)


def _cut(plane: Array, places: Array) -> Floats:
    windows = sliding_window_view(plane, (BLOCK, BLOCK))
    return np.asarray(windows[places[:, 0], places[:, 1]].reshape(-1, BLOCK**2), np.float32)


def _split(plane: Array) -> Floats:
    """A row for each block. As in an encoder, the last ones are filled up with the picture's rim."""
    plane = _filled_up(plane, BLOCK, BLOCK)
    blocks = plane.reshape(len(plane) // BLOCK, BLOCK, -1, BLOCK).swapaxes(1, 2)
    return np.asarray(blocks.reshape(-1, BLOCK**2), np.float32)


def _filled_up(plane: Array, down: int, across: int) -> Array:
    """With its rim repeated, to a multiple of so many rows and columns."""
    below, right = -len(plane) % down, -plane.shape[1] % across
    return cv2.copyMakeBorder(plane, 0, below, 0, right, cv2.BORDER_REPLICATE) if below or right else plane


def _subsampled(plane: Array, coding: Contents, decoded: bool) -> Array:
    """A plane of colour at the size at which it is stored. A JPEG's decoder has interpolated its own."""
    across, down = coding.subsampling or (2, 2)
    padded = _filled_up(plane, down, across).astype(np.float32)
    shrunk = cv2.resize(padded, None, fx=1 / across, fy=1 / down, interpolation=cv2.INTER_AREA)
    x, y = (_UNBLEND if factor == 2 and decoded and coding.steps else np.ones(1) for factor in (across, down))
    return cv2.sepFilter2D(shrunk, -1, x, y, borderType=cv2.BORDER_REFLECT)
