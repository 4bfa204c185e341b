"""Turn a file, bytes, a Pillow image or an array into upright 8-bit sRGB pixels."""

import io
import os
import stat
import traceback
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from numbers import Real
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from bagofcolors.containers import dates, formats
from bagofcolors.containers.ifd import Tags
from bagofcolors.core.errors import BocError, ImageError, NotAnImageError, UsageError
from bagofcolors.images import diagnosis, geometry
from bagofcolors.images.failures import TransientImageError
from bagofcolors.images.frame import Frame, Request
from bagofcolors.images.geometry import Region
from bagofcolors.images.quiet import quiet
from bagofcolors.images.readers import plain
from bagofcolors.images.render import render

__all__ = ["Excerpt", "ImageSource", "Picture", "Region", "decode", "stored_frame"]

# The module under `readers` and its function, for each format that `plain` does not read.
_READERS = {
    "AVIF": ("heif", "read_avif"),
    "HEIF": ("heif", "read_heic"),
    "JPEG": ("jpeg", "read"),
    "JPEG XL": ("jxl", "read"),
    "PNG": ("png", "read"),
    "RAW": ("raw", "read"),
    "TIFF": ("tiff", "read"),
    "WebP": ("webp", "read"),
}
_FILE_COPIES = 2  # many decoders read the whole file, and copy it, before they know the picture's size


@dataclass(frozen=True)
class Picture:
    """An image, or a region of one, ready to be described."""

    pixels: NDArray[np.uint8]  # (h, w, 3) upright sRGB, C-contiguous; over white or black where transparent
    alpha: NDArray[np.uint8] | None  # (h, w); None when opaque everywhere
    width: int  # of the whole upright full-size image
    height: int
    box: tuple[int, int, int, int]  # x, y, w, h that `pixels` shows: the whole image or the clipped region
    captured: int  # milliseconds since 1970 on the camera's clock; 0 if unknown
    raw: bool  # camera RAW
    warning: str | None  # what was wrong with a file that could be read all the same


class Excerpt(ABC):
    """A picture that lies inside a file of several, and knows how to read itself."""

    @abstractmethod
    def picture(self, area: int, region: Region | None) -> Picture: ...


ImageSource = str | os.PathLike[str] | bytes | Image.Image | NDArray[Any] | Excerpt


def decode(
    source: ImageSource, area: int, region: Region | None = None, *, as_stored: bool = False
) -> Picture:
    """Read an image, shrunk to at most `area` pixels. Safe to call from many threads.

    `source` is a path, a file's content, a Pillow image, or a grey, RGB or RGBA array. `region` is
    x, y, w, h in upright full-size pixels; it is clipped to the image, and cut out before shrinking.
    `as_stored` ignores the file's colour space, as a program that drops profiles does.

    Raises ImageError, whose message leaves the path to the caller, or its subclass TransientImageError if
    a later call may succeed; MissingExtraError; or UsageError for a region that covers no part of the image.
    """
    if area < 1:
        raise UsageError(f"The area must be at least one pixel, not {area}.")
    if region is not None and (len(region) != 4 or not all(isinstance(n, Real) for n in region)):
        raise UsageError(f"A region is four numbers, x, y, w and h, not {region!r}.")
    if isinstance(source, Excerpt):
        return source.picture(int(area), region)
    try:
        return _attempt(source, Request(int(area), region, as_stored=as_stored))
    except ImageError as error:
        # A Pillow image that has failed to load would hand over half of its pixels the next time.
        if error.__cause__ is None or isinstance(source, Image.Image):
            raise
    # The decoder may have lacked memory that other threads have freed since. Only a failure
    # with no other thread decoding tells anything about the file.
    return _attempt(source, Request(int(area), region, alone=True, as_stored=as_stored))


@contextmanager
def stored_frame(source: str | bytes, area: int) -> Iterator[Frame]:
    """A file's pixels as its decoder gives them, at `area` or more. Raises as `decode` does."""
    request = Request(area, None)
    with _decoding(request):
        yield _read(source, request)[0]


def _attempt(source: ImageSource, request: Request) -> Picture:
    with _decoding(request):
        return _picture(*_read(source, request), request)


@contextmanager
def _decoding(request: Request) -> Iterator[None]:
    try:
        with quiet():
            yield
    except Exception as error:
        _free_pixels(error)
        if isinstance(error, BocError):
            raise
        raise diagnosis.explain(error, request.format, request.needed) from error
    finally:
        request.release()  # only now, with the full-size pixels freed


def _free_pixels(error: BaseException | None) -> None:
    """A traceback keeps the decoder's variables for as long as anyone keeps the error."""
    while error is not None:
        traceback.clear_frames(error.__traceback__)
        error = error.__cause__


def _picture(frame: Frame, captured: int, request: Request) -> Picture:
    width, height = geometry.upright_size(frame.size, frame.orientation)
    box = geometry.clip(request.region, (width, height))
    if request.as_stored:
        frame.profile, frame.codes = None, (0, 0)
    pixels, alpha = render(frame, box, request.area)
    return Picture(pixels, alpha, width, height, box, captured, frame.raw, frame.warning)


def _read(source: ImageSource, request: Request) -> tuple[Frame, int]:
    """The pixels, and when they were taken."""
    if isinstance(source, Image.Image):
        frame, xmp = plain.from_image(source, request), source.info.get("xmp")
        blocks = Tags.from_exif(source.info.get("exif")), xmp if isinstance(xmp, bytes) else b""
        return frame, dates.captured_by(blocks)
    if isinstance(source, np.ndarray):
        return plain.from_array(source, request), 0
    with _open(source) as file:
        head = file.read(formats.HEAD_BYTES)
        name = formats.identify(head)
        if name is None:
            raise NotAnImageError("The file is in no known picture format." if head else "The file is empty.")
        request.format = name
        request.needed = _FILE_COPIES * file.seek(0, io.SEEK_END)
        captured = dates.captured_in(file)
        file.seek(0)
        if name not in _READERS:
            return plain.read(file, request, name), captured
        module, function = _READERS[name]
        return getattr(import_module(f"{__package__}.readers.{module}"), function)(file, request), captured


def _open(source: object) -> IO[bytes]:
    if isinstance(source, bytes | bytearray | memoryview):
        return io.BytesIO(source)
    if not isinstance(source, str | os.PathLike):
        raise UsageError(
            f"An image is a path, bytes, a Pillow image or an array, not {type(source).__name__}."
        )
    try:
        mode = os.stat(source).st_mode
        if stat.S_ISREG(mode):  # opening a named pipe would wait for a writer
            return open(source, "rb")
    except FileNotFoundError as error:
        raise TransientImageError("The file does not exist.") from error
    except OSError as error:
        raise diagnosis.unreadable(error) from error
    except ValueError as error:
        raise ImageError("No file can have this name.") from error
    raise ImageError(
        f"This is {'a folder' if stat.S_ISDIR(mode) else 'a pipe, socket or device'}, not a file."
    )
