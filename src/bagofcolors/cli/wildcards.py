"""Expanding `*.jpg` on Windows, whose shells leave that to each program.

Typer's own expansion would also rewrite the values of flags, such as `--exclude *.png`, and would read the
brackets in `photo[1].jpg` as a pattern.
"""

import glob
import os
from collections.abc import Collection, Sequence


def expand(arguments: Sequence[str], flags_with_values: Collection[str]) -> list[str]:
    """The arguments, with each path that holds `*` or `?` replaced by what it matches, if anything."""
    expanded: list[str] = []
    flags_ended = is_value = False
    for argument in arguments:
        is_flag = argument.startswith("-") and not (flags_ended or is_value)
        expanded += [argument] if is_flag or is_value else _matches(argument)
        flags_ended |= is_flag and argument == "--"
        is_value = is_flag and argument in flags_with_values
    return expanded


def _matches(path: str) -> list[str]:
    if "*" not in path and "?" not in path:
        return [path]
    names = sorted(glob.glob(os.path.expanduser(path).replace("[", "[[]")))
    # A file whose name begins with a hyphen must not become a flag.
    return [os.path.join(os.curdir, name) if name.startswith("-") else name for name in names] or [path]
