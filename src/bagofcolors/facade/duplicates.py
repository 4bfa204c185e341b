"""The methods of `Index` that find copies."""

from bagofcolors.facade.base import AnyPath, IndexBase, folder_of
from bagofcolors.results import Group, Repeat
from bagofcolors.store import absorbing
from bagofcolors.threads import Progress, silent


class DuplicateMethods(IndexBase):
    def duplicates(self, *, progress: Progress = silent) -> list[Group]:
        """Groups of identical files and edited copies."""
        from bagofcolors.duplicates.report import Inventory, find_groups

        with self._folder.reading() as view:
            ours = Inventory(*view)
        return find_groups(ours, progress)

    def duplicates_against(self, other: IndexBase | AnyPath, *, progress: Progress = silent) -> list[Repeat]:
        """The images of this index that the other one repeats."""
        from bagofcolors.duplicates.report import Inventory, find_repeats

        with folder_of(other) as folder, self._folder.reading() as view, folder.reading() as other_view:
            if "local" in view[1].channels and "local" in other_view[1].channels:
                absorbing.require_same_model(self._folder, folder)
            ours, theirs = Inventory(*view), Inventory(*other_view)
        return find_repeats(ours, theirs, progress)
