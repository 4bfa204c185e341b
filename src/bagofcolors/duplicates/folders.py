"""The topmost folders that are wholly or mostly held elsewhere."""

import heapq
import os
from collections import ChainMap, Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from bagofcolors.core.results import HeldFolder, Notice
from bagofcolors.core.threads import Progress
from bagofcolors.duplicates.emptying import Emptier, Emptying
from bagofcolors.files.census import take_census
from bagofcolors.files.names import copy_marks
from bagofcolors.files.paths import is_under, lineage


def find_held_folders(
    emptier: Emptier, roots: Iterable[bytes], prefer: Sequence[bytes], progress: Progress
) -> list[HeldFolder]:
    """One folder is judged at a time, and what can go from it holds nothing for the next."""
    tree = _Tree(emptier, roots, prefer)
    waiting = [candidate for root in tree.roots for candidate in tree.candidates(root)]
    heapq.heapify(waiting)
    offered: dict[bytes, Emptying] = {}
    gone: set[bytes] = set()
    while waiting:
        progress("Comparing folders", len(offered), None)
        *_, folder = heapq.heappop(waiting)
        emptying = emptier.judge(take_census([folder]), gone)
        if _is_most(emptying.census.files, emptying.holders):
            offered[folder] = emptying
            gone.update(emptying.holders)
        else:
            for below in tree.subfolders[folder]:
                for candidate in tree.candidates(below):
                    heapq.heappush(waiting, candidate)
    for folder, emptying in offered.items():
        if not gone.isdisjoint(emptying.holders.values()):  # so name the holders that will be left
            offered[folder] = emptier.judge(emptying.census, gone)
    found = (_described(folder, emptying) for folder, emptying in offered.items() if emptying.holders)
    return sorted(found, key=lambda folder: (-folder.held_bytes, folder.path))


def holding_folders(folder: bytes, holders: Mapping[bytes, bytes]) -> tuple[str, ...]:
    """The one with the most first. Backup/2019/a.jpg beside Pictures/2019/a.jpg makes that Pictures."""
    counts = Counter[bytes]()
    for ours, theirs in (
        (os.path.dirname(path), os.path.dirname(holder)) for path, holder in holders.items()
    ):
        while ours != folder and os.path.basename(ours) == os.path.basename(theirs) != b"":
            ours, theirs = os.path.dirname(ours), os.path.dirname(theirs)
        counts[theirs] += 1
    return tuple(os.fsdecode(one) for one in sorted(counts, key=lambda one: (-counts[one], one)))


class _Tree:
    """The collection's folders as the index knows them, for a first look by content alone."""

    def __init__(self, emptier: Emptier, roots: Iterable[bytes], prefer: Sequence[bytes]) -> None:
        self._emptier, self._prefer = emptier, prefer
        self._files: dict[bytes, list[bytes]] = defaultdict(list)  # all under each folder
        self.subfolders: dict[bytes, set[bytes]] = defaultdict(set)
        for path in emptier.twins.sizes:
            for above in lineage(path)[1:]:
                self._files[above].append(path)
        for folder in self._files:
            if (parent := os.path.dirname(folder)) != folder:
                self.subfolders[parent].add(folder)
        folders = self._files.keys() & set(roots)
        self.roots = [root for root in folders if folders.isdisjoint(lineage(root)[1:])]

    def candidates(self, folder: bytes) -> Iterator[tuple[Any, ...]]:
        """The topmost that may be offered. They sort by how likely each is to be the copy, and end in it."""
        if any(is_under(folder, preferred) for preferred in self._prefer):
            return
        sizes = {path: self._emptier.twins.sizes[path] for path in self._files[folder]}
        holders = {}

        def is_outside(path: bytes) -> bool:
            return not is_under(path, folder)

        if not any(is_under(preferred, folder) for preferred in self._prefer):
            for path, size in sizes.items():
                if found := next(self._emptier.holders(path, size, is_outside), None):
                    holders[path] = found[0]
        if _is_most(sizes, holders):
            # Of two trees that hold each other's files, the smaller is the copy.
            holder = os.fsencode(holding_folders(folder, holders)[0])
            tree = [above for above in lineage(folder) if not is_under(holder, above)] or [folder]
            rank = -copy_marks(folder), len(self._files[tree[-1]]), -len(holders) / len(sizes)
            yield *rank, -_typical_time(sorted(holders)), [-byte for byte in folder], folder
        else:
            for below in self.subfolders[folder]:
                yield from self.candidates(below)


def _is_most(sizes: Mapping[bytes, int], held: Iterable[bytes]) -> bool:
    return 2 * sum(sizes[path] for path in held) > sum(sizes.values())


def _typical_time(paths: Sequence[bytes]) -> float:
    """In hours, since the files of one copy are not all written at once."""
    with suppress(OSError):
        return os.path.getmtime(paths[len(paths) // 2]) // 3600
    return 0


def _described(folder: bytes, emptying: Emptying) -> HeldFolder:
    sizes = ChainMap(emptying.census.files, dict.fromkeys(emptying.census.problems, 0))
    left = sorted(emptying.reasons, key=lambda path: (-sizes[path], path))
    return HeldFolder(
        path=os.fsdecode(folder),
        files=len(sizes),
        bytes=sum(sizes.values()),
        held=len(emptying.holders),
        held_bytes=sum(sizes[path] for path in emptying.holders),
        holders=holding_folders(folder, emptying.holders),
        left=tuple(Notice(os.fsdecode(path), emptying.reasons[path]) for path in left),
    )
