"""Tells a waiting person that kernels are being compiled. It stands apart so that it loads no Numba."""

from collections.abc import Callable

NOTICE = "Compiling this command's kernels for your processor, which is done once and can take a minute."

_listeners: list[Callable[[str], object]] = []


def on_first_compile(say: Callable[[str], object]) -> None:
    """Call `say(NOTICE)` once, when this process next needs a kernel that is not in the cache."""
    _listeners.append(say)


def announce() -> None:
    while _listeners:
        _listeners.pop()(NOTICE)
