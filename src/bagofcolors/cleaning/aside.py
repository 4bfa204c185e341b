"""The plan, and carrying it out."""

import os
import uuid
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from bagofcolors.cleaning import destination, moving
from bagofcolors.cleaning.checks import File, Inspector, Refusal, Spare, is_indexed
from bagofcolors.cleaning.journal import Journal, Record
from bagofcolors.cleaning.moving import Attributes
from bagofcolors.cleaning.stopping import stopping
from bagofcolors.core.results import Cleanup, Group, Move, Notice
from bagofcolors.core.threads import Progress
from bagofcolors.files import walk
from bagofcolors.files.walk import Found
from bagofcolors.store.catalog import Catalog
from bagofcolors.store.folder import IndexFolder


def spares_of(groups: Iterable[Group]) -> list[Spare]:
    return [
        Spare(File(Path(member.path), member.key), File(Path(first.path), first.key), member.bytes)
        for first, *others in (group.members for group in groups)
        for member in others
        if member.removable and member.path and first.path
    ]


def plan(index: IndexFolder, spares: Iterable[Spare], cleanup: Cleanup) -> None:
    inspector = Inspector(trusts_times=True)
    for spare in spares:
        with index.catalog() as catalog:
            try:
                inspector.confirm(catalog, spare)
                cleanup.moves.append(Move(str(spare.file.path), str(spare.kept.path), spare.bytes))
            except (Refusal, OSError) as error:
                cleanup.skipped.append(_notice(spare, error))


def recover(index: IndexFolder, folder: Path) -> None:
    """Finish or take back a move at which an earlier run was stopped."""
    journal = Journal(folder)
    with stopping(folder, Cleanup()):
        if journal.path.exists():
            with journal.locked(), index.writing() as catalog:
                for record in journal.read()[0]:
                    with suppress(OSError):  # it stays in the journal, for an undo to report
                        _conclude(catalog, record, folder / record.aside, None)


def set_aside(
    index: IndexFolder, spares: Sequence[Spare], folder: Path, cleanup: Cleanup, progress: Progress
) -> None:
    journal = Journal(folder)
    with stopping(folder, cleanup):
        moving.make_folders(folder)
        with journal.locked(), index.writing() as catalog, stopping(folder, cleanup):
            destination.require_fit(folder, catalog, index.path)  # it may have been indexed meanwhile
            mover = _Mover(catalog, journal, index.path)
            journal.begin()
            for done, spare in enumerate(spares):
                catalog.release()
                progress("Setting aside", done, len(spares))
                try:
                    cleanup.moves.append(mover.move(spare))
                except (Refusal, OSError) as error:
                    if getattr(error, "errno", None) in moving.DISK_FULL:
                        raise
                    cleanup.skipped.append(_notice(spare, error))


class _Mover:
    def __init__(self, catalog: Catalog, journal: Journal, index_path: Path) -> None:
        self._catalog, self._journal, self._index_path = catalog, journal, index_path
        self._inspector = Inspector(trusts_times=False)
        self._roots = {Path(os.fsdecode(root)) for root in catalog.roots()}
        self._depth = destination.shared_depth(self._roots)

    def move(self, spare: Spare) -> Move:
        found, kept_found = self._inspector.confirm(self._catalog, spare)
        path, kept = spare.file.path, spare.kept.path
        place = destination.free_place(self._journal.folder, destination.mirrored(path, self._depth))
        record = self._record(spare, place)
        self._journal.append(record)
        try:
            moving.move(path, place, record.token, found, record.attributes)
        finally:
            stays_aside = _conclude(self._catalog, record, place, kept_found)
        if not stays_aside:
            raise Refusal(f"The file to keep, {kept}, changed or went during the move, so it was put back.")
        return Move(str(path), str(kept), spare.bytes, str(place))

    def _record(self, spare: Spare, place: Path) -> Record:
        path = spare.file.path
        return Record(
            path=str(path),
            aside=place.relative_to(self._journal.folder).as_posix(),
            kept=str(spare.kept.path),
            bytes=spare.bytes,
            key=spare.file.key,
            attributes=Attributes.of(path),
            mount=str(next(filter(os.path.ismount, path.resolve().parents), path.anchor)),
            index=str(self._index_path),
            root=str(next((above for above in (path, *path.parents) if above in self._roots), path)),
            token=uuid.uuid4().hex,
        )


def _conclude(catalog: Catalog, record: Record, place: Path, kept_found: Found | None) -> bool:
    """Drop a file that has moved from the index, and say whether it stays aside.

    It goes back if the kept file is gone now: another run may have set that one aside in favour of this
    one, or the two may have been one file after all.
    """
    path = Path(record.path)
    moving.clear_up(path, place, record.token)
    if not is_indexed(catalog, File(path, record.key)) or not place.is_file():
        return place.is_file()
    if os.path.lexists(path):  # a new file has taken the name already
        return True
    if not _is_as_it_was(os.fsencode(record.kept), kept_found):
        moving.move(place, path, record.token, moving.status(place), record.attributes)
        return False
    with catalog.transaction():
        catalog.drop_file(os.fsencode(path))
    return True


def _is_as_it_was(path: bytes, found: Found | None) -> bool:
    return os.path.isfile(path) and (found is None or walk.examine(path) == found)


def _notice(spare: Spare, error: Exception) -> Notice:
    cause = f"It cannot be moved ({error.strerror or error})." if isinstance(error, OSError) else str(error)
    return Notice(str(spare.file.path), cause)
