"""Which files the version that wrote format 1 read otherwise than this one, judged from their headers."""

import os
from typing import IO

from PIL.ExifTags import Base

from bagofcolors.containers import formats, metadata
from bagofcolors.containers.heif import Items
from bagofcolors.containers.isobmff import read_at
from bagofcolors.containers.tiff import Tags


def may_differ_from_format_1(path: str | bytes | os.PathLike[str], looks_blank: bool = True) -> bool:
    """Whether the file should be described again. Raises OSError if it cannot be read.

    That version took Adobe RGB for sRGB where only EXIF marks it, and put white ink on a white ground,
    so that what it stored `looks_blank`.
    """
    with formats.open_regular(path) as file:
        name = formats.identify(file.read(formats.HEAD_BYTES)) or ""
        return (looks_blank and _may_be_transparent(file, name)) or any(
            isinstance(block, Tags) and block.marks_adobe_rgb() for block in metadata.blocks(file, name)
        )


def _may_be_transparent(file: IO[bytes], name: str) -> bool:
    if name == "PNG":
        has_alpha_channel = read_at(file, 25, 1) in (b"\4", b"\6")
        return has_alpha_channel or any(kind == b"tRNS" for kind, _, _ in metadata.png_chunks(file))
    if name == "WebP":
        return read_at(file, 12, 4) != b"VP8 "  # the plain lossy form
    if name == "TIFF":
        return Base.ExtraSamples in Tags(file)
    if name in ("AVIF", "HEIF"):  # a phone's depth and gain maps are auxiliary pictures too
        items = Items(file)
        types = (dict(items.properties(item)).get(b"auxC", b"") for item in items.references(b"auxl"))
        return any(b":alpha" in urn or b":auxid:1" in urn for urn in types)
    return name in ("BMP", "GIF", "JPEG 2000", "JPEG XL")
