"""Compiling the kernels of every everyday command at once, when the first is needed. It loads no Numba."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from bagofcolors.core.threads import Progress

NOTICE = "Compiling the kernels for your processor, which is done once and can take half a minute."
# Numba's compiler holds the GIL, so each row is a process. The caller itself is usually describing a picture.
REHEARSALS = (("verify",), ("lay_over", "score", "describe"))

_listeners: list[Callable[[], object]] = []


@contextmanager
def compiling_ahead(say: Callable[[str], object]) -> Iterator[Callable[[Progress], None]]:
    """For a program's main block. Once a kernel is not in the cache, `say` is told so, and other processes
    compile all the rest. Call the result to wait for them; leaving the block ends them."""
    helpers: list[subprocess.Popen[bytes]] = []

    def start() -> None:
        say(NOTICE)
        for names in REHEARSALS:
            command = [sys.executable, "-P", "-m", "bagofcolors.facade.rehearsals", *names]
            quiet = subprocess.DEVNULL  # what fails there is compiled, and reported, when it is needed
            helpers.append(
                stack.enter_context(subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet))
            )
            stack.callback(helpers[-1].terminate)

    def wait(progress: Progress) -> None:
        for done, helper in enumerate(helpers):
            progress("Compiling", done, len(helpers))
            helper.wait()

    with ExitStack() as stack:
        _listeners.append(start)
        stack.callback(_listeners.clear)
        yield wait


def announce() -> None:
    """A kernel is about to be compiled."""
    while _listeners:
        _listeners.pop()()
