"""When a photo was taken, from its headers alone, in the unit of `times`. Imports no decoder.

The dates on which a file was edited or exported are never used.
"""

import os
import re
from collections.abc import Iterable, Iterator
from typing import IO

from PIL.ExifTags import IFD, Base

from bagofcolors.containers import formats, metadata, raw, times
from bagofcolors.containers.ifd import Block, Tags
from bagofcolors.containers.spans import read_at


def read_captured(path: str | bytes | os.PathLike[str]) -> int:
    """When the picture in this file was taken, as `Picture.captured`. Raises OSError if it cannot be read."""
    with formats.open_regular(path) as file:
        return captured_in(file)


def captured_in(file: IO[bytes]) -> int:
    """The same for an open file."""
    return raw.crw_time(file) if read_at(file, 6, 8) == b"HEAPCCDR" else captured_by(metadata.blocks(file))


def captured_by(blocks: Iterable[Block]) -> int:
    """The most trustworthy time in a picture's EXIF and XMP."""
    exif: list[Tags] = []
    xmp = b""
    for block in blocks:
        if isinstance(block, bytes):
            xmp += block
            continue
        exif += *block.children(IFD.Exif), block
        if captured := _in_exif(exif, Base.DateTimeOriginal, Base.SubsecTimeOriginal):
            return captured
    return next(filter(None, _second_choices(exif, xmp)), 0)


def _second_choices(exif: list[Tags], xmp: bytes) -> Iterator[int]:
    yield times.from_text(_property(xmp, b"exif:DateTimeOriginal"))
    yield times.from_text(_property(xmp, b"photoshop:DateCreated"))
    # Editors also write these two, for any new document, so they count only where a camera is named.
    if any(Base.Make in tags or Base.Model in tags for tags in exif) or _property(xmp, b"tiff:Make"):
        yield _in_exif(exif, Base.DateTimeDigitized, Base.SubsecTimeDigitized)
        yield times.from_text(_property(xmp, b"xmp:CreateDate"))


def _in_exif(directories: list[Tags], time_tag: int, fraction_tag: int) -> int:
    found = (times.from_text(tags.text(time_tag), tags.text(fraction_tag)) for tags in directories)
    return next(filter(None, found), 0)


def _property(xmp: bytes, name: bytes) -> bytes:
    """A simple XMP value, which may be written as an attribute or as an element."""
    match = re.search(rb"[\s<]" + name + rb"""(?:\s*=\s*["']|(?:\s[^<>]{0,200})?>)([^<"']*)""", xmp)
    return match[1] if match else b""
