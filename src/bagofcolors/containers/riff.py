"""WebP files, which are lists of RIFF chunks (RFC 9649)."""

import struct
from collections.abc import Iterator
from typing import IO

from bagofcolors.containers import exif, spans, xmp
from bagofcolors.containers.contents import Contents
from bagofcolors.containers.ifd import Block, Tags
from bagofcolors.containers.isobmff import Box, content
from bagofcolors.containers.spans import MOST_METADATA, read_at

_PLUMBING = (b"VP8 ", b"VP8L", b"VP8X", b"ALPH", b"ICCP", b"ANMF")
_FRAME_HEADER = 16  # bytes


def size(file: IO[bytes]) -> tuple[int, int]:
    """From the first chunk, which is that of an extended, a lossless or a lossy file."""
    chunk = read_at(file, 12, 18)
    if chunk.startswith(b"VP8X"):
        return int.from_bytes(chunk[12:15], "little") + 1, int.from_bytes(chunk[15:18], "little") + 1
    if chunk.startswith(b"VP8L"):
        bits = int.from_bytes(chunk[9:13], "little")
        return (bits & 0x3FFF) + 1, (bits >> 14 & 0x3FFF) + 1
    width, height = struct.unpack_from("<HH", chunk, 14)
    return width & 0x3FFF, height & 0x3FFF


def blocks(file: IO[bytes]) -> Iterator[Block]:
    for chunk in _chunks(file, 12, spans.size_of(file)):
        if chunk.kind == b"EXIF":
            yield Tags.from_exif(content(file, chunk))
        elif chunk.kind == b"XMP ":
            yield content(file, chunk)


def survey(file: IO[bytes], contents: Contents) -> None:
    end = 8 + int.from_bytes(read_at(file, 4, 4), "little")
    top = list(_chunks(file, 12, end))
    frames = [chunk for chunk in top if chunk.kind == b"ANMF"]
    found = top + [part for frame in frames for part in _chunks(file, frame.start + _FRAME_HEADER, frame.end)]
    for chunk in found:
        if chunk.kind in (b"EXIF", b"XMP ") and chunk.end - chunk.start < MOST_METADATA:
            (exif if chunk.kind == b"EXIF" else xmp).survey(content(file, chunk), contents)
        elif chunk.kind == b"ANIM":
            contents.hold("a number of times to play", int.from_bytes(content(file, chunk)[4:], "little"))
        elif chunk.kind not in _PLUMBING:
            contents.unknown("a block of another program's data", spans.digest(file, chunk.start, chunk.end))
    contents.frames = max(len(frames), 1)
    contents.lossless = all(chunk.kind != b"VP8 " for chunk in found)
    contents.note_end(end - 1 <= top[-1].end <= spans.size_of(file))
    contents.unknown_rest(file, [(0, top[-1].end)])


def _chunks(file: IO[bytes], at: int, end: int) -> Iterator[Box]:
    while at < end and len(head := read_at(file, at, 8)) == 8 and head[:1].isalpha():
        length = int.from_bytes(head[4:], "little")
        yield Box(head[:4], at + 8, at + 8 + length)
        at += 8 + length + length % 2
