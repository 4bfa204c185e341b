"""Finding duplicates can take minutes, so it runs behind the requests that start and watch it."""

import threading
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Literal

from bagofcolors import Index
from bagofcolors.server.replies import Copies, Duplicates, Stage

Sought = Literal["copies", "similar", "folders"]


@dataclass
class _Run:
    revision: str  # of the index, when the run was asked for
    result: Future[Duplicates] | None = None
    stage: Stage | None = None
    abandoned: bool = False

    def note(self, name: str, done: int, total: int | None) -> None:
        if self.abandoned:
            raise CancelledError
        self.stage = Stage(name, done, total)


class DuplicateFinder:
    """The latest run for each thing that may be sought. Each result is kept until the next."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._pool = ThreadPoolExecutor(3, "boc-duplicates")
        self._lock = threading.Lock()
        self._runs: dict[Sought, _Run] = {}

    def start(self, sought: Sought) -> None:
        """Unless a run is under way that began with the index as it is now."""
        revision = self._index.revision
        with self._lock:
            if (last := self._runs.get(sought)) and last.result and not last.result.done():
                if last.revision == revision:
                    return
                last.abandoned = True
            run = self._runs[sought] = _Run(revision)
            run.result = self._pool.submit(self._find, sought, run)

    def status(self, sought: Sought) -> Duplicates:
        """Raises what the last run raised."""
        with self._lock:
            run = self._runs.get(sought)
            if not (run and run.result):
                return Duplicates("idle")
            return run.result.result() if run.result.done() else Duplicates("running", run.stage)

    def forget(self) -> None:
        """After a choice or a move, which makes every result untrue, and every run under way too."""
        with self._lock:
            for run in self._runs.values():
                run.abandoned = True
            self._runs.clear()

    def stop(self) -> None:
        self.forget()
        self._pool.shutdown(cancel_futures=True)

    def _find(self, sought: Sought, run: _Run) -> Duplicates:
        if sought == "folders":
            return Duplicates("done", folders=self._index.duplicate_folders(progress=run.note))
        groups = self._index.duplicates(similar=sought == "similar", progress=run.note)
        return Duplicates("done", groups=[Copies(group.paths, **vars(group)) for group in groups])
