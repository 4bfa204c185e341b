"""What a writer does to keep the folder in order: repairing and sweeping."""

import contextlib
import os

from bagofcolors.arrayfile import PARTIAL_SUFFIX
from bagofcolors.errors import DamagedError
from bagofcolors.features.model import Model
from bagofcolors.store.catalog import Catalog, ImageId
from bagofcolors.store.folder import MODEL, SEGMENTS, IndexFolder, load_model
from bagofcolors.store.segment import SUFFIX


def restore_model(folder: IndexFolder, model: Model | None) -> None:
    """If the index's copy is damaged, replace it by `model` or the default one, provided it is the same."""
    try:
        load_model(folder.path, folder.model_id)
    except DamagedError:
        model = model or Model.load()
        if model.id != folder.model_id:
            raise
        model.save(folder.path / MODEL)


def drop_damaged_segments(folder: IndexFolder, catalog: Catalog) -> tuple[int, list[ImageId]]:
    """Return how many, and the ids that went with them."""
    dropped, lost = 0, []
    with catalog.transaction():
        for record in catalog.segments():
            try:
                file = folder.open_segment(record).file
            except DamagedError:
                dropped += 1
                lost += catalog.drop_damaged_segment(record.id)
                continue
            if file and file.modified != record.modified:
                catalog.stamp_segment(record.id, file.modified)  # copied, and sound
    return dropped, lost


def sweep(folder: IndexFolder, catalog: Catalog) -> None:
    """Delete what a merge replaced or an interrupted run left."""
    named = {record.name for record in catalog.segments()}
    (folder.path / SEGMENTS).mkdir(exist_ok=True)
    for path in [*(folder.path / SEGMENTS).iterdir(), *folder.path.glob(f"{MODEL}.*{PARTIAL_SUFFIX}")]:
        if path.suffix in (SUFFIX, PARTIAL_SUFFIX) and path.name not in named:
            discard(path)


def discard(path: os.PathLike[str]) -> None:
    with contextlib.suppress(FileNotFoundError, PermissionError):  # Windows refuses while it is mapped
        os.unlink(path)
