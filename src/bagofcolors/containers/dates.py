"""When a photo was taken, from its headers alone. Imports no decoder.

A time is in milliseconds since 1970 on the camera's clock, with no zone, and 0 means unknown. The dates on
which a file was edited or exported are never used.
"""

import os
import re
import struct
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from typing import IO

from PIL.ExifTags import IFD, Base

from bagofcolors.containers import formats, metadata
from bagofcolors.containers.isobmff import read_at
from bagofcolors.containers.tiff import Tags

POSSIBLE_YEARS = range(1826, 2100)  # from the oldest photograph, since people date their scans
_EPOCH = datetime(1970, 1, 1)
# EXIF's form and XMP's, in which the time of day or its seconds may be left out. A zone is ignored.
_TIME = re.compile(rb"\s*(\d{4})\D(\d\d)\D(\d\d)(?:\D(\d\d)\D(\d\d)(?:[:.-](\d\d)(?:\.(\d+))?)?)?")
_CIFF_CAPTURE_TIME, _CIFF_PROPERTIES = 0x180E, 0x300A


def read_captured(path: str | bytes | os.PathLike[str]) -> int:
    """When the picture in this file was taken, as `Picture.captured`. Raises OSError if it cannot be read."""
    with formats.open_regular(path) as file:
        return captured_in(file)


def captured_in(file: IO[bytes]) -> int:
    """The same for an open file."""
    head = read_at(file, 0, formats.HEAD_BYTES)
    if head[6:14] == b"HEAPCCDR":
        return _in_ciff(file, int.from_bytes(head[2:6], "little"), file.seek(0, os.SEEK_END))
    return captured_by(metadata.blocks(file, formats.identify(head) or ""))


def captured_by(blocks: Iterable[metadata.Block]) -> int:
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
    yield _milliseconds(_property(xmp, b"exif:DateTimeOriginal"))
    yield _milliseconds(_property(xmp, b"photoshop:DateCreated"))
    # Editors also write these two, for any new document, so they count only where a camera is named.
    if any(Base.Make in tags or Base.Model in tags for tags in exif) or _property(xmp, b"tiff:Make"):
        yield _in_exif(exif, Base.DateTimeDigitized, Base.SubsecTimeDigitized)
        yield _milliseconds(_property(xmp, b"xmp:CreateDate"))


def _in_exif(directories: list[Tags], time_tag: int, fraction_tag: int) -> int:
    times = (_milliseconds(tags.text(time_tag), tags.text(fraction_tag)) for tags in directories)
    return next(filter(None, times), 0)


def _property(xmp: bytes, name: bytes) -> bytes:
    """A simple XMP value, which may be written as an attribute or as an element."""
    match = re.search(rb"[\s<]" + name + rb"""(?:\s*=\s*["']|(?:\s[^<>]{0,200})?>)([^<"']*)""", xmp)
    return match[1] if match else b""


def _milliseconds(text: bytes, fraction: bytes = b"") -> int:
    if not (match := _TIME.match(text)):
        return 0
    year, month, day, hour, minute, second = (int(part or 0) for part in match.groups()[:6])
    try:
        moment = datetime(year, month, day, hour, minute, second)
    except ValueError:
        return 0
    digits = re.match(rb"\s*(\d{1,3})", match[7] or fraction)
    thousandths = int(digits[1].ljust(3, b"0")) if digits else 0
    return (moment - _EPOCH) // timedelta(milliseconds=1) + thousandths if year in POSSIBLE_YEARS else 0


def _in_ciff(file: IO[bytes], start: int, end: int, nested: bool = False) -> int:
    """Canon's CRW has no EXIF. It is a heap of records, whose last four bytes locate their table."""
    table = start + int.from_bytes(read_at(file, end - 4, 4), "little")
    records = read_at(file, table + 2, 10 * int.from_bytes(read_at(file, table, 2), "little"))
    for kind, size, offset in struct.iter_unpack("<HII", records[: len(records) // 10 * 10]):
        if kind == _CIFF_CAPTURE_TIME:
            seconds = int.from_bytes(read_at(file, start + offset, 4), "little")
            return _milliseconds((_EPOCH + timedelta(seconds=seconds)).isoformat().encode())
        if kind == _CIFF_PROPERTIES and not nested:
            return _in_ciff(file, start + offset, start + offset + size, nested=True)
    return 0
