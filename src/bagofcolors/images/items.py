"""The table of contents of a HEIF or AVIF file: its pictures, tiles and metadata (ISO/IEC 23008-12)."""

import io
from collections.abc import Iterator
from typing import IO

from bagofcolors.images.boxes import MOST_METADATA, Box, boxes, content, read_at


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
        fields = self._fields(b"iloc")
        offset_size, length_size = divmod(fields.number(1), 16)
        base_size, index_size = divmod(fields.number(1), 16)
        id_size = 4 if fields.version == 2 else 2
        if not length_size:
            return b""
        for _ in fields.records(fields.number(id_size)):
            current = fields.number(id_size)
            in_table = fields.version and fields.number(2) & 15 == 1
            fields.number(2)  # which file; always this one
            base = fields.number(base_size)
            if in_table and b"idat" in self._tables:
                base += self._tables[b"idat"].start
            data = b""
            for _ in fields.records(fields.number(2)):
                fields.number(index_size if fields.version else 0)
                offset, length = fields.number(offset_size), fields.number(length_size)
                if current == item:
                    data += read_at(self._file, base + offset, min(length, MOST_METADATA - len(data)))
            if current == item:
                return data
        return b""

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
