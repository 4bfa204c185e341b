"""The frames of an animation and the pages of a document, of which `decode` reads only the first."""

import io
from collections.abc import Iterator
from importlib import import_module
from typing import IO

from PIL import Image
from PIL.ExifTags import Base

from bagofcolors.containers import formats
from bagofcolors.core.errors import ImageError
from bagofcolors.images.decode import Picture, decode
from bagofcolors.images.quiet import quiet

_PLUGINS = {
    "AVIF": "PIL.AvifImagePlugin.AvifImageFile",
    "BMP": "PIL.BmpImagePlugin.BmpImageFile",
    "GIF": "PIL.GifImagePlugin.GifImageFile",
    "HEIF": "pillow_heif.as_plugin.HeifImageFile",
    "JPEG": "bagofcolors.images.readers.jpeg.Jpeg",
    "PNG": "PIL.PngImagePlugin.PngImageFile",
    "TIFF": "PIL.TiffImagePlugin.TiffImageFile",
    "WebP": "PIL.WebPImagePlugin.WebPImageFile",
}


def open_header(file: IO[bytes], format_name: str) -> Image.Image | None:
    """The file as a Pillow image that is not yet decoded, or None if Pillow has no reader for the format."""
    if format_name not in _PLUGINS:
        return None
    module, _, name = _PLUGINS[format_name].rpartition(".")
    file.seek(0)
    image: Image.Image = getattr(import_module(module), name)(file)
    return image


def frame_numbers(image: Image.Image) -> list[int]:
    """Which of its frames are pictures of their own, rather than a TIFF's previews."""
    numbers = list(range(getattr(image, "n_frames", 1)))
    if hasattr(image, "tag_v2"):
        for number in numbers[1:]:
            image.seek(number)
            if image.tag_v2.get(Base.NewSubfileType, 0) & 1:
                numbers.remove(number)
    return numbers


def all_frames(path: str, area: int) -> Iterator[tuple[Picture, float]]:
    """Each frame as `decode` would give it, and the milliseconds for which it shows. Raises ImageError."""
    try:
        with open(path, "rb") as file:
            name = formats.identify(file.read(formats.HEAD_BYTES)) or ""
            file.seek(0)
            with quiet():
                image = open_header(io.BytesIO(file.read()) if name == "HEIF" else file, name)
                numbers = frame_numbers(image) if image else []
            for number in numbers:
                assert image
                with quiet():
                    image.seek(number)
                yield decode(image, area), float(image.info.get("duration") or 0)
    except ImageError:
        raise
    except Exception as error:  # on bad bytes, each decoder has its own ideas
        raise ImageError("A later frame or page of the file cannot be read.") from error
