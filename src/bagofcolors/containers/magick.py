"""The texts in which ImageMagick, writing a PNG, repeats what it knows of the file that it read."""

import re
from collections.abc import Iterable

from bagofcolors.containers import exif
from bagofcolors.containers.ifd import Tags
from bagofcolors.core.lazy import lazy

_OF_PLUMBING = re.compile(rb"date:(create|modify|timestamp)|icc:\w+|jpeg:(colorspace|sampling-factor)")
_OF_EXIF = re.compile(rb"exif:.*|unknown")
_NUMBER = re.compile(rb"(-?\d{1,20})(?:/(-?\d{1,20}))?")
_CUT_AT = 4090  # characters, give or take a number


class Echoes:
    def __init__(self, exif_blocks: Iterable[bytes]) -> None:
        self._blocks = exif_blocks

    def include(self, keyword: bytes, text: bytes) -> bool:
        """Whether the text says nothing new. One that repeats a tag needs that value in the file's EXIF."""
        if not _OF_EXIF.fullmatch(keyword):
            return bool(_OF_PLUMBING.fullmatch(keyword))
        if len(text) >= _CUT_AT:
            start = _spelling(text.rpartition(b", ")[0] or text)
            return any(value.startswith(start) for value in self._values)
        return _spelling(text) in self._values

    @lazy
    def _values(self) -> set[bytes]:
        directories = (tags for data in self._blocks for _, tags in exif.directories(Tags.from_exif(data)))
        values = [tags.value(tag) for tags in directories for tag in tags]
        texts = (_spelling(value.rstrip(b"\0")) for value in values if isinstance(value, bytes))
        return {*map(_numbers, values), *texts}


def _spelling(text: bytes) -> bytes:
    """It writes fractions as such, and a dot for each character that is not printable."""
    parts = text.split(b", ")
    if len(numbers := [match for part in parts if (match := _NUMBER.fullmatch(part))]) < len(parts):
        return re.sub(rb"[^ -~]", b".", text).strip(b". ")
    return _numbers(int(match[1]) / (int(match[2] or 1) or 1) for match in numbers)


def _numbers(numbers: Iterable[float]) -> bytes:
    return b" ".join(b"%.12g" % number for number in numbers)
