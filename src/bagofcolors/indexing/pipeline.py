"""The coordinator's share of indexing: hand out tasks, and commit what comes back.

Items are hashed first, and only content that the index has never seen is described.
"""

from collections.abc import Iterable, Mapping
from functools import partial
from math import inf

from bagofcolors.channels.registry import specs_of
from bagofcolors.core.threads import Progress, silent
from bagofcolors.files.status import Found
from bagofcolors.indexing import tasks
from bagofcolors.indexing.backfill import Backfill
from bagofcolors.indexing.batches import TASKS_PER_WORKER, Batcher
from bagofcolors.indexing.compaction import Compactor
from bagofcolors.indexing.corrections import Corrections
from bagofcolors.indexing.dispatch import Dispatcher
from bagofcolors.indexing.ledger import Ledger
from bagofcolors.indexing.outside_dates import update_outside_dates
from bagofcolors.indexing.parts import PartIndexer
from bagofcolors.indexing.tasks import Described, FileJob, Given, Item, Problem
from bagofcolors.indexing.trickle import meanwhile
from bagofcolors.store.catalog import Catalog, ImageId
from bagofcolors.store.folder import IndexFolder
from bagofcolors.store.tables.parts import FROM_THE_START


class Pipeline:
    def __init__(
        self, folder: IndexFolder, catalog: Catalog, dispatcher: Dispatcher, progress: Progress
    ) -> None:
        self.catalog, self.ledger = catalog, Ledger(catalog)
        self._dispatcher, self._progress = dispatcher, progress
        model_id, channels = folder.setup_in(catalog)
        self._context = tasks.WorkerContext(folder.path, model_id, specs_of(channels), catalog.opened_media())
        self._compactor = Compactor(self._context, catalog, dispatcher)
        self.backfill = Backfill(self._context, catalog, self.ledger, dispatcher, self._compactor)
        self.corrections = Corrections(self._context, catalog, dispatcher, self._compactor)
        self._parts = PartIndexer(self._context, catalog, self.ledger, dispatcher, self._compactor)
        self._batcher = Batcher(dispatcher.workers)
        self._waiting: dict[bytes, list[Item]] = {}  # by the content that a worker is describing
        self._open_ids: set[ImageId] = set()
        self._done = 0
        self._total: int | None = None

    def run(self, items: Iterable[Item], total: int | None) -> None:
        """With no `total`, the items are the caller's own, and may be long in coming."""
        self._total, self._batcher = total, Batcher(self._dispatcher.workers, total)
        if total is None:
            with meanwhile(items, self.catalog.release, self._catch_up) as slow_items:
                self._hand_out(slow_items)
        else:
            self._hand_out(items)
        self._identify(self._batcher.take())
        self._dispatcher.drain()
        if total is not None:
            with self.catalog.transaction():
                self.ledger.settle_moves()
            update_outside_dates(self.catalog, self._context.segments, self._progress)
            self._parts.run(self._progress)

    def add_files(self, files: Mapping[bytes, Found]) -> None:
        """Of any kind, as a refresh would that had found them."""
        self.run((FileJob(*file) for file in files.items()), len(files))

    def finish(self) -> None:
        self.ledger.close()
        self._compactor.finish()

    def _hand_out(self, items: Iterable[Item]) -> None:
        for item in items:
            if isinstance(item, Given):
                if item.id in self._open_ids:  # the later image must be the one that stays
                    self._identify(self._batcher.take())
                    self._dispatcher.drain()
                self._open_ids.add(item.id)
            if self._batcher.add(item):
                self._identify(self._batcher.take())
                self._dispatcher.drain(TASKS_PER_WORKER * self._dispatcher.workers)

    def _catch_up(self) -> None:
        """On another thread than the caller's, so it reports no progress."""
        progress, self._progress = self._progress, silent
        try:
            self._identify(self._batcher.take())
            self._dispatcher.drain(inf)
        finally:
            self._progress = progress

    def _identify(self, batch: list[Item]) -> None:
        if batch:
            self._dispatcher.submit(
                partial(self._identified, batch), tasks.identify, batch, self._context.media
            )

    def _identified(self, items: list[Item], outcomes: list[bytes | Problem]) -> None:
        new, known = [], {}
        with self.catalog.transaction():
            for item, outcome in zip(items, outcomes, strict=True):
                if isinstance(outcome, Problem):
                    self._settle(item, outcome)
                elif ref := self.catalog.locate(outcome):
                    self._settle(item, outcome)
                    known[ref] = item
                elif outcome in self._waiting:
                    self._waiting[outcome].append(item)
                else:
                    self._waiting[outcome] = [item]
                    new.append(outcome)
        self.backfill.offer(known)
        self._carry_on(new)

    def _described(self, asked: list[bytes], result: Described) -> None:
        with self.catalog.transaction():
            if written := result.written:
                self.catalog.add_segment(written)
                self.ledger.count_parts(written.keys)
                for digest in written.digests:
                    if self._context.media:
                        self.catalog.set_reached(digest, FROM_THE_START)
                    for item in self._waiting.pop(digest):
                        self._settle(item, digest, result.warnings.get(digest))
            for digest, problem in result.problems.items():
                # A passing problem is that file's alone, and one of its twins may do better.
                twins = self._waiting.pop(digest)
                for item in twins if problem.lasting else twins[:1]:
                    self._settle(item, problem)
                if twins[1:] and not problem.lasting:
                    self._waiting[digest] = twins[1:]
        self._carry_on([digest for digest in asked if digest in self._waiting])
        self._compactor.keep_up()

    def _carry_on(self, undescribed: list[bytes]) -> None:
        if undescribed:
            items = {digest: self._waiting[digest][0] for digest in undescribed}
            self._dispatcher.submit(
                partial(self._described, undescribed), tasks.describe, self._context, items
            )
        self._progress("Indexing", self._done, self._total)

    def _settle(self, item: Item, outcome: bytes | Problem, warning: str | None = None) -> None:
        self._done += 1
        if isinstance(item, Given):
            self._open_ids.discard(item.id)
        if isinstance(outcome, Problem):
            self.ledger.refuse(item, outcome)
        else:
            self.ledger.accept(item, outcome, warning)
