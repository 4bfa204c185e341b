"""What a writer does to keep the folder in order: repairing and sweeping."""

import contextlib
import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from bagofcolors.core.arrayfile import PARTIAL_SUFFIX
from bagofcolors.core.errors import DamagedError
from bagofcolors.features.model import Model
from bagofcolors.store import layer, segment
from bagofcolors.store.catalog import Catalog, ImageId
from bagofcolors.store.folder import MODEL, IndexFolder, load_model
from bagofcolors.store.tables.segments import FileRecord, SegmentRecord


class Losses(NamedTuple):
    files: int  # of the index, dropped as damaged
    ids: list[ImageId]  # which went with them, wholly or in one channel


def restore_model(folder: IndexFolder, model_id: str, model: Model | None) -> None:
    """If the index's copy is damaged, replace it by `model` or the default one, provided it is the same."""
    try:
        load_model(folder.path, model_id)
    except DamagedError:
        model = model or Model.load()
        if model.id != model_id:
            raise
        model.save(folder.path / MODEL)


def drop_damaged(folder: IndexFolder, catalog: Catalog) -> Losses:
    """A damaged layer leaves a gap in one channel. A segment's own file takes all its layers with it."""
    dropped, lost = 0, []
    with catalog.transaction():
        for record in catalog.segments():
            if not _is_sound(folder, catalog, record.file):
                dropped += 1
                lost += catalog.drop_damaged_segment(record.id)
            elif damaged := [one for one in record.layers if not _is_sound(folder, catalog, one)]:
                dropped += len(damaged)
                lost += _drop_layers(folder, catalog, record, damaged)
    return Losses(dropped, lost)


def sweep(folder: IndexFolder, catalog: Catalog) -> None:
    """Delete what a merge replaced or an interrupted run left."""
    named = {file.name for record in catalog.segments() for file in record.files}
    folder.segments.mkdir(exist_ok=True)
    found = [*folder.segments.iterdir(), *folder.path.glob(f"{MODEL}.*{PARTIAL_SUFFIX}")]
    ours = segment.SUFFIX, layer.SUFFIX, PARTIAL_SUFFIX
    discard(catalog, [path for path in found if path.suffix in ours and path.name not in named])


def discard(catalog: Catalog, paths: Iterable[Path]) -> None:
    """Only while the catalog that has no use for them is still the folder's."""
    for path in paths:
        catalog.require_in_place()
        with contextlib.suppress(FileNotFoundError, PermissionError):  # Windows refuses while it is mapped
            os.unlink(path)


def _is_sound(folder: IndexFolder, catalog: Catalog, record: FileRecord) -> bool:
    try:
        file = segment.open_file(folder.segments, record)
    except DamagedError:
        return False
    if file.modified != record.modified:
        catalog.stamp(record, file.modified)  # copied, and sound
    return True


def _drop_layers(
    folder: IndexFolder, catalog: Catalog, record: SegmentRecord, damaged: list[FileRecord]
) -> list[ImageId]:
    """Return the ids that now lack those channels."""
    for one in damaged:
        catalog.drop_layer(one.name)
    rest = folder.open_segment(record._replace(layers=tuple(set(record.layers) - set(damaged))))
    rows = {row for one in damaged for row in (~rest.covered(one.channel or "")).nonzero()[0].tolist()}
    entries = (entry for row in sorted(rows) for entry in catalog.entries(rest.digest(row)))
    return [entry.id for entry in entries if entry.id is not None]
