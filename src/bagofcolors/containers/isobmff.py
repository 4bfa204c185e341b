"""The container of HEIF, AVIF, JPEG XL, JPEG 2000 and Canon's CR3 files (ISO/IEC 14496-12)."""

import io
from collections.abc import Iterator
from typing import IO, NamedTuple

MOST_METADATA = 1 << 22  # bytes of one block; a length beyond it is a corrupt one
_LARGEST_FILE = 1 << 40  # a file system may refuse to seek further


class Box(NamedTuple):
    kind: bytes
    start: int  # of its content
    end: int  # as the box claims, so possibly past the end of the file


def read_at(file: IO[bytes], start: int, length: int) -> bytes:
    """A block of metadata, or as much of it as the file has."""
    if not 0 <= start < _LARGEST_FILE or length <= 0:
        return b""
    file.seek(start)
    return file.read(min(length, MOST_METADATA))


def boxes(file: IO[bytes], start: int = 0, end: int | None = None) -> Iterator[Box]:
    """The boxes that follow one another from `start` to `end`, by default the file's top-level ones."""
    size = file.seek(0, io.SEEK_END)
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
