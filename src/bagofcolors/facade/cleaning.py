"""The methods of `Index` that compare whole folders, set spare files aside and bring them back."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from bagofcolors.core.errors import UsageError
from bagofcolors.core.results import Audit, Cleanup, HeldFolder, Member, Move, Notice
from bagofcolors.core.threads import Progress, silent
from bagofcolors.facade.base import AnyPath, flatten
from bagofcolors.facade.duplicates import DuplicateMethods
from bagofcolors.facade.searching import SearchingMethods
from bagofcolors.files import walk

if TYPE_CHECKING:
    from bagofcolors.cleaning.checks import Bundle
    from bagofcolors.cleaning.journal import Record
    from bagofcolors.cleaning.planning import Plan
    from bagofcolors.duplicates.emptying import Emptier

Paths = AnyPath | Iterable[AnyPath]
Survey = tuple[Iterable[bytes], dict[bytes, str]]  # the files to sum up, and why some of them stay


class CleaningMethods(DuplicateMethods, SearchingMethods):
    def duplicate_folders(self, *, prefer: Paths = (), progress: Progress = silent) -> list[HeldFolder]:
        """The topmost folders of which more than half, by bytes, is held elsewhere; the largest gain first.

        Every file counts, documents too. Of two folders that hold each other only one is listed, and never
        one in a folder that you `prefer`. `progress` is told each stage's name, the work done and its total.
        """
        from bagofcolors.duplicates.folders import find_held_folders

        preferred = flatten([prefer])
        emptier = self._emptier(None, False, preferred, progress)
        return find_held_folders(emptier, self._roots(), list(map(walk.absolute, preferred)), progress)

    def clean(
        self,
        to: AnyPath | None = None,
        *,
        folders: Paths = (),
        identical: bool = False,
        prefer: Paths = (),
        only: Paths | None = None,
        progress: Progress = silent,
    ) -> Cleanup:
        """Move the removable copies and their companions into the folder `to`; without it, only list them.

        Nothing is deleted or overwritten, and `undo_clean` brings the files back. With `folders`, only files
        under those move, of any kind, in favour of files elsewhere; a folder that is emptied goes too. With
        `identical`, only files with the same bytes as the kept one move. Of files that hold the same, the
        one in a folder that you `prefer` is kept. `only` narrows the work to those paths and what must go
        with them. `progress` is told each stage's name, the work done and its total.

        The result lists the moves, and each file that had to stay with the reason. A full disk ends the
        run with a BocError, and the files moved until then can be brought back as ever.
        """
        from bagofcolors.cleaning import aside, planning

        wanted = None if only is None else {os.fspath(path): _spellings([path]) for path in flatten([only])}
        folder = None if to is None else self._require_set_aside_folder(to)
        preferred, plan = flatten([prefer]), planning.Plan(self._folder)
        tops = self._folders_to_empty(flatten([folders]), preferred, folder)
        if folder:
            aside.recover(self._folder, folder)
        files, reasons = self._plan(plan, tops, identical, preferred, progress)
        cleanup, bundles = Cleanup(skipped=plan.skipped), plan.bundles()
        if wanted is not None:
            bundles = _narrowed(bundles, wanted, cleanup)
        if not folder:
            aside.rehearse(self._folder, bundles, tops, cleanup)
        elif bundles or (tops and folder.exists()):
            aside.set_aside(self._folder, bundles, tops, folder, cleanup, progress)
        if wanted is not None:  # a plan's litter goes with its folder
            gone = {move.path for move in cleanup.moves}
            cleanup.skipped = [notice for notice in cleanup.skipped if notice.path not in gone]
        if tops or (cleanup.moves and not folder):
            summed = tops or planning.losing_folders(self._roots(), cleanup)
            cleanup.folders = planning.summarize(summed, files, reasons, cleanup)
        return cleanup

    def undo_clean(
        self, folder: AnyPath, *, only: Paths | None = None, progress: Progress = silent
    ) -> Cleanup:
        """Put the files that `clean` set aside in `folder` back where they were, and index them again.

        `only` narrows the work to the files that came from those paths, with all that went with them, and
        `progress` is as for `clean`. The result lists the moves that were undone. A file whose old name is
        taken, or whose old folder is offline, stays aside and is listed as skipped.
        """
        from bagofcolors.cleaning import undo

        def index_again(records: Sequence["Record"]) -> None:
            with self._writing(progress=progress) as pipeline:
                undo.index_again(pipeline, self._folder.path, records)

        wanted = None if only is None else _spellings(flatten([only]))
        return undo.bring_back(_absolute(folder), wanted, self._folder, index_again, progress)

    def set_aside(self, folder: AnyPath) -> list[Move]:
        """The files that `clean` has moved into `folder` and that are there now.

        A folder that `clean` would refuse raises its error.
        """
        from bagofcolors.cleaning import undo

        return undo.listed(self._require_set_aside_folder(folder))

    def missing(self, paths: Paths, *, progress: Progress = silent) -> Audit:
        """Whether the collection holds each file at or under `paths`, such as a card, a phone or an old disk.

        A file is held if one outside those paths, which is read now, has all that it has. Nothing is
        indexed or written. `progress` is told each stage's name, the work done and its total.
        """
        from bagofcolors.duplicates.audit import CANDIDATES, Auditor

        tops = _topmost(flatten([paths]))
        if absent := next((top for top in tops if not os.path.lexists(top)), None if tops else b"to check"):
            raise UsageError(f"There is no file or folder {os.fsdecode(absent)}; check its spelling.")
        with self._folder.catalog() as catalog:
            auditor = Auditor(catalog, tops, lambda path: self.search(path, CANDIDATES))
        return auditor.audit(progress)

    def _plan(
        self,
        plan: "Plan",
        tops: Sequence[bytes],
        identical: bool,
        prefer: Sequence[AnyPath],
        progress: Progress,
    ) -> Survey:
        from bagofcolors.duplicates.twins import Digests
        from bagofcolors.files.census import take_census
        from bagofcolors.files.places import Places

        with self._folder.catalog() as catalog:
            files = [path for path, *_ in catalog.files()]
            reviewed = bool(catalog.choices("spare"))
        reasons: dict[bytes, str] = {}
        if tops:
            census = take_census(filter(os.path.isdir, tops))
            emptier = self._emptier(set(census.files.values()), identical, prefer, progress)
            plan.add_emptying(emptying := emptier.judge(census), emptier.twins.digest)
            files, reasons = [*census.files, *census.problems], emptying.reasons
        if reviewed or not tops:
            groups = self._groups_to_clean(identical, prefer, progress)
            members = [member for group in groups for member in group.members]
            going = [member for member in members if member.removable]
            if tops:
                inside = set(map(os.fsdecode, files))
                going = [
                    m for m in going if m.choice == "spare" and m.path in inside and m.held_by not in inside
                ]
            else:
                reasons = {os.fsencode(m.path): _why_it_stays(m) for m in members if m.path}
            plan.add_groups(groups, Places(self._roots(), digest=Digests(self._folder).required), going)
        return files, reasons

    def _emptier(
        self, sizes: set[int] | None, identical: bool, prefer: Sequence[AnyPath], progress: Progress
    ) -> "Emptier":
        """For files of those sizes, or of any."""
        from bagofcolors.duplicates.comparisons import running
        from bagofcolors.duplicates.emptying import Emptier
        from bagofcolors.duplicates.report import families_of
        from bagofcolors.duplicates.twins import Digests, Twins
        from bagofcolors.files.places import Places

        ours, digests, roots = (
            self._collection(prefer, progress=progress),
            Digests(self._folder),
            self._roots(),
        )
        with running(self._folder.path) as run:
            families = [] if identical else families_of(ours, run, progress)
        with self._folder.catalog() as catalog:
            twins = Twins(catalog, digests, list(map(walk.absolute, prefer)))
        recurring = {size for size, count in Counter(twins.sizes.values()).items() if count > 1}
        wanted = recurring if sizes is None else recurring & sizes
        digests.read((path for path, size in twins.sizes.items() if size in wanted), progress)
        # Whoever names a folder to empty does not mean it as a label, so every other is preferred.
        places = Places(roots, roots, digests.required)
        return Emptier(ours, families, twins, places)

    def _folders_to_empty(
        self, folders: Sequence[AnyPath], prefer: Sequence[AnyPath], to: Path | None
    ) -> list[bytes]:
        from bagofcolors.cleaning.journal import Journal

        tops, roots = _topmost(folders), self._roots()
        for top in tops:
            name = os.fsdecode(top)
            if not os.path.isdir(top):
                if not (to and Path(name) in Journal(to).read_folders()):  # or else it was emptied already
                    raise UsageError(f"There is no folder {name}; check its spelling.")
            elif not any(walk.is_under(top, root) or walk.is_under(root, top) for root in roots):
                raise UsageError(f"{name} is not in the index; add it with `boc index` first.")
            for one in map(walk.absolute, prefer):
                if walk.is_under(one, top) or walk.is_under(top, one):
                    raise UsageError(f"{name} cannot be emptied while {os.fsdecode(one)} is preferred.")
        return tops

    def _roots(self) -> list[bytes]:
        with self._folder.catalog() as catalog:
            return list(catalog.roots())

    def _require_set_aside_folder(self, to: AnyPath) -> Path:
        """The folder's absolute path, if files may be set aside there. Nothing is created."""
        from bagofcolors.cleaning.destination import require_fit

        folder = _absolute(to)
        with self._folder.catalog() as catalog:
            require_fit(folder, catalog, self._folder.path)
        return folder


