"""What the library returns. The commands print these fields as their JSON keys."""

from dataclasses import dataclass, field
from typing import Literal

Kind = Literal["identical", "edited", "similar"]
Relation = Literal["best", "identical", "resaved", "cropped", "edited", "similar"]
Choice = Literal["keep", "spare", "not_copy"]
Likeness = Literal["copy", "view"]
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
    passed_over: dict[str, int] = field(default_factory=dict)  # the `ignored`, by kind
    left_out: dict[str, int] = field(default_factory=dict)  # snapshots, recycle bins and cloud placeholders
    gained: dict[str, int] = field(default_factory=dict)  # images that were given each channel
    frames: int = 0  # of videos, described in this run
    pages: int = 0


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
    taken: str | None = field(default=None, kw_only=True)  # ISO 8601, on the camera's clock
    taken_from: Literal["file", "sidecar", "name"] | None = field(default=None, kw_only=True)
    metadata: dict[str, str] = field(default_factory=dict, kw_only=True, hash=False)
    duration: float | None = field(default=None, kw_only=True)  # of a video, in seconds
    pages: int | None = field(default=None, kw_only=True)  # of a document


@dataclass(frozen=True)
class Hit(Item):
    score: float  # higher is better; compares only within one query
    verified: bool = False  # geometry confirms the same subject, and not just its backdrop
    corners: Corners | None = None  # where the query's corners land, clockwise from its top left
    inliers: int = 0  # how many keypoints agree with one transform; 0 if none was fitted
    match: Likeness | None = None  # "copy" if one was made from the other, "view" for another shot
    time: float | None = None  # of a hit inside a video, in seconds from its start
    page: int | None = None  # of a hit inside a document, counted from 1


@dataclass(frozen=True)
class Member(Item):
    """An image in a group, and what it is to the group's first."""

    relation: Relation = "best"
    checked: bool = False  # its pixels or bytes were compared with the first's
    removable: bool = False  # nothing is lost without it
    note: str = ""  # why a copy that looks spare is not removable
    choice: Choice | None = None  # what a person decided about it
    held_by: str | None = None  # of a removable one: the file that stays, the first or its own twin


@dataclass(frozen=True)
class Decision(Item):
    """A file, and what a person decided about it in a review."""

    choice: Choice


@dataclass(frozen=True)
class Group:
    """Copies of one picture, the best first."""

    kind: Kind
    members: tuple[Member, ...]
    why: str = ""  # why the first is first
    reclaimable: int = 0  # the bytes of the removable members

    @property
    def paths(self) -> list[str | None]:
        return [member.path for member in self.members]


@dataclass(frozen=True)
class Match(Item):
    """A copy in another index, and what it is to the image that it repeats."""

    kind: Kind
    relation: Relation = "edited"
    checked: bool = False


@dataclass(frozen=True)
class Repeat(Item):
    """An image, and its copies in another index."""

    matches: tuple[Match, ...]


@dataclass(frozen=True)
class Move:
    """A spare file that is set aside, or would be."""

    path: str
    kept: str  # the file that stays
    bytes: int
    moved_to: str | None = None  # None in a plan


@dataclass(frozen=True)
class FolderSummary:
    """What cleaning does to one folder, counting every file under it."""

    path: str
    going: int
    going_bytes: int
    staying: int
    kept_in: tuple[str, ...]  # the folders of the files that stay in place of those that go
    reasons: dict[str, int] = field(default_factory=dict, hash=False)  # why files stay, and how many


@dataclass
class Cleanup:
    """What cleaning or its undoing did, or would do."""

    moves: list[Move] = field(default_factory=list)
    skipped: list[Notice] = field(default_factory=list)  # files that were left where they are, and why
    folders: list[FolderSummary] = field(default_factory=list)
    emptied: list[str] = field(default_factory=list)  # folders that went with their last file, or came back


@dataclass(frozen=True)
class HeldFolder:
    """A folder whose files are all or mostly held elsewhere."""

    path: str
    files: int  # every file under it
    bytes: int
    held: int  # how many of them can go, because a file outside holds all that they do
    held_bytes: int
    holders: tuple[str, ...]  # the folders that hold them, the one with the most first
    left: tuple[Notice, ...]  # the other files and why they stay, the largest first


@dataclass(frozen=True)
class Holding:
    """Whether the collection holds a file from outside it."""

    path: str
    status: Literal["held", "poorer", "missing"]
    held_by: str | None  # the file that holds it, or the poorer copy
    bytes: int
    note: str = ""  # why it is not held


@dataclass(frozen=True)
class Audit:
    """What `Index.missing` found."""

    files: tuple[Holding, ...]
    litter: int  # files that systems leave behind, such as .DS_Store, which were passed over

    @property
    def complete(self) -> bool:
        return all(file.status == "held" for file in self.files)


@dataclass(frozen=True)
class Annotation:
    """What setting metadata did."""

    updated: int
    unmatched: tuple[Notice, ...]  # the rows that name no image


@dataclass(frozen=True)
class Pair:
    """Two images, one of which is among the other's nearest."""

    first: Item
    second: Item
    score: float
    verified: bool
    inliers: int
    match: Likeness | None = None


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
    channels: dict[str, int] = field(default_factory=dict, hash=False)  # how many images have each
    excluded: dict[str, tuple[str, ...]] = field(default_factory=dict, hash=False)  # each root's globs
    media: tuple[str, ...] = ()  # "video" and "document", if it looks inside them


@dataclass(frozen=True)
class Evaluation:
    protocol: str
    method: str
    queries: int
    score: float
