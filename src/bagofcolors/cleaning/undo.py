"""Bringing files back from the folder in which they were set aside."""

import os
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from bagofcolors.cleaning import destination, moving
from bagofcolors.cleaning.checks import Refusal
from bagofcolors.cleaning.journal import Journal, Record, bundles_of
from bagofcolors.cleaning.moving import Attributes
from bagofcolors.cleaning.stopping import stopping
from bagofcolors.core.errors import BocError
from bagofcolors.core.results import Cleanup, Move, Notice
from bagofcolors.core.threads import Progress
from bagofcolors.files import walk
from bagofcolors.files.identity import content_digest
from bagofcolors.indexing.pipeline import Pipeline
from bagofcolors.store.folder import IndexFolder


def listed(folder: Path) -> list[Move]:
    """The files that lie in the folder now, in the order in which they came."""
    journal = Journal(folder)
    with stopping(folder, Cleanup()):
        records = journal.read()[0] if journal.path.exists() else []
    moves = (Move(record.path, record.kept, record.bytes, str(folder / record.aside)) for record in records)
    return [move for move in moves if os.path.isfile(move.moved_to or "")]


def bring_back(
    folder: Path,
    only: Collection[Path] | None,
    index: IndexFolder | None,
    index_again: Callable[[Sequence[Record]], None],
    progress: Progress,
) -> Cleanup:
    """The files come first, so that no trouble with the index can keep them away."""
    journal, cleanup = Journal(folder), Cleanup()
    with stopping(folder, cleanup):
        if not journal.path.exists():
            if folder.is_dir() and destination.is_unused(folder):
                return cleanup
            raise BocError(f"There is no journal in {folder}; give the folder that `--to` named.")
        with journal.locked():
            records, damaged = journal.read()
            if damaged:
                reason = f"{len(damaged)} of its lines are damaged; move their files back yourself."
                cleanup.skipped.append(Notice(str(journal.path), reason))
            removed = journal.read_folders()
            absent = [path for path in removed if not path.exists()]
            offline = _offline_folders(records, removed, index)
            chosen = [
                b for b in bundles_of(records) if only is None or any(Path(one.path) in only for one in b)
            ]
            remaining, home = {record.aside: record for record in records}, []
            for done, bundle in enumerate(reversed(chosen)):  # of two files from one path, the later wins
                progress("Bringing back", done, len(chosen))
                try:
                    _restore(bundle, folder, offline, cleanup)
                except Refusal as refusal:
                    cleanup.skipped += _notices(bundle, refusal)
                    continue
                for record in bundle:
                    if os.path.lexists(record.path):
                        home.append(remaining.pop(record.aside))
                    elif not record.missed:
                        cleanup.skipped.append(
                            Notice(record.path, f"It is no longer at {folder / record.aside}.")
                        )
                        remaining[record.aside] = replace(record, missed=True)
            cleanup.moves.reverse()
            _restore_folders(removed, absent, cleanup)
            if home:
                index_again(home)
            with suppress(OSError):  # records of files that are back do no harm
                journal.keep_only(remaining.values(), damaged)
    return cleanup


def index_again(pipeline: Pipeline, index_path: Path, records: Sequence[Record]) -> None:
    """Add those files that belong to this index, as a refresh would."""
    catalog, files = pipeline.catalog, {}
    roots, removed = set(catalog.roots()), catalog.removed()
    with catalog.transaction():
        for record in records:
            path = os.fsencode(record.path)
            nearest = next(
                (above for above in walk.lineage(path) if above in roots or above in removed), None
            )
            if nearest is None and record.index == str(index_path):
                # A refresh forgets a root that is gone, as one whose every file was set aside may be.
                roots.add(nearest := os.fsencode(record.root))
                catalog.put_root(nearest, [])
            if nearest in roots and not _is_passed_over(path, nearest):
                with suppress(OSError):
                    files[path] = walk.examine(path)
    pipeline.add_files(files)


def _is_passed_over(path: bytes, root: bytes) -> bool:
    names = path[len(root) :].split(os.fsencode(os.sep))
    return any(name.startswith(b".") or name in walk.CLUTTER for name in names)


