"""Looking after an index: checking, repairing, sweeping, and taking in another."""

import contextlib
import os
from collections.abc import Iterator

import numpy as np

from bagofcolors.arrayfile import PARTIAL_SUFFIX
from bagofcolors.errors import BocError, DamagedError
from bagofcolors.features.model import Model
from bagofcolors.store import merging
from bagofcolors.store.catalog import Catalog, ImageId
from bagofcolors.store.folder import MODEL, SEGMENTS, IndexFolder, load_model
from bagofcolors.store.segment import SUFFIX, new_name

SUSPECT = -1  # a time that no file has, so that every later opening checks the segment and refuses it


def check(folder: IndexFolder) -> list[str]:
    """Read everything, and say what is wrong. Damaged segments are marked for `repair`."""
    problems = []
    try:
        load_model(folder.path, folder.model_id)
    except DamagedError as error:
        problems.append(str(error))
    with folder.catalog() as catalog:
        failed_at = None
        while True:
            catalog.run("BEGIN")
            generation = catalog.meta("generation")
            found = list(_faults(folder, catalog))
            catalog.connection.rollback()
            if not found or generation in (failed_at, catalog.meta("generation")):
                break
            failed_at = generation  # a writer replaced segments meanwhile
        if os.access(folder.path, os.W_OK):
            for segment in (segment for segment, _ in found if segment is not None):
                with catalog.transaction():
                    catalog.stamp_segment(segment, SUSPECT)
    return problems + [message for _, message in found]


def _faults(folder: IndexFolder, catalog: Catalog) -> Iterator[tuple[int | None, str]]:
    (verdict,) = catalog.run("PRAGMA integrity_check(1)").fetchone()
    if verdict != "ok":
        yield None, str(folder.catalog_damage(f"is damaged ({' '.join(verdict.split())})"))
        return
    records, agreed = catalog.segments(), True
    for record in records:
        try:
            segment = folder.open_segment(record, verify=True)
        except DamagedError as error:
            yield record.id, str(error)
            continue
        agreed &= all(catalog.place_of(segment.digest(row)) == (record.id, row) for row in range(record.rows))
    if not agreed or not catalog.is_consistent():
        yield None, str(folder.catalog_damage("does not agree with the segments"))


def repair(folder: IndexFolder, catalog: Catalog, model: Model | None) -> tuple[int, list[ImageId]]:
    """Restore the model and drop damaged segments; return how many, and the ids that went with them."""
    try:
        load_model(folder.path, folder.model_id)
    except DamagedError:
        model = model or Model.load()
        if model.id != folder.model_id:
            raise
        model.save(folder.path / MODEL)
    dropped, lost = 0, []
    (folder.path / SEGMENTS).mkdir(exist_ok=True)
    with catalog.transaction():
        for record in catalog.segments():
            try:
                folder.open_segment(record)
            except DamagedError:
                dropped += 1
                lost += catalog.drop_damaged_segment(record.id)
                continue
            if (modified := folder.segment_path(record.name).stat().st_mtime_ns) != record.modified:
                catalog.stamp_segment(record.id, modified)  # copied, and sound
    return dropped, lost


def sweep(folder: IndexFolder, catalog: Catalog) -> None:
    """Delete what a merge replaced or an interrupted run left. Only the writer may."""
    named = {record.name for record in catalog.segments()}
    for path in (folder.path / SEGMENTS).iterdir():
        if path.suffix in (SUFFIX, PARTIAL_SUFFIX) and path.name not in named:
            discard(path)


def discard(path: os.PathLike[str]) -> None:
    with contextlib.suppress(
        FileNotFoundError, PermissionError
    ):  # Windows refuses while a reader has it mapped
        os.unlink(path)


def require_same_model(folder: IndexFolder, other: IndexFolder) -> None:
    if other.model_id != folder.model_id:
        raise BocError(
            f"{other.path} was made with model {other.model_id} and {folder.path} with {folder.model_id}, so "
            "their signatures do not compare; index the photos of one again with the other's model."
        )


def absorb(folder: IndexFolder, catalog: Catalog, other: IndexFolder) -> int:
    """Copy in another index's images without reading a photo; return how many were new or replaced."""
    require_same_model(folder, other)
    if other.local != folder.local:
        raise BocError(
            f"Only one of {other.path} and {folder.path} is colour-only; run `boc index` on its folders instead."
        )
    taken = 0
    with other.reading() as (theirs, snapshot):
        for _, segment, live in snapshot.parts.values():
            rows = [row for row in np.flatnonzero(live) if not catalog.place_of(segment.digest(row))]
            if rows:
                path = folder.segment_path(new_name())
                merging.merge([(segment, np.array(rows))], path)
                with catalog.transaction():
                    catalog.add_segment(path.name, path.stat(), [segment.digest(row) for row in rows])
        with catalog.transaction():
            ours, kept_out = catalog.roots(), catalog.removed()
            for root, exclude in theirs.roots().items():
                if root not in ours:
                    catalog.put_root(root, exclude)
            for path_, found, digest, online in theirs.pictures():
                if not catalog.digest_of_file(path_):
                    catalog.put_file(path_, found, digest, online=online)
                    taken += 1
            for entry in theirs.all_entries():
                if entry.id is not None and catalog.digest_of_image(entry.id) != entry.digest:
                    catalog.put_image(entry.id, entry.size, entry.digest)
                    taken += 1
            # A path stays out only if neither index has anything there.
            for removed in kept_out | theirs.removed():
                catalog.keep_out(removed, not catalog.count_under(removed))
    return taken
