"""Which segments to merge, and merging them in bounded memory."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bagofcolors import arrayfile
from bagofcolors.arrays import Array, Integers
from bagofcolors.store.segment import BY_COLUMN, FEATURE_ARRAYS, LIST_ARRAYS, Segment

FAN_IN = 8
MOST_BYTES = 512 << 20  # keeps a merge to seconds, a vote's tallies in the cache, and gives each core a share
MOST_DEAD = 0.25
CHUNK_ROWS = 256
CHUNK_POSTINGS = 1 << 21
POSTINGS_PER_WORD = 4  # below this, a segment stores no inverted file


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


def merge(sources: Sequence[tuple[Segment, Integers]], path: Path) -> None:
    """Write the given rows of each segment, in order, as one."""
    for segment, _ in sources:
        segment.verify()  # or the damage would get a fresh checksum
    first, rows = sources[0][0], sum(len(kept) for _, kept in sources)
    by_row = [name for name in first.arrays if name not in (*FEATURE_ARRAYS, *LIST_ARRAYS, BY_COLUMN)]
    shapes = {name: (rows, *first.arrays[name].shape[1:]) for name in by_row}
    shapes[BY_COLUMN] = len(first.arrays[BY_COLUMN]), rows
    postings = sum(int(s.arrays["local.counts"][kept].sum()) for s, kept in sources) if first.words else 0
    shapes |= dict.fromkeys(FEATURE_ARRAYS if first.words else (), (postings,))
    layout = {name: (first.arrays[name].dtype, shape) for name, shape in shapes.items()}
    with_lists = postings >= POSTINGS_PER_WORD * first.words > 0
    if with_lists:
        from bagofcolors.store.inverted import TAIL

        lengths = first.words + 1, postings + TAIL, postings
        layout |= {
            n: (np.dtype(t), (m,)) for n, t, m in zip(LIST_ARRAYS, ("u4", "u8", "u4"), lengths, strict=True)
        }
    word_counts = np.zeros(first.words, np.int64)
    with arrayfile.writing(path, {"words": first.words}, layout) as append:
        for column in range(shapes[BY_COLUMN][0]):
            append(BY_COLUMN, np.concatenate([s.arrays[BY_COLUMN][column, kept] for s, kept in sources]))
        for segment, kept, _ in _chunks(sources):
            for name in by_row:
                append(name, segment.arrays[name][kept])
            if segment.words:
                parts = zip(*(segment.features(row, row + 1) for row in kept), strict=True)
                columns = [np.concatenate(part) for part in parts]
                word_counts += np.bincount(columns[0], minlength=first.words)
                for name, values in zip(FEATURE_ARRAYS, columns, strict=True):
                    append(name, values)
        if with_lists:
            _write_lists(sources, word_counts, append)


def _chunks(sources: Sequence[tuple[Segment, Integers]]) -> Iterator[tuple[Segment, Integers, Integers]]:
    """A segment, some of its rows and their new numbers; the pages read are let go after each."""
    done = 0
    for segment, kept in sources:
        for start in range(0, len(kept), CHUNK_ROWS):
            rows = kept[start : start + CHUNK_ROWS]
            yield segment, rows, np.arange(done, done + len(rows))
            segment.release()
            done += len(rows)


def _write_lists(
    sources: Sequence[tuple[Segment, Integers]], word_counts: Integers, append: Callable[[str, Array], None]
) -> None:
    """A counting sort by word, in as many passes over the sources as it takes to fit in memory."""
    from bagofcolors.store.inverted import list_starts, scatter

    starts = list_starts(word_counts).astype(np.int64)
    append(LIST_ARRAYS[0], starts)
    low = 0
    while low < len(word_counts):
        high = max(low + 1, int(np.searchsorted(starts, starts[low] + CHUNK_POSTINGS, "right")) - 1)
        cursors, count = starts[low:high] - starts[low], starts[high] - starts[low]
        signatures, owners = np.empty(count, np.uint64), np.empty(count, np.uint32)
        for segment, rows, new_rows in _chunks(sources):
            scatter(segment.features(), segment.row_starts, rows, new_rows, low, cursors, signatures, owners)
        append(LIST_ARRAYS[1], signatures)
        append(LIST_ARRAYS[2], owners)
        low = high
