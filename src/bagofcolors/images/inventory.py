"""All that a file holds besides its 8-bit sRGB pixels, so that none of it is thrown away unnoticed.

Whatever is not known to be mere plumbing counts as something that a person may want.
"""

import hashlib
import io
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import IO
from xml.etree import ElementTree

import numpy as np
from PIL import Image
from PIL.ExifTags import GPSTAGS, IFD, TAGS, Base

from bagofcolors.containers import formats, metadata
from bagofcolors.containers.isobmff import boxes, content, read_at
from bagofcolors.containers.tiff import Tags
from bagofcolors.images import frames
from bagofcolors.images.profiles import to_srgb
from bagofcolors.images.quiet import quiet

Extra = tuple[str, object]  # what it is, in words for a message, and its value

# EXIF and TIFF tags that say how the pixels are stored, or when and by what they were last saved.
_STORAGE_TAGS = {
    *(
        254,
        255,
        256,
        257,
        258,
        259,
        262,
        263,
        266,
        273,
        274,
        277,
        278,
        279,
        280,
        281,
        282,
        283,
        284,
        292,
        293,
    ),
    *(
        296,
        297,
        301,
        305,
        306,
        317,
        318,
        319,
        320,
        322,
        323,
        324,
        325,
        338,
        339,
        347,
        513,
        514,
        529,
        530,
        531,
    ),
    *(532, 700, 769, 771, 20752, 20753, 20754, 34665, 34675, 34853, 36864, 36880, 37121, 37122, 37520),
    *(40960, 40961, 40962, 40963, 40965, 59932, 59933),
}
_STORAGE_PROPERTIES = re.compile(
    r"/xap/1.0/(mm|sType)/|}(xmptk|about|parseType|lang|CreatorTool|ModifyDate|MetadataDate|format|ColorMode"
    r"|ICCProfile|ColorSpace|Orientation|Image(Width|Length)|Pixel.Dimension|.Resolution|ResolutionUnit)$"
)
_STORAGE_SEGMENTS = (b"JFIF\0", b"JFXX\0", b"ICC_PROFILE\0", b"Adobe", b"Ducky", b"Exif\0")
_XMP_SEGMENT = b"http://ns.adobe.com/xap/1.0/\0"
_ENCODER_COMMENT = re.compile(rb"CREATOR: gd-jpeg|Lavc\d|Created with GIMP\0?$|AppleMark|Intel\(R\) JPEG")
_STORAGE_CHUNKS = b"IHDR PLTE IDAT tRNS iCCP sRGB gAMA cHRM sBIT bKGD pHYs tIME eXIf iDOT acTL fcTL fdAT"
_STORAGE_TEXTS = re.compile(rb"(Software|date:\w+|XML:com.adobe.xmp|Raw profile type (exif|APP1|xmp))\0")
_STORAGE_RIFF = (b"VP8 ", b"VP8L", b"VP8X", b"ALPH", b"ICCP", b"EXIF", b"XMP ", b"ANIM", b"ANMF")
_EXPOSURE_TAGS = Base.ExposureTime, Base.FNumber, Base.ISOSpeedRatings, Base.ExposureBiasValue
_UNCALIBRATED = 65535  # EXIF's colour space for Adobe RGB
_FLAT_LEVELS = 8
_TIFF_JPEG = (6, 7)
_PROBE = Image.fromarray(np.mgrid[0:256:51, 0:256:51, 0:256:51].T.reshape(1, -1, 3).astype(np.uint8))


@dataclass
class Contents:
    """Its fields are plain enough for JSON."""

    format: str
    frames: int = 1
    deep: bool = False  # more than 8 bits a sample
    wide: bool = False  # colours beyond sRGB's
    lossless: bool = False
    steps: list[int] = field(default_factory=list)  # a JPEG's 64 quantisation steps of brightness, by row
    orientation: int = 1
    camera: str | None = None
    shot_size: list[int] = field(default_factory=list)  # the sides that its EXIF gives, the shorter first
    exposure: dict[str, float] = field(default_factory=dict)
    extras: dict[str, str] = field(default_factory=dict)  # by the hash of each name and value, its name


def read_contents(path: str) -> Contents:
    """Raises OSError if the file cannot be read."""
    with formats.open_regular(path) as file, quiet():
        found = Contents(formats.identify(file.read(formats.HEAD_BYTES)) or "")
        extras: list[Extra] = []
        try:
            extras += _from_metadata(file, found)
            extras += _from_header(file, found)
            extras += _CONTAINERS[found.format](file, found)
        except Exception as error:  # a format with no entry there, or bytes that its reader dislikes
            if isinstance(error, OSError) and error.errno:
                raise
            extras.append(("parts that cannot be inspected", _hash_from(file, 0)))
    found.extras = {hashlib.sha256(repr(extra).encode()).hexdigest()[:16]: extra[0] for extra in extras}
    return found


