"""Finding files. Paths are bytes, so that any name is kept exactly."""

import fnmatch
import os
import re
import stat
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from bagofcolors.errors import UsageError

NOT_A_FILE = "It is a pipe, socket or device, not a file."
# Besides names that start with a dot: the thumbnail and recycling folders of file servers and Windows.
CLUTTER = frozenset(
    [b"@eaDir", b"#recycle", b"@Recycle", b"$RECYCLE.BIN", b"System Volume Information", b"__MACOSX"]
)
_SIGNED = (1 << 63) - 1  # SQLite's integers


class Found(NamedTuple):
    size: int
    modified: int  # nanoseconds
    changed: int  # the inode's own time, which an edit that restores `modified` still moves
    device: int
    inode: int
    link: bool


class Listing(NamedTuple):
    folder: bytes
    files: dict[bytes, Found]
    problems: list[tuple[bytes, str]]  # a path and what is wrong with it
    unreachable: list[bytes]  # paths that may well be there, but cannot be looked at now


def absolute(path: str | os.PathLike[str]) -> bytes:
    """The one spelling of a path: links among its folders are resolved, but a link to a file is kept."""
    full = os.fsencode(os.path.expanduser(path))
    if not full or b"\0" in full:  # an empty one would mean the current folder, and is more often a slip
        raise UsageError(f"{os.fsdecode(full)!r} is not a path; give a file or a folder.")
    if os.path.isfile(full):
        return os.path.join(os.path.realpath(os.path.dirname(full)), os.path.basename(full))
    return os.path.realpath(full)


def spellings(path: str | os.PathLike[str]) -> set[bytes]:
    """The paths by which an index may know this one, which a walk may have reached through a link."""
    return {absolute(path), os.fsencode(os.path.abspath(os.path.expanduser(path)))}


def is_under(path: bytes, folder: bytes) -> bool:
    return path == folder or path.startswith(os.path.join(folder, b""))


def lineage(path: bytes) -> list[bytes]:
    """The path and every folder above it, the nearest first."""
    paths = [path]
    while (parent := os.path.dirname(paths[-1])) != paths[-1]:
        paths.append(parent)
    return paths


def has_content(folder: bytes) -> bool:
    """False for a folder that is gone, unreadable or empty, as an unplugged drive's is."""
    try:
        with os.scandir(folder) as entries:
            return any(not entry.name.startswith(b".") for entry in entries)
    except OSError:
        return False


def found(status: os.stat_result, link: bool) -> Found:
    times = status.st_mtime_ns & _SIGNED, status.st_ctime_ns & _SIGNED
    return Found(status.st_size, *times, status.st_dev & _SIGNED, status.st_ino & _SIGNED, link)


def walk(root: bytes, exclude: Sequence[str] = (), skip: Collection[bytes] = ()) -> Iterator[Listing]:
    """List each folder under `root`, leaving out the paths in `skip` and what a glob in `exclude` matches.

    A root that is a file is listed alone, in its folder.
    """
    with suppress(OSError):
        if stat.S_ISREG((status := os.stat(root)).st_mode):
            folder, name = os.path.split(root)
            yield Listing(folder, {name: found(status, os.path.islink(root))}, [], [])
            return
    excluded = _matcher(root, exclude) if exclude else None
    visited: set[bytes] = set()
    waiting = [(root, root)]  # each folder's path, and that path without links
    while waiting:
        folder, real = waiting.pop()
        if real in visited:
            continue
        visited.add(real)
        listing, subfolders = _list(folder, skip, excluded)
        for entry in sorted(subfolders, key=lambda entry: entry.name, reverse=True):
            if not entry.is_symlink():
                waiting.append((entry.path, os.path.join(real, entry.name)))
            elif is_under(real, target := os.path.realpath(entry.path)) or is_under(root, target):
                listing.problems.append((entry.path, "The link leads back to a folder above it."))
            elif not is_under(target, root) and not any(above in skip for above in lineage(target)):
                waiting.append((entry.path, target))
        yield listing


def _matcher(root: bytes, globs: Sequence[str]) -> Callable[[bytes], bool]:
    """A glob is tried on the name, on the path from the root and on the whole path."""
    patterns = [fnmatch.translate(os.path.expanduser(glob).removeprefix("./").rstrip("/")) for glob in globs]
    matches, start = re.compile("|".join(patterns)).match, len(os.path.join(root, b""))
    return lambda path: any(matches(os.fsdecode(p)) for p in (os.path.basename(path), path[start:], path))


def _list(
    folder: bytes, skip: Collection[bytes], excluded: Callable[[bytes], bool] | None
) -> tuple[Listing, list[os.DirEntry[bytes]]]:
    """One folder's listing, and its subfolders."""
    try:
        with os.scandir(folder) as scan:
            entries = list(scan)
    except OSError as error:
        return Listing(folder, {}, [(folder, f"The folder cannot be read ({error.strerror}).")], [folder]), []
    listing, subfolders = Listing(folder, {}, [], []), []
    for entry in entries:
        name, path = entry.name, entry.path
        if name.startswith(b".") or name in CLUTTER or path in skip or (excluded and excluded(path)):
            continue
        try:
            status = entry.stat()
        except OSError as error:
            kind = "The link is broken" if os.path.islink(path) else "It cannot be read"
            listing.problems.append((path, f"{kind} ({error.strerror})."))
            # A link whose target's whole folder is gone may lead to an unplugged drive.
            deleted = isinstance(error, FileNotFoundError)
            if not deleted or not has_content(os.path.dirname(os.path.realpath(path))):
                listing.unreachable.append(path)
            continue
        if stat.S_ISREG(status.st_mode):
            listing.files[name] = found(status, entry.is_symlink())
        elif stat.S_ISDIR(status.st_mode):
            subfolders.append(entry)
        else:
            listing.problems.append((path, NOT_A_FILE))
    return listing, subfolders
