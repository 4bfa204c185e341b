"""JPEG XL, through imagecodecs."""

import io
from typing import IO

from bagofcolors.containers.isobmff import boxes
from bagofcolors.core.errors import MissingExtraError
from bagofcolors.images.depth import image_from_array
from bagofcolors.images.diagnosis import unsupported
from bagofcolors.images.frame import Frame, Request
from bagofcolors.images.readers import jpeg
from bagofcolors.images.readers.jxl_header import read_header
from bagofcolors.images.readers.plain import frame_of, from_array

_BYTES_PER_PIXEL = 40  # libjxl may hold whole planes of floats


def read(file: IO[bytes], request: Request) -> Frame:
    try:
        import imagecodecs
    except ModuleNotFoundError as error:
        raise MissingExtraError("Reading JPEG XL", "jxl") from error

    data = file.read()
    header = read_header(data)
    if not header and any(box.kind == b"jbrd" for box in boxes(file)):
        # A recompressed JPEG can be restored, and then its own header gives the profile.
        return jpeg.read(io.BytesIO(imagecodecs.jpegxl_decode_jpeg(data, numthreads=1)), request)
    if header:
        request.admit(header.size, _BYTES_PER_PIXEL)
    samples = imagecodecs.jpegxl_decode(data, index=0)  # upright
    if samples.ndim == 3 and samples.shape[2] > 4:
        raise unsupported("JPEG XL", "channels besides colour and alpha")
    if not header:
        return from_array(samples, request)
    frame = frame_of(image_from_array(samples, 1 if samples.dtype.kind == "f" else 2**header.bits - 1))
    frame.profile = header.profile
    return frame
