"""The one spelling of a path, also where the file system ignores case. Paths are bytes."""

import os
import unicodedata
from functools import lru_cache

from bagofcolors.core.errors import UsageError


def absolute(path: str | os.PathLike[str]) -> bytes:
    """The path as a walk spells it: links among its folders are resolved, but a link to a file is kept."""
    return _as_listed(_resolved(path))


def spellings(path: str | os.PathLike[str]) -> set[bytes]:
    """The paths by which an index may know this one: a walk may have reached it through a link, and an
    index made by version 0.1.0 has its folders in the case in which they were typed."""
    typed = {_resolved(path), os.fsencode(os.path.abspath(os.path.expanduser(path)))}
    return typed | set(map(_as_listed, typed))


def is_under(path: bytes, folder: bytes) -> bool:
    return path == folder or path.startswith(os.path.join(folder, b""))


def lineage(path: bytes) -> list[bytes]:
    """The path and every folder above it, the nearest first."""
    paths = [path]
    while (parent := os.path.dirname(paths[-1])) != paths[-1]:
        paths.append(parent)
    return paths


def real(path: bytes) -> bytes:
    """The one spelling of what a path leads to, with every link resolved."""
    return _as_listed(os.path.realpath(path))


def _resolved(path: str | os.PathLike[str]) -> bytes:
    full = os.fsencode(os.path.expanduser(path))
    if not full or b"\0" in full:  # an empty one would mean the current folder, and is more often a slip
        raise UsageError(f"{os.fsdecode(full)!r} is not a path; give a file or a folder.")
    if os.path.isfile(full):
        return os.path.join(os.path.realpath(os.path.dirname(full) or b"."), os.path.basename(full))
    return os.path.realpath(full)


def _as_listed(path: bytes) -> bytes:
    """An absolute path with each name in the case, and with the form of accents, that its folder lists."""
    *below, listed = lineage(path)
    for step in reversed(below):
        listed = os.path.join(listed, _listed_name(listed, os.path.basename(step)))
    return listed


def _listed_name(folder: bytes, name: bytes) -> bytes:
    text = os.fsdecode(name)
    variants = {text.swapcase(), unicodedata.normalize("NFC", text), unicodedata.normalize("NFD", text)}
    # Where spelling matters, no variant exists as a rule, and the folder need not be read.
    if not any(os.path.lexists(os.path.join(folder, os.fsencode(other))) for other in variants - {text}):
        return name
    if not os.path.lexists(os.path.join(folder, name)):
        return name
    try:
        names = _names_by_key(folder, os.stat(folder).st_mtime_ns).get(_key(name), [name])
    except OSError:
        return name
    return name if name in names else names[0]


@lru_cache(maxsize=32)  # so that naming every file of a folder reads it once, not once for each
def _names_by_key(folder: bytes, _modified: int) -> dict[str, list[bytes]]:
    names: dict[str, list[bytes]] = {}
    for name in os.listdir(folder):
        names.setdefault(_key(name), []).append(name)
    return names


def _key(name: bytes) -> str:
    return unicodedata.normalize("NFD", os.fsdecode(name)).casefold()
