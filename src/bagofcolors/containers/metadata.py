"""Find a file's EXIF and XMP without decoding it. Whatever is broken reads as absent."""

import io
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import IO

from bagofcolors.containers.heif import Items
from bagofcolors.containers.isobmff import MOST_METADATA, boxes, content, read_at
from bagofcolors.containers.tiff import Tags

Block = Tags | bytes  # the first directory of some EXIF, or an XMP packet

_XMP_IN_JPEG = b"http://ns.adobe.com/xap/1.0/\0"
_XMP_UUID = bytes.fromhex("be7acfcb97a942e89c71999491e3afac")
_EXIF_UUID = b"JpgTiffExif->JP2"
_CANON_UUID = bytes.fromhex("85c0b687820f11e08111f4ce462b6a48")
_XMP_TAG = 700
_PANASONIC_PREVIEW_TAG = 46
START_OF_SCAN, _APP1 = 0xDA, 0xE1
_WITHOUT_LENGTH = range(0xD0, 0xDA)  # restarts, and the start and end of a block of tables
_MOST_JUNK = 1 << 20  # bytes between two segments of a JPEG's header


def blocks(file: IO[bytes], format_name: str) -> Iterator[Block]:
    """The metadata of a file in the format that `formats.identify` has named."""
    return _FINDERS[format_name](file) if format_name in _FINDERS else iter(())


def jpeg_segments(file: IO[bytes], start: int = 0) -> Iterator[tuple[int, int, int]]:
    """The marker, start and length of each segment, up to the first scan, of the JPEG at `start`."""
    at, junk = start + 2, 0
    while len(head := read_at(file, at, 4)) == 4 and junk < _MOST_JUNK:
        if head[0] != 0xFF or head[1] in (0, 0xFF):  # decoders pass over padding and junk too
            at, junk = at + 1, junk + 1
            continue
        if head[1] in _WITHOUT_LENGTH:
            at += 2
            continue
        length = int.from_bytes(head[2:])
        yield head[1], at + 4, length - 2
        if head[1] == START_OF_SCAN:
            return
        at += 2 + length


def png_chunks(file: IO[bytes]) -> Iterator[tuple[bytes, int, int]]:
    """The type, start and length of each chunk."""
    at = 8
    while len(head := read_at(file, at, 8)) == 8 and head[4:].isalpha() and head[4:] != b"IEND":
        length = int.from_bytes(head[:4])
        yield head[4:], at + 8, length
        at += 12 + length


def _in_jpeg(file: IO[bytes], offset: int = 0) -> Iterator[Block]:
    for marker, start, length in jpeg_segments(file, offset):
        if marker == _APP1:
            data = read_at(file, start, length)
            if data.startswith(b"Exif\0"):
                yield Tags.from_exif(data[6:])
            elif data.startswith(_XMP_IN_JPEG):
                yield data


def _in_png(file: IO[bytes]) -> Iterator[Block]:
    for kind, start, length in png_chunks(file):
        if kind == b"eXIf":
            yield Tags.from_exif(read_at(file, start, length))
        elif kind in (b"tEXt", b"zTXt", b"iTXt"):
            with suppress(zlib.error, ValueError):
                yield from _in_png_text(kind, read_at(file, start, length))


def _in_png_text(kind: bytes, chunk: bytes) -> Iterator[Block]:
    keyword, _, text = chunk.partition(b"\0")
    profile = keyword.removeprefix(b"Raw profile type ")
    if keyword != b"XML:com.adobe.xmp" and profile not in (b"exif", b"APP1", b"xmp"):
        return
    if kind == b"iTXt":
        compressed, text = text.startswith(b"\1"), text[2:].split(b"\0", 2)[-1]
    else:
        compressed = kind == b"zTXt"
        text = text[compressed:]
    if compressed:
        text = zlib.decompressobj().decompress(text, MOST_METADATA)
    if profile != keyword:  # ImageMagick's form: a name, a length, and the bytes in hexadecimal
        text = bytes.fromhex(b"".join(text.split()[2:]).decode())
    yield Tags.from_exif(text) if profile in (b"exif", b"APP1") else text


