"""Compiling the kernels of every everyday command on all cores, when the first is needed.

Numba's compiler holds the GIL, so each further core gets a process, which reads kernels' names from a pipe
and leaves their code in the cache. `python -m tests.fixtures.list_kernels` renews the list.
"""

import gc
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from pathlib import Path

from bagofcolors.core import compiling
from bagofcolors.core.threads import Progress, cores

NOTICE = "Compiling the kernels for your processor, which is done once and takes some seconds."
EVERYDAY = Path(__file__).with_name("kernels.txt")  # in the order in which a first index needs them
MOST_HELPERS = 7  # each takes a second to start


@contextmanager
def compiling_ahead(say: Callable[[str], object]) -> Iterator[Callable[[Progress], None]]:
    """For a program's main block. Once a kernel is not in the cache, `say` is told so, and other processes
    compile all the rest. Call the result to finish that work; leaving the block ends it."""
    with ExitStack() as stack:
        crew = _Crew(say, stack)
        compiling.providers.append(crew.provide)
        stack.callback(compiling.providers.remove, crew.provide)
        yield crew.finish


class _Crew:
    """This process takes the list from its start, and the helpers from its end, where the need is latest."""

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
                if not (kernel := self._waiting and self._waiting.pop(0)) and self._under_way:
                    self._changed.wait()
            if kernel:
                _compile(kernel)

    def _start(self) -> None:
        self._say(NOTICE)
        self._waiting = EVERYDAY.read_text("utf-8").splitlines()
        self._total, pipe = len(self._waiting), subprocess.PIPE
        command = [sys.executable, "-P", "-m", __name__]
        for _ in range(min(cores() - 1, MOST_HELPERS)):
            # What fails in a helper is compiled here, and reported, when it is needed.
            helper = subprocess.Popen(command, 0, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
            feeder = threading.Thread(target=self._feed, args=(helper,), daemon=True)
            feeder.start()
            self._stack.callback(feeder.join)
            self._stack.callback(helper.kill)

    def _feed(self, helper: subprocess.Popen[bytes]) -> None:
        assert helper.stdin
        assert helper.stdout
        with helper, suppress(OSError):
            ready = helper.stdout.readline()
            while ready and (kernel := self._next_for_helper()):
                try:
                    helper.stdin.write(f"{kernel}\n".encode())
                    if ready := helper.stdout.readline():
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


if __name__ == "__main__":
    gc.disable()
    print(flush=True)
    for line in sys.stdin:
        _compile(line.strip())
        print(flush=True)
