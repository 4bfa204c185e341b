"""Further processes, for work that holds the GIL too much to gain from threads.

A helper only saves time. It joins in once it has started, and what it fails at is done by the caller.
Unlike `multiprocessing`, this neither forks nor runs the program's main module again.
"""

import gc
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, TypeVar

from bagofcolors.core.threads import cores

Result = TypeVar("Result")

MOST_HELPERS = 8  # each takes a second to start, and 200 MB
ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}


class HelperError(Exception):
    """The work has not been done."""


class Helper:
    """One process, for one thread at a time. It ends with its parent, whose pipe it reads."""

    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | ONE_THREAD | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
        )

    def call(self, work: Callable[[], Result]) -> Result:
        """`work` and its result are pickled."""
        assert self._process.stdin
        assert self._process.stdout
        try:
            self._process.stdin.write(pickle.dumps(work))
            self._process.stdin.flush()
            outcome: list[Result] = pickle.load(self._process.stdout)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError) as error:  # it has ended
            raise HelperError from error
        if not outcome:
            raise HelperError
        return outcome[0]

    def end(self) -> None:
        with suppress(OSError), self._process:
            self._process.kill()


@contextmanager
def helpers_for_cores(taken: int) -> Iterator[list[Helper]]:
    """One for each core that this process will not use itself. A single core has none."""
    wanted = 0 if cores() == 1 or getattr(sys, "frozen", False) else min(cores() - taken, MOST_HELPERS)
    with ExitStack() as stack:
        started = []
        with suppress(OSError):  # the system allows no more
            for _ in range(wanted):
                started.append(Helper())
                stack.callback(started[-1].end)
        yield started


class Helpers:
    """Shared by threads, each of which hands its work to an idle helper or else does it itself."""

    def __init__(self, stack: ExitStack) -> None:
        """They end with the stack."""
        self._stack, self._started = stack, False
        self._idle: list[Helper] = []

    def start(self, preparation: Callable[[], object]) -> None:
        """Once the work in sight is worth it. Each does `preparation` first, while the threads go on."""
        if not self._started:
            self._started = True
            for helper in self._stack.enter_context(helpers_for_cores(taken=0)):
                threading.Thread(target=self._prepare, args=(helper, preparation), daemon=True).start()

    def call(self, work: Callable[[], Result], here: Callable[[], Result] | None = None) -> Result:
        """`here` gives the same result more directly in this process."""
        with suppress(IndexError, HelperError):
            helper = self._idle.pop()
            try:
                return helper.call(work)
            finally:
                self._idle.append(helper)
        return (here or work)()

    def _prepare(self, helper: Helper, preparation: Callable[[], object]) -> None:
        with suppress(HelperError):
            helper.call(preparation)
            self._idle.append(helper)


def _serve() -> None:
    questions, answers = os.fdopen(sys.stdin.fileno(), "rb"), os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # so that nothing which a library prints is an answer
    gc.set_threshold(200_000)  # as `boc` has it
    while questions.peek(1):
        work, outcome = pickle.load(questions), list[Any]()
        with suppress(Exception):  # the caller will meet it too, and report it
            outcome.append(work())
        answers.write(pickle.dumps(outcome))
        answers.flush()


if __name__ == "__main__":
    _serve()
