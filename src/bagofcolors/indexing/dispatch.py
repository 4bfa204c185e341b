"""The tasks that are with the workers, and what to do with each one's result."""

from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from typing import Any, TypeVar

Result = TypeVar("Result")


class Dispatcher:
    """Results are handled by whoever drains it, so only one thread at a time touches the catalog."""

    def __init__(self, executor: Executor, workers: int, before_waiting: Callable[[], None]) -> None:
        self.workers = workers
        self._executor, self._before_waiting = executor, before_waiting
        self._running: dict[Future[Any], Callable[[Any], None]] = {}

    def submit(self, then: Callable[[Result], None], task: Callable[..., Result], *arguments: Any) -> None:
        self._running[self._executor.submit(task, *arguments)] = then

    def drain(self, leaving: float = 0) -> None:
        """Handle all that has come back, and wait until no more than `leaving` tasks are out."""
        while True:
            for future in [future for future in self._running if future.done()]:
                self._running.pop(future)(future.result())
            if len(self._running) <= leaving:
                return
            self._before_waiting()
            wait(self._running, return_when=FIRST_COMPLETED)

    def abandon(self) -> None:
        for future in self._running:
            future.cancel()
