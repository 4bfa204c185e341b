"""Turn a file, bytes, a Pillow image or an array into upright 8-bit sRGB pixels."""

import errno
import io
import os
import stat
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from numbers import Real
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from bagofcolors.errors import BocError, ImageError, NotAnImageError, UsageError
from bagofcolors.images import dates, formats, geometry
from bagofcolors.images.failures import TransientImageError
from bagofcolors.images.frame import Frame, Request
from bagofcolors.images.geometry import Region
from bagofcolors.images.quiet import quiet
from bagofcolors.images.readers import plain
from bagofcolors.images.render import render
from bagofcolors.images.tags import Tags

__all__ = ["ImageSource", "Picture", "Region", "decode"]

ImageSource = str | os.PathLike[str] | bytes | Image.Image | NDArray[Any]

# The module under `readers` and its function, for each format that `plain` does not read.
_READERS = {
    "AVIF": ("heif", "read_avif"),
    "HEIF": ("heif", "read_heic"),
    "JPEG": ("jpeg", "read"),
    "JPEG XL": ("jxl", "read"),
    "PNG": ("png", "read"),
    "RAW": ("raw", "read"),
    "TIFF": ("tiff", "read"),
}


@dataclass(frozen=True)
class Picture:
    """An image, or a region of one, ready to be described."""

    pixels: NDArray[np.uint8]  # (h, w, 3) upright sRGB, C-contiguous; over white where transparent
    alpha: NDArray[np.uint8] | None  # (h, w); None when opaque everywhere
    width: int  # of the whole upright full-size image
    height: int
    box: tuple[int, int, int, int]  # x, y, w, h that `pixels` shows: the whole image or the clipped region
    captured: int  # milliseconds since 1970 on the camera's clock; 0 if unknown
    raw: bool  # camera RAW
    warning: str | None  # what was wrong with a file that could be read all the same


def decode(source: ImageSource, area: int, region: Region | None = None) -> Picture:
    """Read an image, shrunk to at most `area` pixels. Safe to call from many threads.

    `source` is a path, a file's content, a Pillow image, or a grey, RGB or RGBA array. `region` is
    x, y, w, h in upright full-size pixels; it is clipped to the image, and cut out before shrinking.

    Raises ImageError, whose message leaves the path to the caller; MissingExtraError; or UsageError
    for a region that covers no part of the image.
    """
    if area < 1:
        raise UsageError(f"The area must be at least one pixel, not {area}.")
    if region is not None and (len(region) != 4 or not all(isinstance(n, Real) for n in region)):
        raise UsageError(f"A region is four numbers, x, y, w and h, not {region!r}.")
    request = Request(int(area), region)
    try:
        with quiet(), _explained("picture"):
            return _picture(*_read(source, request), request)
    except BocError as error:
        # A caller may keep the error, and its traceback would keep the pixels.
        for failure in (error, error.__cause__ or error):
            traceback.clear_frames(failure.__traceback__)
        raise
    finally:
        request.release()  # only now, with the full-size pixels freed


def _picture(frame: Frame, captured: int, request: Request) -> Picture:
    width, height = geometry.upright_size(frame.size, frame.orientation)
    box = geometry.clip(request.region, (width, height))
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
        captured = dates.captured_in(file)
        file.seek(0)
        with _explained(f"{name} file"):
            if name not in _READERS:
                return plain.read(file, request, name), captured
            module, function = _READERS[name]
            read = getattr(import_module(f"{__package__}.readers.{module}"), function)
            return read(file, request), captured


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
        raise _unreadable(error) from error
    except ValueError as error:
        raise ImageError("No file can have this name.") from error
    raise ImageError(
        f"This is {'a folder' if stat.S_ISDIR(mode) else 'a pipe, socket or device'}, not a file."
    )


@contextmanager
def _explained(subject: str) -> Iterator[None]:
    """Turn anything that a decoder raises into an ImageError: on bad bytes, each has its own ideas."""
    try:
        yield
    except BocError:
        raise
    except MemoryError as error:
        raise TransientImageError(f"There is not enough memory to decode the {subject}.") from error
    except Image.DecompressionBombError as error:
        raise ImageError(f"The {subject} has more pixels than Pillow's limit for this format.") from error
    except Exception as error:
        # EINVAL is a seek to a nonsensical offset, so the content's fault and not the drive's.
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
            raise _unreadable(error) from error
        raise ImageError(f"The {subject} is damaged, cut off or of a kind that is not supported.") from error


def _unreadable(error: OSError) -> ImageError:
    return TransientImageError(f"The file cannot be read ({error.strerror}).")
