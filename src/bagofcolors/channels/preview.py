"""A small colour picture of each image, for verifying hits and for showing images whose files are away."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bagofcolors.channels.protocol import Channel, Query
from bagofcolors.core.arrays import Bytes, Integers
from bagofcolors.features import histogram
from bagofcolors.features.description import Description
from bagofcolors.features.extraction import Prepared
from bagofcolors.features.preview import decode_preview, encode_preview
from bagofcolors.scoring.probe import Probe
from bagofcolors.store.layer import Layer, LayerWriter, Packed, Sources, chunks, rowwise_layout
from bagofcolors.store.snapshot import RowRef, Snapshot


class PreviewChannel(Channel):
    """A layer holds the WebP files end to end in `files`, and each one's length in `lengths`."""

    name = "preview"

    @property
    def identity(self) -> str:
        return "webp"

    @property
    def area(self) -> int:
        return histogram.PIXELS

    def extract(self, image: Prepared) -> bytes:
        return encode_preview(image.small)

    def pack(self, images: Sequence[bytes]) -> Packed:
        lengths = np.array([len(image) for image in images], np.uint32)
        return Packed({"lengths": lengths, "files": np.frombuffer(b"".join(images), np.uint8)}, {})

    def merge(self, sources: Sources, writing: LayerWriter) -> None:
        total = sum(int(layer.arrays["lengths"][kept].sum()) for layer, kept in sources)
        with writing({}, rowwise_layout(sources, ["lengths"]) | {"files": (np.uint8, (total,))}) as append:
            for layer, kept, _ in chunks(sources):
                for name, values in self.pack([_file(layer, row) for row in kept]).arrays.items():
                    append(name, values)

    def recall(self, snapshot: Snapshot, ref: RowRef) -> dict[str, Any]:
        return {"preview": stored_preview(snapshot, ref)}

    def kept_of(self, image: Description) -> bytes:
        return image.preview

    def probes(self, query: Query, snapshot: Snapshot) -> list[Probe]:
        return []


def stored_preview(snapshot: Snapshot, ref: RowRef) -> bytes:
    """The row's WebP file; empty if it has none."""
    found = snapshot.find(PreviewChannel.name, ref)
    return _file(*found) if found else b""


def preview_pixels(snapshot: Snapshot, ref: RowRef) -> Bytes:
    """The best picture of that row that the index itself holds, as RGB."""
    grey = snapshot.parts[ref[0]].segment.images.arrays["grey"][ref[1]]
    return decode_preview(stored_preview(snapshot, ref), grey, snapshot.size(ref))


def _file(layer: Layer, row: int) -> bytes:
    starts = layer.derived(_starts)
    return layer.arrays["files"][starts[row] : starts[row + 1]].tobytes()


def _starts(layer: Layer) -> Integers:
    return np.concatenate([[0], np.cumsum(layer.arrays["lengths"], dtype=np.int64)])