def undo_clean(folder: AnyPath, *, progress: Progress = silent) -> Cleanup:
    """Put back the files that were set aside in `folder` although their index is lost or damaged.

    Otherwise use `Index.undo_clean`, which also explains `progress`.
    """
    from bagofcolors.cleaning import undo

    return undo.bring_back(_absolute(folder), None, None, lambda _: None, progress)


def _why_it_stays(member: Member) -> str:
    if member.relation == "best":
        return "It is the one that is kept."
    return member.note or ("It is an edit." if member.checked else "It could not be compared.")


def _narrowed(bundles: Sequence["Bundle"], wanted: dict[str, set[Path]], cleanup: Cleanup) -> list["Bundle"]:
    named = set[Path]().union(*wanted.values())
    chosen = [bundle for bundle in bundles if any(spare.file.path in named for spare in bundle.spares)]
    cleanup.skipped = [notice for notice in cleanup.skipped if Path(notice.path or "") in named]
    found = {spare.file.path for bundle in chosen for spare in bundle.spares}
    found.update(Path(notice.path or "") for notice in cleanup.skipped)
    others = (path for path, spellings in wanted.items() if found.isdisjoint(spellings))
    cleanup.skipped += [Notice(path, "It is not a removable copy.") for path in others]
    return chosen


def _topmost(paths: Iterable[AnyPath]) -> list[bytes]:
    tops = set(map(walk.absolute, paths))
    return sorted(top for top in tops if tops.isdisjoint(walk.lineage(top)[1:]))


def _absolute(path: AnyPath) -> Path:
    return Path(os.fsdecode(walk.absolute(path)))


def _spellings(paths: Iterable[AnyPath]) -> set[Path]:
    return {Path(os.fsdecode(spelling)) for path in paths for spelling in walk.spellings(path)}
