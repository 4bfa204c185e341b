"""JPEG and the first picture of an MPO, decoded at no more than the scale that is needed."""

import io
import re
from typing import IO

import numpy as np
from PIL.Image import Resampling
from PIL.JpegImagePlugin import JpegImageFile

from bagofcolors.errors import ImageError
from bagofcolors.images.frame import Frame, Request
from bagofcolors.images.readers.plain import frame_of

_LONGEST_TABLES = 1024  # bytes
_READ_BYTES = 1 << 20  # between reads the decoder waits for the GIL, so they are few


class Jpeg(JpegImageFile):
    """Supplies a missing end marker, as Pillow itself does only under a process-wide switch."""

    cut_off = False

    def load_read(self, read_bytes: int) -> bytes:
        data = super().load_read(max(read_bytes, _READ_BYTES))
        if data or self.cut_off:
            return data
        self.cut_off = True
        return b"\xff\xd9"

    def _read_dpi_from_exif(self) -> None:
        """Skipped: it is slow, and an odd resolution tag makes it refuse the file."""


def read(file: IO[bytes], request: Request) -> Frame:
    try:
        return _read(file, request)
    except OSError:
        # A progressive file may end inside the tables between two scans, where no end marker can stand.
        file.seek(0)
        data = file.read()
        last_tables = max(data.rfind(marker, -_LONGEST_TABLES) for marker in (b"\xff\xc4", b"\xff\xda"))
        if last_tables < 0:
            raise
    return _read(io.BytesIO(data[:last_tables]), request)


def _read(file: IO[bytes], request: Request) -> Frame:
    image = Jpeg(file)
    after_header = file.tell()
    frame = frame_of(image)
    load(image, frame, request)
    if image.cut_off:
        file.seek(0)
        data = file.read()
        if data.endswith(bytes(16)):  # space for a copy that never finished: zeros decode as false colours
            del image, frame
            return read(io.BytesIO(data.rstrip(b"\0")), request)
        if (
            _lacks_detail(image, data[after_header:])
            if "progressive" in image.info
            else _is_mostly_filler(image)
        ):
            raise ImageError("The JPEG file is cut off, and most of the picture is missing.")
        frame.warning = "The JPEG file is cut off, so the end of the picture may be missing."
    return frame


def load(image: Jpeg, frame: Frame, request: Request) -> None:
    """Decode the image of `frame`, at a half, quarter or eighth of its size where that is enough."""
    width, height = image.size
    spare = request.shrinkage(frame.size, frame.orientation) * width / frame.size[0]
    scale = next((scale for scale in (8, 4, 2) if scale <= spare), 1)
    # A progressive file keeps two bytes for every sample of the full size, whatever the scale.
    coefficients = 2 * image.layers if "progressive" in image.info else 0
    request.admit(image.size, 8 / scale**2 + coefficients)
    if drafted := image.draft(None, (max(width // scale, 1), max(height // scale, 1))):
        frame.extent = drafted[1][2:]
    image.load()


def _is_mostly_filler(image: Jpeg) -> bool:
    """Whether the lower half is all the flat grey that libjpeg paints where data has run out."""
    samples = image.resize((64, 64), Resampling.NEAREST, (0, image.height / 2, image.width, image.height))
    return bool(np.isin(np.asarray(samples), (127, 128)).all())


def _lacks_detail(image: Jpeg, scans: bytes) -> bool:
    """Whether a progressive file ends before the first scan that reaches the finest detail in brightness."""
    scan_header = rb"\xff\xda\0\x08\x01" + re.escape(bytes([image.layer[0][0]])) + rb"..\x3f"
    return re.search(scan_header, scans, re.DOTALL) is None
