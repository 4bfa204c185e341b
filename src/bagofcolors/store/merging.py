"""Which segments and layers to merge, and merging them in bounded memory."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bagofcolors.core import arrayfile
from bagofcolors.core.arrays import Integers
from bagofcolors.store.layer import Merger, Sources, copy_rows, record_of, rowwise_layout, write_layer
from bagofcolors.store.segment import OWN, Segment, new_name, verify_file
from bagofcolors.store.tables.segments import FileRecord, Written

FAN_IN = 8
MOST_BYTES = 512 << 20  # keeps a merge to seconds, a vote's tallies in the cache, and gives each core a share
MOST_DEAD = 0.25


class Extent(NamedTuple):
    name: str
    rows: int
    dead: int
    size: int


def while_adding(extents: Sequence[Extent]) -> list[str]:
    """Segments to merge now: a full tier of similar sizes, so each image is rewritten only a few times."""
    ordered = sorted(extents, key=lambda extent: (extent.size, extent.name))
    for first in range(len(ordered) - FAN_IN + 1):
        tier = ordered[first : first + FAN_IN]
        if tier[-1].size <= 4 * tier[0].size:
            while tier and sum(extent.size for extent in tier) > MOST_BYTES:
                tier.pop()
            return [extent.name for extent in tier] if len(tier) > 1 else []
    return []


def at_rest(extents: Sequence[Extent]) -> list[str]:
    """Segments to rewrite after a run, until none is much dead and each is far larger than those below it."""
    for extent in extents:
        if extent.dead > MOST_DEAD * extent.rows:
            return [extent.name]
    ordered = sorted(extents, key=lambda extent: (extent.size, extent.name))
    count = total = 0
    for number, extent in enumerate(ordered):
        if total + extent.size > MOST_BYTES:
            break
        if extent.size <= 4 * total:
            count = number + 1
        total += extent.size
    return [extent.name for extent in ordered[:count]]


def merge(
    sources: Sequence[tuple[Segment, Integers]], channels: Mapping[str, Merger], folder: Path
) -> Written:
    """Write the given rows of each segment, in order, as one. A row that lacked a channel still does."""
    for segment, _ in sources:
        segment.verify()  # or the damage would get a fresh checksum
    own, names = [(segment.images, kept) for segment, kept in sources], list(sources[0][0].images.arrays)
    path, layout = folder / new_name(), rowwise_layout(own, names)
    with arrayfile.writing(path, {}, {f"{OWN}.{name}": form for name, form in layout.items()}) as append:
        copy_rows(own, names, lambda name, rows: append(f"{OWN}.{name}", rows))
    layers = []
    for name, channel in channels.items():
        pieces, new_rows, done = [], [], 0
        for segment, kept in sources:
            numbers, positions = segment.positions(name, kept)
            for number, layer in enumerate(segment.layers.get(name, ())):
                if len(chosen := np.flatnonzero(numbers == number)):
                    pieces.append((layer, positions[chosen]))
                    new_rows.append(done + chosen)
            done += len(kept)
        if pieces:
            layers.append(write_layer(folder, name, np.concatenate(new_rows), partial(channel.merge, pieces)))
    keys = [segment.key(row) for segment, kept in sources for row in kept.tolist()]
    return Written(record_of(path, len(keys)), tuple(layers), keys)


def merge_layers(sources: Sources, rows: Integers, name: str, channel: Merger, folder: Path) -> FileRecord:
    """Write the given rows of some layers as one, which stands for those `rows` of a segment."""
    for layer, _ in sources:
        if layer.file:
            verify_file(layer.file)
    return write_layer(folder, name, rows, partial(channel.merge, sources))