def _offline_folders(
    records: Sequence[Record], removed: Collection[Path], index: IndexFolder | None
) -> set[Path]:
    """Folders that look deleted, but are only away: a file put there would make them seem to be back."""
    roots = {Path(record.root) for record in records if record.root != record.path}
    gaps = {
        folder
        for folder in {above for record in records for above in Path(record.path).parents}
        if not walk.has_content(os.fsencode(folder))
    }
    if gaps and index:
        with suppress(BocError), index.catalog() as catalog:
            own, offline = {os.fsencode(record.path) for record in records}, set[Path]()
            suspects = {os.fsencode(gap): gap for gap in gaps}
            for path, *_, online in catalog.files():
                for gap in filter(None, map(suspects.get, walk.lineage(path))) if path not in own else ():
                    if not online or gap in roots:
                        offline.add(gap)
            return offline
    return {root for root in gaps & roots if root not in removed and not root.exists()}


def _restore(bundle: Sequence[Record], folder: Path, offline: Collection[Path], cleanup: Cleanup) -> None:
    """Bring back all of a bundle that lies aside or, with a Refusal, none of it."""
    aside, back = [], list[Record]()
    try:
        for record in bundle:
            moving.clear_up(Path(record.path), place := folder / record.aside, record.token)
            if _exists(place):
                _require_room(record, place, offline)
                aside.append(record)
        for record in aside:
            _move_back(record, place := folder / record.aside)
            back.append(record)
    except OSError as error:
        for record in back:
            with suppress(OSError):  # then the next run brings the rest
                path = Path(record.path)
                moving.move(path, folder / record.aside, record.token, moving.status(path), record.attributes)
        raise Refusal(f"It cannot be moved back from {place} ({error.strerror or error}).") from None
    cleanup.moves += [Move(one.path, one.kept, one.bytes, str(folder / one.aside)) for one in reversed(back)]
    for record in bundle:
        with suppress(OSError):  # at the first folder that is not empty
            for emptied in Path(record.aside).parents[:-1]:
                with suppress(FileNotFoundError):
                    (folder / emptied).rmdir()


def _require_room(record: Record, place: Path, offline: Collection[Path]) -> None:
    path = Path(record.path)
    if os.path.lexists(path):
        raise Refusal(f"Another file has its name now, so it stays at {place}.")
    if not os.path.ismount(record.mount) and not walk.has_content(os.fsencode(record.mount)):
        raise Refusal(f"Its drive is not at {record.mount}, so it stays at {place}.")
    if away := next((above for above in reversed(path.parents) if above in offline), None):
        raise Refusal(f"{away} is offline, so it waits at {place}; if that folder is gone, `boc remove` it.")
    if place.is_symlink() or not place.is_file():
        raise Refusal(f"{place} is no longer a plain file.")


def _move_back(record: Record, place: Path) -> None:
    path, attributes = Path(record.path), Attributes.of(place)
    # The disk that it was set aside on may have rounded its time, but an edit made there keeps its own.
    if attributes != record.attributes and content_digest(place).hex() == record.key:
        attributes = record.attributes
        attributes.give_to(place)
    moving.make_folders(path.parent)
    moving.move(place, path, record.token, moving.status(place), attributes)


def _restore_folders(removed: dict[Path, Attributes], absent: Sequence[Path], cleanup: Cleanup) -> None:
    """Those that came back with a file get their permissions, and the empty folders that they had."""
    for path in sorted(absent):
        with suppress(OSError):
            if path.parent in removed and path.parent.exists():
                path.mkdir(exist_ok=True)
            if path.exists():
                cleanup.emptied.append(str(path))
    for name in reversed(cleanup.emptied):
        removed[Path(name)].give_to(Path(name))
    cleanup.emptied.sort(key=os.fsencode)


def _notices(bundle: Sequence[Record], refusal: Refusal) -> list[Notice]:
    first, *others = bundle
    stays = f"It stays aside with {os.path.basename(first.path)}."
    return [Notice(first.path, str(refusal)), *(Notice(record.path, stays) for record in others)]


def _exists(path: Path) -> bool:
    """Unlike `os.path.lexists`, this does not take a missing permission for a missing file."""
    try:
        path.lstat()
    except (FileNotFoundError, NotADirectoryError):
        return False
    return True
