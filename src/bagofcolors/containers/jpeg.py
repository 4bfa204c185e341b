"""JPEG files: their segments, their coding and their scans of pixel data (ITU-T T.81, annex B)."""

import io
import re
import struct
from collections.abc import Iterator
from typing import IO, NamedTuple

from bagofcolors.containers import comments, exif, iptc, xmp
from bagofcolors.containers.contents import Contents
from bagofcolors.containers.ifd import Block, Tags
from bagofcolors.containers.spans import Span, read_at

END_MARKER = b"\xff\xd9"
_START_OF_SCAN, _QUANTISATION, _APP1, _COMMENT = 0xDA, 0xDB, 0xE1, 0xFE
# The markers that start a frame, by its kind of coding.
_SEQUENTIAL, _PROGRESSIVE, _LOSSLESS = (0xC0, 0xC1, 0xC9), (0xC2, 0xCA), (0xC3,)
_FRAMES = _SEQUENTIAL + _PROGRESSIVE + _LOSSLESS
_UNSUPPORTED = {
    **dict.fromkeys((0xC5, 0xC6, 0xC7, 0xCD, 0xCE, 0xCF, 0xDE), "hierarchical coding"),
    0xCB: "lossless arithmetic coding",
    0xF7: "JPEG-LS coding",
}
_TABLES = {0xC4, 0xCC, _QUANTISATION, 0xDC, 0xDD}
_BETWEEN_SCANS = {*_TABLES, _COMMENT, *range(0xE0, 0xF0)}
_WITHOUT_LENGTH = range(0xD0, 0xDA)  # restarts, and the start and end of a block of tables
_MARKER = re.compile(rb"\xff[^\0\xd0-\xd7\xff]")  # other pairs are an escaped byte, a restart or padding
_RESTART, _JUNK = re.compile(rb"\xff[\xd0-\xd7]"), bytes(range(255))
_MOST_JUNK = 1 << 20  # bytes between two segments of the header

