"""Comparing folders with the catalog: what is new or changed, what is gone, and what is out of reach."""

import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager

from bagofcolors.core.threads import Progress
from bagofcolors.files import walk
from bagofcolors.files.identity import is_untouched
from bagofcolors.files.walk import Found, Listing
from bagofcolors.indexing.ledger import Ledger, tally
from bagofcolors.indexing.mounts import infer_mounts, is_unplugged
from bagofcolors.indexing.tasks import FileJob, decoders
from bagofcolors.store.catalog import Catalog
from bagofcolors.store.tables.files import Known


class Refresh:
    """One pass. Each file belongs to the nearest root above it, and is walked with that root's globs."""

    def __init__(self, catalog: Catalog, ledger: Ledger, index_folder: bytes, progress: Progress) -> None:
        self._catalog, self._ledger, self._progress = catalog, ledger, progress
        self._index_folder = index_folder
        self._seen = 0

    @contextmanager
    def changes(self, roots: Sequence[bytes]) -> Iterator[tuple[Iterator[FileJob], int]]:
        """Walk these roots and drop what is gone; yield the files to read, and their number."""
        # A nameless database spills to disk, so ten million new files take no more memory than ten.
        with closing(sqlite3.connect("")) as queue:
            queue.execute("CREATE TABLE files (path, size, modified, changed, device, inode, link)")
            with self._catalog.transaction():
                self._catalog.retry_problems_unless(decoders())
                infer_mounts(self._catalog)
                for root in roots:
                    for changed in self._visit(root):
                        queue.executemany("INSERT INTO files VALUES (?, ?, ?, ?, ?, ?, ?)", changed)
                        self._progress("Looking for photos", self._seen, None)
                    self._catalog.drop_empty_folders(root)
            (count,) = queue.execute("SELECT count(*) FROM files").fetchone()
            rows = queue.execute("SELECT * FROM files")
            yield (FileJob(path, Found(*status)) for path, *status in rows), count

    def _visit(self, root: bytes) -> Iterator[list[tuple[object, ...]]]:
        """Yield each folder's changed files."""
        unvisited = set(self._catalog.folders_under(root))
        unreachable: set[bytes] = set()
        roots = self._catalog.roots(root)
        skip = {self._index_folder, *roots, *self._catalog.removed(root)}

        def gone(path: bytes) -> bool:
            """The walk's silence proves nothing about what it could not reach, or left to another root."""
            below_root = (above for above in walk.lineage(path) if len(above) > len(root))
            return root not in unreachable and not any(
                above in unreachable or above in roots for above in below_root
            )

        def lose(paths: Iterable[bytes]) -> None:
            for path in filter(gone, paths):
                if any(walk.is_under(path, mount) for mount in unplugged):
                    self._catalog.set_online([path], False)
                else:
                    self._ledger.drop(path)

        mounts = set(filter(gone, self._catalog.mounts(root) - {root}))
        unplugged = set(filter(is_unplugged, mounts))
        unreachable.update(mount for mount in unplugged if not walk.has_content(mount))
        self._catalog.set_online(unreachable, False)
        for listing in walk.walk(root, roots[root], skip, self._is_skipped):
            for kind in listing.left_out:
                tally(self._ledger.report.left_out, kind)
            for mount in set(listing.mounts) - mounts:
                self._catalog.note_mount(mount, True)
            for path, reason in listing.problems:
                self._ledger.skip(path, reason)
            self._catalog.set_online(listing.unreachable, False)
            unreachable.update(listing.unreachable)
            unvisited.discard(listing.folder)
            alone = len(listing.folder) < len(root)  # the root is a file
            known = self._catalog.files_in(listing.folder, os.path.basename(root) if alone else None)
            lose(_paths(listing.folder, known.keys() - listing.files.keys()))
            yield self._compare(listing, known)
        for folder in filter(gone, unvisited):
            lose(_paths(folder, self._catalog.files_in(folder)))
        for mount in unplugged:
            if self._catalog.has_files_under(mount, offline=True):
                self._ledger.unplugged.add(mount)
            elif not walk.is_mount(mount):  # it is an ordinary folder now
                self._catalog.note_mount(mount, False)
        if os.path.isdir(root):
            self._ledger.drop(root)  # it may have been a file

    def _is_skipped(self, path: bytes) -> bool:
        """Of where a link leads, outside the root."""
        return self._catalog.is_root(path) or self._catalog.is_removed(path)

    def _compare(self, listing: Listing, known: dict[bytes, Known]) -> list[tuple[object, ...]]:
        changed, unchanged = [], 0
        self._seen += len(listing.files)
        for name, found in listing.files.items():
            before = known.get(name)
            if before == (*found, True, None):
                unchanged += 1
                continue
            path = os.path.join(listing.folder, name)
            if before is None or not is_untouched(found, before):
                changed.append((path, *found))
                continue
            if before[:-1] != (*found, True):  # a drive comes back, often with other device and inode numbers
                self._catalog.bring_back(path, found)
            if before[-1] is None:
                unchanged += 1
            else:
                self._ledger.skip(path, before[-1])
        self._ledger.report.unchanged += unchanged
        return sorted(changed)


def _paths(folder: bytes, names: Iterable[bytes]) -> list[bytes]:
    return [os.path.join(folder, name) for name in names]
