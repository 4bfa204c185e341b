"""Describing the later frames of videos and pages of documents. Each span of a file is a task of its own."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial

from bagofcolors.core.threads import Progress
from bagofcolors.indexing import spans, tasks
from bagofcolors.indexing.backfill import file_with
from bagofcolors.indexing.batches import BATCH_ITEMS, TASKS_PER_WORKER
from bagofcolors.indexing.compaction import Compactor
from bagofcolors.indexing.dispatch import Dispatcher
from bagofcolors.indexing.ledger import Ledger
from bagofcolors.indexing.tasks import FileJob, Problem
from bagofcolors.store.catalog import Catalog


@dataclass
class _Sequence:
    """One file's progress."""

    digest: bytes
    file: FileJob
    spans: int
    reached: int  # all spans before this one are committed
    known: frozenset[float] = frozenset()  # the positions of parts that earlier runs left
    done: set[int] = field(default_factory=set)  # later spans that are committed too
    warned: bool = False
    halted: bool = False


class PartIndexer:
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
        self._sequences: list[_Sequence] = []
        self._done = 0
        self._report: Callable[[int], None] = lambda _done: None

    def run(self, progress: Progress) -> None:
        """Finish every content that has a file within reach."""
        dispatcher, most = self._dispatcher, TASKS_PER_WORKER * self._dispatcher.workers
        for number, batch in enumerate(self._unfinished()):
            files = [one.file for one in batch]
            dispatcher.submit(partial(self._surveyed, batch), spans.survey_files, self._context, files)
            dispatcher.drain(most)
            progress("Looking for frames and pages", number * BATCH_ITEMS + len(batch), None)
        dispatcher.drain()
        sequences, self._sequences = sorted(self._sequences, key=lambda one: one.file.path), []
        total = self._done + sum(one.spans - one.reached for one in sequences)
        self._report = lambda done: progress("Indexing frames and pages", done, total)
        for sequence in sequences:
            sequence.known = self._catalog.positions_of(sequence.digest)
            for span in range(sequence.reached, sequence.spans):
                if sequence.halted:
                    break
                self._submit(sequence, span)
                dispatcher.drain(most)
        dispatcher.drain()

    def _unfinished(self) -> Iterator[list[_Sequence]]:
        after = b""
        while waiting := self._catalog.unfinished_online(after, BATCH_ITEMS):
            after = waiting[-1][0]
            files = ((digest, file_with(self._catalog, digest), done) for digest, done in waiting)
            yield [_Sequence(digest, file, 0, done) for digest, file, done in files if file]

    def _surveyed(self, batch: list[_Sequence], outcomes: list[spans.Outline | Problem]) -> None:
        with self._catalog.transaction():
            for sequence, outcome in zip(batch, outcomes, strict=True):
                if isinstance(outcome, Problem):
                    self._warn(sequence, outcome.reason)
                    if not outcome.lasting:
                        continue
                else:
                    self._warn(sequence, outcome.warning)
                    self._catalog.put_length(sequence.digest, outcome.length)
                    sequence.spans = outcome.spans
                if sequence.reached < sequence.spans:
                    self._sequences.append(sequence)
                else:
                    self._catalog.set_reached(sequence.digest, None)

    def _submit(self, sequence: _Sequence, span: int) -> None:
        arguments = self._context, sequence.digest, sequence.file, span, sequence.known
        self._dispatcher.submit(partial(self._described, sequence, span), spans.describe_span, *arguments)

    def _described(self, sequence: _Sequence, span: int, result: spans.DescribedSpan) -> None:
        catalog, (written, problem, warning) = self._catalog, result
        keys = written.keys if written else ()
        if repeated := {key.position or 0.0 for key in keys if catalog.locate_row(key)}:
            sequence.known |= repeated  # the file's clock has jumped back, and a position names one row
            return self._submit(sequence, span)
        self._warn(sequence, problem.reason if problem else warning)
        if problem and not problem.lasting:
            sequence.halted = True
        else:
            sequence.done.add(span)
        while sequence.reached in sequence.done:
            sequence.done.remove(sequence.reached)
            sequence.reached += 1
        with catalog.transaction():
            if written:
                catalog.add_segment(written)
            catalog.set_reached(
                sequence.digest, sequence.reached if sequence.reached < sequence.spans else None
            )
        self._ledger.count_parts(keys)
        self._done += 1
        self._compactor.keep_up()
        return self._report(self._done)

    def _warn(self, sequence: _Sequence, reason: str | None) -> None:
        """Once for a file: a cut-off one may fail in every span."""
        if reason and not sequence.warned:
            sequence.warned = True
            self._ledger.warn(sequence.file, reason)
