"""WebP, and the first frame of an animated one."""

import struct
from typing import IO

from PIL import features

from bagofcolors.containers.isobmff import read_at
from bagofcolors.images.frame import Frame, Request
from bagofcolors.images.geometry import Size
from bagofcolors.images.readers.plain import frame_of

_BYTES_PER_PIXEL = 24  # two canvases, the lossless decoder's own, Pillow's bytes and image, and a copy


def read(file: IO[bytes], request: Request) -> Frame:
    from PIL.WebPImagePlugin import WebPImageFile

    request.admit(_size(read_at(file, 12, 18)), _BYTES_PER_PIXEL)  # merely opening it allocates the canvases
    if not features.check_module("webp"):
        raise ImportError("this build of Pillow has no WebP")
    file.seek(0)
    image = WebPImageFile(file)
    image.load()
    return frame_of(image)


def _size(chunk: bytes) -> Size:
    """From the first chunk, which is that of an extended, a lossless or a lossy file (RFC 9649)."""
    if chunk.startswith(b"VP8X"):
        return int.from_bytes(chunk[12:15], "little") + 1, int.from_bytes(chunk[15:18], "little") + 1
    if chunk.startswith(b"VP8L"):
        bits = int.from_bytes(chunk[9:13], "little")
        return (bits & 0x3FFF) + 1, (bits >> 14 & 0x3FFF) + 1
    width, height = struct.unpack_from("<HH", chunk, 14)
    return width & 0x3FFF, height & 0x3FFF
