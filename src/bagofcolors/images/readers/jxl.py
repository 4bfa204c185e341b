"""JPEG XL, through imagecodecs."""

from typing import IO

from bagofcolors.errors import MissingExtraError
from bagofcolors.images.depth import image_from_array
from bagofcolors.images.diagnosis import unsupported
from bagofcolors.images.frame import Frame, Request
from bagofcolors.images.readers.jxl_header import read_header
from bagofcolors.images.readers.plain import frame_of

_BYTES_PER_PIXEL = 40  # libjxl may hold whole planes of floats


def read(file: IO[bytes], request: Request) -> Frame:
    try:
        import imagecodecs
    except ModuleNotFoundError as error:
        raise MissingExtraError("Reading JPEG XL", "jxl") from error

    data = file.read()
    header = read_header(data)
    if header:
        request.admit(header.size, _BYTES_PER_PIXEL)
    samples = imagecodecs.jpegxl_decode(data, index=0)  # upright
    if samples.ndim == 3 and samples.shape[2] > 4:
        raise unsupported("JPEG XL", "channels besides colour and alpha")
    if not header:
        request.admit((samples.shape[1], samples.shape[0]), _BYTES_PER_PIXEL)
    white = None if not header else 1 if samples.dtype.kind == "f" else 2**header.bits - 1
    frame = frame_of(image_from_array(samples, white))
    frame.profile = header.profile if header else None
    return frame
