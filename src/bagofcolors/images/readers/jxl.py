"""JPEG XL, through imagecodecs."""

import io
from typing import IO

from bagofcolors.errors import MissingExtraError
from bagofcolors.images.depth import image_from_array
from bagofcolors.images.frame import Frame, Request
from bagofcolors.images.readers.boxes import boxes
from bagofcolors.images.readers.jxl_header import read_header
from bagofcolors.images.readers.plain import frame_of
from bagofcolors.images.tags import Tags

_BYTES_PER_PIXEL = 40  # libjxl may hold whole planes of floats


def read(file: IO[bytes], request: Request) -> Frame:
    try:
        import imagecodecs
        from imagecodecs import _jpegxl
    except ImportError as error:
        raise MissingExtraError("Reading JPEG XL", "jxl") from error

    data = file.read()
    header = read_header(data, _jpegxl.__file__)
    if header:
        request.admit(header.size, _BYTES_PER_PIXEL)
    samples = imagecodecs.jpegxl_decode(data, index=0)  # upright
    if not header:
        request.admit((samples.shape[1], samples.shape[0]), _BYTES_PER_PIXEL)
    white = None if not header else 1 if samples.dtype.kind == "f" else 2**header.bits - 1
    frame = frame_of(image_from_array(samples, white))
    frame.profile = header.profile if header else None
    frame.captured = Tags(io.BytesIO(_exif(data))).captured()
    return frame


def _exif(data: bytes) -> bytes:
    import imagecodecs

    for kind, start, end in boxes(data):
        if kind == b"Exif":
            content = data[start:end]
        elif kind == b"brob" and data.startswith(b"Exif", start):
            try:
                content = bytes(imagecodecs.brotli_decode(data[start + 4 : end], out=1 << 20))
            except imagecodecs.BrotliError:
                continue
        else:
            continue
        return content[4 + int.from_bytes(content[:4]) :]
    return b""
