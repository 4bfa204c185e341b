"""What is known about a copy and the file that would stay. In every field, None means unknown."""

from dataclasses import dataclass
from typing import Literal

Kinship = Literal["different", "resaved", "cropped", "edited"]


@dataclass(frozen=True)
class ContentEvidence:
    """What the two files themselves show."""

    same_bytes: bool | None = None
    kinship: Kinship | None = None
    losses: tuple[str, ...] | None = None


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
