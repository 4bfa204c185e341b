"""The decorator for compiled kernels, and arrays that suit them. `vectors.py` has their vector operations."""

import warnings
from collections.abc import Callable
from typing import TypeVar, cast

import numpy as np

from bagofcolors.core.arrays import Array
from bagofcolors.jit.basics import empty, zeros
from bagofcolors.jit.cache import keep_on_disk
from bagofcolors.jit.compiler import Kernel
from bagofcolors.jit.vectors import count_bits

__all__ = ["aligned_empty", "count_bits", "empty", "kernel", "read_only", "zeros"]

Result = TypeVar("Result")

CACHE_LINE = 64  # bytes


def kernel(function: Callable[..., Result]) -> Callable[..., Result]:
    """Compile on first use, keep the result on disk, and run without the GIL."""
    compiled = Kernel(function)
    try:
        keep_on_disk(compiled)
    except RuntimeError:
        warnings.warn(
            "No cache folder is writable, so every run compiles; set NUMBA_CACHE_DIR.", stacklevel=1
        )
    return cast(Callable[..., Result], compiled)


def read_only(array: Array) -> Array:
    """A view of the same type as a mapped file's, so that a kernel is not compiled once for each."""
    if not array.flags.writeable and array.flags.c_contiguous:
        return array
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


def aligned_empty(count: int, dtype: type[np.generic]) -> Array:
    """An array that starts on a cache line, so that no vector has to be read from two."""
    memory = np.empty(count * np.dtype(dtype).itemsize + CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % CACHE_LINE
    return memory[start : start - CACHE_LINE].view(dtype)
