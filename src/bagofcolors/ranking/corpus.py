"""A snapshot as re-ranking and the search for duplicates see it: a description for each row."""

from collections.abc import Iterator, Sequence

from bagofcolors.channels import keypoints
from bagofcolors.channels.color import ColorChannel, stored_counts
from bagofcolors.channels.local import LocalChannel
from bagofcolors.channels.preview import PreviewChannel, stored_preview
from bagofcolors.core.arrays import Floats
from bagofcolors.features.description import ColorCounts, Description, Features
from bagofcolors.features.model import Model
from bagofcolors.store.segment import Segment
from bagofcolors.store.snapshot import Part, RowRef, Snapshot


class Corpus:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot, self.model, self.parts = snapshot, snapshot.model, snapshot.parts
        self.local = LocalChannel.name in snapshot.channels

    def description(self, ref: RowRef) -> Description:
        snapshot, (segment, row) = self.snapshot, ref
        arrays = self.parts[segment].segment.images.arrays
        return Description(
            *snapshot.size(ref),
            int(snapshot.captured(segment)[row]),
            bool(arrays["raw"][row]),
            arrays["grey"][row],
            *stored_counts(snapshot, ref),
            keypoints.stored_features(snapshot, LocalChannel.name, ref) if self.local else Features.empty(),
            stored_preview(snapshot, ref),
        )

    def digest(self, ref: RowRef) -> bytes:
        return self.snapshot.digest(ref)

    def refs(self) -> Iterator[RowRef]:
        return self.snapshot.refs()

    def only(self, refs: list[RowRef]) -> list[Part]:
        return self.snapshot.only(refs)

    @property
    def idf(self) -> Floats:
        return keypoints.word_idf(self.snapshot, LocalChannel.name)

    def idf_of(self, features: Features) -> Floats:
        return self.idf.take(features.words, mode="clip")  # the words may come from a damaged file


def segment_of(digests: Sequence[bytes], images: Sequence[Description], model: Model, local: bool) -> Segment:
    """In memory: the inverse of `Corpus.description`."""
    counts = [ColorCounts(image.counts, image.true_counts, image.subject_counts) for image in images]
    packed = {ColorChannel.name: ColorChannel(model, {}).pack(counts)}
    if local:
        packed[LocalChannel.name] = LocalChannel(model, {}).pack([image.features for image in images])
        packed[PreviewChannel.name] = PreviewChannel(model, {}).pack([image.preview for image in images])
    return Segment.of(digests, images, packed)
