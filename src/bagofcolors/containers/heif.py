"""The table of contents of a HEIF or AVIF file: its pictures, tiles and metadata (ISO/IEC 23008-12)."""

import io
import struct
from collections.abc import Iterator
from typing import IO

from bagofcolors.containers import exif, spans, xmp
from bagofcolors.containers.contents import Contents
from bagofcolors.containers.ifd import Block, Tags
from bagofcolors.containers.isobmff import Box, boxes, content, exif_in
from bagofcolors.containers.spans import MOST_METADATA, read_at
from bagofcolors.core.lazy import lazy

_TABLES = {b"hdlr", b"dinf", b"pitm", b"iinf", b"iref", b"iprp", b"iloc", b"idat", b"free"}
_PLUMBING = b"hvcC av1C ispe pixi colr irot imir auxC rloc a1op a1lx lsel clli".split()  # of properties
_SQUARE_PIXELS = struct.pack(">II", 1, 1)
_ALPHA = (b":alpha\0", b":auxid:1\0")  # how the names of that kind of auxiliary picture end
_CODING_UNIT = 64  # pixels; an encoder may pad a picture to this or by a few, and crop that off again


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
        self.tables = {box.kind: box for box in boxes(file, meta.start + 4, meta.end)}
        fields = self._fields(b"pitm")
        self.primary = fields.number(4 if fields.version else 2)
        self.kinds = dict(self._kinds())  # by item: b"hvc1", b"grid", b"Exif", b"mime" and so on

    def references(self, kind: bytes) -> dict[int, list[int]]:
        """For each item, those that it describes (b"cdsc"), is made of (b"dimg") and so on."""
        size = 4 if self._fields(b"iref").version else 2
        references: dict[int, list[int]] = {}
        for box in self._children(b"iref", 4):
            if box.kind == kind:
                fields = _Fields(bytes(4) + content(self._file, box))
                source = fields.number(size)
                targets = [fields.number(size) for _ in fields.records(fields.number(2))]
                references[source] = references.get(source, []) + targets
        return references

    def alphas(self) -> list[int]:
        """The items that are alpha channels. A phone's depth and gain maps are auxiliary pictures too."""
        kinds = {item: dict(self.properties(item)).get(b"auxC", b"") for item in self.references(b"auxl")}
        return [item for item, kind in kinds.items() if any(name in kind for name in _ALPHA)]

    def colour_codes(self) -> tuple[int, int]:
        """The primaries and the transfer curve of the primary picture, as in ITU-T H.273; or zeros."""
        for item in (self.primary, *self.references(b"dimg").get(self.primary, [])[:1]):
            for kind, value in self.properties(item):
                if kind == b"colr" and value.startswith(b"nclx"):
                    return int.from_bytes(value[4:6]), int.from_bytes(value[6:8])
        return 0, 0

    def metadata(self) -> list[int]:
        """The items of EXIF and XMP that describe the primary picture, as a file may hold several."""
        described = self.references(b"cdsc")
        found = (item for item, kind in self.kinds.items() if kind in (b"Exif", b"mime"))
        return [item for item in found if self.primary in described.get(item, [self.primary])]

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

    @lazy
    def extents(self) -> dict[int, list[tuple[int, int]]]:
        """For each item, the start and length of each piece of it in the file."""
        fields = self._fields(b"iloc")
        offset_size, length_size = divmod(fields.number(1), 16)
        base_size, index_size = divmod(fields.number(1), 16)
        id_size = 4 if fields.version == 2 else 2
        # By construction method: offsets count from the file's start, or from a box within this table.
        origins = {0: 0, 1: self.tables[b"idat"].start} if b"idat" in self.tables else {0: 0}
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

    @lazy
    def _properties(self) -> list[tuple[bytes, bytes]]:
        lists = (box for box in self._children(b"iprp", 0) if box.kind == b"ipco")
        found = (box for parent in lists for box in boxes(self._file, parent.start, parent.end))
        return [(box.kind, content(self._file, box)) for box in found]

    @lazy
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
        return _Fields(content(self._file, self.tables[table]) if table in self.tables else b"")

    def _children(self, table: bytes, skipped: int) -> list[Box]:
        box = self.tables.get(table)
        return list(boxes(self._file, box.start + skipped, box.end)) if box else []


def blocks(file: IO[bytes]) -> Iterator[Block]:
    items = Items(file)
    for item in items.metadata():
        yield Tags.from_exif(exif_in(items.data(item))) if items.kinds[item] == b"Exif" else items.data(item)


def survey(file: IO[bytes], contents: Contents) -> None:
    items, top = Items(file), list(boxes(file))
    pieces = {item: [(at, at + length) for at, length in own] for item, own in items.extents.items()}
    inspected = _picture_items(items)
    for item in inspected:
        _survey_properties(items.properties(item), contents)
    for item in items.metadata():
        if len(data := items.data(item)) < MOST_METADATA:
            inspected.add(item)
            if items.kinds[item] == b"Exif":
                exif.survey(exif_in(data), contents)
            else:
                xmp.survey(data, contents)
    for item in items.kinds.keys() - inspected:
        digests = b"".join(spans.digest(file, *piece) for piece in pieces[item])
        described = repr(items.properties(item)).encode()
        contents.unknown("a depth map, a gain map or a further picture", digests + described)
    for kind in items.tables.keys() - _TABLES:
        contents.unknown("a block of other data", spans.digest(file, *items.tables[kind][1:]))
    # A sequence's `moov`, a motion photo's video and a maker's boxes are all left unclaimed.
    starts = [0, *(box.end for box in top)]
    claimed = [piece for item in items.kinds for piece in pieces[item]]
    for start, box in zip(starts, top, strict=False):
        if box.kind in (b"ftyp", b"meta", b"mdat", b"free"):
            claimed.append((start, box.start if box.kind == b"mdat" else box.end))
    contents.note_end(items.primary in pieces and max(end for _, end in claimed) <= spans.size_of(file))
    contents.unknown_rest(file, claimed)


def _picture_items(items: Items) -> set[int]:
    """The primary picture and its thumbnails, with their alpha channels and their tiles."""
    found = {items.primary}
    found |= {item for item, of in items.references(b"thmb").items() if items.primary in of}
    found |= {item for item in items.alphas() if found & set(items.references(b"auxl")[item])}
    tiles = items.references(b"dimg")
    return found | {
        tile for item in found if items.kinds.get(item) == b"grid" for tile in tiles.get(item, [])
    }


def _survey_properties(properties: list[tuple[bytes, bytes]], contents: Contents) -> None:
    for kind, value in properties:
        if kind == b"hvcC":
            contents.bits = max(contents.bits, 8 + (value[17] & 7))
        elif kind == b"av1C" and value[2] & 0x40:
            contents.bits = max(contents.bits, 12 if value[2] & 0x20 else 10)
        elif kind == b"clap":
            coded = struct.unpack(">4xII", dict(properties)[b"ispe"])
            shown = (n / d for n, d in struct.iter_unpack(">II", value[:16]))
            pairs = zip(coded, shown, strict=True)
            if any(side > _CODING_UNIT and side - part >= 8 for side, part in pairs):
                contents.hold("a part of the picture that is cropped from view", coded, value)
        elif kind not in _PLUMBING and (kind, value) != (b"pasp", _SQUARE_PIXELS):
            contents.unknown("a block of other data", kind + value)
