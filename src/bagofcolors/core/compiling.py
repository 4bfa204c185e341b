"""Where a kernel that is not in the cache meets whoever compiles ahead. It loads no Numba."""

from collections.abc import Callable

# Each is told a kernel's name and signature, and answers whether it has since been put in the cache.
providers: list[Callable[[str], bool]] = []


def provide(kernel: str) -> bool:
    return any(provider(kernel) for provider in providers)
