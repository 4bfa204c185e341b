"""The boxes that HEIF, AVIF, JPEG XL, JPEG 2000 and Canon's CR3 files are made of (ISO/IEC 14496-12)."""

from collections.abc import Iterator
from typing import IO, NamedTuple

from bagofcolors.containers.spans import read_at, size_of


class Box(NamedTuple):
    kind: bytes
    start: int  # of its content
    end: int  # as the box claims, so possibly past the end of the file


def boxes(file: IO[bytes], start: int = 0, end: int | None = None) -> Iterator[Box]:
    """The boxes that follow one another from `start` to `end`, by default the file's top-level ones."""
    size = size_of(file)
    end = size if end is None else min(end, size)
    while start + 8 <= end:
        head = read_at(file, start, 16)
        length, header = int.from_bytes(head[:4]), 8
        if length == 1:
            length, header = int.from_bytes(head[8:]), 16
        elif length == 0:
            length = end - start
        if length < header:
            return
        yield Box(head[4:8], start + header, start + length)
        start += length


def content(file: IO[bytes], box: Box) -> bytes:
    return read_at(file, box.start, box.end - box.start)


def exif_in(data: bytes) -> bytes:
    """EXIF in a box starts with the number of bytes that come before its TIFF header."""
    return data[4 + int.from_bytes(data[:4]) :]
