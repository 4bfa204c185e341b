"""The table of contents of a HEIF or AVIF file: its pictures, tiles and metadata (ISO/IEC 23008-12)."""

import io
from collections.abc import Iterator
from functools import cached_property
from typing import IO

from bagofcolors.containers.isobmff import MOST_METADATA, Box, boxes, content, read_at


class _Fields:
    """Reads the big-endian numbers of a box that starts with a version and flags."""

    def __init__(self, data: bytes) -> None:
        self._data = io.BytesIO(data)
        self._size = len(data)
        self.version, self.flags = self.number(1), self.number(3)

    def number(self, size: int) -> int:
        return int.from_bytes(self._data.read(size))

    def records(self, count: int) -> Iterator[int]:
        """Count records for as long as there are bytes, since a corrupt count may be billions."""
        for number in range(min(count, self._size)):
            if self._data.tell() >= self._size:
                return
            yield number


class Items:
    """Whatever is broken in the table reads as absent."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        meta = next((box for box in boxes(file) if box.kind == b"meta"), Box(b"", 0, 0))
        self._tables = {box.kind: box for box in boxes(file, meta.start + 4, meta.end)}
        fields = self._fields(b"pitm")
        self.primary = fields.number(4 if fields.version else 2)
        self.kinds = dict(self._kinds())  # by item: b"hvc1", b"grid", b"Exif", b"mime" and so on

    def references(self, kind: bytes) -> dict[int, list[int]]:
        """For each item, those that it describes (b"cdsc"), is made of (b"dimg") and so on."""
        size = 4 if self._fields(b"iref").version else 2
        references = {}
        for box in self._children(b"iref", 4):
            if box.kind == kind:
                fields = _Fields(bytes(4) + content(self._file, box))
                source = fields.number(size)
                references[source] = [fields.number(size) for _ in fields.records(fields.number(2))]
        return references

    def data(self, item: int) -> bytes:
        """The content of an item of metadata."""
        data = b""
        for start, length in self.extents.get(item, []):
            data += read_at(self._file, start, min(length, MOST_METADATA - len(data)))
        return data

    def properties(self, item: int) -> list[tuple[bytes, bytes]]:
        """The type and content of each of an item's properties, in the order in which they apply."""
        known = self._properties
        return [known[number - 1] for number in self._associations.get(item, []) if 0 < number <= len(known)]

    @cached_property
    def extents(self) -> dict[int, list[tuple[int, int]]]:
        """For each item, the start and length of each piece of it in the file."""
        fields = self._fields(b"iloc")
        offset_size, length_size = divmod(fields.number(1), 16)
        base_size, index_size = divmod(fields.number(1), 16)
        id_size = 4 if fields.version == 2 else 2
        # By construction method: offsets count from the file's start, or from a box within this table.
        origins = {0: 0, 1: self._tables[b"idat"].start} if b"idat" in self._tables else {0: 0}
        extents = {}
        for _ in fields.records(fields.number(id_size) if length_size else 0):
            item, method = fields.number(id_size), fields.number(2) & 15 if fields.version else 0
            elsewhere, base = fields.number(2), fields.number(base_size)
            pieces = []
            for _ in fields.records(fields.number(2)):
                fields.number(index_size if fields.version else 0)
                pieces.append((base + fields.number(offset_size), fields.number(length_size)))
            if method in origins and not elsewhere:
                extents[item] = [(origins[method] + start, length) for start, length in pieces]
        return extents

    @cached_property
    def _properties(self) -> list[tuple[bytes, bytes]]:
        lists = (box for box in self._children(b"iprp", 0) if box.kind == b"ipco")
        found = (box for parent in lists for box in boxes(self._file, parent.start, parent.end))
        return [(box.kind, content(self._file, box)) for box in found]

    @cached_property
    def _associations(self) -> dict[int, list[int]]:
        associations = {}
        for box in self._children(b"iprp", 0):
            if box.kind == b"ipma":
                fields = _Fields(content(self._file, box))
                size, mask = (2, 0x7FFF) if fields.flags & 1 else (1, 0x7F)  # the top bit means "essential"
                for _ in fields.records(fields.number(4)):
                    item = fields.number(4 if fields.version else 2)
                    associations[item] = [
                        fields.number(size) & mask for _ in fields.records(fields.number(1))
                    ]
        return associations

    def _kinds(self) -> Iterator[tuple[int, bytes]]:
        for box in self._children(b"iinf", 8 if self._fields(b"iinf").version else 6):
            fields = _Fields(content(self._file, box))
            if box.kind == b"infe" and fields.version >= 2:
                item, _protection = fields.number(2 if fields.version == 2 else 4), fields.number(2)
                yield item, fields.number(4).to_bytes(4)

    def _fields(self, table: bytes) -> _Fields:
        return _Fields(content(self._file, self._tables[table]) if table in self._tables else b"")

    def _children(self, table: bytes, skipped: int) -> list[Box]:
        box = self._tables.get(table)
        return list(boxes(self._file, box.start + skipped, box.end)) if box else []
