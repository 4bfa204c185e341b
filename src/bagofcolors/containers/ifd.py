"""The directories of tags that TIFF and EXIF are made of.

Pillow's parser converts every tag, which is slow for a camera's EXIF, and one broken tag can lose the rest.
"""

import io
import struct
from collections.abc import Iterator
from typing import IO

from PIL.ExifTags import IFD, Base

from bagofcolors.containers.spans import MOST_METADATA, Span, read_at, size_of

Value = bytes | tuple[float, ...]

# The layout of one value, by TIFF's type.
_INTEGERS = {1: "B", 3: "H", 4: "I", 8: "h", 9: "i", 13: "I", 16: "Q", 17: "q", 18: "Q"}
_LAYOUTS = {**_INTEGERS, 5: "2I", 10: "2i", 11: "f", 12: "d", 2: "B", 6: "B", 7: "B", 129: "B"}
_UNCALIBRATED, _ADOBE_RGB = 65535, 2  # of EXIF's ColorSpace; the second is not standard, but in use
_PIXELS = (
    (Base.StripOffsets, Base.StripByteCounts),
    (Base.TileOffsets, Base.TileByteCounts),
    (Base.JpegIFOffset, Base.JpegIFByteCount),
)
_MOST_ENTRIES = 1024
_MOST_VALUES = 32  # of a tag that should have only a few
_MOST_DIRECTORIES = 16


class Tags:
    """One directory. Whatever is broken in it reads as absent, and `is_intact` tells if anything is."""

    def __init__(self, file: IO[bytes], offset: int | None = None) -> None:
        self._file = file
        head = read_at(file, 0, 16)
        self._order = "<" if head.startswith(b"II") else ">"
        big = head[2:4] in (b"+\0", b"\0+")
        if offset is None:
            offset = self._integer(head[8:16] if big else head[4:8])
        count_bytes, link_bytes, entry = (8, 8, "HHQ8s") if big else (2, 4, "HHI4s")
        layout = struct.Struct(self._order + entry)
        self._count = self._integer(read_at(file, offset, count_bytes)) if offset else 0
        length = min(self._count, _MOST_ENTRIES) * layout.size
        table = read_at(file, offset + count_bytes, length + link_bytes)
        whole = min(len(table) - len(table) % layout.size, length)
        self._entries = {fields[0]: fields[1:] for fields in layout.iter_unpack(table[:whole])}
        self._next = self._integer(table[length:]) if offset else 0
        self._header = 0, 16 if big else 8
        self._table = offset, offset + count_bytes + len(table)
        self._found = head[:2] in (b"II", b"MM") and offset + count_bytes <= size_of(file)

    @classmethod
    def from_exif(cls, exif: object) -> "Tags":
        data = exif if isinstance(exif, bytes) else b""
        return cls(io.BytesIO(data.removeprefix(b"Exif\0\0").removeprefix(b"Exif\0\0")))

    def __contains__(self, tag: int) -> bool:
        return tag in self._entries

    def __iter__(self) -> Iterator[int]:
        return iter(self._entries)

    def is_intact(self) -> bool:
        """Whether every tag is there once, and `value` gives all of it."""
        size = size_of(self._file)
        return (
            self._found
            and len(self._entries) == self._count
            and all(kind in _LAYOUTS for kind, _, _ in self._entries.values())
            and all(end <= size and end - start <= MOST_METADATA for start, end in self.spans())
            and len(list(self.chain())) < _MOST_DIRECTORIES
        )

    def spans(self) -> list[Span]:
        """Where the header and the table lie, and the values that do not fit into it."""
        return [self._header, self._table, *filter(None, map(self._span, self._entries))]

    def pixel_spans(self) -> Iterator[Span]:
        for starts, lengths in _PIXELS:
            if self.numbers(starts) and self.numbers(lengths):
                for start, length in zip(self.value(starts), self.value(lengths), strict=False):
                    yield int(start), int(start + length)

    def value(self, tag: int) -> Value:
        """All of a tag's value, in a form that depends on neither the byte order nor the type of number."""
        data, code = self.block(tag), _LAYOUTS.get(self._entries[tag][0], "B")
        if code == "B":
            return data
        size = struct.calcsize(self._order + code)
        parts = struct.iter_unpack(self._order + code, data[: len(data) // size * size])
        numbers = (part[0] / (part[-1] or 1) if len(part) == 2 else part[0] for part in parts)
        return tuple(number if number % 1 else int(number) for number in numbers)

    def block(self, tag: int, most: int = MOST_METADATA) -> bytes:
        """The bytes of a value."""
        if tag not in self:
            return b""
        if span := self._span(tag):
            return read_at(self._file, span[0], min(span[1] - span[0], most))
        return bytes(self._entries[tag][2][: self._length(tag)])

    def numbers(self, tag: int) -> list[int]:
        if tag not in self or (code := _INTEGERS.get(self._entries[tag][0])) is None:
            return []
        size = struct.calcsize(self._order + code)
        data = self.block(tag, _MOST_VALUES * size)
        return list(struct.unpack_from(f"{self._order}{len(data) // size}{code}", data))

    def number(self, tag: int) -> int:
        return next(iter(self.numbers(tag)), 0)

    def text(self, tag: int) -> bytes:
        return self.block(tag, 128)

    def children(self, tag: int) -> list["Tags"]:
        return [Tags(self._file, offset) for offset in self.numbers(tag) if offset]

    def chain(self) -> Iterator["Tags"]:
        """This directory and the first few that follow it: a thumbnail's, or those of further pages."""
        tags = self
        for _ in range(_MOST_DIRECTORIES):
            yield tags
            if not tags._next:
                return
            tags = Tags(self._file, tags._next)

    def orientation(self) -> int:
        value = self.number(Base.Orientation)
        return value if 1 <= value <= 8 else 1

    def marks_adobe_rgb(self) -> bool:
        """A camera set to Adobe RGB embeds no profile, and says so only here (DCF's "option file")."""
        for exif in self.children(IFD.Exif):
            space = exif.number(Base.ColorSpace)
            rules = (child.text(Base.InteropIndex)[:3] for child in exif.children(IFD.Interop))
            if space == _ADOBE_RGB or (space == _UNCALIBRATED and b"R03" in rules):
                return True
        return False

    def _length(self, tag: int) -> int:
        kind, count, _ = self._entries[tag]
        return int(count) * struct.calcsize(self._order + _LAYOUTS.get(kind, "B"))

    def _span(self, tag: int) -> Span | None:
        field, length = self._entries[tag][2], self._length(tag)
        return (self._integer(field), self._integer(field) + length) if length > len(field) else None

    def _integer(self, data: bytes) -> int:
        return int.from_bytes(data, "little" if self._order == "<" else "big")


Block = Tags | bytes  # the first directory of some EXIF, or an XMP packet
