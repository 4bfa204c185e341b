"""The first page of a TIFF, unless the file is camera RAW in a TIFF's clothing."""

from typing import IO

import numpy as np
from PIL import Image, ImageOps
from PIL.ExifTags import Base
from PIL.TiffImagePlugin import TiffImageFile

from bagofcolors.containers.ifd import Tags
from bagofcolors.containers.spans import read_at
from bagofcolors.containers.tiff import is_raw
from bagofcolors.images.depth import image_from_array
from bagofcolors.images.diagnosis import unsupported
from bagofcolors.images.frame import Frame, Request
from bagofcolors.images.profiles import profile_for_exif
from bagofcolors.images.readers import raw
from bagofcolors.images.readers.plain import BYTES_PER_PIXEL, frame_of

_SIGNED = 2
_BIG_ENDIAN_BIGTIFF = b"MM\0+"  # which Pillow takes for a broken TIFF
# None, the fax codes, LZW, JPEG, Deflate and PackBits. Whether others can be read depends on libtiff's build.
_USUAL_COMPRESSIONS = {0, 1, 2, 3, 4, 5, 7, 8, 32773, 32946}


def read(file: IO[bytes], request: Request) -> Frame:
    tags = Tags(file)
    if is_raw(tags):
        return raw.read(file, request)
    try:
        frame = _read(file, tags, request)
    except (OSError, SyntaxError, ValueError) as error:
        if getattr(error, "errno", None):
            raise
        # Not yet an ImageError, since a lack of memory is still to be ruled out.
        if (
            tags.number(Base.Compression) not in _USUAL_COMPRESSIONS
            or read_at(file, 0, 4) == _BIG_ENDIAN_BIGTIFF
        ):
            raise NotImplementedError("unsupported") from error
        raise
    frame.profile = frame.profile or profile_for_exif(tags)
    return frame


def _read(file: IO[bytes], tags: Tags, request: Request) -> Frame:
    size = tags.number(Base.ImageWidth), tags.number(Base.ImageLength)
    bits = tags.number(Base.BitsPerSample)
    channels = tags.number(Base.SamplesPerPixel)
    if not all(size):
        raise ValueError("the first directory gives no size")
    # Both libraries turn the picture upright themselves.
    if bits >= 32 or (bits == 16 and tags.number(Base.SampleFormat) == _SIGNED):
        if channels > 1 and tags.number(Base.PlanarConfiguration) == 2:  # OpenCV would shuffle them
            raise unsupported("TIFF", "float or signed colour stored plane by plane")
        request.admit(size, BYTES_PER_PIXEL + 2 * max(channels, 1) * bits // 8)
        frame = frame_of(_with_opencv(file))
    else:
        request.admit(size, BYTES_PER_PIXEL + bits // 2)
        frame = frame_of(_with_pillow(file, size))
    if bits == 16 and frame.image.mode == "I;16" and tags.numbers(Base.PhotometricInterpretation) == [0]:
        frame.image = ImageOps.invert(image_from_array(np.asarray(frame.image)))  # zero means white
    return frame


def _with_pillow(file: IO[bytes], size: tuple[int, int]) -> Image.Image:
    file.seek(0)
    image = TiffImageFile(file)
    image.info.pop("xmp", None)  # Pillow would look for a turn in it, and fails if it is stored as text
    _adjust_internals(image, size)
    image.load()
    return image


def _adjust_internals(image: TiffImageFile, size: tuple[int, int]) -> None:
    """The only use of Pillow's `im` and `tile`, for two things that no public call can do."""
    # Pillow applies its process-wide pixel limit only if it has to allocate the pixels itself.
    image.im = Image.new(image.mode, size, None).im
    if image.tag_v2.get(Base.PlanarConfiguration) == 2 and 16 in image.tag_v2.get(Base.BitsPerSample, ()):
        # Pillow would read uncompressed 16-bit planes as 8-bit ones.
        depth = ";16L" if image.tag_v2.prefix == b"II" else ";16B"
        for number, tile in enumerate(image.tile):
            if tile.codec_name == "raw" and isinstance(tile.args, tuple):
                image.tile[number] = tile._replace(args=(tile.args[0] + depth, *tile.args[1:]))


def _with_opencv(file: IO[bytes]) -> Image.Image:
    """For float, signed and 32-bit samples: Pillow cannot open them in colour, and garbles some in grey."""
    import cv2

    file.seek(0)
    samples = cv2.imdecode(np.frombuffer(file.read(), np.uint8), cv2.IMREAD_UNCHANGED)
    if samples is None:
        raise ValueError("OpenCV cannot decode it")
    image = image_from_array(samples)
    if samples.ndim == 2:
        return image
    blue, green, red, *alpha = image.split()
    return Image.merge(image.mode, (red, green, blue, *alpha))
