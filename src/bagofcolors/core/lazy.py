"""`functools.cached_property` without its lock.

In Python 3.11 all instances share that lock, so threads take turns, and a child that is forked while it is
held waits for ever. Python 3.12 has dropped it.
"""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")


class lazy(Generic[Value]):
    """Worked out on first use. Two threads may both do that."""

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self._compute, self.__doc__ = compute, compute.__doc__

    def __get__(self, instance: Any, _owner: type) -> Value:
        if instance is None:
            return self  # type: ignore[return-value]
        value = vars(instance)[self._compute.__name__] = self._compute(instance)
        return value
