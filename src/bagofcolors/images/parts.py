"""The parts of a file: the frames of a video or an animation, and the pages of a PDF or a TIFF file."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from typing import Self

import numpy as np

from bagofcolors.containers import formats
from bagofcolors.containers.media import medium_of
from bagofcolors.core.arrays import Bytes, Floats
from bagofcolors.core.errors import BocError, ImageError, MissingExtraError
from bagofcolors.core.parts import FilePart, Medium
from bagofcolors.core.results import Item
from bagofcolors.images import diagnosis
from bagofcolors.images.decode import Excerpt, Picture, decode
from bagofcolors.images.frames import open_frames
from bagofcolors.images.geometry import Region
from bagofcolors.images.reel import Reel, Survey

SHORTEST_FRAME = 0.015  # seconds; slow motion has more frames than are worth holding
# What a medium is called, its extra, and the library that the extra brings.
_EXTRAS = {"video": ("video", "video", "av"), "document": ("PDF", "pdf", "pypdfium2")}


def kind_of(path: str) -> Medium | None:
    """As `medium_of`, but an animation is a video too, and a TIFF file of several pages a document."""
    if medium := medium_of(path):
        return medium
    if formats.named_like_raw(path):  # most are TIFF files, with their previews for pages
        return None
    try:
        with open_reel(path) as reel:
            return reel.medium
    except ImageError:  # if it is damaged, reading it as a picture will say so
        return None


def survey(path: str) -> Survey:
    with open_reel(path) as reel:
        return reel.survey()


def frames_between(path: str, start: float, end: float, area: int) -> tuple[Floats, list[Bytes]]:
    """The times and the pixels of all frames that show between those seconds."""
    times: list[float] = []
    frames: list[Bytes] = []
    with open_reel(path) as reel:
        for part, source in reel.play(FilePart(time=max(start, 0))):
            if frames and part.position > end:
                break
            if not frames or part.position - times[-1] >= SHORTEST_FRAME:
                times.append(part.position)
                frames.append(decode(source, area).pixels)
    if not frames:
        raise ImageError("The video has no frames there.")
    return np.array(times), frames


@contextmanager
def open_reel(path: str) -> Iterator[Reel]:
    """Whatever a decoder raises while it is open becomes an ImageError. Raises MissingExtraError too."""
    name = None
    try:
        medium = medium_of(path)
        with formats.open_regular(path) as file:
            head = file.read(formats.HEAD_BYTES)
            file.seek(0)
            if not head:
                raise ImageError("The file is empty.")
            if medium:
                name, extra, library = _EXTRAS[medium]
                if not find_spec(library):
                    raise MissingExtraError(f"Reading a {name}", extra)
                with getattr(import_module(f"{__package__}.{extra}"), f"open_{extra}")(file) as reel:
                    yield reel
            elif (name := formats.identify(head)) and (reel := open_frames(file, name)):
                yield reel
            else:
                raise ImageError("The file has neither frames nor pages.")
    except BocError:
        raise
    except Exception as error:  # on bad bytes, each decoder has its own ideas
        raise diagnosis.explain(error, name, 0) from error


@dataclass(frozen=True)
class PartOf(Excerpt):
    """A page of a file, or the frame that shows at a time; given neither, its first."""

    path: str
    part: FilePart

    @classmethod
    def of(cls, item: Item) -> Self:
        assert item.path is not None
        return cls(os.fspath(item.path), FilePart(getattr(item, "time", None), getattr(item, "page", None)))

    def picture(self, area: int, region: Region | None) -> Picture:
        with open_reel(self.path) as reel:
            for _, source in reel.play(self.part):
                return decode(source, area, region)
        raise ImageError("The file has no such frame or page.")