def read_camera(path: str | os.PathLike[str]) -> str | None:
    """The camera's name, from the headers alone; None if the file has none or cannot be read."""
    with suppress(OSError), formats.open_regular(path) as file:
        blocks = metadata.blocks(file, formats.identify(file.read(formats.HEAD_BYTES)) or "")
        return next(filter(None, (_camera(b) for b in blocks if isinstance(b, Tags))), None)
    return None


def _camera(tags: Tags) -> str | None:
    make, model = (
        tags.text(tag).partition(b"\0")[0].decode(errors="replace").strip() for tag in (Base.Make, Base.Model)
    )
    named_twice = model.lower().startswith(make.lower().partition(" ")[0])
    return (model if model and named_twice else f"{make} {model}".strip()) or None


def _from_metadata(file: IO[bytes], found: Contents) -> Iterator[Extra]:
    for block in metadata.blocks(file, found.format):
        if isinstance(block, bytes):
            yield from _in_xmp(block)
            continue
        found.camera = found.camera or _camera(block)
        found.orientation = max(found.orientation, block.orientation())
        for tags in (block, *block.children(IFD.Exif)):
            if Base.ExifImageWidth in tags:
                found.shot_size = sorted(map(tags.number, (Base.ExifImageWidth, Base.ExifImageHeight)))
            found.wide |= tags.number(Base.ColorSpace) == _UNCALIBRATED
            for tag in set(tags) - _STORAGE_TAGS:
                if value := tags.value(tag):
                    yield f"the tag {TAGS.get(tag, tag)}", _rounded(value)
                    if tag in _EXPOSURE_TAGS and isinstance(value, tuple):
                        found.exposure[TAGS[tag]] = value[0]
        for tags in block.children(IFD.GPSInfo):
            yield from (
                (f"the tag {GPSTAGS.get(tag, tag)}", _rounded(tags.value(tag))) for tag in tags if tag
            )


def _rounded(value: bytes | tuple[float, ...]) -> object:
    """Programs that copy a fraction may write it with another denominator."""
    return (
        value if isinstance(value, bytes) else [f"{n:.6g}" if n % 1 else int(n) for n in np.nan_to_num(value)]
    )


def _in_xmp(block: bytes) -> Iterator[Extra]:
    packet = block[max(block.find(b"<"), 0) : block.rfind(b">") + 1]
    try:
        if b"<!ENTITY" in packet:  # it could expand without end
            raise ElementTree.ParseError
        waiting = [(ElementTree.fromstring(packet), "")] if block.strip(b"\0 \n") else []
    except (ElementTree.ParseError, ValueError, LookupError):
        yield "XMP metadata", block
        return
    while waiting:
        element, name = waiting.pop()
        if _STORAGE_PROPERTIES.search(element.tag):
            continue
        if "rdf-syntax" not in element.tag:  # a list's items go by the name of the list
            name = element.tag
        for key, value in (*element.attrib.items(), (name, element.text or "")):
            if value.strip() and not _STORAGE_PROPERTIES.search(key):
                yield f"the XMP property {key.rpartition('}')[2]}", value.strip()
        waiting += [(child, name) for child in element]


def _from_header(file: IO[bytes], found: Contents) -> Iterator[Extra]:
    file.seek(0)
    image = frames.open_header(io.BytesIO(file.read()) if found.format == "HEIF" else file, found.format)
    if image is None:
        return
    if (profile := image.info.get("icc_profile")) and image.mode in ("RGB", "RGBA", "P"):
        found.wide = bool(np.abs(np.asarray(to_srgb(_PROBE, profile), int) - np.asarray(_PROBE)).max() > 8)
    if image.mode in ("CMYK", "LAB"):
        yield f"{image.mode} colours", profile
    if found.format == "JPEG" and image.mode != "CMYK":
        found.steps = list(image.quantization[image.layer[0][3]])  # type: ignore[attr-defined]
    if found.format == "GIF" and (comment := image.info.get("comment")):
        yield "a comment", comment
    found.lossless = found.format in ("PNG", "BMP", "TIFF")
    found.frames = len(frames.frame_numbers(image))
    if found.frames > 1 and found.format in ("GIF", "PNG", "WebP"):
        yield "a number of times to play", image.info.get("loop", 1)
    if image.mode == "RGBA" and found.frames == 1 and found.format in ("PNG", "TIFF"):
        hidden = np.reshape(image.histogram(image.getchannel("A").point([255] + [0] * 255)), (4, 256))
        if np.count_nonzero(hidden, axis=1).max() > _FLAT_LEVELS:
            yield "a picture under its transparent parts", hidden.tolist()


