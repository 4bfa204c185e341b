"""The coordinator's share of indexing: hand out tasks, and commit what comes back.

Items are hashed first, and only content that the index has never seen is described.
"""

from collections.abc import Iterable, Iterator
from functools import partial

from bagofcolors.indexing import tasks
from bagofcolors.indexing.compaction import Compactor
from bagofcolors.indexing.flight import Flight
from bagofcolors.indexing.ledger import Ledger
from bagofcolors.indexing.tasks import Described, File, Given, Item, Problem
from bagofcolors.store.catalog import Catalog, ImageId
from bagofcolors.store.folder import IndexFolder
from bagofcolors.threads import Progress

BATCH_ITEMS = 32
BATCH_BYTES = 24 << 20
TASKS_PER_WORKER = 3  # enough that none waits for the coordinator


class Pipeline:
    def __init__(self, folder: IndexFolder, catalog: Catalog, flight: Flight, progress: Progress) -> None:
        self.catalog, self.ledger = catalog, Ledger(catalog)
        self._folder, self._flight, self._progress = folder, flight, progress
        self._compactor = Compactor(folder, catalog, flight)
        self._workshop = tasks.Workshop(folder.path, folder.model_id, folder.local)
        self._waiting: dict[bytes, list[Item]] = {}  # by the content that a worker is describing
        self._open_ids: set[ImageId] = set()
        self._done = 0
        self._total: int | None = None

    def run(self, items: Iterable[Item], total: int | None) -> None:
        self._total = total
        for batch in _batches(items, self._flight.workers):
            ids = [item.id for item in batch if isinstance(item, Given)]
            if not self._open_ids.isdisjoint(ids):  # the later image must be the one that stays
                self._flight.drain()
            self._open_ids.update(ids)
            self._flight.submit(partial(self._identified, batch), tasks.identify, batch)
            self._flight.drain(TASKS_PER_WORKER * self._flight.workers)
        self._flight.drain()

    def finish(self) -> None:
        self._compactor.finish()
        self.ledger.close()

    def _identified(self, items: list[Item], outcomes: list[bytes | Problem]) -> None:
        new = []
        with self.catalog.transaction():
            for item, outcome in zip(items, outcomes, strict=True):
                if isinstance(outcome, Problem) or self.catalog.locate(outcome):
                    self._settle(item, outcome)
                elif outcome in self._waiting:
                    self._waiting[outcome].append(item)
                else:
                    self._waiting[outcome] = [item]
                    new.append(outcome)
        self._carry_on(new)

    def _described(self, asked: list[bytes], result: Described) -> None:
        with self.catalog.transaction():
            if written := result.written:
                status = self._folder.segment_path(written.name).stat()
                self.catalog.add_segment(written.name, status, written.digests)
                for digest in written.digests:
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
            self._flight.submit(partial(self._described, undescribed), tasks.describe, self._workshop, items)
        self._progress("Indexing", self._done, self._total)

    def _settle(self, item: Item, outcome: bytes | Problem, warning: str | None = None) -> None:
        self._done += 1
        if isinstance(item, Given):
            self._open_ids.discard(item.id)
        if isinstance(outcome, Problem):
            self.ledger.refuse(item, outcome)
        else:
            self.ledger.accept(item, outcome, warning)


def _batches(items: Iterable[Item], workers: int) -> Iterator[list[Item]]:
    """Small at first, so that a few photos also keep every worker busy. None holds an id twice."""
    batch: list[Item] = []
    size = 0
    for number, item in enumerate(items):
        if isinstance(item, Given) and any(isinstance(old, Given) and old.id == item.id for old in batch):
            yield batch
            batch, size = [], 0
        batch.append(item)
        size += item.found.size if isinstance(item, File) else item.size
        if len(batch) >= min(BATCH_ITEMS, number // (2 * workers)) or size >= BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
