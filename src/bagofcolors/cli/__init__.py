"""The `boc` command: a thin caller of the library. Heavy modules are imported inside the commands."""

from bagofcolors.cli.app import main

__all__ = ["main"]
