"""What became of each file or image: its entry in the catalog, and its place in the report."""

import os
from collections import Counter

from bagofcolors.core.results import Notice, Report
from bagofcolors.files import walk
from bagofcolors.indexing.moves import MetadataMoves
from bagofcolors.indexing.tasks import File, Item, Problem
from bagofcolors.store.catalog import Catalog
from bagofcolors.store.tables.files import PASSED_OVER
from bagofcolors.store.tables.metadata import NO_FOLDER

TWINS_TRIED = 8


class Ledger:
    """The caller holds the transaction."""

    def __init__(self, catalog: Catalog) -> None:
        self.report = Report()
        self.absent: set[bytes] = set()  # roots that this run has found gone
        self._catalog, self._moves = catalog, MetadataMoves(catalog)
        self._vanished: Counter[bytes] = Counter()  # contents whose file went in this run; it may have moved

    def accept(self, item: Item, digest: bytes, warning: str | None = None) -> None:
        catalog, report = self._catalog, self.report
        if isinstance(item, File):
            before = catalog.digest_of_file(item.path)
            catalog.put_file(item.path, item.found, digest)
        else:
            before = catalog.digest_of_image(item.id)
            catalog.put_image(item.id, item.size, digest)
            if item.metadata is not None:
                catalog.replace_metadata((NO_FOLDER, item.id), item.metadata)
        if before == digest:
            report.unchanged += 1
        elif before:
            report.updated += 1
        elif isinstance(item, File) and self._claim(digest):
            report.moved += 1
        else:
            report.added += 1
        if isinstance(item, File) and before != digest:
            self._moves.arrived(item.path, before, digest)
        if warning:
            self.warn(item, warning)

    def warn(self, item: Item, reason: str) -> None:
        self.report.warnings.append(_notice(item, reason))

    def refuse(self, item: Item, problem: Problem) -> None:
        """After a problem that may pass, an older entry stays, and the next run tries again."""
        if not isinstance(item, File):
            self.report.skipped.append(_notice(item, problem.reason))
            return
        self.skip(item.path, problem.reason)
        if problem.lasting:
            self.drop(item.path)
            self._catalog.put_file(item.path, item.found, None, problem.reason)

    def skip(self, path: bytes, reason: str) -> None:
        if reason == PASSED_OVER:
            self.report.ignored += 1
        else:
            self.report.skipped.append(Notice(os.fsdecode(path), reason))

    def drop(self, path: bytes) -> None:
        if digest := self._catalog.drop_file(path):
            self._vanished[digest] += 1

    def note_absence(self, root: bytes) -> None:
        if root in self.absent:
            return
        self.absent.add(root)
        if self._catalog.digest_of_file(root) and walk.has_content(os.path.dirname(root)):
            self.drop(root)  # a single file, deleted from a folder that is there
        elif os.path.exists(root) and not os.access(root, os.R_OK):
            self.skip(root, "It cannot be read (Permission denied).")
        elif os.path.exists(root) and not os.path.isdir(root):
            self.skip(root, walk.NOT_A_FILE)
        self._catalog.set_online([root], False)

    def close(self) -> None:
        """What has not turned up by now was removed."""
        self._moves.settle()
        self.report.removed = self._vanished.total()
        self.report.skipped.sort(key=lambda notice: (notice.path or "", str(notice.id)))

    def _claim(self, digest: bytes) -> bool:
        """Take the place of a file with this content that has gone, or is offline."""
        catalog = self._catalog
        if not self._vanished[digest]:
            for twin, _ in catalog.files_with(digest, True, TWINS_TRIED):  # under roots not yet looked at
                root = (
                    None if os.path.lexists(twin) else next(filter(catalog.is_root, walk.lineage(twin)), None)
                )
                if root and not is_there(root):
                    self.note_absence(root)
        if self._vanished[digest]:
            self._vanished[digest] -= 1
            return True
        return any(catalog.drop_file(twin) for twin, _ in catalog.files_with(digest, False, 1))


def is_there(root: bytes) -> bool:
    return os.path.isfile(root) or walk.has_content(root)


def _notice(item: Item, reason: str) -> Notice:
    return Notice(os.fsdecode(item.path), reason) if isinstance(item, File) else Notice(None, reason, item.id)
