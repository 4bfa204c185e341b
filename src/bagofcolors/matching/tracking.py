"""Following a picture through the frames of a video, to find the frame that it was taken from."""

import math
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from bagofcolors.core.arrays import Bytes, Floats
from bagofcolors.matching import geometry

TRACKED_AREA = 96 * 72  # pixels that the picture covers in the frames
LARGEST_FRAME = 320 * 240
MOST_TRIED = 80  # frames at first, evenly spread
PEAKS = 3  # the best of those, round which every frame is tried
LOST = 0.5  # a greater misfit says nothing of where the picture lies
TIE = 1.15  # frames whose misfit is within this factor of the least cannot be told from the best
SWEPT_SIDE = 48  # pixels along the frames in which a plain crop is sought
CROPS = 1.0, 0.92, 0.85, 0.78, 0.71, 0.64, 0.57  # of the largest size at which the picture fits in a frame
_STEPS = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 1e-4


class Anchor(NamedTuple):
    """Where a picture lies in the frame of that time, in units."""

    time: float
    transform: Floats


def frame_area(anchor: Anchor | None) -> int:
    """How large the frames should be."""
    zoom = min(geometry.zoom_of(anchor.transform) if anchor else 1, CROPS[3])
    return round(min(TRACKED_AREA / max(zoom, 0.01) ** 2, LARGEST_FRAME))


def best_frame(
    picture: Bytes, frames: Sequence[Bytes], times: Floats, anchor: Anchor | None
) -> tuple[float, int]:
    """The least misfit of an RGB picture in any of the frames, from 0 to 1, and that frame's number.

    The picture is fitted by the enhanced correlation coefficient (Evangelidis and Psarakis, 2008): from the
    anchor onwards, frame by frame, and wherever it looks like a plain crop, since a fast pan loses it.
    """
    picture, *frames = (
        np.asarray(cv2.cvtColor(one, cv2.COLOR_RGB2GRAY), np.uint8) for one in (picture, *frames)
    )
    stride = math.ceil(len(frames) / MOST_TRIED)
    coarse = np.arange(0, len(frames), stride)
    small = _scaled(picture, 2 * SWEPT_SIDE / max(picture.shape))
    crops = sorted(((*_as_crop(small, frames[number]), number) for number in coarse), key=lambda one: -one[0])
    starts = [(int(number), transform) for _, transform, number in crops[:PEAKS]]
    if anchor:
        start = int(np.abs(times - anchor.time).argmin())
        track = _Track(picture, frames, anchor.transform)
        track.begin(start, anchor.transform)
        track.follow([start, *coarse[coarse > start]])
        track.follow([start, *coarse[coarse < start][::-1]])
    else:
        track = _Track(picture, frames, starts[0][1])
    for number, transform in starts:
        track.begin(number, transform)
    for peak in sorted(track.misfits, key=track.misfits.__getitem__)[:PEAKS]:
        track.follow(range(peak, min(peak + stride, len(frames))))
        track.follow(range(peak, max(peak - stride, -1), -1))
    tried = np.array(sorted(track.misfits))
    misfits = np.array([track.misfits[number] for number in tried])
    best = int(misfits.argmin())
    # Where nothing changes, the middle of the stretch is the safest answer.
    worse = np.flatnonzero(misfits > TIE * misfits[best])
    first, last = worse[worse < best].max(initial=-1) + 1, worse[worse > best].min(initial=len(tried)) - 1
    return float(misfits[best]), int(tried[(first + last) // 2])


def _as_crop(picture: Bytes, frame: Bytes) -> tuple[float, Floats]:
    """The best correlation of the upright picture with a large part of the frame, and the transform there."""
    frame = _scaled(frame, SWEPT_SIDE / max(frame.shape))
    fitting = min(np.divide(frame.shape, picture.shape))
    best: tuple[float, Floats] = -1, np.eye(3)
    for crop in CROPS:
        part = _scaled(picture, fitting * crop)
        _, correlation, _, (x, y) = cv2.minMaxLoc(cv2.matchTemplate(frame, part, cv2.TM_CCOEFF_NORMED))
        if correlation > best[0]:
            best = correlation, geometry.from_part((x, y, *_size(part)), _size(frame))
    return best


class _Track:
    def __init__(self, picture: Bytes, frames: Sequence[Bytes], transform: Floats) -> None:
        zoom = min(geometry.zoom_of(transform), 3) * (frames[0].size / picture.size) ** 0.5
        self._picture, self._frames = _scaled(picture, zoom), frames
        self._warps: dict[int, Floats] = {}  # from the picture's pixels to each frame's
        self.misfits: dict[int, float] = {}

    def begin(self, number: int, transform: Floats) -> None:
        width, height = size = _size(self._picture)
        corners = np.array([[0, 0, 1], [width, 0, 1], [width, height, 1], [0, height, 1]]) - [0.5, 0.5, 0]
        landed = geometry.to_pixels(geometry.corners(transform, size), _size(self._frames[number])) - 0.5
        self._fit(number, np.ascontiguousarray(np.linalg.lstsq(corners, landed)[0].T, np.float32))

    def follow(self, numbers: Iterable[int]) -> None:
        """From the first, which has been fitted."""
        for before, number in pairwise(map(int, numbers)):
            guess, pair = self._warps[before].copy(), (self._frames[before], self._frames[number])
            if pair[0].shape == pair[1].shape:
                shift, response = cv2.phaseCorrelate(pair[0].astype(np.float32), pair[1].astype(np.float32))
                guess[:, 2] += shift if response > 0.1 else 0
            self._fit(number, guess)

    def _fit(self, number: int, guess: Floats) -> None:
        try:
            correlation, warp = cv2.findTransformECC(
                self._picture, self._frames[number], guess.copy(), cv2.MOTION_AFFINE, _STEPS
            )
        except cv2.error:  # it did not converge
            correlation, warp = 0, guess
        if (misfit := max(1 - correlation, 0)) < self.misfits.get(number, np.inf):
            self.misfits[number] = misfit
            self._warps[number] = np.asarray(warp, np.float32) if misfit < LOST else guess


def _scaled(grey: Bytes, factor: float) -> Bytes:
    size = [max(1, round(side * factor)) for side in _size(grey)]
    return np.asarray(cv2.resize(grey, size, interpolation=cv2.INTER_AREA), np.uint8)


def _size(grey: Bytes) -> tuple[int, int]:
    return grey.shape[1], grey.shape[0]
