"""HEIC and AVIF, which share a container."""

import io
import math
import re
from typing import IO

from PIL import features
from PIL.ImageFile import ImageFile

from bagofcolors.containers.heif import Items
from bagofcolors.containers.isobmff import boxes
from bagofcolors.core.errors import ImageError
from bagofcolors.images.diagnosis import unsupported
from bagofcolors.images.frame import Frame, Request
from bagofcolors.images.profiles import profile_for_primaries
from bagofcolors.images.readers import heif_tiles
from bagofcolors.images.readers.plain import frame_of

_BYTES_PER_PIXEL = 20  # the codec's planes, its RGB, and Pillow's copies
_OTHER_CODECS = {b"avc1": "H.264", b"vvc1": "H.266", b"j2k1": "JPEG 2000", b"jpeg": "JPEG"}


def read_heic(file: IO[bytes], request: Request) -> Frame:
    from pillow_heif.as_plugin import HeifImageFile

    data = _whole(file, "HEIF")
    items = Items(io.BytesIO(data))
    parts = items.references(b"dimg").get(items.primary) or [items.primary]
    if (codec := items.kinds.get(parts[0])) in _OTHER_CODECS:
        raise unsupported("HEIF", f"{_OTHER_CODECS[codec]} coding")
    image: ImageFile = HeifImageFile(io.BytesIO(data))  # type: ignore[no-untyped-call]
    size = image.size
    request.admit(size, 0)
    spare = request.shrinkage(size, 1)
    # This picks an embedded small copy, if one is large enough and has the same shape, turn and colours.
    drafted = image.draft(None, (math.ceil(size[0] / spare), math.ceil(size[1] / spare)))
    grid = None if drafted or image.mode != "RGB" else heif_tiles.find_grid(items)
    if grid:
        frame = heif_tiles.read(data, items, grid, request)
    else:
        request.admit(image.size, _BYTES_PER_PIXEL)
        image.load()
        # libheif has made the container's turn, which EXIF only repeats.
        frame = Frame(image, size if drafted else image.size, image.size)
    return _with_colour_space(frame, image, items)


def read_avif(file: IO[bytes], request: Request) -> Frame:
    from PIL.AvifImagePlugin import AvifImageFile

    if not features.check_module("avif"):
        raise ImportError("this build of Pillow has no AVIF")
    data = _whole(file, "AVIF")
    try:
        image = AvifImageFile(io.BytesIO(data))
    except Exception:
        # Broken EXIF makes Pillow refuse the file, but an item of an unknown type is passed over.
        image = AvifImageFile(io.BytesIO(re.sub(rb"(?s)(?<=infe.{8})Exif", b"skip", data, count=1)))
    request.admit(image.size, _BYTES_PER_PIXEL)
    image.load()
    return _with_colour_space(frame_of(image), image, Items(file))


def _with_colour_space(frame: Frame, image: ImageFile, items: Items) -> Frame:
    frame.codes = items.colour_codes()
    frame.profile = image.info.get("icc_profile") or profile_for_primaries(frame.codes[0])
    return frame


def _whole(file: IO[bytes], name: str) -> bytes:
    """The file's content, if it is all there: libheif would paint the missing part green."""
    data = file.read()
    if any(end > len(data) for kind, _, end in boxes(file) if kind in (b"meta", b"mdat", b"moov")):
        raise ImageError(f"The {name} file is cut off.")
    return data
