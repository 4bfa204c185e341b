"""Finding files. Paths are bytes, so that any name is kept exactly."""

import fnmatch
import os
import re
import stat
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

NOT_A_FILE = "It is a pipe, socket or device, not a file."
# Besides names that start with a dot: the thumbnail and recycling folders of file servers and Windows.
CLUTTER = frozenset(
    [b"@eaDir", b"#recycle", b"@Recycle", b"$RECYCLE.BIN", b"System Volume Information", b"__MACOSX"]
)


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
    full = os.fsencode(os.path.abspath(os.path.expanduser(path)))
    if os.path.isfile(full):
        return os.path.join(os.path.realpath(os.path.dirname(full)), os.path.basename(full))
    return os.path.realpath(full)


def spellings(path: str | os.PathLike[str]) -> set[bytes]:
    """The paths by which an index may know this one, which a walk may have reached through a link."""
    return {absolute(path), os.fsencode(os.path.abspath(os.path.expanduser(path)))}


def is_under(path: bytes, folder: bytes) -> bool:
    return path == folder or path.startswith(os.path.join(folder, b""))


def has_content(folder: bytes) -> bool:
    """False for a folder that is gone, unreadable or empty, as an unplugged drive's is."""
    try:
        with os.scandir(folder) as entries:
            return any(not entry.name.startswith(b".") for entry in entries)
    except OSError:
        return False


def found(status: os.stat_result, link: bool) -> Found:
    signed = (1 << 63) - 1  # SQLite's integers
    times = status.st_mtime_ns & signed, status.st_ctime_ns & signed
    return Found(status.st_size, *times, status.st_dev & signed, status.st_ino & signed, link)


def walk(root: bytes, exclude: Sequence[str] = (), skip: Collection[bytes] = ()) -> Iterator[Listing]:
    """List each folder under `root`, leaving out the paths in `skip` and what a glob in `exclude` matches.

    A glob is tried on the name, on the path from the root and on the whole path.
    """
    globs = [fnmatch.translate(os.path.expanduser(glob).rstrip("/")) for glob in exclude]
    matches = re.compile("|".join(globs)).match
    start = len(os.path.join(root, b""))
    visited: set[bytes] = set()
    waiting = [(root, root)]
    while waiting:
        folder, real = waiting.pop()
        if real in visited:
            continue
        visited.add(real)
        listing = Listing(folder, {}, [], [])
        try:
            with os.scandir(folder) as scan:
                entries = list(scan)
        except OSError as error:
            yield Listing(folder, {}, [(folder, f"The folder cannot be read ({error.strerror}).")], [folder])
            continue
        subfolders = []
        for entry in entries:
            name, path = entry.name, entry.path
            if name.startswith(b".") or name in CLUTTER or path in skip:
                continue
            if globs and any(matches(os.fsdecode(text)) for text in (name, path[start:], path)):
                continue
            try:
                status = entry.stat()
            except OSError as error:
                kind = "The link is broken" if os.path.islink(path) else "It cannot be read"
                listing.problems.append((path, f"{kind} ({error.strerror})."))
                # A link whose target's whole folder is gone may lead to an unplugged drive.
                if not isinstance(error, FileNotFoundError) or not has_content(
                    os.path.dirname(os.path.realpath(path))
                ):
                    listing.unreachable.append(path)
                continue
            if stat.S_ISREG(status.st_mode):
                listing.files[name] = found(status, entry.is_symlink())
            elif not stat.S_ISDIR(status.st_mode):
                listing.problems.append((path, NOT_A_FILE))
            elif not entry.is_symlink():
                subfolders.append((path, os.path.join(real, name)))
            elif is_under(real, target := os.path.realpath(path)) or is_under(root, target):
                listing.problems.append((path, "The link leads back to a folder above it."))
            elif not is_under(target, root) and target not in skip:
                subfolders.append((path, target))
        waiting += sorted(subfolders, reverse=True)
        yield listing
