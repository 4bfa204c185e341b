"""The frames of an animation and the pages of a TIFF file, of which `decode` reads only the first."""

import io
from collections.abc import Iterator
from importlib import import_module
from typing import IO

from PIL import Image
from PIL.ExifTags import Base

from bagofcolors.containers import formats
from bagofcolors.core.errors import ImageError
from bagofcolors.core.parts import FilePart, Medium
from bagofcolors.images.decode import Picture, decode
from bagofcolors.images.quiet import quiet
from bagofcolors.images.reel import MOST_PAGES, PagedReel, Parts, Reel, Survey

MOST_ANIMATED_PIXELS = 20 * 10**9  # in all frames together: five minutes of 1080p
UNTIMED_FRAME = 100  # milliseconds for which browsers show a frame that asks for 10 or fewer
_ANIMATED = "AVIF", "GIF", "PNG", "WebP"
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


def open_frames(file: IO[bytes], format_name: str) -> Reel | None:
    """None for a picture that has one frame."""
    if format_name not in (*_ANIMATED, "TIFF"):
        return None
    with quiet():
        image = open_header(file, format_name)
        if image is None or not getattr(image, "is_animated", False):
            return None
        if format_name in _ANIMATED:
            return _Animation(image)
        pages = _TiffPages(image)
    return pages if pages.pages > 1 else None


class _Animation(Reel):
    """One span, since each frame is drawn over those before it."""

    medium: Medium = "video"

    def __init__(self, image: Image.Image) -> None:
        self._image = image
        self._warning: str | None = None

    def survey(self) -> Survey:
        if (
            self._image.width * self._image.height * getattr(self._image, "n_frames", 1)
            > MOST_ANIMATED_PIXELS
        ):
            raise ImageError(
                f"The animation is past the limit of {MOST_ANIMATED_PIXELS // 10**9} gigapixels."
            )
        length = max(end for _, end in self._showings())
        return Survey(length, 1, self._warning)

    def sample(self, span: int) -> Parts:
        return self.play(FilePart(time=0))

    def play(self, start: FilePart) -> Parts:
        for begin, end in self._showings():
            if end > (start.time or 0):
                yield FilePart(time=begin), self._image.copy()

    def _showings(self) -> Iterator[tuple[float, float]]:
        """Load each frame in turn, and say from when until when it shows."""
        clock = 0
        for number in range(getattr(self._image, "n_frames", 1)):
            try:
                with quiet():
                    self._image.seek(number)
                    self._image.load()
            except (OSError, EOFError):
                if not number:
                    raise
                self._warning = f"The animation is damaged or cut off after frame {number}."
                return
            asked = round(self._image.info.get("duration") or 0)
            duration = asked if asked > 10 else UNTIMED_FRAME
            yield clock / 1000, (clock + duration) / 1000
            clock += duration


class _TiffPages(PagedReel):
    def __init__(self, image: Image.Image) -> None:
        self._image, self._frames = image, [0]
        for frame in range(1, 2 * MOST_PAGES + 2):  # each page may have a preview
            try:
                image.seek(frame)
            except EOFError:
                break
            if not getattr(image, "tag_v2", {}).get(Base.NewSubfileType, 0) & 1:
                self._frames.append(frame)
        self.pages = len(self._frames)

    def page(self, number: int) -> Image.Image:
        with quiet():
            self._image.seek(self._frames[number - 1])
        return self._image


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
