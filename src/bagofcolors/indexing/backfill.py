"""Giving indexed contents the channels that they lack. Each task's layers are committed as they come."""

import os
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from bagofcolors.core.arrays import Flags
from bagofcolors.core.threads import Progress
from bagofcolors.files.transient import is_dataless
from bagofcolors.indexing import tasks
from bagofcolors.indexing.batches import TASKS_PER_WORKER, Batcher
from bagofcolors.indexing.compaction import Compactor
from bagofcolors.indexing.dispatch import Dispatcher
from bagofcolors.indexing.ledger import Ledger, tally
from bagofcolors.indexing.tasks import Extended, FileJob, Item
from bagofcolors.store.catalog import Catalog
from bagofcolors.store.segment import Segment
from bagofcolors.store.snapshot import RowRef

TWINS_TRIED = 8


def file_with(catalog: Catalog, digest: bytes) -> FileJob | None:
    """One that should have that content, and can be read without downloading it."""
    for path, found in catalog.files_with(digest, True, TWINS_TRIED):
        with suppress(OSError):
            if os.access(path, os.R_OK) and not is_dataless(os.stat(path)):
                return FileJob(path, found)
    return None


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
                part = self._segments[segment].part(row)
                wanted[segment, names][row] = replace(item, part=part) if isinstance(item, FileJob) else item
                for name in names:
                    gaps[name][row] = False
        for (segment, names), rows in wanted.items():
            self._submit(segment, names, rows)

    def read_files(self, progress: Progress) -> None:
        """Fill every gap whose content has a file that is there."""
        lacking = {}
        for number, gaps in self._gaps.items():
            rows = np.logical_or.reduce(list(gaps.values()))
            rows[self._catalog.dead_rows(number)] = False
            lacking[number] = np.flatnonzero(rows)
        total, batcher = self._done + sum(map(len, lacking.values())), Batcher(self._dispatcher.workers)
        self._report = lambda done: progress("Adding channels", done, total)
        for number, rows in lacking.items():
            batch: dict[RowRef, Item] = {}
            for row in rows.tolist():
                if not (file := file_with(self._catalog, self._segments[number].digest(row))):
                    self._done += 1
                    continue
                batch[number, row] = file
                if batcher.add(replace(file, part=self._segments[number].part(row))):
                    batcher.take()
                    self.offer(batch)
                    batch = {}
                    self._dispatcher.drain(TASKS_PER_WORKER * self._dispatcher.workers)
            self.offer(batch)
        self._dispatcher.drain()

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
        firsts = [row for row in result.rows if self._segments[segment].key(row).position is None]
        for name in names if firsts else ():
            entries = (self._catalog.count_entries_of(self._segments[segment].digest(row)) for row in firsts)
            tally(self._ledger.report.gained, name, sum(entries))
        settled = {*result.rows, *result.problems}
        self._done += len(settled)
        if rest := {row: item for row, item in items.items() if row not in settled}:
            self._submit(segment, names, rest)
        self._compactor.keep_up()
        self._report(self._done)
