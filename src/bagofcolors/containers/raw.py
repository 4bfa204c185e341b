"""Where cameras' RAW files keep their EXIF and XMP. The rest of such a file is not walked."""

import io
import struct
from collections.abc import Iterator
from typing import IO

from bagofcolors.containers import codestreams, jpeg, tiff, times
from bagofcolors.containers.ifd import Block, Tags
from bagofcolors.containers.isobmff import boxes, content
from bagofcolors.containers.spans import read_at, size_of

_CANON_UUID = bytes.fromhex("85c0b687820f11e08111f4ce462b6a48")
_PANASONIC_PREVIEW_TAG = 46
_CIFF_CAPTURE_TIME, _CIFF_PROPERTIES = 0x180E, 0x300A


def blocks(file: IO[bytes]) -> Iterator[Block]:
    head = read_at(file, 0, 88)
    if head[4:8] == b"ftyp":
        yield from _in_cr3(file)
        yield from codestreams.blocks(file)
    elif head.startswith(b"FUJIFILM"):  # the EXIF is that of the preview, whose place the header gives
        yield from jpeg.blocks(file, int.from_bytes(head[84:88]))
    elif head.startswith(b"\0MRM"):  # Minolta wraps a TIFF in one of the first blocks
        yield Tags.from_exif(read_at(file, 0, int.from_bytes(head[4:8]) + 8).partition(b"\0TTW")[2][4:])
    else:
        yield from tiff.blocks(file)
        if head.startswith(b"IIU"):
            yield from jpeg.blocks(io.BytesIO(Tags(file).block(_PANASONIC_PREVIEW_TAG)))


def crw_time(file: IO[bytes]) -> int:
    """Canon's CRW has no EXIF. It is a heap of records, whose last four bytes locate their table."""
    return _in_heap(file, int.from_bytes(read_at(file, 2, 4), "little"), size_of(file), nested=False)


def _in_heap(file: IO[bytes], start: int, end: int, nested: bool) -> int:
    table = start + int.from_bytes(read_at(file, end - 4, 4), "little")
    records = read_at(file, table + 2, 10 * int.from_bytes(read_at(file, table, 2), "little"))
    for kind, size, offset in struct.iter_unpack("<HII", records[: len(records) // 10 * 10]):
        if kind == _CIFF_CAPTURE_TIME:
            return times.from_seconds(int.from_bytes(read_at(file, start + offset, 4), "little"))
        if kind == _CIFF_PROPERTIES and not nested:
            return _in_heap(file, start + offset, start + offset + size, nested=True)
    return 0


def _in_cr3(file: IO[bytes]) -> Iterator[Tags]:
    for movie in (box for box in boxes(file) if box.kind == b"moov"):
        for child in boxes(file, movie.start, movie.end):
            if child.kind == b"uuid" and read_at(file, child.start, 16) == _CANON_UUID:
                parts = boxes(file, child.start + 16, child.end)
                yield from (Tags.from_exif(content(file, part)) for part in parts if part.kind == b"CMT2")
