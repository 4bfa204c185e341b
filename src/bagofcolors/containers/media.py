"""Tell videos and PDFs from other files, by name or by their first bytes. Imports nothing heavy."""

import os
import re

from bagofcolors.containers import formats
from bagofcolors.core.parts import Medium

_VIDEO_EXTENSIONS = (
    "3g2 3gp asf avi divx dv f4v flv insv lrv m2t m2ts m4v mkv mov mp4 mpeg mpg mxf ogv qt vob webm wmv"
)
_SHARED_EXTENSIONS = (
    "mod",
    "mp",
    "mts",
    "mv",
)  # source code has these too, so only the content makes them videos
_VIDEO = re.compile(
    rb"....ftyp(?!M4[ABP] )|\x1a\x45\xdf\xa3.{,40}(matroska|webm)|RIFF....AVI |\0\0\x01\xba|FLV\x01"
    rb"|OggS.{24}(\x80theora|fishead)|(G.{187}){4}|(....G.{187}){4}",
    re.DOTALL,
)
_HEAD_BYTES = 4 * 192  # four packets of a transport stream
_SOUND_EXTENSIONS = "m4a", "m4b", "m4r", "mka", "weba"  # music comes in the same containers


def named_like_video(name: str | bytes) -> bool:
    """Whether the extension, in any case, is that of a video."""
    return _extension(name) in (*_VIDEO_EXTENSIONS.split(), *_SHARED_EXTENSIONS)


def medium_of(path: str) -> Medium | None:
    """For a video or a PDF. A picture has none, even if it moves. Raises OSError if it cannot be read."""
    extension = _extension(path)
    with formats.open_regular(path) as file:
        head = file.read(_HEAD_BYTES)
    if formats.looks_like_image(head[: formats.HEAD_BYTES]) or extension in _SOUND_EXTENSIONS:
        return None
    if head.startswith(b"%PDF-") or extension == "pdf":
        return "document"
    return (
        "video" if extension in _VIDEO_EXTENSIONS.split() or (b"\0" in head and _VIDEO.match(head)) else None
    )


def _extension(name: str | bytes) -> str:
    return os.path.splitext(os.fsdecode(name))[1][1:].lower()
