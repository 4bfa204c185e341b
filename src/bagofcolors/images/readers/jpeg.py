"""JPEG and the first picture of an MPO, decoded at no more than the scale that is needed."""

import io
from typing import IO

import numpy as np
from PIL import Image
from PIL.JpegImagePlugin import JpegImageFile

from bagofcolors.containers.jpeg import END_MARKER, read_coding, scans
from bagofcolors.core.errors import ImageError
from bagofcolors.images.diagnosis import unsupported
from bagofcolors.images.frame import Frame, Request
from bagofcolors.images.readers.plain import frame_of

_READ_BYTES = 1 << 18  # few reads, since each waits for the GIL, yet each fits the processor's cache


class Jpeg(JpegImageFile):
    """Supplies a missing end marker, as Pillow itself does only under a process-wide switch."""

    def __init__(self, file: IO[bytes]) -> None:
        try:
            self.coding = read_coding(file)
        except NotImplementedError as feature:
            raise unsupported("JPEG", str(feature)) from None
        self.cut_off = False
        file.seek(0)
        super().__init__(file)

    def load_read(self, read_bytes: int) -> bytes:
        """The hook by which a Pillow plugin feeds its decoder."""
        data = super().load_read(max(read_bytes, _READ_BYTES))
        if data or self.cut_off:
            return data
        self.cut_off = True
        return END_MARKER

    def getexif(self) -> Image.Exif:
        """Empty. Pillow would parse it all for the resolution, which is slow, and fail on an odd tag."""
        return Image.Exif()


def read(file: IO[bytes], request: Request) -> Frame:
    try:
        return _read(file, request)
    except OSError as error:
        if error.errno:
            raise
        # Where the end marker belongs there may be a maker's trailer, or half of the next scan's tables.
        file.seek(0)
        data = file.read()
        ends = [scan.end for scan in scans(data)]
        if not ends or data.startswith(END_MARKER, ends[-1]):
            raise
    return _read(io.BytesIO(data[: ends[-1]]), request)


def _read(file: IO[bytes], request: Request) -> Frame:
    image = Jpeg(file)
    frame = frame_of(image)
    load(image, frame, request)
    if image.cut_off:
        file.seek(0)
        data = file.read()
        if data.endswith(bytes(16)):  # space for a copy that never finished: zeros decode as false colours
            del image, frame
            return read(io.BytesIO(data.rstrip(b"\0")), request)
        if _lacks_detail(image, data) if image.coding.progressive else _is_mostly_filler(image):
            raise ImageError("The JPEG file is cut off, and most of the picture is missing.")
        frame.warning = "The JPEG file has no end marker, so the end of the picture may be cut off."
    return frame


def load(image: Jpeg, frame: Frame, request: Request) -> None:
    """Decode the image of `frame`, at a half, quarter or eighth of its size where that is enough."""
    width, height = image.size
    spare = request.shrinkage(frame.size, frame.orientation) * width / frame.size[0]
    scale = 1 if image.coding.lossless else next((scale for scale in (8, 4, 2) if scale <= spare), 1)
    # A file of several scans keeps two bytes for every sample of the full size, whatever the scale.
    coefficients = 2 * len(image.coding.components) if image.coding.several_scans else 0
    request.admit(image.size, 8 / scale**2 + coefficients)
    if drafted := image.draft(None, (max(width // scale, 1), max(height // scale, 1))):
        frame.extent = drafted[1][2:]
    image.load()


def _is_mostly_filler(image: Jpeg) -> bool:
    """Whether the lower half is all the flat grey that libjpeg paints where data has run out."""
    lower_half = 0, image.height / 2, image.width, image.height
    samples = image.resize((64, 64), Image.Resampling.NEAREST, lower_half)
    return bool(np.isin(np.asarray(samples), (127, 128)).all())


def _lacks_detail(image: Jpeg, data: bytes) -> bool:
    """Whether a progressive file ends before the first scan that reaches the finest detail in brightness."""
    brightness = image.coding.components[0]
    return not any(brightness in scan.components and scan.finest for scan in scans(data))
