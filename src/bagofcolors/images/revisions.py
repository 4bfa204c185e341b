"""Which files earlier releases read otherwise than this one, judged from their headers."""

import os
from typing import IO

from PIL.ExifTags import Base

from bagofcolors.containers import formats, jpeg, metadata, png
from bagofcolors.containers.heif import Items
from bagofcolors.containers.ifd import Tags
from bagofcolors.containers.spans import MOST_METADATA, read_at
from bagofcolors.images import hdr, profiles


def may_differ_from_format_1(path: str | bytes | os.PathLike[str], looks_blank: bool = True) -> bool:
    """Whether the file should be described again. Raises OSError if it cannot be read.

    That version also took Adobe RGB for sRGB where only EXIF marks it, and put white ink on a white ground,
    so that what it stored `looks_blank`.
    """
    with formats.open_regular(path) as file:
        return (
            (looks_blank and _may_be_transparent(file))
            or any(isinstance(block, Tags) and block.marks_adobe_rgb() for block in metadata.blocks(file))
            or _has_coded_colours(file)
        )


def may_differ_from_format_2(path: str | bytes | os.PathLike[str]) -> bool:
    """The same for the version that knew neither HDR nor the colour spaces that a PNG names by number."""
    with formats.open_regular(path) as file:
        return _has_coded_colours(file)


def _has_coded_colours(file: IO[bytes]) -> bool:
    name, profile = metadata.format_of(file), None
    if name in ("AVIF", "HEIF"):
        items = Items(file)
        if items.colour_codes()[1] in hdr.CURVES:
            return True
        profile = next((own[4:] for _, own in items.properties(items.primary) if own[:4] == b"prof"), None)
    elif name == "PNG":
        if png.first(file, b"cICP"):
            return True
        profile = png.profile(file)
    elif name == "JPEG":
        profile = jpeg.profile(file)
    elif name == "TIFF":
        profile = Tags(file).block(Base.InterColorProfile)
    elif name == "JPEG XL":
        from bagofcolors.images.readers.jxl_header import read_header

        try:
            header = read_header(read_at(file, 0, MOST_METADATA))
        except ValueError:
            return True
        profile = header.profile if header else None
    return profiles.codes_in(profile)[1] in hdr.CURVES


def _may_be_transparent(file: IO[bytes]) -> bool:
    name = metadata.format_of(file)
    if name == "PNG":
        has_alpha_channel = read_at(file, 25, 1) in (b"\4", b"\6")
        return has_alpha_channel or bool(png.first(file, b"tRNS"))
    if name == "WebP":
        return read_at(file, 12, 4) != b"VP8 "  # the plain lossy form
    if name == "TIFF":
        return Base.ExtraSamples in Tags(file)
    if name in ("AVIF", "HEIF"):
        return bool(Items(file).alphas())
    return name in ("BMP", "GIF", "JPEG 2000", "JPEG XL")
