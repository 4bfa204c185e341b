"""An executor over Dask's own, which fails with a sentence where that would wait for ever."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Executor, Future, InvalidStateError
from contextlib import suppress
from functools import partial
from typing import Any

from bagofcolors.cluster import worker
from bagofcolors.cluster.connection import POLL, Scheduler

IDLE_PATIENCE = 30.0  # seconds with no worker at all; long enough for one to be restarted


class Pool(Executor):
    """Dask runs a dead worker's tasks again elsewhere, and each future still gets one result."""

    def __init__(self, connection: Scheduler, needs: worker.Needs) -> None:
        self.needs = needs
        self._connection = connection
        self._pending: dict[Future[Any], Future[bytes]] = {}  # ours, and Dask's
        self._failure: Exception | None = None
        self._closed = threading.Event()
        threading.Thread(target=self._watch, name="boc-cluster", daemon=True).start()

    def submit(self, task: Callable[..., Any], /, *arguments: Any, **options: Any) -> Future[Any]:
        if self._failure:
            raise self._failure
        ours: Future[Any] = Future()
        theirs = self._connection.submit(worker.pack(self.needs, partial(task, **options), *arguments))
        self._pending[ours] = theirs
        theirs.add_done_callback(partial(self._settle, ours))
        return ours

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Never waits: what a task writes after this is named by no catalog, and is swept away later."""
        self._closed.set()
        for theirs in self._pending.copy().values():
            theirs.cancel()

    def _settle(self, ours: Future[Any], theirs: Future[bytes]) -> None:
        self._pending.pop(ours, None)
        with suppress(InvalidStateError):  # cancelled, or failed by the watch
            try:
                result = self._connection.result(theirs)
            except Exception as error:
                ours.set_exception(error)
            else:
                ours.set_result(result)

    def _watch(self) -> None:
        last_seen = time.monotonic()
        while not self._closed.wait(4 * POLL):
            try:
                if self._failure:
                    raise self._failure
                if self._connection.present():
                    last_seen = time.monotonic()
                elif time.monotonic() - last_seen > IDLE_PATIENCE:
                    raise self._connection.no_workers()
            except Exception as error:
                self._failure = error
                for ours in self._pending.copy():
                    with suppress(InvalidStateError):
                        ours.set_exception(error)
