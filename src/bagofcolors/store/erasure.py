"""Erasing the pixels of rows that nothing refers to, and leaving the far larger rest of a segment."""

import os
from collections.abc import Callable, Collection
from pathlib import Path

import numpy as np

from bagofcolors.core import arrayfile
from bagofcolors.core.arrays import Integers
from bagofcolors.files.identity import DIGEST_BYTES
from bagofcolors.store import merging
from bagofcolors.store.catalog import Catalog
from bagofcolors.store.folder import IndexFolder
from bagofcolors.store.layer import Merger, record_of
from bagofcolors.store.segment import OWN, Segment, new_name, verify_file
from bagofcolors.store.tables.segments import FileRecord

# An erased row gets a random digest that begins so, or its picture would come back blank when added again.
ERASED = bytes(8)
ROWS_AT_ONCE = 4096


def erase_dead_rows(
    folder: IndexFolder, catalog: Catalog, pictorial: Collection[str], merger: Callable[[str], Merger]
) -> set[bytes]:
    """Within the caller's transaction; a sweep then deletes the old files. Return the digests that went."""
    erased: set[bytes] = set()
    for record in catalog.segments():
        if not (dead := catalog.dead_rows(record.id)):
            continue
        segment = folder.open_segment(record)
        if not (rows := [row for row in dead if not segment.digest(row).startswith(ERASED)]):
            continue
        digests = {row: ERASED + os.urandom(DIGEST_BYTES - len(ERASED)) for row in rows}
        catalog.replace_segment_file(record.id, _blanked(segment, digests, folder.segments))
        for row, digest in digests.items():
            catalog.rename_dead_row(segment.key(row), digest)
            erased.add(segment.digest(row))
        for name in pictorial:
            for layer in segment.layers.get(name, ()):
                kept = np.flatnonzero(~np.isin(layer.rows, rows))
                if layer.file and len(kept) < len(layer):
                    catalog.drop_layer(layer.file.path.name)
                    if len(kept):
                        source = [(layer, kept)]
                        new = merging.merge_layers(
                            source, layer.rows[kept], name, merger(name), folder.segments
                        )
                        catalog.add_layers(record.id, [new])
    return erased


def _blanked(segment: Segment, digests: dict[int, bytes], folder: Path) -> FileRecord:
    """A copy of the segment's own file, in which those rows have these digests and no grey picture."""
    file, path = segment.images.file, folder / new_name()
    assert file
    verify_file(file)  # or the damage would get a fresh checksum
    rows: Integers = np.array(list(digests))
    renamed = file.arrays[f"{OWN}.digests"].copy()
    renamed[rows] = np.frombuffer(b"".join(digests.values()), np.uint8).reshape(-1, DIGEST_BYTES)
    arrays = file.arrays | {f"{OWN}.digests": renamed}
    with arrayfile.writing(path, file.meta, {n: (a.dtype, a.shape) for n, a in arrays.items()}) as append:
        grey = arrays.pop(f"{OWN}.grey")
        for name, array in arrays.items():
            append(name, array)
        for start in range(0, len(grey), ROWS_AT_ONCE):
            block = grey[start : start + ROWS_AT_ONCE].copy()
            block[rows[(rows >= start) & (rows < start + len(block))] - start] = 0
            append(f"{OWN}.grey", block)
    return record_of(path, len(segment))
