"""Where a region lies in pixels that are still turned, and how far they are shrunk."""

import math

from PIL.Image import Transpose

from bagofcolors.core.errors import UsageError

Size = tuple[int, int]
Box = tuple[int, int, int, int]  # x, y, w, h
Region = tuple[float, float, float, float]  # x, y, w, h in upright full-size pixels

# What makes each EXIF orientation upright.
TURNS = {
    2: Transpose.FLIP_LEFT_RIGHT,
    3: Transpose.ROTATE_180,
    4: Transpose.FLIP_TOP_BOTTOM,
    5: Transpose.TRANSPOSE,
    6: Transpose.ROTATE_270,
    7: Transpose.TRANSVERSE,
    8: Transpose.ROTATE_90,
}


def upright_size(stored: Size, orientation: int) -> Size:
    return (stored[1], stored[0]) if orientation >= 5 else stored


def clip(region: Region | None, size: Size) -> Box:
    """The whole pixels that `region` touches in an upright image of this size."""
    width, height = size
    if region is None:
        return 0, 0, width, height
    x, y, w, h = region
    if all(map(math.isfinite, region)) and w > 0 and h > 0:
        left, right = math.floor(max(x, 0)), math.ceil(min(x + w, width))
        top, bottom = math.floor(max(y, 0)), math.ceil(min(y + h, height))
        if left < right and top < bottom:
            return left, top, right - left, bottom - top
    raise UsageError(
        f"The region {x:g},{y:g},{w:g},{h:g} covers no part of the image, which is {width}×{height} pixels."
    )


def stored_box(box: Box, stored: Size, orientation: int) -> Box:
    """Where an upright box lies before the image is turned."""
    x, y, w, h = box
    if orientation >= 5:
        x, y, w, h = y, x, h, w
    if orientation in (2, 3, 7, 8):
        x = stored[0] - x - w
    if orientation in (3, 4, 6, 7):
        y = stored[1] - y - h
    return x, y, w, h


def fit(size: Size, area: int) -> Size:
    """The largest size of this shape, and no larger, that has at most `area` pixels."""
    width, height = size
    if width * height <= area:
        return size
    # A strip keeps one pixel across, so its length alone must then respect the area.
    return (
        min(max(math.isqrt(area * width // height), 1), area),
        min(max(math.isqrt(area * height // width), 1), area),
    )
