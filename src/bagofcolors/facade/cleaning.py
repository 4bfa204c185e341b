"""The methods of `Index` that set spare copies aside and bring them back."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from bagofcolors.core.results import Cleanup, Notice
from bagofcolors.core.threads import Progress, silent
from bagofcolors.facade.base import AnyPath, flatten
from bagofcolors.facade.duplicates import DuplicateMethods
from bagofcolors.files import walk

if TYPE_CHECKING:
    from bagofcolors.cleaning.checks import Spare
    from bagofcolors.cleaning.journal import Record


class CleaningMethods(DuplicateMethods):
    def clean(
        self,
        to: AnyPath | None = None,
        *,
        identical: bool = False,
        prefer: AnyPath | Iterable[AnyPath] = (),
        only: AnyPath | Iterable[AnyPath] | None = None,
        progress: Progress = silent,
    ) -> Cleanup:
        """Move the removable copies into the folder `to`; without it, only say which those are.

        Nothing is deleted or overwritten, and `undo_clean` brings the files back. With `identical`, only
        files with the same bytes as the kept one move. Of files that hold the same, the one in a folder
        that you `prefer` is kept. `only` narrows the work to those paths. `progress` is told each stage's
        name, the work done and its total.

        The result lists the moves, and each file that had to stay with the reason. A full disk ends the
        run with a BocError, and the files moved until then can be brought back as ever.
        """
        from bagofcolors.cleaning import aside

        wanted = None if only is None else {os.fspath(path): _spellings([path]) for path in flatten([only])}
        folder = None if to is None else self._require_set_aside_folder(to)
        if folder:
            aside.recover(self._folder, folder)
        spares = self._spares(identical, flatten([prefer]), progress)
        cleanup = Cleanup()
        if wanted is not None:
            named = set[Path]().union(*wanted.values())
            spares = [spare for spare in spares if spare.file.path in named]
            found = {spare.file.path for spare in spares}
            others = (path for path, spellings in wanted.items() if found.isdisjoint(spellings))
            cleanup.skipped += [Notice(path, "It is not a removable copy.") for path in others]
        if not folder:
            aside.plan(self._folder, spares, cleanup)
        elif spares:
            aside.set_aside(self._folder, spares, folder, cleanup, progress)
        return cleanup

    def undo_clean(
        self, folder: AnyPath, *, only: AnyPath | Iterable[AnyPath] | None = None, progress: Progress = silent
    ) -> Cleanup:
        """Put the files that `clean` set aside in `folder` back where they were, and index them again.

        `only` narrows the work to the files that came from those paths, and `progress` is as for `clean`.
        The result lists the moves that were undone. A file whose old name is taken stays in the folder,
        and is listed as skipped.
        """
        from bagofcolors.cleaning import undo

        def index_again(records: Sequence["Record"]) -> None:
            with self._writing(progress=progress) as pipeline:
                undo.index_again(pipeline, self._folder.path, records)

        wanted = None if only is None else _spellings(flatten([only]))
        return undo.bring_back(_absolute(folder), wanted, index_again, progress)

    def _spares(self, identical: bool, prefer: Sequence[AnyPath], progress: Progress) -> list["Spare"]:
        from bagofcolors.cleaning.aside import spares_of

        if identical:  # which needs no look at any pixels
            return spares_of(self._identical_groups(prefer=prefer))
        return spares_of(self.duplicates(prefer=prefer, progress=progress))

    def _require_set_aside_folder(self, to: AnyPath) -> Path:
        """The folder's absolute path, if files may be set aside there. Nothing is created."""
        from bagofcolors.cleaning.destination import require_fit

        folder = _absolute(to)
        with self._folder.catalog() as catalog:
            require_fit(folder, catalog, self._folder.path)
        return folder


def _absolute(path: AnyPath) -> Path:
    return Path(os.fsdecode(walk.absolute(path)))


def _spellings(paths: Iterable[AnyPath]) -> set[Path]:
    return {Path(os.fsdecode(spelling)) for path in paths for spelling in walk.spellings(path)}
