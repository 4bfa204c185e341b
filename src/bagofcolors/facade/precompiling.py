"""Compiling the kernels of every everyday command on all cores, when the first is needed.

Numba's compiler holds the GIL, so each further core gets a process, which leaves its code in the cache.
`python -m tests.fixtures.list_kernels` renews the list.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from importlib import import_module
from pathlib import Path

from bagofcolors.core import compiling
from bagofcolors.core.processes import Helper, HelperError, helpers_for_cores
from bagofcolors.core.threads import Progress

NOTICE = "Compiling the kernels for your processor, which is done once and takes some seconds."
# Taken from the end, where the slowest are, so that all cores finish together. Those of indexing come first,
# since this process is usually about to ask for them.
EVERYDAY = Path(__file__).with_name("kernels.txt")


@contextmanager
def compiling_ahead(say: Callable[[str], object]) -> Iterator[Callable[[Progress], None]]:
    """For a program's main block. Once a kernel is not in the cache, `say` is told so, and other processes
    compile all the rest. Call the result to finish that work; leaving the block ends it."""
    with ExitStack() as stack:
        crew = _Crew(say, stack)
        compiling.providers.append(crew.provide)
        stack.callback(compiling.providers.clear)
        yield crew.finish


class _Crew:
    def __init__(self, say: Callable[[str], object], stack: ExitStack) -> None:
        self._say, self._stack, self._changed = say, stack, threading.Condition()
        self._total: int | None = None
        self._waiting: list[str] = []
        self._under_way: set[str] = set()  # in the helpers
        self._done: set[str] = set()

    def provide(self, kernel: str) -> bool:
        with self._changed:
            if self._total is None:
                self._start()
            if kernel in self._waiting:
                self._waiting.remove(kernel)
            self._changed.wait_for(lambda: kernel not in self._under_way)
            return kernel in self._done

    def finish(self, progress: Progress) -> None:
        while self._total and (left := len(self._waiting) + len(self._under_way)):
            progress("Compiling", self._total - left, self._total)
            with self._changed:
                if not (kernel := self._waiting and self._waiting.pop()) and self._under_way:
                    self._changed.wait()
            if kernel:
                _compile(kernel)

    def _start(self) -> None:
        self._say(NOTICE)
        self._waiting = EVERYDAY.read_text("utf-8").splitlines()
        self._total = len(self._waiting)
        for helper in self._stack.enter_context(helpers_for_cores(taken=1)):
            threading.Thread(target=self._feed, args=(helper,), daemon=True).start()

    def _feed(self, helper: Helper) -> None:
        with suppress(HelperError):  # then that kernel is compiled here, when it is needed
            while kernel := self._next_for_helper():
                try:
                    helper.call(partial(_compile, kernel))
                    self._done.add(kernel)
                finally:
                    with self._changed:
                        self._under_way.remove(kernel)
                        self._changed.notify_all()

    def _next_for_helper(self) -> str | None:
        with self._changed:
            if not self._waiting:
                return None
            self._under_way.add(kernel := self._waiting.pop())
            return kernel


def _compile(kernel: str) -> None:
    module, name, signature = kernel.split(" ", 2)
    getattr(import_module(module), name).prepare(signature)
