"""Read single EXIF and TIFF tags.

Pillow's parser converts every tag, which is slow for a camera's EXIF, and one broken tag can lose the rest.
"""

import io
import struct
from typing import IO

from PIL.ExifTags import Base

from bagofcolors.images.boxes import read_at

_INTEGERS = {1: "B", 3: "H", 4: "I", 8: "h", 9: "i", 13: "I", 16: "Q", 18: "Q"}  # by TIFF type
_MAX_ENTRIES = 1024
_MAX_VALUES = 32


class Tags:
    """One directory of a TIFF structure. Whatever is broken in it reads as absent."""

    def __init__(self, file: IO[bytes], offset: int | None = None) -> None:
        self._file = file
        self._end = file.seek(0, io.SEEK_END)
        head = self._read(0, 16)
        self._order = "<" if head.startswith(b"II") else ">"
        big = head[2:4] in (b"+\0", b"\0+")
        if offset is None:
            offset = self._integer(head[8:16] if big else head[4:8])
        count_bytes, entry = (8, "HHQ8s") if big else (2, "HHI4s")
        layout = struct.Struct(self._order + entry)
        count = min(self._integer(self._read(offset, count_bytes)), _MAX_ENTRIES) if offset else 0
        table = self._read(offset + count_bytes, count * layout.size)
        whole = len(table) - len(table) % layout.size
        self._entries = {fields[0]: fields[1:] for fields in layout.iter_unpack(table[:whole])}

    @classmethod
    def from_exif(cls, exif: object) -> "Tags":
        data = exif if isinstance(exif, bytes) else b""
        return cls(io.BytesIO(data.removeprefix(b"Exif\0\0").removeprefix(b"Exif\0\0")))

    def __contains__(self, tag: int) -> bool:
        return tag in self._entries

    def numbers(self, tag: int) -> list[int]:
        if tag not in self or (code := _INTEGERS.get(self._entries[tag][0])) is None:
            return []
        size = struct.calcsize(self._order + code)
        data = self._value(tag, size)
        return list(struct.unpack_from(f"{self._order}{len(data) // size}{code}", data))

    def number(self, tag: int) -> int:
        return next(iter(self.numbers(tag)), 0)

    def text(self, tag: int) -> bytes:
        return self._value(tag, 1) if tag in self else b""

    def block(self, tag: int) -> bytes:
        """A long value of single bytes, such as an XMP packet."""
        _, count, field = self._entries.get(tag, (0, 0, b""))
        return read_at(self._file, self._integer(field), count) if count > len(field) else b""

    def children(self, tag: int) -> list["Tags"]:
        return [Tags(self._file, offset) for offset in self.numbers(tag)]

    def orientation(self) -> int:
        value = self.number(Base.Orientation)
        return value if 1 <= value <= 8 else 1

    def _value(self, tag: int, item_size: int) -> bytes:
        _, count, field = self._entries[tag]
        if count * item_size <= len(field):
            return bytes(field[: count * item_size])
        return self._read(self._integer(field), min(count, _MAX_VALUES) * item_size)

    def _integer(self, data: bytes) -> int:
        return int.from_bytes(data, "little" if self._order == "<" else "big")

    def _read(self, offset: int, length: int) -> bytes:
        if not 0 <= offset < self._end:
            return b""
        self._file.seek(offset)
        return self._file.read(length)
