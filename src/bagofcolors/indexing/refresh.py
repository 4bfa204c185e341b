"""Comparing folders with the catalog: what is new or changed, what is gone, and what is only offline."""

import importlib.util
import os
import sqlite3
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager

from bagofcolors.errors import BocError
from bagofcolors.images import walk
from bagofcolors.images.walk import Found, Listing
from bagofcolors.indexing.tasks import File
from bagofcolors.results import Notice, Report
from bagofcolors.store.catalog import PASSED_OVER, Catalog
from bagofcolors.threads import Progress
from bagofcolors.version import __version__


class Refresh:
    """One pass. Each file belongs to the nearest root above it, and is walked with that root's globs."""

    def __init__(
        self, catalog: Catalog, index_folder: bytes, report: Report, vanished: Counter[bytes]
    ) -> None:
        self._catalog, self._index_folder, self._report, self._vanished = (
            catalog,
            index_folder,
            report,
            vanished,
        )
        self._roots: dict[bytes, list[str]] = {}
        self._seen = 0
        self.online: list[bytes] = []  # the roots that were walked

    @contextmanager
    def changes(
        self, named: Sequence[bytes], exclude: Sequence[str], progress: Progress
    ) -> Iterator[tuple[Iterator[File], int]]:
        """Walk the named paths, or all roots; drop what is gone; yield the files to read, and their number."""
        catalog = self._catalog
        # A nameless database spills to disk, so ten million new files take no more memory than ten.
        with closing(sqlite3.connect("")) as queue:
            queue.execute("CREATE TABLE files (path, size, modified, changed, device, inode, link)")
            with catalog.transaction():
                extras = [name for name in ("rawpy", "imagecodecs") if importlib.util.find_spec(name)]
                catalog.retry_problems_unless(" ".join([__version__, *extras]))
                wanted = self._choose_roots(named, exclude)
                skip = {self._index_folder, *self._roots, *catalog.removed()}
                for root in sorted(self._roots):
                    if self._is_online(root) and root in wanted:
                        self.online.append(root)
                        for changed in self._visit(root, skip):
                            queue.executemany("INSERT INTO files VALUES (?, ?, ?, ?, ?, ?, ?)", changed)
                            progress("Looking for photos", self._seen, None)
                catalog.drop_empty_folders()
            (count,) = queue.execute("SELECT count(*) FROM files").fetchone()
            yield (
                (File(path, Found(*status)) for path, *status in queue.execute("SELECT * FROM files")),
                count,
            )

    def forget_empty_roots(self) -> None:
        """A root that is gone and whose pictures have all turned up elsewhere needs no more warnings."""
        with self._catalog.transaction():
            for root in self._roots:
                count = self._catalog.count_under(root) if not _is_there(root) else None
                if count:
                    reason = f"It is gone, empty or unreadable, so its {count:,} images are kept as offline; `boc remove` forgets them."
                    self._report.warnings.append(Notice(os.fsdecode(root), reason))
                elif count == 0 and not os.path.exists(root):
                    self._catalog.drop_under(root)
                    self._catalog.drop_root(root)

    def _choose_roots(self, named: Sequence[bytes], exclude: Sequence[str]) -> set[bytes]:
        known = self._catalog.roots()
        for path in named:
            if not os.path.exists(path) and path not in known and not self._catalog.count_under(path):
                raise BocError(f"There is no file or folder {os.fsdecode(path)}; check its spelling.")
            self._catalog.put_root(path, exclude)
        for path, globs in known.items() if exclude and not named else ():
            self._catalog.put_root(path, list(dict.fromkeys([*globs, *exclude])))
        self._roots = self._catalog.roots()
        chosen = set(named)
        return {root for root in self._roots if not chosen or not chosen.isdisjoint(_lineage(root))}

    def _is_online(self, root: bytes) -> bool:
        if _is_there(root):
            return True
        if self._catalog.digest_of_file(root) and walk.has_content(os.path.dirname(root)):
            self._vanished.update(
                self._catalog.drop_file(root)
            )  # a single file, deleted from a folder that is there
        elif os.path.exists(root) and not os.access(root, os.R_OK):
            self._report.skipped.append(Notice(os.fsdecode(root), "It cannot be read (Permission denied)."))
        elif os.path.exists(root) and not os.path.isdir(root):
            self._report.skipped.append(Notice(os.fsdecode(root), walk.NOT_A_FILE))
        self._catalog.set_online([root], False)
        return False

    def _visit(self, root: bytes, skip: set[bytes]) -> Iterator[list[tuple[object, ...]]]:
        """Yield each folder's changed files."""
        if os.path.isfile(root):
            folder, name = os.path.split(root)
            yield self._compare(
                Listing(folder, {name: walk.found(os.stat(root), os.path.islink(root))}, [], []),
                self._catalog.files_in(folder, name),
            )
            return
        unvisited = set(self._catalog.folders_under(root))
        elsewhere = set(self._roots) - {root}  # paths at which this walk's silence proves nothing
        for listing in walk.walk(root, self._roots[root], skip):
            self._report.skipped += [Notice(os.fsdecode(path), reason) for path, reason in listing.problems]
            self._catalog.set_online(listing.unreachable, False)
            elsewhere.update(listing.unreachable)
            if listing.folder not in listing.unreachable:
                unvisited.discard(listing.folder)
                known = self._catalog.files_in(listing.folder)
                self._drop(listing.folder, known.keys() - listing.files.keys(), elsewhere)
                yield self._compare(listing, known)
        for folder in unvisited:
            if elsewhere.isdisjoint(path for path in _lineage(folder) if walk.is_under(path, root)):
                self._drop(folder, set(self._catalog.files_in(folder)), elsewhere)

    def _drop(self, folder: bytes, names: set[bytes], elsewhere: set[bytes]) -> None:
        for name in names:
            if (path := os.path.join(folder, name)) not in elsewhere:
                self._vanished.update(self._catalog.drop_file(path))

    def _compare(
        self, listing: Listing, known: dict[bytes, tuple[int, int, int, int, str | None]]
    ) -> list[tuple[object, ...]]:
        changed, back, report = [], [], self._report
        self._seen += len(listing.files)
        for name, found in listing.files.items():
            before = known.get(name)
            if before is None or before[:3] != found[:3]:
                changed.append((os.path.join(listing.folder, name), *found))
                continue
            if not before[3]:
                back.append(os.path.join(listing.folder, name))
            if before[4] is None:
                report.unchanged += 1
            elif before[4] == PASSED_OVER:
                report.ignored += 1
            else:
                report.skipped.append(Notice(os.fsdecode(os.path.join(listing.folder, name)), before[4]))
        if back:
            self._catalog.set_online(back, True)
        return sorted(changed)


