"""What is known about a copy and the file that would stay. In every field, None means unknown."""

from dataclasses import dataclass, field, replace
from typing import Literal

Kinship = Literal["different", "resaved", "cropped", "edited"]
# What one of two pictures can have over the other. The last two are hints: no faint mark, and finer detail.
Lead = Literal["unstamped", "unframed", "whole", "color", "transparency", "detail", "unmarked", "richer"]


@dataclass(frozen=True)
class Traces:
    """Of one file, against the other resized to its size. `matching.quantisation.Remake` has the measures."""

    excess: float | None = None
    smoothing: float | None = None
    sharpening: float | None = None
    spread: float | None = None
    crowding: float | None = None
    resizing_error: float | None = None  # of a lossless file: levels by which the nearest usual filter misses


@dataclass
class PixelComparison:
    """What the pixels of two files show. The files are its sides, 0 and 1."""

    kinship: Kinship = "different"
    leads: dict[Lead, int] = field(default_factory=dict)  # the side that has each
    distance: float = 0.0  # in levels; of several likely sources of a small copy, the nearest is the one
    marked: bool = False  # something was drawn on one of them
    same_pixels: bool = False
    traces: tuple[Traces, Traces] = (Traces(), Traces())

    def swapped(self) -> "PixelComparison":
        leads = {lead: 1 - side for lead, side in self.leads.items()}
        return replace(self, leads=leads, traces=(self.traces[1], self.traces[0]))


@dataclass(frozen=True)
class ContentEvidence:
    """What the two files themselves show."""

    same_bytes: bool | None = None
    kinship: Kinship | None = None
    raw: bool | None = None  # either is a camera's RAW file
    kept_whole: bool | None = None  # the kept file was read to its proper end
    holdings: tuple[str, ...] | None = None  # words for all that only the copy holds besides its pixels
    larger: bool | None = None  # the copy has a longer side
    same_pixels: bool | None = None  # at full size, in every frame, and in their transparency
    lossless: bool | None = None  # the copy's coding
    derived: bool | None = None  # something besides its size shows that it was made from the kept file
    traces: Traces | None = None  # the copy's


SAME_BYTES = ContentEvidence(same_bytes=True)


@dataclass(frozen=True)
class Evidence:
    content: ContentEvidence | None = None
    present: bool | None = None  # both files are on the disk, as they were indexed
    one_file: bool | None = None  # the two paths are names of one file
    linked: bool | None = None  # the copy is a link, or a link leads to it
    own_fields: bool | None = None  # it has fields in the index that the kept file lacks
    choice: Literal["keep", "not_copy", "spare", "none"] | None = None  # a person's, about the copy
    ties: tuple[str, ...] | None = None  # a sentence on each thing that holds it in its place
