"""A snapshot as re-ranking and the search for duplicates see it: a description for each row."""

from collections.abc import Iterator, Sequence
from typing import Any

from bagofcolors.channels import registry
from bagofcolors.channels.keypoints import KeypointChannel
from bagofcolors.core.arrays import Bytes, Floats
from bagofcolors.core.options import Voting
from bagofcolors.features.description import Description, Features
from bagofcolors.features.model import Model
from bagofcolors.features.preview import decode_preview
from bagofcolors.scoring.probe import Probe
from bagofcolors.store.segment import Segment
from bagofcolors.store.snapshot import Part, RowRef, Snapshot


class Corpus:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot, self.model, self.parts = snapshot, snapshot.model, snapshot.parts
        self.channels = list(registry.open_channels(snapshot.channels, snapshot.model).values())
        found = [channel for channel in self.channels if isinstance(channel, KeypointChannel)]
        self.keypoints = sorted(found, key=lambda channel: channel.finer)  # a description has the first's
        self.local = any(not channel.finer for channel in found)

    def description(self, ref: RowRef) -> Description:
        snapshot, (segment, row) = self.snapshot, ref
        arrays = self.parts[segment].segment.images.arrays
        fields: dict[str, Any] = {"features": Features.empty()}
        for channel in self.channels:
            fields |= channel.recall(snapshot, ref)
        captured, raw = int(snapshot.captured(segment)[row]), bool(arrays["raw"][row])
        return Description(*snapshot.size(ref), captured, raw, arrays["grey"][row], **fields)

    def pixels(self, ref: RowRef) -> Bytes:
        """The best picture of that row that the index itself holds, as RGB."""
        image = self.description(ref)
        return decode_preview(image.preview, image.grey, (image.width, image.height))

    def features(self, ref: RowRef) -> Features:
        return self.keypoints[0].stored(self.snapshot, ref)

    def probe(self, features: Features, voting: Voting) -> Probe:
        """The votes of those features for each row."""
        return self.keypoints[0].probe(features, self.snapshot, voting)

    def digest(self, ref: RowRef) -> bytes:
        return self.snapshot.digest(ref)

    def refs(self) -> Iterator[RowRef]:
        return self.snapshot.refs()

    def only(self, refs: list[RowRef]) -> list[Part]:
        return self.snapshot.only(refs)

    @property
    def idf(self) -> Floats:
        return self.keypoints[0].idf(self.snapshot)


def segment_of(digests: Sequence[bytes], images: Sequence[Description], model: Model, local: bool) -> Segment:
    """In memory: the inverse of `Corpus.description`."""
    channels = (registry.kind_of(name)(model, {}) for name in registry.FEATURES["all" if local else "color"])
    return Segment.of(digests, images, {one.name: one.pack([*map(one.kept_of, images)]) for one in channels})
