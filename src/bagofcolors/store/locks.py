"""The writers' turns. The system frees a lock if its process dies."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from bagofcolors.core.errors import BusyError

WRITER_PATIENCE = 10.0  # seconds
POLL = 0.005


@contextmanager
def writers_turn(folder: Path, wait: bool = True) -> Iterator[None]:
    """Whoever waits holds the queue's lock, so a writer that has just finished cannot push in again."""
    import filelock

    patience = WRITER_PATIENCE if wait else 0
    deadline = time.monotonic() + patience
    with ExitStack() as turn:
        try:
            with filelock.FileLock(folder / "queue.lock").acquire(patience, POLL):
                left = max(deadline - time.monotonic(), 0)
                turn.enter_context(filelock.FileLock(folder / "writer.lock").acquire(left, POLL))
        except filelock.Timeout:
            raise BusyError(f"Another process is writing to {folder}; try again when it is done.") from None
        yield
