"""PNG, and the first frame of an animated one."""

import io
from contextlib import suppress
from typing import IO

from PIL.PngImagePlugin import PngImageFile

from bagofcolors.containers import png
from bagofcolors.containers.spans import read_at
from bagofcolors.images.frame import Frame, Request
from bagofcolors.images.profiles import profile_for_primaries
from bagofcolors.images.readers.plain import BYTES_PER_PIXEL, frame_of

_PIXEL_CHUNKS = (b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND")
_DEPTH_AT = 24  # in IHDR, which is always the first chunk
_GREY, _COLOUR = 0, 2


def read(file: IO[bytes], request: Request) -> Frame:
    # Pillow gives up on a whole file for one broken or oversized comment or profile, so shed them in turn.
    with suppress(SyntaxError, ValueError):
        return _read(file, request)
    with suppress(SyntaxError, ValueError):
        return _read(_only(file, (*_PIXEL_CHUNKS, b"eXIf", b"iCCP", b"cICP")), request)
    return _read(_only(file, _PIXEL_CHUNKS), request)


def _read(file: IO[bytes], request: Request) -> Frame:
    bits, colour_type = read_at(file, _DEPTH_AT, 2)
    file.seek(0)
    image = PngImageFile(file)
    request.admit(image.size, BYTES_PER_PIXEL)
    image.load()
    # Pillow brings these pixels to 8 bits, but not the colour that marks them as transparent.
    if (key := image.info.get("transparency")) is not None:
        if colour_type == _COLOUR and bits == 16:
            image.info["transparency"] = tuple(value >> 8 for value in key)
        elif colour_type == _GREY and bits in (2, 4) and key < 2**bits:
            image.info["transparency"] = key * 255 // (2**bits - 1)
    frame = frame_of(image)
    if len(codes := png.first(file, b"cICP")) == 4:
        frame.codes = codes[0], codes[1]
        frame.profile = frame.profile or profile_for_primaries(codes[0])
    return frame


def _only(file: IO[bytes], chunks: tuple[bytes, ...]) -> IO[bytes]:
    file.seek(0)
    data = memoryview(file.read())
    kept = (data[at - 8 : at + length + 4] for kind, at, length in png.chunks(file) if kind in chunks)
    return io.BytesIO(b"".join((data[:8], *kept)))
