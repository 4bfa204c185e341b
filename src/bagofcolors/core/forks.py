"""Forking only when no other thread is loading code for us.

A child has its parent's locks but not the threads that would release them. So one that is forked in the
middle of a deferred import, or of compiling a kernel, would wait for ever when it needed the same.
"""

import _imp
import os
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from types import FrameType

PACKAGE = __name__.partition(".")[0]
LOADERS = ("importlib._bootstrap", "numba")  # a compiled kernel runs in no frame of Numba's
PAUSE = 0.002  # seconds between two looks at the other threads

_locks: list[AbstractContextManager[object]] = []
_held = threading.local()


def hold_at_fork(lock: AbstractContextManager[object]) -> None:
    """For a lock of the whole process, which the forking thread may release in the child."""
    _locks.append(lock)


def wait_for(condition: threading.Condition, ready: Callable[[], bool], patience: float) -> None:
    """Wait at most `patience` seconds, not counting those that other threads spend loading code."""
    while not condition.wait_for(ready, 0.1) and patience > 0:
        patience -= 0 if _others_are_loading() else 0.1


def _others_are_loading() -> bool:
    own = threading.get_ident()
    return any(_is_loading(frame) for thread, frame in sys._current_frames().items() if thread != own)


def _is_loading(innermost: FrameType) -> bool:
    """Whether our code has called a loader, or is itself being imported."""
    loading = False
    for frame, _ in traceback.walk_stack(innermost):
        module = str(frame.f_globals.get("__name__"))
        loading = loading or module.startswith(LOADERS)
        if module.partition(".")[0] == PACKAGE and (loading or frame.f_code.co_name == "<module>"):
            return True
    return False


def _before_fork() -> None:
    while True:
        with ExitStack() as stack:
            locks = list(_locks)
            for lock in locks:
                stack.enter_context(lock)
            _imp.acquire_lock()  # without which no thread can begin an import
            stack.callback(_imp.release_lock)
            if locks == _locks and not _others_are_loading():
                _held.locks = stack.pop_all()
                return
        time.sleep(PAUSE)


def _after_fork() -> None:
    _held.locks.close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork)