_XMP, _PHOTOSHOP, _PROFILE = b"http://ns.adobe.com/xap/1.0/\0", b"Photoshop 3.0\0", b"ICC_PROFILE\0"
# A profile, Adobe's note of the colour transform, and Save for Web's of its quality alone.
_PLUMBING = re.compile(rb"ICC_PROFILE\0|Adobe.{7,8}\Z|Ducky\0\x01\0\x04.{4}\0*\Z|\0*\Z", re.DOTALL)
_INCHES = {1: 1, 2: 1 / 2.54}  # by JFIF's unit
_ZIGZAG = sorted(range(64), key=lambda n: (n // 8 + n % 8, n if (n // 8 + n % 8) % 2 else -n))


class JpegSegment(NamedTuple):
    marker: int
    start: int  # of its content
    end: int  # for a scan that `all_segments` gives, of its pixel data


class Coding(NamedTuple):
    components: bytes  # their ids, brightness first
    progressive: bool
    lossless: bool
    several_scans: bool


class Scan(NamedTuple):
    components: bytes
    finest: bool  # it holds the highest frequency
    end: int


def header_segments(file: IO[bytes], start: int = 0) -> Iterator[JpegSegment]:
    """Those of the JPEG at `start`, up to its first scan."""
    at, junk = start + 2, 0
    while len(head := read_at(file, at, 4)) == 4 and junk < _MOST_JUNK:
        if head[0] != 0xFF or head[1] in (0, 0xFF):  # decoders pass over padding and junk too
            at, junk = at + 1, junk + 1
        elif head[1] in _WITHOUT_LENGTH:
            at += 2
        else:
            end = at + 2 + int.from_bytes(head[2:])
            yield JpegSegment(head[1], at + 4, end)
            if head[1] == _START_OF_SCAN:
                return
            at = end


def all_segments(data: bytes) -> Iterator[JpegSegment]:
    """For as long as the file goes on as a JPEG may."""
    at = len(data)
    for segment in header_segments(io.BytesIO(data)):
        if segment.marker == _START_OF_SCAN:
            at = segment.start - 4
        else:
            yield segment
    while at + 4 <= len(data) and data[at] == 0xFF:
        marker, end = data[at + 1], at + 2 + int.from_bytes(data[at + 2 : at + 4])
        if marker == 0xFF:
            at += 1
            continue
        if marker == _START_OF_SCAN and at + 4 < end <= len(data) and end == at + 8 + 2 * data[at + 4]:
            following = _MARKER.search(data, end)
            end = following.start() if following else len(data)
        elif marker not in _BETWEEN_SCANS:
            return
        yield JpegSegment(marker, at + 4, end)
        at = end


def scans(data: bytes) -> Iterator[Scan]:
    for marker, start, end in all_segments(data):
        if marker == _START_OF_SCAN:
            header = data[start + 1 : start + 4 + 2 * data[start]]
            yield Scan(header[:-3:2], header[-2] == 63, end)


def with_longer_scans(data: bytes) -> bytes:
    """The same file with junk wherever pixel data ends, which a decoder skips if it has all that it needs."""
    parts, at = list[bytes](), 0
    for marker, start, end in all_segments(data):
        if marker == _START_OF_SCAN:
            parts += data[at:start], _RESTART.sub(lambda found: _JUNK + found[0], data[start:end]), _JUNK
            at = end
    return b"".join((*parts, data[at:]))


def read_coding(file: IO[bytes]) -> Coding:
    """Raises NotImplementedError with a feature that libjpeg lacks, or ValueError for a broken header."""
    kind, frame = 0, b""
    for marker, start, end in header_segments(file):
        if marker in _UNSUPPORTED:
            raise NotImplementedError(_UNSUPPORTED[marker])
        if marker in _FRAMES:
            kind, frame = marker, read_at(file, start, end - start)
        elif marker == _START_OF_SCAN and len(frame) >= 9:
            bits, height, components = frame[0], int.from_bytes(frame[1:3]), frame[6::3]
            if bits != 8:
                raise NotImplementedError(f"samples of {bits} bits")
            if len(components) not in (1, 3, 4):
                raise NotImplementedError(f"{len(components)} channels")
            if not height:
                raise NotImplementedError("a header without a height")
            several_scans = kind in _PROGRESSIVE or end - start < 4 + 2 * len(components)
            return Coding(components, kind in _PROGRESSIVE, kind in _LOSSLESS, several_scans)
    raise ValueError("the header ends before the first scan")


def blocks(file: IO[bytes], offset: int = 0) -> Iterator[Block]:
    for marker, start, end in header_segments(file, offset):
        if marker == _APP1:
            data = read_at(file, start, end - start)
            if data.startswith(b"Exif\0"):
                yield Tags.from_exif(data[6:])
            elif data.startswith(_XMP):
                yield data


def profile(file: IO[bytes]) -> bytes:
    segments = (read_at(file, start, end - start) for _, start, end in header_segments(file))
    return b"".join(data[len(_PROFILE) + 2 :] for data in segments if data.startswith(_PROFILE))


def survey(file: IO[bytes], contents: Contents) -> None:
    file.seek(0)
    data = file.read()
    claimed: list[Span] = [(0, 2)]
    tables: dict[int, list[int]] = {}
    frame = resources = b""
    gapless = True
    for marker, start, end in all_segments(data):
        claimed.append((start - 4, end))
        body = data[start:end]
        if marker == _START_OF_SCAN:  # restart markers count round from 0 to 7
            gapless &= all(found[1] % 8 == n % 8 for n, found in enumerate(_RESTART.findall(body)))
        elif marker in _FRAMES:
            frame, contents.lossless = body, marker in _LOSSLESS
        elif marker == _QUANTISATION:
            tables.update(_quantisation_tables(body))
        elif marker == _COMMENT:
            comments.survey(body, contents)
        elif body.startswith(_PHOTOSHOP):  # they may run on through several segments
            resources += body.removeprefix(_PHOTOSHOP)
        elif marker not in _TABLES:
            survey_application(body, contents)
    iptc.survey_resources(resources, contents)
    _note_coding(frame, tables, contents)
    last = claimed[-1][1]
    closing = re.compile(rb"\xff+\xd9").match(data, last)
    contents.note_end(bool(closing) and gapless)
    contents.unknown_rest(file, [*claimed, closing.span()] if closing else claimed)
    if not closing:  # a maker's trailer cannot be told from pixel data then
        contents.unknown("data where the picture should end", data[claimed[-1][0] : last])


def survey_application(data: bytes, contents: Contents) -> None:
    """Of one of the segments in which programs keep their own data."""
    if data.startswith(b"Exif\0"):
        exif.survey(data[6:], contents)
    elif data.startswith(_XMP):
        xmp.survey(data.removeprefix(_XMP), contents)
    elif data.startswith(b"JFIF\0") and len(data) >= 12:
        unit, across, down = struct.unpack_from(">BHH", data, 7)
        contents.hold_resolution(across, down, _INCHES.get(unit))
    elif not _PLUMBING.match(data):
        contents.unknown("a block of another program's data", data)


def _quantisation_tables(data: bytes) -> Iterator[tuple[int, list[int]]]:
    while len(data) > 64:
        wide, number = divmod(data[0], 16)
        steps = struct.unpack_from(">64H" if wide else "64B", data, 1)
        yield number, [step for _, step in sorted(zip(_ZIGZAG, steps, strict=True))]
        data = data[129 if wide else 65 :]


def _note_coding(frame: bytes, tables: dict[int, list[int]], contents: Contents) -> None:
    sampling, numbers = frame[7::3], frame[8::3]
    if frame[6::3] == b"RGB":
        return
    if len(numbers) in (1, 3):
        contents.steps = tables.get(numbers[0], [])
    if len(numbers) == 3:
        contents.chroma_steps = tables.get(numbers[1], [])
        contents.subsampling = [(sampling[0] >> n & 15) // (sampling[1] >> n & 15) for n in (4, 0)]
