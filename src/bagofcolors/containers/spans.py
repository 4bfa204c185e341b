"""Bounded reads from a file whose offsets and lengths cannot be trusted."""

import hashlib
import io
from collections.abc import Iterable, Iterator
from typing import IO

Span = tuple[int, int]  # its start and end

MOST_METADATA = 1 << 22  # bytes of one block that is parsed
_LARGEST_FILE = 1 << 40  # a file system may refuse to seek further


def size_of(file: IO[bytes]) -> int:
    return file.seek(0, io.SEEK_END)


def read_at(file: IO[bytes], start: int, length: int) -> bytes:
    """A block of metadata, or as much of it as the file has and the limit allows."""
    if not 0 <= start < _LARGEST_FILE or length <= 0:
        return b""
    file.seek(start)
    return file.read(min(length, MOST_METADATA))


def pieces(file: IO[bytes], start: int, end: int) -> Iterator[bytes]:
    """All the bytes of a span, however long."""
    while piece := read_at(file, start, end - start):
        start += len(piece)
        yield piece


def digest(file: IO[bytes], start: int = 0, end: int = _LARGEST_FILE) -> bytes:
    hashed = hashlib.sha256()
    for piece in pieces(file, start, end):
        hashed.update(piece)
    return hashed.digest()


def unclaimed(file: IO[bytes], claimed: Iterable[Span]) -> Iterator[Span]:
    """The stretches of the file outside these spans that hold more than padding."""
    at, size = 0, size_of(file)
    for start, end in [*sorted(claimed), (size, size)]:
        if any(piece.strip(b"\0\xff\r\n ") for piece in pieces(file, at, start)):
            yield at, start
        at = max(at, end)
