"""PNG files, animated ones too (the W3C's third edition)."""

import re
import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, NamedTuple

from bagofcolors.containers import comments, exif, iptc, jpeg, magick, spans, times, xmp
from bagofcolors.containers.contents import Contents
from bagofcolors.containers.ifd import Block, Tags
from bagofcolors.containers.spans import MOST_METADATA, read_at

_TEXTS = (b"tEXt", b"zTXt", b"iTXt")
_PLUMBING = b"IHDR PLTE IDAT IEND tRNS iCCP sRGB cICP sBIT bKGD hIST iDOT orNT fcTL fdAT".split()
# What programs write for sRGB. Other values are not applied to the pixels, so they count.
_SRGB = {b"gAMA": (45455,), b"cHRM": (31270, 32900, 64000, 33000, 30000, 60000, 15000, 6000)}
_XMP, _PROFILE = b"XML:com.adobe.xmp", b"Raw profile type "
_EXIF = b"Exif\0\0", b"II*\0", b"MM\0*"
_MOST_TEXT = 4 * MOST_METADATA  # bytes in all, since a small file can inflate to gigabytes
_MONTHS = b"jan feb mar apr may jun jul aug sep oct nov dec".split()
_MAIL_DATE = re.compile(rb"(\d\d?) ([a-z]{3})\w* (\d{4}),? (\d\d?):(\d\d)(?::(\d\d))?(?: ([ap]m))?")


class Chunk(NamedTuple):
    kind: bytes
    start: int  # of its content
    length: int


def chunks(file: IO[bytes]) -> Iterator[Chunk]:
    at = 8
    while len(head := read_at(file, at, 8)) == 8 and head[4:].isalpha():
        chunk = Chunk(head[4:], at + 8, int.from_bytes(head[:4]))
        yield chunk
        if chunk.kind == b"IEND":
            return
        at += 12 + chunk.length


def first(file: IO[bytes], kind: bytes) -> bytes:
    """The content of a chunk that must come before the pixels."""
    found = next((chunk for chunk in chunks(file) if chunk.kind in (kind, b"IDAT")), None)
    return read_at(file, found.start, found.length) if found and found.kind == kind else b""


def profile(file: IO[bytes]) -> bytes:
    with suppress(zlib.error):
        return zlib.decompressobj().decompress(first(file, b"iCCP").partition(b"\0")[2][1:], MOST_METADATA)
    return b""


def blocks(file: IO[bytes]) -> Iterator[Block]:
    for chunk in chunks(file):
        if chunk.kind == b"eXIf":
            yield Tags.from_exif(read_at(file, chunk.start, chunk.length))
        elif text := _text_about(file, chunk, _XMP, _PROFILE):
            yield Tags.from_exif(text) if text.startswith(_EXIF) else text


def creation_time(file: IO[bytes]) -> int:
    """Its form is free. The standard suggests that of e-mail, and ExifTool writes that of EXIF."""
    text = next(filter(None, (_text_about(file, chunk, b"Creation Time\0") for chunk in chunks(file))), b"")
    if (match := _MAIL_DATE.search(text.lower())) and match[2] in _MONTHS:
        hour = times.hour_of_day(int(match[4]), match[7])
        day = int(match[3]), _MONTHS.index(match[2]) + 1, int(match[1])
        return times.from_fields(*day, hour, int(match[5]), int(match[6] or 0))
    return times.from_text(text)


def survey(file: IO[bytes], contents: Contents) -> None:
    contents.lossless, contents.bits = True, read_at(file, 24, 1)[0]
    found = list(chunks(file))
    texts, exifs, saved, room = [], [], b"", _MOST_TEXT
    for kind, start, length in found:
        if kind in _PLUMBING:
            continue
        data = read_at(file, start, length)
        try:
            if len(data) < length or room < 0:
                raise ValueError("the chunk is cut off or too long")
            if kind in _TEXTS:
                texts.append(_text(kind, data))
                room -= len(texts[-1][1])
            elif kind == b"eXIf":
                exifs.append(data)
            elif kind == b"tIME":
                saved = b"%04d:%02d:%02d %02d:%02d:%02d" % struct.unpack(">H5B", data)
            else:
                _survey_chunk(kind, data, contents)
        except (ValueError, struct.error):
            contents.unknown(
                f"a chunk of the type {kind.decode()}", spans.digest(file, start, start + length)
            )
    exifs += [text for keyword, text in texts if _is_exif(keyword, text)]
    for data in exifs:
        exif.survey(data, contents)
    _survey_texts(texts, exifs, contents)
    if not any(keyword == b"date:create" for keyword, _ in texts):  # ImageMagick stamps all that it writes
        contents.note_saved(saved)
    contents.note_end(found[-1].kind == b"IEND" and all(_is_sound(file, chunk) for chunk in found[:-1]))
    contents.unknown_rest(file, [(0, found[-1].start + found[-1].length + 4)])
    order = [chunk.kind for chunk in found if chunk.kind in (b"IDAT", b"fcTL")]
    contents.frames = order.count(b"fcTL") + (order[:1] == [b"IDAT"])


