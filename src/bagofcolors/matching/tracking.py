"""Following a picture through the frames of a video, to find the frame that it was taken from."""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from bagofcolors.core.arrays import Bytes, Floats
from bagofcolors.matching import geometry

TRACKED_AREA = 96 * 72  # pixels that the picture covers in the frames
LARGEST_FRAME = 320 * 240
STRIDE = 0.15  # seconds between the frames that are tried at first
PEAKS = 3  # the best of those, round which every frame is tried
LOST = 0.5  # a greater misfit says nothing of where the picture lies
TIE = 1.15  # frames whose misfit is within this factor of the least cannot be told from the best
_STEPS = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 1e-4


def frame_area(transform: Floats) -> int:
    """How large the frames should be, given where the picture lies in one of them."""
    return round(min(TRACKED_AREA / min(geometry.zoom_of(transform) ** 2, 1), LARGEST_FRAME))


def best_frame(
    picture: Bytes, frames: Sequence[Bytes], times: Floats, start: int, transform: Floats
) -> tuple[int, float]:
    """Which grey frame the grey picture fits best, and the misfit: 0 if exact, 1 if unrelated.

    `transform` lays the picture on frame `start`, in units. From there it is refitted frame by frame, by
    the enhanced correlation coefficient (Evangelidis and Psarakis, 2008).
    """
    track = _Track(picture, frames, start, transform)
    coarse = np.unique(np.floor((times - times[start]) / STRIDE), return_index=True)[1]
    track.follow([start, *coarse[coarse > start]])
    track.follow([start, *coarse[coarse < start][::-1]])
    reach = int(np.diff(coarse, append=len(frames)).max())
    for peak in sorted(track.misfits, key=track.misfits.__getitem__)[:PEAKS]:
        track.follow(range(peak, min(peak + reach, len(frames))))
        track.follow(range(peak, max(peak - reach, -1), -1))
    tried = np.array(sorted(track.misfits))
    misfits = np.array([track.misfits[number] for number in tried])
    best = int(misfits.argmin())
    # Where nothing changes, the middle of the stretch is the safest answer.
    worse = np.flatnonzero(misfits > TIE * misfits[best])
    first, last = worse[worse < best].max(initial=-1) + 1, worse[worse > best].min(initial=len(tried)) - 1
    return int(tried[first] + tried[last]) // 2, float(misfits[best])


class _Track:
    def __init__(self, picture: Bytes, frames: Sequence[Bytes], start: int, transform: Floats) -> None:
        height, width = picture.shape
        frame_size = frames[start].shape[1], frames[start].shape[0]
        zoom = min(geometry.zoom_of(transform), 3) * (frames[start].size / picture.size) ** 0.5
        size = max(8, round(width * zoom)), max(8, round(height * zoom))
        self._picture = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
        self._frames = frames
        corners = np.array([[0, 0], [size[0], 0], size, [0, size[1]]]) - 0.5
        landed = geometry.to_pixels(geometry.corners(transform, (width, height)), frame_size) - 0.5
        warp = np.linalg.lstsq(np.column_stack([corners, np.ones(4)]), landed)[0].T
        self._warps = {start: np.ascontiguousarray(warp, np.float32)}
        self.misfits: dict[int, float] = {}

    def follow(self, numbers: Iterable[int]) -> None:
        """From the first, whose warp is known."""
        before = None
        for number in map(int, numbers):
            if number not in self.misfits:
                guess = self._warps[number] if before is None else self._moved(before, number)
                self.misfits[number], self._warps[number] = self._fit(number, guess)
            before = number

    def _moved(self, before: int, number: int) -> Floats:
        """The earlier frame's warp, shifted as the whole frame has shifted since."""
        warp, pair = self._warps[before].copy(), (self._frames[before], self._frames[number])
        if pair[0].shape == pair[1].shape:
            shift, response = cv2.phaseCorrelate(pair[0].astype(np.float32), pair[1].astype(np.float32))
            warp[:, 2] += shift if response > 0.1 else 0
        return warp

    def _fit(self, number: int, guess: Floats) -> tuple[float, Floats]:
        try:
            correlation, warp = cv2.findTransformECC(
                self._picture, self._frames[number], guess.copy(), cv2.MOTION_AFFINE, _STEPS
            )
        except cv2.error:  # it did not converge
            return 1, guess
        misfit = max(1 - correlation, 0)
        return misfit, np.asarray(warp, np.float32) if misfit < LOST else guess