def remove(catalog: Catalog, paths: Sequence[str | os.PathLike[str]]) -> int:
    """Drop files, or all under folders, and keep them out of later refreshes; return how many pictures went."""
    roots, count = set(catalog.roots()), 0
    for path in paths:
        for spelling in _known_spellings(catalog, roots, path):
            dropped = catalog.drop_under(spelling)
            count += len(dropped)
            for root in roots:
                if walk.is_under(root, spelling):
                    catalog.drop_root(root)
            # A path that was simply deleted may be used again; one on an unplugged drive will be back.
            unplugged = not walk.has_content(os.path.dirname(spelling))
            covered = not roots.isdisjoint(_lineage(spelling))
            catalog.keep_out(spelling, covered and (os.path.lexists(spelling) or unplugged))
    return count


def _known_spellings(catalog: Catalog, roots: set[bytes], path: str | os.PathLike[str]) -> list[bytes]:
    known = [
        spelling
        for spelling in walk.spellings(path)
        if catalog.count_under(spelling)
        or any(walk.is_under(root, spelling) for root in roots)
        or (os.path.lexists(spelling) and not roots.isdisjoint(_lineage(spelling)))
    ]
    if not known:
        raise BocError(f"The index has nothing at {os.fspath(path)}; `boc info` lists its folders.")
    return known


def _is_there(root: bytes) -> bool:
    return os.path.isfile(root) or walk.has_content(root)


def _lineage(path: bytes) -> list[bytes]:
    """The path and every folder above it."""
    paths = [path]
    while (parent := os.path.dirname(paths[-1])) != paths[-1]:
        paths.append(parent)
    return paths
