"""The methods of `Index` that find copies."""

import os
from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING

from bagofcolors.core.errors import UsageError
from bagofcolors.core.results import Decision, Group, Item, Repeat
from bagofcolors.core.threads import Progress, silent
from bagofcolors.facade.base import AnyPath, IndexBase, flatten, folder_of
from bagofcolors.files import walk
from bagofcolors.store import absorbing
from bagofcolors.store.hashes import current_digests

if TYPE_CHECKING:
    from bagofcolors.duplicates.collection import Collection


class DuplicateMethods(IndexBase):
    def duplicates(
        self, *, similar: bool = False, prefer: AnyPath | Iterable[AnyPath] = (), progress: Progress = silent
    ) -> list[Group]:
        """Groups of identical files and copies, each with the file that the others were made from first.

        The index proposes pairs and their files are then compared; what that shows is kept for later calls.
        With `similar`, the groups are instead bursts, brackets and other shots of one moment, the sharpest
        first. Among files that hold the same, one in a folder of `prefer` leads; an earlier folder wins.
        `progress` is told each stage's name, the work done and its total.
        """
        from bagofcolors.duplicates.comparisons import running
        from bagofcolors.duplicates.report import find_groups
        from bagofcolors.duplicates.similar import find_similar

        ours = self._collection(prefer, progress)
        with running(self._folder.path) as run:
            return (find_similar if similar else find_groups)(ours, run, progress)

    def duplicates_against(
        self, other: IndexBase | AnyPath, *, similar: bool = False, progress: Progress = silent
    ) -> list[Repeat]:
        """The images of this index that `other`, an open index or the path of one, repeats.

        These are the pairs that a search would verify as copies; with `similar`, other views of a thing too.
        Each pair's files are compared as in `duplicates`, where both can be read.
        `progress` is told each stage's name, the work done and its total.
        """
        from bagofcolors.duplicates.collection import Collection
        from bagofcolors.duplicates.comparisons import running
        from bagofcolors.duplicates.repeats import find_repeats

        with folder_of(other) as folder, self._folder.reading() as view, folder.reading() as other_view:
            if "local" in view[1].channels and "local" in other_view[1].channels:
                absorbing.require_same_model(self._folder, folder)
            ours, theirs = Collection(*view), Collection(*other_view)
        with running(self._folder.path) as run:
            return find_repeats(ours, theirs, similar, run, progress)

    def review(
        self,
        members: Iterable[Item] | None,
        *,
        keep: Item | None = None,
        not_copy: Item | None = None,
        spare: Item | None = None,
        forget: bool = False,
    ) -> None:
        """Record a person's decision on the `members` of a group, which `duplicates` and `clean` then obey.

        `keep` is the member that is to lead, and `not_copy` one that is never again to be grouped with the
        others; neither is ever removable. `spare` is one that may go although it is not known to be a mere
        copy, such as a similar shot; the last file of a group cannot be marked so. With `forget` that
        decision is taken back instead or, if none is named, every decision among the members; with None
        for them, every decision in the index.
        """
        from bagofcolors.duplicates import choices

        items = None if members is None else list(members)
        if not (keep or not_copy or spare or forget):
            raise UsageError("Say what was decided: give keep, not_copy, spare or forget.")
        with self._folder.writing() as catalog, catalog.transaction():
            if not forget:
                for item, record in (
                    (keep, choices.keep),
                    (not_copy, choices.part),
                    (spare, choices.mark_spare),
                ):
                    if item:
                        record(catalog, item, items or ())
                return
            if keep:
                choices.withdraw(catalog, keep, "keep")
            if spare:
                choices.withdraw(catalog, spare, "spare")
            if not_copy or not (keep or spare):
                choices.forget(catalog, [not_copy] if not_copy else items, items)

    def choices(self) -> list[Decision]:
        """The indexed files about which `review` has recorded something, in order of path."""
        from bagofcolors.duplicates.report import find_decisions

        return find_decisions(self._collection(()))

    def _groups_to_clean(
        self,
        identical: bool,
        prefer: AnyPath | Iterable[AnyPath],
        progress: Progress = silent,
    ) -> list[Group]:
        """The groups of copies, and one for each other file that was marked as spare."""
        from bagofcolors.duplicates.comparisons import running
        from bagofcolors.duplicates.report import find_groups, find_identical, find_marked

        ours = self._collection(prefer, progress)
        if identical:  # which needs no picture to be decoded
            return find_identical(ours)
        with running(self._folder.path) as run:
            groups = find_groups(ours, run, progress)
        return groups + find_marked(ours, groups)

    def _identical_groups(self, prefer: AnyPath | Iterable[AnyPath] = ()) -> list[Group]:
        return self._groups_to_clean(True, prefer)

    def _collection(self, prefer: AnyPath | Iterable[AnyPath], progress: Progress = silent) -> "Collection":
        from bagofcolors.duplicates.collection import Collection
        from bagofcolors.files.companions import role_of

        folders = []
        for folder in flatten([prefer]):
            if not os.path.isdir(walk.absolute(folder)):
                raise UsageError(f"There is no folder {os.fsdecode(folder)} to prefer; check its spelling.")
            folders += sorted(walk.spellings(folder))
        with self._folder.catalog() as catalog:
            videos = [one for one in catalog.other_files() if one.online and role_of(one.path) == "video"]
        # Only a video whose size recurs can have a twin, so no other is read.
        sizes = Counter(one.found.size for one in videos)
        wanted = (one.path for one in videos if one.digest or (one.found.size and sizes[one.found.size] > 1))
        hashed = current_digests(self._folder, wanted, progress)
        with self._folder.reading() as view:
            return Collection(*view, hashed, folders)
