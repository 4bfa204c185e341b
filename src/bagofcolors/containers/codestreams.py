"""JPEG XL and JPEG 2000 files: a codestream, bare or among boxes of metadata."""

from collections.abc import Iterator
from typing import IO

from bagofcolors.containers import exif, spans, xmp
from bagofcolors.containers.contents import Contents
from bagofcolors.containers.ifd import Block, Tags
from bagofcolors.containers.isobmff import Box, boxes, content, exif_in
from bagofcolors.containers.spans import MOST_METADATA, read_at

_UUIDS = {bytes.fromhex("be7acfcb97a942e89c71999491e3afac"): b"xml ", b"JpgTiffExif->JP2": b"Exif"}
_PLUMBING = (b"JXL ", b"jP  ", b"ftyp", b"jxll", b"jxli")
_CODESTREAMS = (b"jxlc", b"jxlp", b"jp2c")


def blocks(file: IO[bytes]) -> Iterator[Block]:
    for box in boxes(file):
        kind, data = _metadata(file, box)
        if kind:
            yield Tags.from_exif(data) if kind == b"Exif" else data


def survey(file: IO[bytes], contents: Contents) -> None:
    """A codestream is not walked, though it can hold layers, channels and comments, so it is an unknown."""
    size, bare = spans.size_of(file), read_at(file, 0, 1) == b"\xff"
    found = [Box(_CODESTREAMS[0], 0, size)] if bare else list(boxes(file))
    for box in found:
        kind, data = _metadata(file, box)
        if kind and 0 < len(data) < MOST_METADATA - 16:
            (exif if kind == b"Exif" else xmp).survey(data, contents)
        elif box.kind not in _PLUMBING:
            coded = box.kind in _CODESTREAMS
            words = "layers or channels that cannot be ruled out" if coded else "a block of other data"
            contents.unknown(words, spans.digest(file, box.start, box.end))
    contents.note_end(found[-1].end <= size)  # and the decoders refuse a codestream that is cut off
    contents.unknown_rest(file, [(0, found[-1].end)])


def _metadata(file: IO[bytes], box: Box) -> tuple[bytes, bytes]:
    """b"Exif" or b"xml " and the block, if the box holds either."""
    if box.kind == b"uuid" and (kind := _UUIDS.get(read_at(file, box.start, 16))):
        return kind, content(file, box)[16:]
    kind = read_at(file, box.start, 4) if box.kind == b"brob" else box.kind
    if kind not in _UUIDS.values():
        return b"", b""
    data = _unbrotli(content(file, box)[4:]) if box.kind == b"brob" else content(file, box)
    return kind, exif_in(data) if kind == b"Exif" else data


def _unbrotli(data: bytes) -> bytes:
    try:
        import imagecodecs
    except ImportError:  # then JPEG XL cannot be read at all
        return b""
    try:
        return bytes(imagecodecs.brotli_decode(data, out=MOST_METADATA))
    except imagecodecs.BrotliError:
        return b""
