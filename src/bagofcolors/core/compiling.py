"""Where a kernel that is not in the cache meets whoever compiles ahead. It loads no Numba."""

import os
from collections.abc import Callable

# Each is told a kernel's name and signature, and answers whether it has since been put in the cache.
providers: list[Callable[[str], bool]] = []
if hasattr(os, "register_at_fork"):  # a child has none of the threads that it would wait for
    os.register_at_fork(after_in_child=providers.clear)


def provide(kernel: str) -> bool:
    return any(provider(kernel) for provider in providers)
