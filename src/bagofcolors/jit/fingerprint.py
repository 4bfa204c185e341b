"""A digest of everything that goes into a kernel's machine code.

Numba freezes the constants that a kernel reads and links in the functions that it calls, from whichever
module. The digest follows those references and nothing else: not file times, line numbers or comments.
"""

import hashlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba.extending import is_jitted


def fingerprint(kernel: Any) -> str:
    package = kernel.py_func.__module__.partition(".")[0]
    return hashlib.sha256("\0".join([_compiler(), *_Walk(package).describe(kernel)]).encode()).hexdigest()[
        :16
    ]


@cache
def _compiler() -> str:
    """Every kernel goes through these, though none names them."""
    sources = (Path(__file__).with_name(name).read_bytes() for name in ("compiler.py", "basics.py"))
    return hashlib.sha256(b"".join(sources)).hexdigest()


class _Walk:
    """Describes values in words that are the same in every process. Only `package`'s code is entered."""

    def __init__(self, package: str) -> None:
        self.packages = {package, __name__.partition(".")[0]}
        self.seen: dict[Any, int] = {}

    def describe(self, value: Any, names: tuple[str, ...] = ()) -> Iterator[str]:
        """`names` are the attributes that the code at hand may read, should `value` be a module."""
        if is_jitted(value):
            yield from self.describe((value.targetoptions, value.py_func))
        elif isinstance(value, ModuleType):
            yield from self._module(value, names)
        elif isinstance(value, FunctionType) and self._ours(value.__module__):
            yield from self._function(value)
        elif isinstance(value, CodeType):
            yield repr((value.co_code, value.co_names, value.co_varnames, value.co_argcount))
            yield from self.describe(value.co_consts)
        elif isinstance(value, np.ndarray):
            yield f"{value.dtype} {value.shape} {hashlib.sha256(value.tobytes()).hexdigest()}"
        elif isinstance(value, dict):
            yield from self.describe(sorted(value.items()))
        elif isinstance(value, set | frozenset):
            yield repr(sorted(map(repr, value)))
        elif isinstance(value, tuple | list):
            yield f"{len(value)} {getattr(value, '_fields', '')}"
            for item in value:
                yield from self.describe(item, names)
        elif isinstance(value, FunctionType | type):
            yield f"{value.__module__}.{value.__qualname__} {getattr(value, '_fields', '')}"
            if self._ours(value.__module__) and value not in self.seen:
                self.seen[value] = len(self.seen)
                members = [getattr(value, name, None) for name in vars(value)]
                yield from self.describe([each for each in members if isinstance(each, FunctionType)])
        elif self._ours(getattr(value, "__module__", "")) and hasattr(value, "__wrapped__"):  # an intrinsic
            yield from self.describe(value.__wrapped__)
        else:
            yield repr(value).partition(" at 0x")[0]

    def _ours(self, module: str | None) -> bool:
        return (module or "").partition(".")[0] in self.packages

    def _module(self, module: ModuleType, names: tuple[str, ...]) -> Iterator[str]:
        yield module.__name__
        if self._ours(module.__name__) and (module, names) not in self.seen:
            self.seen[module, names] = len(self.seen)
            yield from self.describe([vars(module).get(name) for name in names], names)

    def _function(self, function: FunctionType) -> Iterator[str]:
        if function in self.seen:
            yield f"again {self.seen[function]}"
            return
        self.seen[function] = len(self.seen)
        names = tuple(_names(function.__code__))
        enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
        used = [function.__globals__.get(name) for name in names]
        yield from self.describe((function.__code__, function.__defaults__, enclosed, used), names)


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
