"""TIFF files (TIFF 6.0, and BigTIFF)."""

from collections.abc import Iterator
from typing import IO

from PIL.ExifTags import Base

from bagofcolors.containers import exif, spans
from bagofcolors.containers.contents import Contents
from bagofcolors.containers.ifd import Block, Tags

# None, the fax codes, LZW, Deflate, PackBits, LZMA and Zstandard.
_LOSSLESS = {0, 1, 2, 3, 4, 5, 8, 32773, 32946, 34925, 50000}
_SENSOR_LAYOUTS = {32803, 34892}  # colour filter array, linear raw
_SENSOR_COMPRESSIONS = {32767, 32769, 32770, 32772, 34713, 65000, 65535}  # camera makers' own
_REDUCED = 1  # of NewSubfileType
_YCBCR = 6


def blocks(file: IO[bytes]) -> Iterator[Block]:
    tags = Tags(file)
    yield tags
    yield tags.block(Base.XMLPacket)


def is_raw(first: Tags) -> bool:
    """Most cameras' RAW files start like any TIFF."""
    children = first.children(Base.SubIFDs)
    is_thumbnail = first.number(Base.NewSubfileType) & _REDUCED or Base.ImageWidth not in first
    if is_thumbnail and children and Base.Make in first:
        return True
    return any(
        tags.number(Base.PhotometricInterpretation) in _SENSOR_LAYOUTS
        or tags.number(Base.Compression) in _SENSOR_COMPRESSIONS
        for tags in (first, *children)
    )


def survey(file: IO[bytes], contents: Contents) -> None:
    first = Tags(file)
    contents.bits = max(first.numbers(Base.BitsPerSample), default=1)
    contents.lossless = (
        first.number(Base.Compression) in _LOSSLESS and first.number(Base.PhotometricInterpretation) != _YCBCR
    )
    _, *further = first.chain()
    contents.frames += sum(page.number(Base.NewSubfileType) != _REDUCED for page in further)
    pixels = list(first.pixel_spans())
    contents.note_end(bool(pixels) and max(end for _, end in pixels) <= spans.size_of(file))
    channels = first.numbers(Base.ExtraSamples)
    uninspected = {
        "layers or tags that cannot be read in full": not exif.survey_tags(first, contents),
        "further channels": 0 in channels or len(channels) > 1,
        "further pages": bool(further),  # a "reduced" one may be a slide's label
    }
    if words := next((words for words, found in uninspected.items() if found), None):
        contents.unknown(words, spans.digest(file))
    else:
        contents.unknown_rest(file, exif.claimed(first))
