"""How a JPEG file is coded, and where its scans of pixel data lie (ITU-T T.81, annex B)."""

import io
import re
from collections.abc import Iterator
from typing import IO, NamedTuple

from bagofcolors.containers.isobmff import read_at
from bagofcolors.containers.metadata import START_OF_SCAN, jpeg_segments
from bagofcolors.images.diagnosis import unsupported

END_MARKER = b"\xff\xd9"
# The markers that start a frame, by its kind of coding.
_SEQUENTIAL, _PROGRESSIVE, _LOSSLESS = (0xC0, 0xC1, 0xC9), (0xC2, 0xCA), (0xC3,)
_UNSUPPORTED = {
    **dict.fromkeys((0xC5, 0xC6, 0xC7, 0xCD, 0xCE, 0xCF, 0xDE), "hierarchical coding"),
    0xCB: "lossless arithmetic coding",
    0xF7: "JPEG-LS coding",
}
_BETWEEN_SCANS = {0xC4, 0xCC, 0xDB, 0xDC, 0xDD, 0xFE, *range(0xE0, 0xF0)}  # tables and comments
_MARKER = re.compile(rb"\xff[^\0\xd0-\xd7\xff]")  # other pairs are an escaped byte, a restart or padding


class Coding(NamedTuple):
    components: bytes  # their ids, brightness first
    progressive: bool
    lossless: bool
    several_scans: bool


class Scan(NamedTuple):
    components: bytes
    finest: bool  # it holds the highest frequency
    end: int


def read_coding(file: IO[bytes]) -> Coding:
    """Raises ImageError for a sound file that libjpeg cannot decode, and ValueError for a broken header."""
    kind, frame = 0, b""
    for marker, start, length in jpeg_segments(file):
        if marker in _UNSUPPORTED:
            raise unsupported("JPEG", _UNSUPPORTED[marker])
        if marker in _SEQUENTIAL + _PROGRESSIVE + _LOSSLESS:
            kind, frame = marker, read_at(file, start, length)
        elif marker == START_OF_SCAN and len(frame) >= 9:
            bits, height, components = frame[0], int.from_bytes(frame[1:3]), frame[6::3]
            if bits != 8:
                raise unsupported("JPEG", f"samples of {bits} bits")
            if len(components) not in (1, 3, 4):
                raise unsupported("JPEG", f"{len(components)} channels")
            if not height:
                raise unsupported("JPEG", "a header without a height")
            several_scans = kind in _PROGRESSIVE or length < 4 + 2 * len(components)
            return Coding(components, kind in _PROGRESSIVE, kind in _LOSSLESS, several_scans)
    raise ValueError("the header ends before the first scan")


def scans(data: bytes) -> Iterator[Scan]:
    """The scans, for as long as the file goes on as a JPEG may."""
    firsts = (start for marker, start, _ in jpeg_segments(io.BytesIO(data)) if marker == START_OF_SCAN)
    at = next(firsts, len(data) + 4) - 4
    while at + 4 <= len(data) and data[at] == 0xFF:
        marker, after = data[at + 1], at + 2 + int.from_bytes(data[at + 2 : at + 4])
        if marker == 0xFF:
            at += 1
        elif marker in _BETWEEN_SCANS:
            at = after
        elif marker == START_OF_SCAN and at + 4 < after <= len(data) and after == at + 8 + 2 * data[at + 4]:
            header, following = data[at + 5 : after], _MARKER.search(data, after)
            at = following.start() if following else len(data)
            yield Scan(header[:-3:2], header[-2] == 63, at)
        else:
            return
