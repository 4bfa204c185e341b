"""Finding duplicates can take minutes, so it runs behind the requests that start and watch it."""

import threading
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from dataclasses import dataclass

from bagofcolors.facade.index import Index
from bagofcolors.server.replies import Copies, Duplicates, Stage


@dataclass
class _Run:
    groups: Future[list[Copies]] | None = None
    stage: Stage | None = None
    abandoned: bool = False

    def note(self, name: str, done: int, total: int | None) -> None:
        if self.abandoned:
            raise CancelledError
        self.stage = Stage(name, done, total)


class DuplicateFinder:
    """The latest run for copies and the latest for similar shots. Each result is kept until the next."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._pool = ThreadPoolExecutor(2, "boc-duplicates")
        self._lock = threading.Lock()
        self._runs: dict[bool, _Run] = {}

    def start(self, similar: bool) -> None:
        with self._lock:
            last = self._runs.get(similar)
            if not (last and last.groups and not last.groups.done()):
                run = self._runs[similar] = _Run()
                run.groups = self._pool.submit(self._find, similar, run)

    def status(self, similar: bool) -> Duplicates:
        """Raises what the last run raised."""
        with self._lock:
            run = self._runs.get(similar)
            if not (run and run.groups):
                return Duplicates("idle")
            if run.groups.done():
                return Duplicates("done", groups=run.groups.result())
            return Duplicates("running", run.stage)

    def forget(self) -> None:
        """After a choice or a move, which makes every result untrue, and every run under way too."""
        with self._lock:
            for run in self._runs.values():
                run.abandoned = True
            self._runs.clear()

    def stop(self) -> None:
        self.forget()
        self._pool.shutdown(cancel_futures=True)

    def _find(self, similar: bool, run: _Run) -> list[Copies]:
        groups = self._index.duplicates(similar=similar, progress=run.note)
        return [Copies(group.paths, **vars(group)) for group in groups]
