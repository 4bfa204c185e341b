"""What became of each file or image: its entry in the catalog, and its place in the report."""

import os
from collections import Counter

from bagofcolors.indexing.tasks import File, Item, Problem
from bagofcolors.results import Notice, Report
from bagofcolors.store.catalog import PASSED_OVER, Catalog


class Ledger:
    """The caller holds the transaction."""

    def __init__(self, catalog: Catalog) -> None:
        self.report = Report()
        self._catalog = catalog
        self._vanished: Counter[bytes] = Counter()  # contents whose file went in this run; it may have moved

    def accept(self, item: Item, digest: bytes, warning: str | None = None) -> None:
        catalog, report = self._catalog, self.report
        if isinstance(item, File):
            before = catalog.digest_of_file(item.path)
            catalog.put_file(item.path, item.found, digest)
        else:
            before = catalog.digest_of_image(item.id)
            catalog.put_image(item.id, item.size, digest)
        if before == digest:
            report.unchanged += 1
        elif before:
            report.updated += 1
        elif isinstance(item, File) and self._claim(digest):
            report.moved += 1
        else:
            report.added += 1
        if warning:
            report.warnings.append(_notice(item, warning))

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

    def close(self) -> None:
        """What has not turned up by now was removed."""
        self.report.removed = self._vanished.total()
        self.report.skipped.sort(key=lambda notice: (notice.path or "", str(notice.id)))

    def _claim(self, digest: bytes) -> bool:
        """Take the place of a file with this content that has gone, or is offline."""
        if self._vanished[digest]:
            self._vanished[digest] -= 1
            return True
        return self._catalog.drop_offline_twin(digest)


def _notice(item: Item, reason: str) -> Notice:
    return Notice(os.fsdecode(item.path), reason) if isinstance(item, File) else Notice(None, reason, item.id)
