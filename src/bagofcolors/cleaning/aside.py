"""Carrying a plan out, or only trying it."""

import os
import uuid
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from bagofcolors.cleaning import destination, moving
from bagofcolors.cleaning.checks import Bundle, Inspector, Refusal
from bagofcolors.cleaning.journal import Journal, Record, bundles_of
from bagofcolors.cleaning.moving import Attributes
from bagofcolors.cleaning.stopping import stopping
from bagofcolors.core.results import Cleanup, Move, Notice
from bagofcolors.core.threads import Progress
from bagofcolors.files import walk
from bagofcolors.files.census import take_census
from bagofcolors.files.identity import file_digest
from bagofcolors.files.walk import Found
from bagofcolors.store.catalog import Catalog
from bagofcolors.store.folder import IndexFolder


def rehearse(index: IndexFolder, bundles: Iterable[Bundle], tops: Sequence[bytes], cleanup: Cleanup) -> None:
    """`tops` are the folders that are to be emptied."""
    inspector = Inspector(trusts_times=True)
    for bundle in bundles:
        with index.catalog() as catalog:
            try:
                inspector.confirm(catalog, bundle)
                cleanup.moves += [
                    Move(str(one.file.path), str(one.kept.path), one.bytes) for one in bundle.spares
                ]
            except (Refusal, OSError) as error:
                cleanup.skipped += _notices(bundle, error)
    folders, litter = _emptied(tops, cleanup.moves, planned=True)
    cleanup.moves += litter
    cleanup.emptied += map(os.fsdecode, sorted(folders))


def recover(index: IndexFolder, folder: Path) -> None:
    """Finish or take back a move at which an earlier run was stopped."""
    journal = Journal(folder)
    with stopping(folder, Cleanup()):
        if journal.path.exists():
            with journal.locked(), index.writing() as catalog:
                for records in bundles_of(journal.read()[0]):
                    with suppress(OSError):  # they stay in the journal, for an undo to report
                        _conclude(catalog, records, folder, None)


def set_aside(
    index: IndexFolder,
    bundles: Sequence[Bundle],
    tops: Sequence[bytes],
    folder: Path,
    cleanup: Cleanup,
    progress: Progress,
) -> None:
    journal = Journal(folder)
    with stopping(folder, cleanup):
        moving.make_folders(folder)
        with journal.locked(), index.writing() as catalog, stopping(folder, cleanup):
            destination.require_fit(folder, catalog, index.path)  # it may have been indexed meanwhile
            mover = _Mover(catalog, journal, index.path)
            journal.begin()
            for done, bundle in enumerate(bundles):
                catalog.release()
                progress("Setting aside", done, len(bundles))
                try:
                    cleanup.moves += mover.move(bundle)
                except (Refusal, OSError) as error:
                    if getattr(error, "errno", None) in moving.DISK_FULL:
                        raise
                    cleanup.skipped += _notices(bundle, error)
            if tops:
                mover.remove_emptied(tops, cleanup)


class _Mover:
    def __init__(self, catalog: Catalog, journal: Journal, index_path: Path) -> None:
        self._catalog, self._journal, self._index_path = catalog, journal, index_path
        self._inspector = Inspector(trusts_times=False)
        self._roots = {Path(os.fsdecode(root)) for root in catalog.roots()}
        self._depth = destination.shared_depth(self._roots)

    def move(self, bundle: Bundle) -> list[Move]:
        founds, kept_founds = zip(*self._inspector.confirm(self._catalog, bundle), strict=True)
        moves = [Move(str(one.file.path), str(one.kept.path), one.bytes) for one in bundle.spares]
        return self._carry(moves, [one.file.key for one in bundle.spares], founds, kept_founds)

    def remove_emptied(self, tops: Sequence[bytes], cleanup: Cleanup) -> None:
        """Also those that an interrupted run emptied. Their litter is set aside, like any file."""
        earlier = [Move(record.path, record.kept, record.bytes) for record in self._journal.read()[0]]
        folders, litter = _emptied(tops, earlier, planned=False)
        for move in litter:
            with suppress(Refusal, OSError):  # then its folder stays
                found = moving.status(Path(move.path))
                cleanup.moves += self._carry([move], [file_digest(move.path).hex()], [found], None)
        self._journal.note_folders(Path(os.fsdecode(folder)) for folder in folders)
        for folder in reversed(folders):
            with suppress(OSError):
                os.rmdir(folder)
                cleanup.emptied.append(os.fsdecode(folder))
        cleanup.emptied.sort(key=os.fsencode)

    def _carry(
        self,
        moves: Sequence[Move],
        keys: Sequence[str],
        founds: Sequence[Found],
        kept: Sequence[Found] | None,
    ) -> list[Move]:
        folder, records, name = self._journal.folder, list[Record](), uuid.uuid4().hex
        taken: set[Path] = set()
        for move, key in zip(moves, keys, strict=True):
            place = destination.free_place(folder, destination.mirrored(Path(move.path), self._depth), taken)
            taken.add(place)
            records.append(self._record(move, key, place, name if len(moves) > 1 else ""))
        self._journal.append(records)
        try:
            for record, found in zip(records, founds, strict=True):
                moving.move(Path(record.path), folder / record.aside, record.token, found, record.attributes)
        finally:
            stay_aside = _conclude(self._catalog, records, folder, kept)
        if not stay_aside:
            raise Refusal(
                f"The file to keep, {moves[0].kept}, changed or went during the move, so it was put back."
            )
        return [Move(one.path, one.kept, one.bytes, str(folder / one.aside)) for one in records]

    def _record(self, move: Move, key: str, place: Path, bundle: str) -> Record:
        path = Path(move.path)
        return Record(
            path=move.path,
            aside=place.relative_to(self._journal.folder).as_posix(),
            kept=move.kept,
            bytes=move.bytes,
            key=key,
            attributes=Attributes.of(path),
            mount=str(next(filter(os.path.ismount, path.resolve().parents), path.anchor)),
            index=str(self._index_path),
            root=str(next((above for above in (path, *path.parents) if above in self._roots), path)),
            token=uuid.uuid4().hex,
            bundle=bundle,
        )


