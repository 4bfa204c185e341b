"""What became of each file or image: its entry in the catalog, and its place in the report."""

import os
from collections import Counter
from collections.abc import Sequence

from bagofcolors.containers.media import named_like_video
from bagofcolors.core.results import Notice, Report
from bagofcolors.files import walk
from bagofcolors.files.sidecars import is_sidecar
from bagofcolors.indexing.mounts import is_there
from bagofcolors.indexing.moves import Moves
from bagofcolors.indexing.removal import forget_thumbnails
from bagofcolors.indexing.tasks import FileJob, Item, Problem
from bagofcolors.store.catalog import Catalog
from bagofcolors.store.tables.files import PASSED_OVER
from bagofcolors.store.tables.metadata import NO_FOLDER
from bagofcolors.store.tables.segments import RowKey

TWINS_TRIED = 8


class Ledger:
    """The caller holds the transaction."""

    def __init__(self, catalog: Catalog) -> None:
        self.report = Report()
        self.absent: set[bytes] = set()  # roots that this run has found gone
        self.unplugged: set[bytes] = set()  # the same of mounts below them
        self._catalog, self._moves = catalog, Moves(catalog)
        self._vanished: Counter[bytes] = Counter()  # contents whose file went in this run; it may have moved

    def accept(self, item: Item, digest: bytes, warning: str | None = None) -> None:
        catalog, report = self._catalog, self.report
        if isinstance(item, FileJob):
            before = catalog.digest_of_file(item.path)
            if before != digest:
                self._moves.leaving(item.path)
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
        elif isinstance(item, FileJob) and self._claim(digest):
            report.moved += 1
        else:
            report.added += 1
        if isinstance(item, FileJob) and before != digest:
            self._moves.arrived(item.path, item.found, digest)
        if warning:
            self.warn(item, warning)

    def warn(self, item: Item, reason: str) -> None:
        self.report.warnings.append(_notice(item, reason))

    def refuse(self, item: Item, problem: Problem) -> None:
        """After a problem that may pass, an older entry stays, and the next run tries again."""
        if not isinstance(item, FileJob):
            self.report.skipped.append(_notice(item, problem.reason))
            return
        self.skip(item.path, problem.reason)
        if problem.lasting:
            if self._catalog.digest_of_file(item.path):
                self.drop(item.path)
            elif not self._catalog.last_digest(item.path):
                self._moves.arrived(item.path, item.found, None)
            self._catalog.put_file(item.path, item.found, None, problem.reason)

    def skip(self, path: bytes, reason: str) -> None:
        if reason == PASSED_OVER:
            self.report.ignored += 1
            tally(self.report.passed_over, _kind(os.path.basename(path)))
        else:
            self.report.skipped.append(Notice(os.fsdecode(path), reason))

    def drop(self, path: bytes) -> None:
        self._moves.leaving(path)
        if digest := self._catalog.drop_file(path):
            self._vanished[digest] += 1

    def note_absence(self, root: bytes) -> None:
        if root in self.absent:
            return
        self.absent.add(root)
        folder, name = os.path.split(root)
        if name and self._catalog.files_in(folder, name) and walk.has_content(folder):
            self.drop(root)  # a single file, deleted from a folder that is there
        elif os.path.exists(root) and not os.access(root, os.R_OK):
            self.skip(root, "It cannot be read (Permission denied).")
        elif os.path.exists(root) and not os.path.isdir(root):
            self.skip(root, walk.NOT_A_FILE)
        self._catalog.set_online([root], False)

    def count_parts(self, keys: Sequence[RowKey]) -> None:
        self.report.frames += sum(key.medium == "video" for key in keys)
        self.report.pages += sum(key.medium == "document" for key in keys)

    def settle_moves(self) -> None:
        """Once, when every file of the run has its entry."""
        self._moves.settle()

    def close(self) -> None:
        """What has not turned up by now was removed."""
        forget_thumbnails(one for one in +self._vanished if not self._catalog.count_entries_of(one))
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
        for twin, _ in (offline := catalog.files_with(digest, False, 1)):
            self._moves.leaving(twin)
            catalog.drop_file(twin)
        return bool(offline)


def tally(counts: dict[str, int], name: str, more: int = 1) -> None:
    counts[name] = counts.get(name, 0) + more


def _kind(name: bytes) -> str:
    if name.lower().endswith(b".pdf"):
        return "document"
    return "video" if named_like_video(name) else "sidecar" if is_sidecar(name) else "other file"


def _notice(item: Item, reason: str) -> Notice:
    return (
        Notice(os.fsdecode(item.path), reason) if isinstance(item, FileJob) else Notice(None, reason, item.id)
    )
