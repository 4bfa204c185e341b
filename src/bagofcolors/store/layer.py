"""A layer: one channel's arrays for some rows of a segment. Like a segment, it never changes.

A channel sees only its layers, and numbers their rows from 0. So it needs to know nothing of gaps.
"""

import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np

from bagofcolors.core import arrayfile
from bagofcolors.core.arrays import Array, Integers
from bagofcolors.store.tables.segments import FileRecord

SUFFIX = ".layer"
ROWS = "rows"
CHUNK_ROWS = 256
Derived = TypeVar("Derived")
Append = Callable[[str, Array], None]
# Given a layer's facts and the type and shape of each array, yields a way to append rows to each.
LayerWriter = Callable[[Mapping[str, Any], arrayfile.Layout], AbstractContextManager[Append]]


class Packed(NamedTuple):
    """What a channel keeps of some images."""

    arrays: Mapping[str, Array]
    meta: Mapping[str, Any]


class Layer:
    def __init__(self, packed: Packed, rows: Integers, file: arrayfile.ArrayFile | None = None) -> None:
        self.arrays, self.meta = packed
        self.rows = rows  # the segment's row for each of its own
        self.file = file
        self._derived: dict[object, Any] = {}

    @classmethod
    def within(cls, file: arrayfile.ArrayFile, channel: str, rows: Integers) -> "Layer":
        """The arrays of a file that are named `channel.name`."""
        prefix = f"{channel}."
        arrays = {n.removeprefix(prefix): array for n, array in file.arrays.items() if n.startswith(prefix)}
        return cls(Packed(arrays, file.meta), rows, file)

    def __len__(self) -> int:
        return len(self.rows)

    def derived(self, make: Callable[["Layer"], Derived]) -> Derived:
        """`make(layer)`, worked out once and kept as long as the layer is."""
        if make not in self._derived:
            self._derived[make] = make(self)
        result: Derived = self._derived[make]
        return result

    def release(self) -> None:
        if self.file:
            self.file.release()


Sources = Sequence[tuple[Layer, Integers]]  # layers, each with those of its own rows that are wanted


class Merger(Protocol):
    """All that the store needs of a channel."""

    def merge(self, sources: Sources, writing: LayerWriter) -> None:
        """Write those rows, in order, as one layer, in bounded memory."""


def chunks(sources: Sources) -> Iterator[tuple[Layer, Integers, Integers]]:
    """A layer, some of its rows and their new numbers; the pages read are let go after each."""
    done = 0
    for layer, kept in sources:
        for start in range(0, len(kept), CHUNK_ROWS):
            rows = kept[start : start + CHUNK_ROWS]
            yield layer, rows, np.arange(done, done + len(rows))
            layer.release()
            done += len(rows)


def rowwise_layout(sources: Sources, names: Sequence[str]) -> dict[str, tuple[Any, tuple[int, ...]]]:
    """Of the merged arrays, for those that have a row an image."""
    arrays, rows = sources[0][0].arrays, sum(len(kept) for _, kept in sources)
    return {name: (arrays[name].dtype, (rows, *arrays[name].shape[1:])) for name in names}


def copy_rows(sources: Sources, names: Sequence[str], append: Append) -> None:
    for layer, rows, _ in chunks(sources):
        for name in names:
            append(name, layer.arrays[name][rows])


def write_layer(
    folder: Path, channel: str, rows: Integers, fill: Callable[[LayerWriter], None]
) -> FileRecord:
    """A new file in the folder of segments, for those rows of a segment."""
    path = folder / f"{uuid.uuid4().hex}.{channel}{SUFFIX}"

    @contextmanager
    def writing(meta: Mapping[str, Any], layout: arrayfile.Layout) -> Iterator[Append]:
        named = {f"{channel}.{name}": form for name, form in layout.items()}
        with arrayfile.writing(path, meta, {ROWS: (np.uint32, (len(rows),)), **named}) as append:
            append(ROWS, rows)
            yield lambda name, values: append(f"{channel}.{name}", values)

    fill(writing)
    return record_of(path, len(rows), channel)


def save_layer(folder: Path, channel: str, rows: Integers, packed: Packed) -> FileRecord:
    def fill(writing: LayerWriter) -> None:
        with writing(packed.meta, {name: (a.dtype, a.shape) for name, a in packed.arrays.items()}) as append:
            for name, array in packed.arrays.items():
                append(name, array)

    return write_layer(folder, channel, rows, fill)


def record_of(path: Path, rows: int, channel: str | None = None) -> FileRecord:
    status = path.stat()
    return FileRecord(path.name, rows, status.st_size, status.st_mtime_ns, channel)
