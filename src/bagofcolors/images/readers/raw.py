"""Camera RAW: the camera's own preview where that is large, or else the developed sensor data."""

import io
import math
from typing import IO, Any

from PIL import Image

from bagofcolors.core.errors import ImageError, MissingExtraError
from bagofcolors.images.frame import Frame, Request
from bagofcolors.images.geometry import Size
from bagofcolors.images.readers import jpeg
from bagofcolors.images.readers.plain import frame_of

_LARGE_PREVIEW = 1000  # pixels on the longer side
_SENSOR_BYTES = 2
_ORIENTATIONS = (1, 2, 4, 3, 5, 8, 6, 7)  # EXIF's, by LibRaw's `flip`


def read(file: IO[bytes], request: Request) -> Frame:
    try:
        import rawpy
    except ModuleNotFoundError as error:
        raise MissingExtraError("Reading camera RAW", "raw") from error

    request.format = "RAW"  # also if it began like a TIFF
    file.seek(0)
    try:
        with rawpy.imread(file) as raw:
            size = raw.sizes.width, raw.sizes.height
            orientation = _ORIENTATIONS[raw.sizes.flip & 7]
            request.admit(size, _SENSOR_BYTES)
            frame = _preview(raw, size, orientation, request) or _develop(raw, size, orientation, request)
    except rawpy.LibRawUnsufficientMemoryError as error:
        raise MemoryError from error
    frame.raw = True
    return frame


def _preview(raw: Any, size: Size, orientation: int, request: Request) -> Frame | None:
    import rawpy

    try:
        content = raw.extract_thumb().data
        image = jpeg.Jpeg(io.BytesIO(content)) if isinstance(content, bytes) else Image.fromarray(content)
        if max(image.size) < _LARGE_PREVIEW:
            return None
        if orientation >= 5 and (image.width - image.height) * (size[0] - size[1]) < 0:
            size, orientation = (size[1], size[0]), 1  # the camera has turned it already
        frame = frame_of(image)
        frame.orientation = orientation
        # A preview of another shape was cropped in the camera, and then it is the picture.
        if _same_shape(image.size, size):
            frame.size = size
        if isinstance(image, jpeg.Jpeg):
            jpeg.load(image, frame, request)
            if image.cut_off:
                return None
    except rawpy.LibRawUnsufficientMemoryError:
        raise
    except (rawpy.LibRawError, NotImplementedError, ImageError, OSError, SyntaxError, ValueError):
        # There is no preview, or it is broken, or it is H.265 or JPEG XL, which rawpy does not hand over.
        return None
    return frame


def _develop(raw: Any, size: Size, orientation: int, request: Request) -> Frame:
    half = request.shrinkage(size, orientation) >= 2  # which needs no demosaicing
    request.admit(size, 8 if half else 24)
    pixels = raw.postprocess(half_size=half, use_camera_wb=True, user_flip=0, gamma=(2.4, 12.92))
    image = Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)
    if not _same_shape(image.size, size):  # a sensor whose cells are oblong or lie diagonally
        size = (2 * image.width, 2 * image.height) if half else image.size
    return Frame(image, size, image.size, orientation)


def _same_shape(a: Size, b: Size) -> bool:
    return math.isclose(a[0] * b[1], a[1] * b[0], rel_tol=0.02)
