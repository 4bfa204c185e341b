"""What the library returns. The commands print these fields as their JSON keys."""

from dataclasses import dataclass, field
from typing import Literal

Kind = Literal["identical", "edited"]
Corners = tuple[tuple[float, float], ...]


@dataclass(frozen=True)
class Notice:
    """Something about one file, or about one image that has an `id` instead."""

    path: str | None
    reason: str
    id: str | int | None = None


@dataclass
class Report:
    """What a run of indexing did, in numbers of files."""

    added: int = 0
    updated: int = 0
    moved: int = 0
    removed: int = 0
    unchanged: int = 0
    ignored: int = 0  # videos, sidecars and documents
    skipped: list[Notice] = field(default_factory=list)
    warnings: list[Notice] = field(default_factory=list)


@dataclass(frozen=True)
class Item:
    """An indexed image: a file with its `path`, or an image under the caller's `id`."""

    path: str | None
    id: str | int | None
    key: str  # the hash of its content, the same for identical files
    width: int  # upright and full size
    height: int
    bytes: int
    online: bool


@dataclass(frozen=True)
class Hit(Item):
    score: float  # higher is better; compares only within one query
    verified: bool = False  # geometry confirms the same picture, object or scene
    corners: Corners | None = None  # where the query's corners land, clockwise from its top left


@dataclass(frozen=True)
class Group:
    """Copies of one picture, the best first."""

    kind: Kind
    members: tuple[Item, ...]

    @property
    def paths(self) -> list[str | None]:
        return [member.path for member in self.members]


@dataclass(frozen=True)
class Match(Item):
    kind: Kind


@dataclass(frozen=True)
class Repeat(Item):
    """An image, and its copies in another index."""

    matches: tuple[Match, ...]


@dataclass(frozen=True)
class Swatch:
    hex: str
    share: float


@dataclass(frozen=True)
class Info:
    images: int
    offline: int
    bytes: int  # on disk, without the model
    format_version: int
    model: str
    features: Literal["all", "color"]
    roots: tuple[str, ...]


@dataclass(frozen=True)
class Evaluation:
    protocol: str
    method: str
    queries: int
    score: float
