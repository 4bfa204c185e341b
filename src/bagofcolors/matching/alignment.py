"""Laying one picture over another, pixel on pixel. Transforms are in the units of `geometry`."""

from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from bagofcolors.core.arrays import Array, Bytes, Flags, Floats
from bagofcolors.images.decode import Picture
from bagofcolors.images.geometry import Size
from bagofcolors.matching.geometry import ORIENTATIONS, corners, half_sides, whole_transform

LEAST_TURN = 0.002  # radians
RIM = 3  # pixels along an outline that mix both its sides, and are not compared
GRID = 12  # points are tracked on a grid of so many a side
WINDOW = 21  # pixels around a tracked point
FEWEST_TRACKED = 8
TRACKING_ERROR = 0.5  # pixels


class Laid(NamedTuple):
    """Two pictures on the first one's grid of pixels."""

    first: Bytes
    second: Bytes
    shared: Flags | None  # where both have pixels; None if everywhere


def whole_frame(transform: Floats, sizes: tuple[Size, Size], slack: float) -> Floats | None:
    """The exact map of one whole frame onto the other, if `transform` is within `slack` units of one."""
    nearest = max(ORIENTATIONS, key=lambda matrix: float((matrix * transform[:2, :2]).sum()))
    exact = whole_transform(nearest, *sizes)
    return exact if np.abs(corners(exact, sizes[0]) - corners(transform, sizes[0])).max() < slack else None


def is_upright(transform: Floats) -> bool:
    """Whether it neither mirrors nor turns."""
    (a, b), (c, d) = transform[:2, :2]
    return bool(a > 0 and d > 0 and abs(c - b) / (a + d) < LEAST_TURN)


def to_pixels(picture: Picture, shape: tuple[int, ...] | None = None) -> Floats:
    """From units to the pixels of the picture, or of a resized one, with the first pixel's centre at 0."""
    height, width = (shape or picture.pixels.shape)[:2]
    x, y = half_sides(picture.width, picture.height)
    return np.array([[width / 2 / x, 0, (width - 1) / 2], [0, height / 2 / y, (height - 1) / 2], [0, 0, 1]])


def lay(first: Picture, second: Picture, transform: Floats, alpha: bool = False) -> Laid:
    """Their colours or, as grey pictures, their `alpha`. The second should be at least as fine."""
    ours, theirs = (_alpha(picture) if alpha else picture.pixels for picture in (first, second))
    back = np.linalg.inv(to_pixels(first))
    matrix = to_pixels(second) @ transform @ back
    across, down = np.maximum(np.hypot(*matrix[:2, :2].T), 1)
    size = max(round(theirs.shape[1] / across), 1), max(round(theirs.shape[0] / down), 1)
    if size != theirs.shape[1::-1]:
        theirs = np.asarray(Image.fromarray(theirs).resize(size, Image.Resampling.LANCZOS, None, 3))
    matrix = to_pixels(second, theirs.shape) @ transform @ back
    if ours.shape == theirs.shape and np.allclose(matrix, np.eye(3), atol=1e-6):
        return Laid(ours, theirs, None)
    size, inverse = (ours.shape[1], ours.shape[0]), cv2.WARP_INVERSE_MAP
    laid = cv2.warpAffine(theirs, matrix[:2], size, None, cv2.INTER_CUBIC | inverse, cv2.BORDER_REPLICATE)
    inside = cv2.warpAffine(np.ones(theirs.shape[:2], np.uint8), matrix[:2], size, flags=inverse)
    shared = cv2.erode(inside, np.ones((2 * RIM + 1,) * 2, np.uint8)).view(bool)
    return Laid(ours, np.asarray(laid, np.uint8), shared if shared.any() and not shared.all() else None)


