"""A part of a file that is described like a picture: a frame of a video, or a page of a document."""

from typing import Literal, NamedTuple

Medium = Literal["video", "document"]


class FilePart(NamedTuple):
    """One of the two is set."""

    time: float | None = None  # seconds from the start
    page: int | None = None  # counted from 1

    @property
    def medium(self) -> Medium:
        return "video" if self.page is None else "document"

    @property
    def position(self) -> float:
        """It orders the parts of one file."""
        return float(self.page or self.time or 0)

    @classmethod
    def at(cls, medium: Medium, position: float) -> "FilePart":
        return cls(time=position) if medium == "video" else cls(page=int(position))
