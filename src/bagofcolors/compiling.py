"""Tells a waiting person that kernels are being compiled. It stands apart so that it loads no Numba."""

from collections.abc import Callable

NOTICE = "Compiling for this processor, which can take up to a minute. Later runs start at once."

_listeners: list[Callable[[str], object]] = []


def on_first_compile(say: Callable[[str], object]) -> None:
    """Call `say(NOTICE)` once, when this process next needs a kernel that is not in the cache."""
    _listeners.append(say)


def announce() -> None:
    while _listeners:
        _listeners.pop()(NOTICE)