def register(first: Picture, second: Picture, rough: Floats) -> tuple[Floats, Laid]:
    """The transform that fits best near a rough one, and the pictures laid by it."""
    laid = lay(first, second, rough)
    transform, size = _refine(first, laid, rough), (first.width, first.height)
    moved = corners(np.linalg.inv(rough) @ transform, size) - corners(np.eye(3), size)
    if np.abs(moved).max() * np.sqrt(first.pixels.size / 3) <= TRACKING_ERROR / 2:
        return rough, laid
    return transform, lay(first, second, transform)


def _refine(first: Picture, laid: Laid, transform: Floats) -> Floats:
    """`transform`, which gave `laid`, made exact to a fraction of a pixel by Lucas–Kanade tracking."""
    ours, theirs = _relief(laid.first), _relief(laid.second)
    points = _textured_points(ours, laid.shared)
    if len(points) < FEWEST_TRACKED:
        return transform
    moved, found, _ = cv2.calcOpticalFlowPyrLK(
        ours, theirs, points, points.copy(), winSize=(WINDOW, WINDOW), maxLevel=2
    )
    points, moved = points[found[:, 0] > 0], moved[found[:, 0] > 0]
    if len(points) < FEWEST_TRACKED:
        return transform
    correction, agree = cv2.estimateAffine2D(points, moved, ransacReprojThreshold=TRACKING_ERROR)
    if correction is None or agree.sum() < max(FEWEST_TRACKED, len(points) / 3):
        return transform
    pixels = to_pixels(first)
    return np.asarray(transform @ np.linalg.inv(pixels) @ np.vstack([correction, [0, 0, 1]]) @ pixels)


def correlation(laid: Laid) -> float:
    """Of the two pictures' fine structure, in which each place counts alike, however strong its edges."""
    ours, theirs = (_relief(pixels).astype(np.float32) - 128 for pixels in laid[:2])
    if laid.shared is not None:
        ours, theirs = ours[laid.shared], theirs[laid.shared]
    return float(np.vdot(ours, theirs) / (np.sqrt(np.vdot(ours, ours) * np.vdot(theirs, theirs)) + 1))


def luma(pixels: Array) -> Bytes:
    return np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), np.uint8)


def _alpha(picture: Picture) -> Bytes:
    alpha = np.full(picture.pixels.shape[:2], 255, np.uint8) if picture.alpha is None else picture.alpha
    return np.repeat(alpha[..., None], 3, axis=2)


def _relief(pixels: Bytes) -> Bytes:
    """Brightness with its local mean and contrast taken out, which a change of tone leaves alone."""
    grey = cv2.GaussianBlur(luma(pixels).astype(np.float32), (5, 5), 1)
    grey = grey - cv2.blur(grey, (15, 15))
    return np.asarray(cv2.convertScaleAbs(grey / (cv2.blur(np.abs(grey), (15, 15)) + 2), alpha=32, beta=128))


def _textured_points(relief: Bytes, shared: Flags | None) -> Floats:
    """The best corner in each square of a grid over the shared part."""
    half = cv2.pyrDown(relief)
    strength = cv2.cornerMinEigenVal(half, 7)
    usable = np.ones(half.shape, np.uint8) if shared is None else shared[::2, ::2].astype(np.uint8)
    reach = np.ones((WINDOW // 2,) * 2, np.uint8)
    usable = np.asarray(cv2.erode(usable, reach, borderType=cv2.BORDER_CONSTANT, borderValue=(0,)), np.uint8)
    left, top, width, height = cv2.boundingRect(usable)
    across, down = width // GRID, height // GRID
    if not across or not down:
        return np.empty((0, 2), np.float32)
    squares = (strength * usable)[top : top + GRID * down, left : left + GRID * across]
    squares = squares.reshape(GRID, down, GRID, across).swapaxes(1, 2).reshape(GRID * GRID, -1)
    best, (rows, columns) = squares.argmax(axis=1), np.divmod(np.arange(GRID * GRID), GRID)
    points = np.stack([left + columns * across + best % across, top + rows * down + best // across], axis=1)
    return np.asarray(2 * points[squares.max(axis=1) > 0.1 * squares.max()], np.float32)
