"""Finding duplicates can take minutes, so it runs behind the requests that start and watch it."""

import threading
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor

from bagofcolors.index import Index
from bagofcolors.server.replies import Copies, Duplicates, Stage


class DuplicateFinder:
    """One run at a time, whose result is kept until the next."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._pool = ThreadPoolExecutor(1, "boc-duplicates")
        self._stopping = threading.Event()
        self._run: Future[list[Copies]] | None = None
        self._stage: Stage | None = None

    def start(self) -> None:
        if self._run is None or self._run.done():
            self._stage = None
            self._run = self._pool.submit(self._find)

    def status(self) -> Duplicates:
        """Raises what the last run raised."""
        run = self._run
        if run is None:
            return Duplicates("idle")
        return Duplicates("done", groups=run.result()) if run.done() else Duplicates("running", self._stage)

    def stop(self) -> None:
        self._stopping.set()
        self._pool.shutdown()

    def _find(self) -> list[Copies]:
        groups = self._index.duplicates(progress=self._note)
        return [Copies(group.paths, **vars(group)) for group in groups]

    def _note(self, name: str, done: int, total: int | None) -> None:
        if self._stopping.is_set():
            raise CancelledError
        self._stage = Stage(name, done, total)