def _survey_chunk(kind: bytes, data: bytes, contents: Contents) -> None:
    if kind == b"pHYs":
        across, down, metres = struct.unpack(">IIB", data)
        contents.hold_resolution(across, down, 1 / 0.0254 if metres else None)
    elif kind == b"acTL":
        contents.hold("a number of times to play", int.from_bytes(data[4:]))
    elif kind in _SRGB:
        values = struct.unpack(f">{len(_SRGB[kind])}I", data)
        if any(abs(value - usual) > 100 for value, usual in zip(values, _SRGB[kind], strict=True)):
            contents.hold("a gamma or primaries of its own", values)
    else:
        raise ValueError("the type is not known")


def _survey_texts(texts: list[tuple[bytes, bytes]], exifs: list[bytes], contents: Contents) -> None:
    echoes = magick.Echoes(exifs)
    for keyword, text in texts:
        name = keyword.removeprefix(_PROFILE).lower()
        if _is_exif(keyword, text) or echoes.include(keyword, text):
            continue
        if keyword == _XMP or keyword == _PROFILE + b"xmp":
            xmp.survey(text, contents)
        elif keyword.startswith(_PROFILE) and name in (b"iptc", b"8bim"):
            (iptc.survey_resources if text.startswith(b"8BIM") else iptc.survey)(text, contents)
        elif keyword.startswith(_PROFILE):
            jpeg.survey_application(text, contents)
        elif name == b"comment":
            comments.survey(text, contents)
        elif name == b"software":
            contents.note_program(text)
        else:
            contents.hold(f"the text “{keyword[:79].decode('latin-1')}”", keyword, text)


def _text_about(file: IO[bytes], chunk: Chunk, *keywords: bytes) -> bytes:
    """Empty unless this is a sound chunk of text whose keyword starts in one of these ways."""
    if chunk.kind in _TEXTS and (data := read_at(file, chunk.start, chunk.length)).startswith(keywords):
        with suppress(ValueError):
            return _text(chunk.kind, data)[1]
    return b""


def _text(kind: bytes, chunk: bytes) -> tuple[bytes, bytes]:
    """The keyword, and the text in UTF-8 or the bytes of a profile. Raises ValueError."""
    keyword, text = chunk.split(b"\0", 1)
    compressed = kind == b"zTXt" or (kind == b"iTXt" and text.startswith(b"\1"))
    if kind == b"iTXt":
        _language, _translated_keyword, text = text[2:].split(b"\0", 2)
    elif compressed:
        text = text[1:]
    if compressed:
        inflater = zlib.decompressobj()
        with suppress(zlib.error):
            text = inflater.decompress(text, MOST_METADATA)
        if not inflater.eof or inflater.unused_data:
            raise ValueError("the text is broken or too long")
    if keyword.startswith(_PROFILE):  # a line with a name, one with a length, and the bytes in hexadecimal
        _name, _length, digits = text.removeprefix(b"\n").split(b"\n", 2)
        return keyword, bytes.fromhex(b"".join(digits.split()).decode())
    return keyword, text if kind == b"iTXt" or keyword == _XMP else text.decode("latin-1").encode()


def _is_exif(keyword: bytes, text: bytes) -> bool:
    return keyword.startswith(_PROFILE) and text.startswith(_EXIF)


def _is_sound(file: IO[bytes], chunk: Chunk) -> bool:
    checksum, end = zlib.crc32(chunk.kind), chunk.start + chunk.length
    for piece in spans.pieces(file, chunk.start, end):
        checksum = zlib.crc32(piece, checksum)
    return read_at(file, end, 4) == checksum.to_bytes(4)
