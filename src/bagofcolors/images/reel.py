"""What the readers of videos, animations and documents have in common."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import NamedTuple

from PIL import Image

from bagofcolors.core.errors import ImageError
from bagofcolors.core.parts import FilePart, Medium
from bagofcolors.images import geometry
from bagofcolors.images.decode import Excerpt
from bagofcolors.images.geometry import Box, Size

MOST_PAGES = 10_000
SPAN_PAGES = 8

Parts = Iterator[tuple[FilePart, Image.Image | Excerpt]]


class Survey(NamedTuple):
    length: float  # seconds or pages
    spans: int  # how many stretches it is read in; each can be read alone
    warning: str | None = None


class Reel(ABC):
    """An open file of several pictures. Those that it yields are for one thread, while it is open."""

    medium: Medium

    @abstractmethod
    def survey(self) -> Survey:
        """Raises ImageError if the file is past a limit, or has nothing to show."""

    @abstractmethod
    def sample(self, span: int) -> Parts:
        """Every page of that span, or enough of its frames that no shot of a second is missed."""

    @abstractmethod
    def play(self, start: FilePart) -> Parts:
        """That page, or the frame that shows at that time, and all that follow."""


class PagedReel(Reel):
    medium: Medium = "document"
    pages: int

    @abstractmethod
    def page(self, number: int) -> Image.Image | Excerpt:
        """Counted from 1."""

    def survey(self) -> Survey:
        self._require_limit()
        return Survey(self.pages, math.ceil(self.pages / SPAN_PAGES))

    def sample(self, span: int) -> Parts:
        return self._numbered(span * SPAN_PAGES + 1, min((span + 1) * SPAN_PAGES, self.pages))

    def play(self, start: FilePart) -> Parts:
        return self._numbered(max(start.page or 1, 1), self.pages)

    def _numbered(self, first: int, last: int) -> Parts:
        self._require_limit()
        return ((FilePart(page=number), self.page(number)) for number in range(first, last + 1))

    def _require_limit(self) -> None:
        if self.pages > MOST_PAGES:
            raise ImageError(f"The document is past the limit of {MOST_PAGES:,} pages.")


def drawing_size(size: Size, box: Box, area: int) -> Size:
    """How large to draw a whole picture, so that `box` of it has all the pixels that `area` allows."""
    _, _, width, height = box
    if width * height == size[0] * size[1]:
        return geometry.fit(size, area)
    scale = min(1, math.sqrt(area / (width * height)))
    return math.ceil(size[0] * scale), math.ceil(size[1] * scale)
