"""Getting on with other work while the caller's iterator keeps us waiting.

The iterator stays on the caller's thread, since a database cursor and the like may run on no other.
"""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

PAUSE = 1.0  # seconds for which an item must be awaited, to count as slow
TICK = 0.2
Item = TypeVar("Item")


@contextmanager
def meanwhile(
    items: Iterable[Item], rest: Callable[[], None], work: Callable[[], None]
) -> Iterator[Iterator[Item]]:
    """Yield the items. While one is slow to come, another thread calls `work` again and again.

    It never runs beside the consumer. Either of them calls `rest` before it gives way.
    """
    turn, finished = threading.Lock(), threading.Event()
    failures: list[Exception] = []
    awaited_since: float | None = None
    last_work = time.monotonic()

    def stand_in() -> None:
        nonlocal last_work
        while not finished.wait(TICK) and not failures:
            with turn:
                now = time.monotonic()
                # A steady trickle is slow too, though no single item is.
                if awaited_since is not None and (now - awaited_since > PAUSE or now - last_work > 2 * PAUSE):
                    last_work = now
                    try:
                        work()
                    except Exception as error:
                        failures.append(error)
                    finally:
                        rest()

    def awaiting(since: float | None) -> None:
        nonlocal awaited_since
        with turn:
            awaited_since = since

    def watched() -> Iterator[Item]:
        rest()
        awaiting(time.monotonic())
        for item in items:
            awaiting(None)
            if failures:
                return
            yield item
            rest()
            awaiting(time.monotonic())

    thread = threading.Thread(target=stand_in, name="boc-commit", daemon=True)
    thread.start()
    try:
        yield watched()
    finally:
        finished.set()
        thread.join()
    if failures:
        raise failures[0]