def _conclude(
    catalog: Catalog, records: Sequence[Record], folder: Path, kept: Sequence[Found] | None
) -> bool:
    """Drop the files of a bundle that has moved from the index, and say whether they stay aside.

    They go back if only some have moved, or if a kept file is gone now: another run may have set that one
    aside in favour of this one, or the two may have been one file after all. `kept` has the statuses that
    the kept files must still have; it is None for an earlier run's move.
    """
    for record in records:
        moving.clear_up(Path(record.path), folder / record.aside, record.token)
    aside = [record for record in records if (folder / record.aside).is_file()]
    away = [record for record in aside if not os.path.lexists(record.path)]  # or a new file has the name
    listed = [record for record in away if _is_listed(catalog, record)]
    split = any(os.path.lexists(one.path) and not (folder / one.aside).is_file() for one in records)
    if kept is None:
        forsaken = not all(os.path.exists(record.kept) for record in listed)
    else:
        forsaken = not all(map(_is_as_it_was, records, kept))
    if split or forsaken:
        for record in away:
            place = folder / record.aside
            moving.move(place, Path(record.path), record.token, moving.status(place), record.attributes)
        return False
    if listed:
        with catalog.transaction():
            for record in listed:
                catalog.drop_file(os.fsencode(record.path))
    return bool(aside)


def _is_listed(catalog: Catalog, record: Record) -> bool:
    path = os.fsencode(record.path)
    if digest := catalog.digest_of_file(path):
        return digest.hex() == record.key
    return bool(catalog.files_in(*os.path.split(path)))


def _is_as_it_was(record: Record, found: Found) -> bool:
    return os.path.isfile(record.kept) and moving.status(Path(record.kept)) == found


def _emptied(
    tops: Sequence[bytes], moves: Sequence[Move], *, planned: bool
) -> tuple[list[bytes], list[Move]]:
    """The folders in which the moves leave only litter, each before those inside it; and that litter."""
    census = take_census(filter(os.path.isdir, tops))
    going = {os.fsencode(move.path): os.path.dirname(move.kept) for move in moves}
    left = (census.files.keys() - (going if planned else ())) | census.problems.keys()
    occupied = {above for path in left for above in walk.lineage(path)}
    holders = {above: kept for path, kept in going.items() for above in walk.lineage(path)[1:]}
    emptied: dict[bytes, str] = {}
    for folder in census.folders:
        holder = holders.get(folder) or emptied.get(os.path.dirname(folder))
        if holder and folder not in occupied and not os.path.ismount(folder):
            emptied[folder] = holder
    litter = [
        Move(os.fsdecode(path), emptied[os.path.dirname(path)], size)
        for path, size in census.litter.items()
        if os.path.dirname(path) in emptied and not os.path.islink(path)
    ]
    return list(emptied), litter


def _notices(bundle: Bundle, error: Exception) -> list[Notice]:
    cause = f"It cannot be moved ({error.strerror or error})." if isinstance(error, OSError) else str(error)
    first, *others = (spare.file.path for spare in bundle.spares)
    return [
        Notice(str(first), cause),
        *(Notice(str(path), f"It stays with {first.name}.") for path in others),
    ]
