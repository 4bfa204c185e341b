"""Giving indexed contents the channels that they lack. Each task's layers are committed as they come."""

import os
from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from bagofcolors.core.arrays import Flags
from bagofcolors.core.threads import Progress
from bagofcolors.indexing import tasks
from bagofcolors.indexing.batches import TASKS_PER_WORKER, Batcher
from bagofcolors.indexing.compaction import Compactor
from bagofcolors.indexing.dispatch import Dispatcher
from bagofcolors.indexing.ledger import Ledger
from bagofcolors.indexing.tasks import Extended, File, Item
from bagofcolors.store.catalog import Catalog
from bagofcolors.store.segment import Segment
from bagofcolors.store.snapshot import RowRef

TWINS_TRIED = 8


class Backfill:
    def __init__(
        self,
        context: tasks.WorkerContext,
        catalog: Catalog,
        ledger: Ledger,
        dispatcher: Dispatcher,
        compactor: Compactor,
    ) -> None:
        self._context, self._catalog, self._ledger = context, catalog, ledger
        self._dispatcher, self._compactor = dispatcher, compactor
        self._segments: dict[int, Segment] = {}
        self._gaps: dict[int, dict[str, Flags]] = {}  # by segment and channel: rows that no task has yet
        self._done = 0
        self._report: Callable[[int], None] = lambda _done: None

    def survey(self) -> None:
        """Find the gaps. Their segments are not merged until the run ends, so rows keep their numbers."""
        for record in self._catalog.segments():
            segment = Segment.open(self._context.segments, record)
            gaps = {name: ~segment.covered(name) for name in self._context.specs}
            if gaps := {name: rows for name, rows in gaps.items() if rows.any()}:
                self._segments[record.id], self._gaps[record.id] = segment, gaps
        self._compactor.pin(self._gaps)

    def offer(self, items: Mapping[RowRef, Item]) -> None:
        """These are at hand, so work out whatever their contents lack."""
        wanted: dict[tuple[int, tuple[str, ...]], dict[int, Item]] = defaultdict(dict)
        for (segment, row), item in items.items():
            gaps = self._gaps.get(segment, {})
            if names := tuple(name for name, rows in gaps.items() if rows[row]):
                wanted[segment, names][row] = item
                for name in names:
                    gaps[name][row] = False
        for (segment, names), rows in wanted.items():
            self._submit(segment, names, rows)

    def read_files(self, progress: Progress) -> None:
        """Fill every gap whose content has a file that is there."""
        lacking = {}
        for number, gaps in self._gaps.items():
            rows = np.logical_or.reduce(list(gaps.values())) & self._segments[number].pictures()
            rows[self._catalog.dead_rows(number)] = False
            lacking[number] = np.flatnonzero(rows)
        total, batcher = self._done + sum(map(len, lacking.values())), Batcher(self._dispatcher.workers)
        self._report = lambda done: progress("Adding channels", done, total)
        for number, rows in lacking.items():
            batch: dict[RowRef, Item] = {}
            for row in rows.tolist():
                if not (file := self._file_with(self._segments[number].digest(row))):
                    self._done += 1
                    continue
                batch[number, row] = file
                if batcher.add(file):
                    batcher.take()
                    self.offer(batch)
                    batch = {}
                    self._dispatcher.drain(TASKS_PER_WORKER * self._dispatcher.workers)
            self.offer(batch)
        self._dispatcher.drain()

    def _file_with(self, digest: bytes) -> File | None:
        files = (File(*both) for both in self._catalog.files_with(digest, True, TWINS_TRIED))
        return next((file for file in files if os.access(file.path, os.R_OK)), None)

    def _submit(self, segment: int, names: tuple[str, ...], items: dict[int, Item]) -> None:
        then = partial(self._extended, segment, names, items)
        self._dispatcher.submit(then, tasks.extend, self._context, names, items)

    def _extended(
        self, segment: int, names: tuple[str, ...], items: dict[int, Item], result: Extended
    ) -> None:
        with self._catalog.transaction():
            self._catalog.add_layers(segment, result.layers)
        for row, problem in result.problems.items():
            self._ledger.warn(
                items[row], f"It still lacks the {' and '.join(names)} channel: {problem.reason}"
            )
        settled = {*result.rows, *result.problems}
        self._done += len(settled)
        if rest := {row: item for row, item in items.items() if row not in settled}:
            self._submit(segment, names, rest)
        self._compactor.keep_up()
        self._report(self._done)
