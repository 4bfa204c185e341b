"""Numba's disk cache, keyed on a kernel's fingerprint, and its compiler's lock.

Numba's own key covers only the file that defines a kernel, so it would run old code after a change to
an imported constant or function. It has no public way to add to the key.
"""

import sys
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import rtsys

from bagofcolors.core import forks
from bagofcolors.core.compiling import provide
from bagofcolors.jit.fingerprint import fingerprint

forks.hold_at_fork(global_compiler_lock)


def keep_on_disk(kernel: Any) -> None:
    """Raises RuntimeError if no cache folder is writable."""
    kernel._cache = _FingerprintedCache(kernel)


class _FingerprintedCache(FunctionCache):  # type: ignore[misc]
    def __init__(self, kernel: Any) -> None:
        super().__init__(kernel.py_func)
        module = kernel.py_func.__module__.rpartition(".")[2]
        self.kernel = kernel
        self.stem = f"{module}.{kernel.py_func.__name__}.{sys.implementation.cache_tag}"
        self.digest = ""

    def load_overload(self, signature: Any, context: Any) -> Any:
        self._turn_to(signature)
        compiled = self._load(signature, context)
        function = self.kernel.py_func
        if compiled is None and provide(f"{function.__module__} {function.__name__} {signature!r}"):
            compiled = self._load(signature, context)
        return compiled

    def _load(self, signature: Any, context: Any) -> Any:
        """Numba would first import its whole compiler, which takes longer than a search."""
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        self._turn_to(signature)
        with suppress(OSError):  # a full disk only means compiling again
            super().save_overload(signature, compiled)
            for file in Path(self.cache_path).glob(f"{self.stem}-*.nb[ic]"):
                if self.digest not in file.name:
                    file.unlink()

    def _turn_to(self, signature: Any) -> None:
        """Numba numbers the files of a kernel's signatures with no lock, so here each has its own name."""
        # Not before the first call: what the kernel refers to may be defined further down its module.
        self.digest = self.digest or fingerprint(self.kernel)
        name = f"{self.stem}-{self.digest}-{zlib.crc32(str(signature).encode()):x}"
        self._cache_file = IndexDataCacheFile(self.cache_path, name, self.digest)
