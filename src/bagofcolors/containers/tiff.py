"""Read single EXIF and TIFF tags.

Pillow's parser converts every tag, which is slow for a camera's EXIF, and one broken tag can lose the rest.
"""

import io
import struct
from collections.abc import Iterator
from typing import IO

from PIL.ExifTags import IFD, Base

from bagofcolors.containers.isobmff import read_at

_INTEGERS = {1: "B", 3: "H", 4: "I", 8: "h", 9: "i", 13: "I", 16: "Q", 18: "Q"}  # by TIFF type
_FRACTIONS = {5: "2I", 10: "2i", 11: "f", 12: "d"}
_UNCALIBRATED, _ADOBE_RGB = 65535, 2  # of EXIF's ColorSpace; the second is not standard, but in use
_INTEROPERABILITY_INDEX = 1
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

    def __iter__(self) -> Iterator[int]:
        return iter(self._entries)

    def value(self, tag: int) -> bytes | tuple[float, ...]:
        """All of a tag's value, in a form that depends on neither the byte order nor the type of number."""
        kind, count, field = self._entries[tag]
        code = _INTEGERS.get(kind) or _FRACTIONS.get(kind, "B")
        size = struct.calcsize(self._order + code)
        length = count * size
        data = field[:length] if length <= len(field) else read_at(self._file, self._integer(field), length)
        if code == "B":
            return bytes(data).rstrip(b"\0 ")
        parts = struct.iter_unpack(self._order + code, data[: len(data) // size * size])
        return tuple(part[0] / (part[-1] or 1) if len(part) == 2 else part[0] for part in parts)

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

    def marks_adobe_rgb(self) -> bool:
        """A camera set to Adobe RGB embeds no profile, and says so only here (DCF's "option file")."""
        for exif in self.children(IFD.Exif):
            space = exif.number(Base.ColorSpace)
            rules = (child.text(_INTEROPERABILITY_INDEX)[:3] for child in exif.children(IFD.Interop))
            if space == _ADOBE_RGB or (space == _UNCALIBRATED and b"R03" in rules):
                return True
        return False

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
