"""A segment: some images, as arrays that never change. Its own file says what they are, and each channel's
layers describe them."""

import math
import os
import uuid
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from bagofcolors.core import arrayfile
from bagofcolors.core.arrays import Array, Flags, Integers
from bagofcolors.core.errors import DamagedError
from bagofcolors.core.parts import FilePart
from bagofcolors.features.description import Basics
from bagofcolors.files.identity import DIGEST_BYTES
from bagofcolors.store.layer import ROWS, Layer, Packed, record_of, save_layer
from bagofcolors.store.tables.segments import FileRecord, RowKey, SegmentRecord, Written

SUFFIX = ".segment"
OWN = "image"  # the prefix of a segment's own arrays
# What a whole picture has in the arrays about parts, which segments of formats 1 and 2 lack.
_WHOLE: dict[str, Any] = {"times": np.float64("nan"), "pages": np.uint32(0), "later": np.uint8(0)}


class StoredPart(NamedTuple):
    digest: bytes  # of its file
    part: FilePart
    later: bool  # False for the content's first row


def new_name() -> str:
    return uuid.uuid4().hex + SUFFIX


def segment_damage(cause: object) -> DamagedError:
    return DamagedError(f"The segment {cause}; `boc index` repairs it by reading its photos again.")


class Segment:
    def __init__(
        self, images: Layer, layers: Mapping[str, Sequence[Layer]], record: SegmentRecord | None = None
    ) -> None:
        if lacking := {
            n: np.broadcast_to(v, len(images)) for n, v in _WHOLE.items() if n not in images.arrays
        }:
            images.arrays = {**images.arrays, **lacking}
        self.images = images  # its own arrays, which have every row
        self.layers = dict(layers)  # by channel; no row is in two of one channel's
        self.record = record
        self._whole = {
            channel: own[0]
            for channel, own in self.layers.items()
            if len(own) == 1 and np.array_equal(own[0].rows, images.rows)
        }
        self._positions: dict[str, Integers] = {}

    @classmethod
    def open(cls, folder: Path, record: SegmentRecord, earlier: "Segment | None" = None) -> Self:
        """Files that `earlier` has open are taken from it."""
        layers: dict[str, list[Layer]] = defaultdict(list)
        if earlier and earlier.record and earlier.record.file.name == record.file.name:
            images = earlier.images
            known = {_name(one): one for own in earlier.layers.values() for one in own}
        else:
            images, known = Layer.within(open_file(folder, record.file), OWN, np.arange(record.file.rows)), {}
        assert images.file
        # A segment of format 1 is a bundle, with its channels' arrays in its own file.
        for channel in {name.partition(".")[0] for name in images.file.arrays} - {OWN}:
            kept = earlier.layers[channel][0] if known and earlier else None
            layers[channel].append(kept or Layer.within(images.file, channel, images.rows))
        for one in record.layers:
            assert one.channel
            if not (layer := known.get(one.name)):
                file = open_file(folder, one)
                layer = Layer.within(file, one.channel, file.arrays[ROWS])
            layers[one.channel].append(layer)
        return cls(images, layers, record)

    @classmethod
    def of(
        cls, keys: Sequence[bytes | StoredPart], images: Sequence[Basics], channels: Mapping[str, Packed]
    ) -> Self:
        """In memory, from at least one image. The key of a whole picture is its digest."""
        parts = [StoredPart(key, FilePart(), False) if isinstance(key, bytes) else key for key in keys]
        digests = [one.digest for one in parts]
        arrays: dict[str, Array] = {
            "digests": np.frombuffer(b"".join(digests), np.uint8).reshape(-1, DIGEST_BYTES),
            "sizes": np.array([(image.width, image.height) for image in images], np.uint32),
            "captured": np.array([image.captured for image in images], np.int64),
            "raw": np.array([image.raw for image in images], np.uint8),
            "grey": np.array([image.grey for image in images]),
            "times": np.array([one.part.time for one in parts], np.float64),
            "pages": np.array([one.part.page or 0 for one in parts], np.uint32),
            "later": np.array([one.later for one in parts], np.uint8),
        }
        rows = np.arange(len(digests))
        return cls(Layer(Packed(arrays, {}), rows), {name: [Layer(p, rows)] for name, p in channels.items()})

    def save(self, folder: Path) -> Written:
        path = folder / new_name()
        arrayfile.write(path, {}, {f"{OWN}.{name}": array for name, array in self.images.arrays.items()})
        layers = tuple(
            save_layer(folder, channel, layer.rows, Packed(layer.arrays, layer.meta))
            for channel, own in self.layers.items()
            for layer in own
        )
        return Written(record_of(path, len(self)), layers, [self.key(row) for row in range(len(self))])

    def verify(self) -> None:
        layers = [self.images, *(layer for own in self.layers.values() for layer in own)]
        for file in dict.fromkeys(layer.file for layer in layers):
            if file:
                verify_file(file)

    def __len__(self) -> int:
        return len(self.images)

    def digest(self, row: int) -> bytes:
        return bytes(self.images.arrays["digests"][row])

    def part(self, row: int) -> FilePart | None:
        """None for a whole picture."""
        time, page = float(self.images.arrays["times"][row]), int(self.images.arrays["pages"][row])
        return FilePart(page=page) if page else None if math.isnan(time) else FilePart(time=time)

    def key(self, row: int) -> RowKey:
        if not (part := self.part(row)):
            return RowKey(self.digest(row))
        return RowKey(
            self.digest(row), part.position if self.images.arrays["later"][row] else None, part.medium
        )

    def pictures(self) -> Flags:
        """Which rows are whole pictures."""
        return np.asarray(np.isnan(self.images.arrays["times"]) & (self.images.arrays["pages"] == 0))

    def is_whole(self, channel: str) -> bool:
        """Whether one layer has that channel, with the segment's own numbering."""
        return channel in self._whole

    def covered(self, channel: str) -> Flags:
        """Which rows have that channel."""
        return (
            self._position_table(channel)[0] >= 0 if not self.is_whole(channel) else np.ones(len(self), bool)
        )

    def find(self, channel: str, row: int) -> tuple[Layer, int] | None:
        """The layer that has that row, and its number there."""
        if whole := self._whole.get(channel):
            return whole, row
        number, position = self._position_table(channel)[:, row].tolist()
        return (self.layers[channel][number], position) if number >= 0 else None

    def positions(self, channel: str, rows: Integers) -> tuple[Integers, Integers]:
        """For each row, which of the channel's layers has it (−1 if none), and its number there."""
        if self.is_whole(channel):
            return np.zeros(len(rows), np.int64), rows
        numbers, positions = self._position_table(channel)[:, rows].astype(np.int64)
        return numbers, positions

    def _position_table(self, channel: str) -> Integers:
        if channel not in self._positions:
            table = np.full((2, len(self)), -1, np.int32)
            for number, layer in enumerate(self.layers.get(channel, ())):
                table[0, layer.rows], table[1, layer.rows] = number, np.arange(len(layer))
            self._positions[channel] = table
        return self._positions[channel]


def open_file(folder: Path, record: FileRecord) -> arrayfile.ArrayFile:
    """A file that was touched since it was written is read whole, to check it, before it is trusted."""
    path = folder / record.name
    try:
        file = arrayfile.ArrayFile(path)
    except FileNotFoundError as error:
        raise segment_damage(f"{path} is missing") from error
    except DamagedError as error:
        raise segment_damage(error) from error
    if file.modified != record.modified:
        verify_file(file)
    rows = file.arrays.get(ROWS if record.channel else f"{OWN}.digests")
    if rows is None or len(rows) != record.rows:
        raise segment_damage(f"{path} is not the one in the catalog")
    return file


def verify_file(file: arrayfile.ArrayFile) -> None:
    """Read it whole. A damaged file is touched, so that from now on every opening checks it too."""
    try:
        file.verify()
    except DamagedError as error:
        with suppress(OSError):
            os.utime(file.path)
        raise segment_damage(error) from error


def _name(layer: Layer) -> str:
    return layer.file.path.name if layer.file else ""
