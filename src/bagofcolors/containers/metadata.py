"""From a format's name to the module that reads its files."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import IO

from bagofcolors.containers import (
    bitmaps,
    codestreams,
    exif,
    formats,
    gif,
    heif,
    jpeg,
    png,
    raw,
    riff,
    spans,
    tiff,
)
from bagofcolors.containers.contents import Contents
from bagofcolors.containers.ifd import Block, Tags

_FINDERS: dict[str, Callable[[IO[bytes]], Iterator[Block]]] = {
    "AVIF": heif.blocks,
    "HEIF": heif.blocks,
    "JPEG": jpeg.blocks,
    "JPEG 2000": codestreams.blocks,
    "JPEG XL": codestreams.blocks,
    "PNG": png.blocks,
    "RAW": raw.blocks,
    "TIFF": tiff.blocks,
    "WebP": riff.blocks,
}
_SURVEYS: dict[str, Callable[[IO[bytes], Contents], None]] = {
    "AVIF": heif.survey,
    "BMP": bitmaps.survey_bmp,
    "GIF": gif.survey,
    "HEIF": heif.survey,
    "JPEG": jpeg.survey,
    "JPEG 2000": codestreams.survey,
    "JPEG XL": codestreams.survey,
    "PNG": png.survey,
    "PPM": bitmaps.survey_netpbm,
    "TIFF": tiff.survey,
    "WebP": riff.survey,
}


def format_of(file: IO[bytes]) -> str:
    return formats.identify(spans.read_at(file, 0, formats.HEAD_BYTES)) or ""


def blocks(file: IO[bytes]) -> Iterator[Block]:
    """A file's EXIF and XMP, found quickly. Whatever is broken reads as absent."""
    name = format_of(file)
    return _FINDERS[name](file) if name in _FINDERS else iter(())


def survey(file: IO[bytes]) -> Contents:
    """Account for all of a file's bytes, without decoding it. Whatever is broken counts as unknown."""
    name = format_of(file)
    contents = Contents("RAW" if name == "TIFF" and tiff.is_raw(Tags(file)) else name)
    try:
        _SURVEYS[contents.format](file, contents)
    except Exception as error:  # a format that is not walked, or bytes that its walk cannot follow
        if isinstance(error, OSError) and error.errno:
            raise
        contents.camera, contents.whole = _camera(file), False
        contents.unknown("parts that cannot be inspected", spans.digest(file))
    return contents


def read_camera(path: str | bytes | os.PathLike[str]) -> str | None:
    """The camera's name, from the headers alone; None if the file has none or cannot be read."""
    with suppress(OSError), formats.open_regular(path) as file:
        return _camera(file)
    return None


def _camera(file: IO[bytes]) -> str | None:
    return next(filter(None, (exif.camera(block) for block in blocks(file) if isinstance(block, Tags))), None)