def _in_jpeg(file: IO[bytes], _found: Contents) -> Iterator[Extra]:
    scans = 0
    for marker, start, length in metadata.jpeg_segments(file):
        scans = start + length
        if marker >= 0xE0 and not (data := read_at(file, start, length)).startswith(_STORAGE_SEGMENTS):
            if marker != 0xFE and not data.startswith(_XMP_SEGMENT):
                yield "IPTC metadata" if marker == 0xED else "a block of other data", data
            elif marker == 0xFE and not _ENCODER_COMMENT.match(data):
                yield "a comment", data
    file.seek(scans)
    rest = file.read()
    # Coded pixels never hold the end marker. Gain maps, depth maps and motion photos' videos come after it.
    _, ended, trailer = rest.partition(b"\xff\xd9")
    if not ended or trailer.strip(b"\0\xff\r\n"):
        yield "a video, a gain map or other data after the picture", hashlib.sha256(trailer or rest).digest()


def _in_png(file: IO[bytes], found: Contents) -> Iterator[Extra]:
    found.deep = read_at(file, 24, 1) == b"\x10"
    end = 0
    for kind, start, length in metadata.png_chunks(file):
        end = start + length + 4 + 12  # past its checksum, and the closing chunk if that comes next
        if kind not in _STORAGE_CHUNKS.split():
            data = read_at(file, start, length)
            if not _STORAGE_TEXTS.match(data):
                yield "a text" if kind.endswith(b"Xt") else "a block of other data", (length, data)
    yield from _trailer(file, end)


def _in_webp(file: IO[bytes], found: Contents) -> Iterator[Extra]:
    at, end = 12, 8 + int.from_bytes(read_at(file, 4, 4), "little")
    while at < end and len(head := read_at(file, at, 8)) == 8:
        length = int.from_bytes(head[4:], "little")
        found.lossless |= head[:4] == b"VP8L"
        if head[:4] not in _STORAGE_RIFF:
            yield "a block of other data", (length, read_at(file, at + 8, length))
        at += 8 + length + length % 2
    yield from _trailer(file, at)


def _in_tiff(file: IO[bytes], found: Contents) -> Iterator[Extra]:
    tags = Tags(file)
    found.deep = tags.number(Base.BitsPerSample) > 8
    found.lossless = tags.number(Base.Compression) not in _TIFF_JPEG
    if 0 in tags.numbers(Base.ExtraSamples) or len(tags.numbers(Base.ExtraSamples)) > 1:
        yield "further channels", _hash_from(file, 0)
    if found.frames > 1:  # each page has tags and a depth of its own
        yield "further pages, whose metadata cannot be inspected", _hash_from(file, 0)


def _in_heif(file: IO[bytes], found: Contents) -> Iterator[Extra]:
    top = list(boxes(file))
    table = b"".join(content(file, box) for box in top if box.kind == b"meta")
    found.deep = bool(re.search(rb"pixi\0{4}.[\x09-\x20]|av1C\x81.[\x40-\x7f\xc0-\xff]", table, re.DOTALL))
    found.wide |= bool(re.search(rb"colrnclx\0[\x09\x0b\x0c]", table))
    layers = re.findall(rb"auxC\0{4}([^\0]*)", table)
    if (
        any(not layer.endswith((b":alpha", b":auxid:1")) for layer in layers)
        or b"tmap" in table
        or any(box.kind not in (b"ftyp", b"meta", b"mdat", b"free", b"moov") for box in top)
        or (found.frames == 1 and any(box.kind == b"moov" for box in top))
    ):
        yield "a depth map, a gain map or a video", _hash_from(file, 0)


def _trailer(file: IO[bytes], start: int) -> Iterator[Extra]:
    if read_at(file, start, 1):
        yield "data after the picture", _hash_from(file, start)


def _hash_from(file: IO[bytes], start: int) -> bytes:
    file.seek(start)
    digest = hashlib.sha256()
    while block := file.read(1 << 20):
        digest.update(block)
    return digest.digest()


_CONTAINERS = {
    "AVIF": _in_heif,
    "BMP": lambda _file, _found: (),
    "GIF": lambda _file, _found: (),
    "HEIF": _in_heif,
    "JPEG": _in_jpeg,
    "PNG": _in_png,
    "TIFF": _in_tiff,
    "WebP": _in_webp,
}
