"""A decoded frame of a video, as an upright sRGB picture with square pixels."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from av import VideoFrame
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray
from PIL import Image

from bagofcolors.images import geometry
from bagofcolors.images.decode import Excerpt, Picture
from bagofcolors.images.frame import Frame
from bagofcolors.images.geometry import Region
from bagofcolors.images.reel import drawing_size
from bagofcolors.images.render import render

BAR_LEVEL = 12  # of 255; coding leaves a black bar darker than this
# The EXIF orientation for the signs of a display matrix's a, b, c and d.
_ORIENTATIONS = {
    (-1, 0, 0, 1): 2,
    (-1, 0, 0, -1): 3,
    (1, 0, 0, -1): 4,
    (0, 1, 1, 0): 5,
    (0, 1, -1, 0): 6,
    (0, -1, -1, 0): 7,
    (0, -1, 1, 0): 8,
}


class Display(NamedTuple):
    """What holds for all frames of a video."""

    orientation: int
    pixel_aspect: float
    captured: int


@dataclass(frozen=True)
class Still(Excerpt):
    frame: VideoFrame
    display: Display
    warning: str | None = None

    def picture(self, area: int, region: Region | None) -> Picture:
        """Black bars stay, so that places are a player's, but are transparent and count as no colour."""
        frame, (orientation, pixel_aspect, captured) = self.frame, self.display
        stored = max(1, round(frame.width * pixel_aspect)), frame.height
        size = geometry.upright_size(stored, orientation)
        box = geometry.clip(region, size)
        # A reformatter of its own, since the frame's would live as long as the frame.
        scaled = VideoReformatter().reformat(
            frame, *drawing_size(stored, box, area), "rgb24", interpolation="AREA", threads=1
        )
        image, codes = Image.fromarray(scaled.to_ndarray()), (frame.color_primaries, frame.color_trc)
        pixels, _ = render(Frame(image, stored, image.size, orientation, codes=codes), box, area)
        alpha = None if region else _within_bars(pixels)
        return Picture(pixels, alpha, *size, box, captured, False, self.warning)


def orientation_of(frame: VideoFrame) -> int:
    if (matrix := frame.side_data.get("DISPLAYMATRIX")) is None:
        return 1
    turn = np.frombuffer(bytes(matrix), np.int32)[[0, 1, 3, 4]].astype(np.float64)
    a, b, c, d = np.round(turn / max(np.abs(turn).max(), 1)).astype(int).tolist()
    return _ORIENTATIONS.get((a, b, c, d), 1)


def _within_bars(pixels: NDArray[np.uint8]) -> NDArray[np.uint8] | None:
    """Bars come in equal pairs and end in a straight edge, as the dark around a lamp or a title does not."""
    height, width = pixels.shape[:2]
    if pixels[0, 0].max() > BAR_LEVEL or pixels[-1, -1].max() > BAR_LEVEL:
        return None
    lit = np.maximum(np.maximum(pixels[..., 0], pixels[..., 1]), pixels[..., 2]) > BAR_LEVEL
    top, left = _bar(lit), _bar(lit.T)
    inside = np.s_[top : height - top, left : width - left]
    if not (top or left) or lit[inside].mean() < 0.5:
        return None
    alpha = np.zeros((height, width), np.uint8)
    alpha[inside] = 255
    return alpha


def _bar(lit: NDArray[np.bool_]) -> int:
    """How many rows are black at both the top and the bottom."""
    shown = lit.mean(axis=1) > 0.02
    return int(min(shown.argmax(), shown[::-1].argmax()))