def _in_webp(file: IO[bytes]) -> Iterator[Block]:
    at = 12
    while len(head := read_at(file, at, 8)) == 8 and head[:1].isalpha():
        length = int.from_bytes(head[4:], "little")
        if head[:4] == b"EXIF":
            yield Tags.from_exif(read_at(file, at + 8, length))
        elif head[:4] == b"XMP ":
            yield read_at(file, at + 8, length)
        at += 8 + length + length % 2


def _in_tiff(file: IO[bytes]) -> Iterator[Block]:
    tags = Tags(file)
    yield tags
    yield tags.block(_XMP_TAG)


def _in_heif(file: IO[bytes]) -> Iterator[Block]:
    items = Items(file)
    described = items.references(b"cdsc")
    for item, kind in items.kinds.items():
        if items.primary in described.get(item, [items.primary]):  # a file may hold several pictures
            if kind == b"Exif":
                yield _after_offset(items.data(item))
            elif kind == b"mime":
                yield items.data(item)


def _in_boxes(file: IO[bytes]) -> Iterator[Block]:
    """JPEG XL, JPEG 2000 and CR3."""
    for box in boxes(file):
        if box.kind == b"moov":
            for child in boxes(file, box.start, box.end):
                if child.kind == b"uuid" and read_at(file, child.start, 16) == _CANON_UUID:
                    parts = boxes(file, child.start + 16, child.end)
                    yield from (Tags.from_exif(content(file, part)) for part in parts if part.kind == b"CMT2")
        elif box.kind in (b"Exif", b"xml ", b"brob"):
            kind, data = box.kind, content(file, box)
            if kind == b"brob" and data[:4] in (b"Exif", b"xml "):
                kind, data = data[:4], _unbrotli(data[4:])
            yield _after_offset(data) if kind == b"Exif" else data
        elif box.kind == b"uuid" and (name := read_at(file, box.start, 16)) in (_EXIF_UUID, _XMP_UUID):
            data = content(file, box)[16:]
            yield Tags.from_exif(data) if name == _EXIF_UUID else data


def _in_raw(file: IO[bytes]) -> Iterator[Block]:
    head = read_at(file, 0, 88)
    if head[4:8] == b"ftyp":
        yield from _in_boxes(file)
    elif head.startswith(b"FUJIFILM"):  # the EXIF is that of the preview, whose place the header gives
        yield from _in_jpeg(file, int.from_bytes(head[84:88]))
    elif head.startswith(b"\0MRM"):  # Minolta wraps a TIFF in one of the first blocks
        yield Tags.from_exif(read_at(file, 0, int.from_bytes(head[4:8]) + 8).partition(b"\0TTW")[2][4:])
    else:
        yield from _in_tiff(file)
        if head.startswith(b"IIU"):
            yield from _in_jpeg(io.BytesIO(Tags(file).block(_PANASONIC_PREVIEW_TAG)))


def _after_offset(data: bytes) -> Tags:
    """EXIF in a box starts with the number of bytes that come before its TIFF header."""
    return Tags.from_exif(data[4 + int.from_bytes(data[:4]) :])


def _unbrotli(data: bytes) -> bytes:
    try:
        import imagecodecs
    except ImportError:  # then JPEG XL cannot be read at all
        return b""
    try:
        return bytes(imagecodecs.brotli_decode(data, out=MOST_METADATA))
    except imagecodecs.BrotliError:
        return b""


_FINDERS: dict[str, Callable[[IO[bytes]], Iterator[Block]]] = {
    "AVIF": _in_heif,
    "HEIF": _in_heif,
    "JPEG": _in_jpeg,
    "JPEG 2000": _in_boxes,
    "JPEG XL": _in_boxes,
    "PNG": _in_png,
    "RAW": _in_raw,
    "TIFF": _in_tiff,
    "WebP": _in_webp,
}
