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

from bagofcolors.core import forks
from bagofcolors.core.compiling import announce
from bagofcolors.jit.fingerprint import fingerprint

forks.hold_at_fork(global_compiler_lock)


def keep_on_disk(kernel: Any) -> None:
    """Raises RuntimeError if no cache folder is writable."""
    if hasattr(kernel, "py_func"):  # under NUMBA_DISABLE_JIT it is a plain function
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
        compiled = super().load_overload(signature, context)
        if compiled is None:
            announce()
        return compiled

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
