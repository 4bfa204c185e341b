"""What a channel is, and what it is asked."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from bagofcolors.core.arrays import Floats
from bagofcolors.core.errors import UsageError
from bagofcolors.core.options import Metric, Voting, Weighting
from bagofcolors.core.threads import Progress
from bagofcolors.features import extraction
from bagofcolors.features.description import Description
from bagofcolors.features.extraction import Prepared
from bagofcolors.features.model import Model
from bagofcolors.images.decode import ImageSource, Region, decode
from bagofcolors.scoring.probe import Probe
from bagofcolors.store.layer import LayerWriter, Packed, Sources, copy_rows, rowwise_layout
from bagofcolors.store.snapshot import RowRef, Snapshot


class Channel(ABC):
    """One way to describe an image and to search by it. Making one must be cheap, and need no extra."""

    name: ClassVar[str]
    method: ClassVar[str | None] = None  # the `--method` that asks this channel alone about a picture
    lack: ClassVar[str] = "index it with that channel"  # ends "The index at PATH ...", for one without it

    def __init__(self, model: Model, config: Mapping[str, Any]) -> None:
        self.model, self.config = model, config

    @classmethod
    def prepare(cls, model: Model, choice: str | None, progress: Progress) -> dict[str, Any]:
        """Get all that the channel needs, or raise. The result is JSON, and is kept as its `config`.

        `choice` names a model of the channel's own, if the user named one.
        """
        if choice is not None:
            raise UsageError(f"The {cls.name} channel has no model of its own to choose.")
        return {}

    @property
    def identity(self) -> str:
        """Of its model. An index never mixes two."""
        return self.model.id

    @property
    @abstractmethod
    def area(self) -> int:
        """How many pixels it needs."""

    @abstractmethod
    def extract(self, image: Prepared) -> Any:
        """What it keeps of one image. Many threads call it at once."""

    @abstractmethod
    def pack(self, images: Sequence[Any]) -> Packed:
        """The arrays of a layer, from at least one result of `extract`."""

    def merge(self, sources: Sources, writing: LayerWriter) -> None:
        """Write those rows as one layer. This one serves where every array has a row an image."""
        names = list(sources[0][0].arrays)
        with writing(sources[0][0].meta, rowwise_layout(sources, names)) as append:
            copy_rows(sources, names, append)

    @abstractmethod
    def probes(self, query: "Query", snapshot: Snapshot) -> list[Probe]:
        """Its questions for that query; none if it has nothing to say."""

    def recall(self, snapshot: Snapshot, ref: RowRef) -> dict[str, Any]:
        """The fields of that row's `Description` that it keeps."""
        return {}

    def kept_of(self, image: Description) -> Any:
        """The inverse of `recall`, as `extract` gives it; None if a description has no part of its own."""
        return None

    def is_rough(self, query: "Query") -> bool:
        """Whether its probe only picks the short list, which `compare` must then score."""
        return False

    def compare(self, query: "Query", images: Sequence[Description]) -> Floats:
        """Its score of each of a few images against the query's picture, with no shortcut."""
        raise NotImplementedError

    def caveats(self, text: str, found: Sequence[RowRef], snapshot: Snapshot) -> list[str]:
        """What to tell someone whose search for those words found those rows."""
        return []


class Pictures:
    """One image, decoded when and as large as the index's channels need it.

    All that need no more than the model's working area share one decoding; any other gets its own. So
    what a channel sees does not depend on which of the others are being worked out.
    """

    def __init__(
        self, source: ImageSource, channels: Iterable[Channel], region: Region | None = None
    ) -> None:
        self.source, self.region = source, region
        channels = list(channels)
        self._settings = channels[0].model.settings
        self._shared = max((one.area for one in channels if one.area <= self._settings.area), default=1)
        self._decoded: dict[int, Prepared] = {}

    def at(self, area: int = 0) -> Prepared:
        """With at least that many pixels, if the image has them."""
        area = max(area, self._shared)
        if area not in self._decoded:
            self._decoded[area] = extraction.prepare(decode(self.source, area, self.region), self._settings)
        return self._decoded[area]


@dataclass(frozen=True, kw_only=True)
class Query:
    """A picture, words and colours, or any of them; and how to compare."""

    description: Description | None = None  # the picture's colours and keypoints
    pictures: Pictures | None = None  # its pixels; None for an indexed item, which is known by `own`
    own: RowRef | None = None  # where its very content is, if it is indexed
    text: str | None = None
    colors: str | Mapping[str, float] | None = None
    subject: bool = False
    method: str = "auto"
    metric: Metric = "l1"
    weighting: Weighting | None = None
    voting: Voting = field(default_factory=Voting)

    def asks(self, channel: Channel) -> bool:
        """Whether there is a picture, and that channel should be asked about it."""
        return self.description is not None and self.method in ("auto", channel.method)
