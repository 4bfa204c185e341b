"""The coordinator's share of indexing: hand out tasks, and commit what comes back.

Items are hashed first, and only content that the index has never seen is described.
"""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from functools import partial
from typing import Any

import numpy as np

from bagofcolors.errors import DamagedError
from bagofcolors.indexing import tasks
from bagofcolors.indexing.tasks import Described, File, Given, Item, Problem
from bagofcolors.results import Notice, Report
from bagofcolors.store import merging, upkeep
from bagofcolors.store.catalog import PASSED_OVER, Catalog, ImageId, SegmentRecord
from bagofcolors.store.folder import IndexFolder
from bagofcolors.threads import Progress

BATCH_ITEMS = 32
BATCH_BYTES = 24 << 20


class Pipeline:
    def __init__(
        self, folder: IndexFolder, catalog: Catalog, executor: Executor, workers: int, progress: Progress
    ) -> None:
        self.report = Report()
        self.vanished: Counter[bytes] = Counter()  # contents whose file went in this run; it may have moved
        self._folder, self._catalog, self._executor, self._workers = folder, catalog, executor, workers
        self._progress = progress
        self._workshop = tasks.Workshop(folder.path, folder.model_id, folder.local)
        self._running: dict[Future[Any], Callable[[Any], None]] = {}
        self._waiting: dict[bytes, list[Item]] = {}  # by the content that a worker is describing
        self._merging: set[str] = set()
        self._open_ids: set[ImageId] = set()
        self._done = 0

    def run(self, items: Iterable[Item], total: int | None) -> None:
        for batch in self._batches(items):
            ids = [item.id for item in batch if isinstance(item, Given)]
            if not self._open_ids.isdisjoint(ids):  # the later image must be the one that stays
                self._drain(0, total)
            self._open_ids.update(ids)
            self._submit(partial(self._identified, batch), tasks.identify, batch)
            self._drain(3 * self._workers, total)
        self._drain(0, total)

    def finish(self) -> None:
        """Leave the index compact. Only now is dead content dropped: until now a moved file could claim it."""
        while self._start_merge(merging.at_rest, keep_dead=False):
            self._drain(0, None)
        self.report.removed += self.vanished.total()
        self.report.skipped.sort(key=lambda notice: (notice.path or "", str(notice.id)))

    def abandon(self) -> None:
        for future in self._running:
            future.cancel()

    def _batches(self, items: Iterable[Item]) -> Iterator[list[Item]]:
        """Small at first, so that a few photos also keep every worker busy."""
        batch: list[Item] = []
        size = 0
        for number, item in enumerate(items):
            if isinstance(item, Given) and any(isinstance(old, Given) and old.id == item.id for old in batch):
                yield batch
                batch, size = [], 0
            batch.append(item)
            size += item.found.size if isinstance(item, File) else item.size
            if len(batch) >= min(BATCH_ITEMS, number // (2 * self._workers)) or size >= BATCH_BYTES:
                yield batch
                batch, size = [], 0
        if batch:
            yield batch

    def _submit(self, then: Callable[[Any], None], task: Callable[..., Any], *arguments: Any) -> None:
        self._running[self._executor.submit(task, *arguments)] = then

    def _drain(self, leaving: int, total: int | None) -> None:
        while len(self._running) > leaving:
            finished = wait(self._running, return_when=FIRST_COMPLETED).done
            for future in [future for future in self._running if future in finished]:
                try:
                    self._running.pop(future)(future.result())
                except DamagedError as error:
                    raise DamagedError(
                        f"{str(error).rstrip('.')}; run `boc check`, then `boc index`."
                    ) from error
            if self._done:
                self._progress("Indexing", self._done, total)

    def _identified(self, items: list[Item], outcomes: list[bytes | Problem]) -> None:
        new = {}
        with self._catalog.transaction():
            for item, outcome in zip(items, outcomes, strict=True):
                if isinstance(outcome, Problem):
                    self._refuse(item, outcome)
                elif outcome in self._waiting:
                    self._waiting[outcome].append(item)
                elif self._catalog.place_of(outcome):
                    self._accept(item, outcome)
                else:
                    self._waiting[outcome], new[outcome] = [item], item
        self._start_describing(new)

    def _start_describing(self, items: dict[bytes, Item]) -> None:
        if items:
            self._submit(partial(self._described, items), tasks.describe, self._workshop, items)

    def _described(self, items: dict[bytes, Item], result: Described) -> None:
        with self._catalog.transaction():
            self._record(result)
            for digest in result.digests:
                for item in self._waiting.pop(digest):
                    self._accept(item, digest)
                    if digest in result.warnings:
                        self.report.warnings.append(_notice(item, result.warnings[digest]))
            for digest, problem in result.problems.items():
                # A passing problem is that file's alone, and one of its twins may do better.
                twins = self._waiting.pop(digest)
                for item in twins if problem.lasting else twins[:1]:
                    self._refuse(item, problem)
                if twins[1:] and not problem.lasting:
                    self._waiting[digest] = twins[1:]
        self._start_describing(
            {digest: self._waiting[digest][0] for digest in items if digest in self._waiting}
        )
        self._start_merge(merging.while_adding, keep_dead=True)

    def _record(self, result: Described) -> None:
        if result.segment:
            self._catalog.add_segment(
                result.segment, self._folder.segment_path(result.segment).stat(), result.digests
            )

    def _settle(self, item: Item) -> None:
        self._done += 1
        if isinstance(item, Given):
            self._open_ids.discard(item.id)

    def _accept(self, item: Item, digest: bytes) -> None:
        catalog, report = self._catalog, self.report
        self._settle(item)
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
        elif isinstance(item, File) and self.vanished[digest]:
            self.vanished[digest] -= 1
            report.moved += 1
        elif isinstance(item, File) and catalog.drop_offline_twin(digest):
            report.moved += 1
        else:
            report.added += 1

    def _refuse(self, item: Item, problem: Problem) -> None:
        self._settle(item)
        if problem.reason == PASSED_OVER:
            self.report.ignored += 1
        else:
            self.report.skipped.append(_notice(item, problem.reason))
        if isinstance(item, File) and problem.lasting:
            self.report.removed += len(self._catalog.drop_file(item.path))
            self._catalog.put_file(item.path, item.found, None, problem.reason)

    def _start_merge(self, policy: Callable[[list[merging.Extent]], list[str]], keep_dead: bool) -> bool:
        records = {
            record.name: record for record in self._catalog.segments() if record.name not in self._merging
        }
        dead = {
            name: [] if keep_dead else self._catalog.dead_rows(record.id) for name, record in records.items()
        }
        names = policy([merging.Extent(name, r.rows, len(dead[name]), r.size) for name, r in records.items()])
        if names:
            self._merging.update(names)
            sources = [(name, np.delete(np.arange(records[name].rows), dead[name])) for name in names]
            then = partial(self._merged, [records[name] for name in names], keep_dead)
            self._submit(then, tasks.merge, self._workshop, sources)
        return bool(names)

    def _merged(self, sources: list[SegmentRecord], keep_dead: bool, result: Described) -> None:
        with self._catalog.transaction():
            self._record(result)
            for record in sources:
                self._catalog.drop_merged_segment(record.id)
        for record in sources:
            self._merging.remove(record.name)
            upkeep.discard(self._folder.segment_path(record.name))
        if keep_dead:
            self._start_merge(merging.while_adding, keep_dead)


def _notice(item: Item, reason: str) -> Notice:
    return Notice(os.fsdecode(item.path), reason) if isinstance(item, File) else Notice(None, reason, item.id)
