"""Bringing files back from the folder in which they were set aside."""

import os
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from bagofcolors.cleaning import moving
from bagofcolors.cleaning.checks import Refusal
from bagofcolors.cleaning.journal import LOCK, Journal, Record
from bagofcolors.cleaning.moving import Attributes
from bagofcolors.cleaning.stopping import stopping
from bagofcolors.core.errors import BocError
from bagofcolors.core.results import Cleanup, Move, Notice
from bagofcolors.core.threads import Progress
from bagofcolors.files import walk
from bagofcolors.files.identity import content_digest
from bagofcolors.indexing import tasks
from bagofcolors.indexing.pipeline import Pipeline


def bring_back(
    folder: Path,
    only: Collection[Path] | None,
    index_again: Callable[[Sequence[Record]], None],
    progress: Progress,
) -> Cleanup:
    """The files come first, so that no trouble with the index can keep them away."""
    journal, cleanup = Journal(folder), Cleanup()
    with stopping(folder, cleanup):
        if not journal.path.exists():
            if folder.is_dir() and set(os.listdir(folder)) <= {LOCK}:  # a run was stopped before it began
                return cleanup
            raise BocError(f"There is no journal in {folder}; give the folder that `--to` named.")
        with journal.locked():
            records, damaged = journal.read()
            if damaged:
                reason = f"{len(damaged)} of its lines are damaged; move their files back yourself."
                cleanup.skipped.append(Notice(str(journal.path), reason))
            chosen = [record for record in records if only is None or Path(record.path) in only]
            remaining, home = {record.aside: record for record in records}, []
            for done, record in enumerate(reversed(chosen)):  # of two files from one path, the later wins
                progress("Bringing back", done, len(chosen))
                try:
                    if _restore(record, folder, cleanup):
                        home.append(remaining.pop(record.aside))
                    else:
                        remaining[record.aside] = replace(record, missed=True)
                except Refusal as refusal:
                    cleanup.skipped.append(Notice(record.path, str(refusal)))
            cleanup.moves.reverse()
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
            if nearest in roots:
                with suppress(OSError):
                    files[path] = tasks.File(path, walk.examine(path))
    pipeline.run(files.values(), len(files))


def _restore(record: Record, folder: Path, cleanup: Cleanup) -> bool:
    """Whether the file is at its old path now, and not missing. Raises a Refusal if it must stay aside."""
    path, place = Path(record.path), folder / record.aside
    try:
        moving.clear_up(path, place, record.token)
        if _exists(place):
            _move_back(record, place)
            cleanup.moves.append(Move(record.path, record.kept, record.bytes, str(place)))
    except OSError as error:
        raise Refusal(f"It cannot be moved back from {place} ({error.strerror or error}).") from None
    with suppress(OSError):  # at the first folder that is not empty
        for emptied in Path(record.aside).parents[:-1]:
            with suppress(FileNotFoundError):
                (folder / emptied).rmdir()
    if os.path.lexists(path):
        return True
    if not record.missed:
        cleanup.skipped.append(Notice(record.path, f"It is no longer at {place}."))
    return False


def _move_back(record: Record, place: Path) -> None:
    path = Path(record.path)
    if os.path.lexists(path):
        raise Refusal(f"Another file has its name now, so it stays at {place}.")
    if not os.path.ismount(record.mount) and not walk.has_content(os.fsencode(record.mount)):
        raise Refusal(f"Its drive is not at {record.mount}, so it stays at {place}.")
    if place.is_symlink() or not place.is_file():
        raise Refusal(f"{place} is no longer a plain file.")
    attributes = Attributes.of(place)
    # The disk that it was set aside on may have rounded its time, but an edit made there keeps its own.
    if attributes != record.attributes and content_digest(place).hex() == record.key:
        attributes = record.attributes
        attributes.give_to(place)
    moving.make_folders(path.parent)
    moving.move(place, path, record.token, moving.status(place), attributes)


def _exists(path: Path) -> bool:
    """Unlike `os.path.lexists`, this does not take a missing permission for a missing file."""
    try:
        path.lstat()
    except (FileNotFoundError, NotADirectoryError):
        return False
    return True
