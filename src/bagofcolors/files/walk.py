"""Finding files. Paths are bytes, so that any name is kept exactly."""

import fnmatch
import os
import re
import stat
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from bagofcolors.files import libraries
from bagofcolors.files.paths import absolute, is_under, lineage, real, spellings
from bagofcolors.files.status import Found, examine, found, found_at, is_link, status_of
from bagofcolors.files.transient import transient_kind

__all__ = [
    "NOT_A_FILE",
    "SET_ASIDE_MARK",
    "Found",
    "Listing",
    "absolute",
    "examine",
    "found",
    "has_content",
    "is_under",
    "lineage",
    "spellings",
    "walk",
]

NOT_A_FILE = "It is a pipe, socket or device, not a file."
# Besides names that start with a dot: what file servers, Windows and archivers keep for themselves.
CLUTTER = frozenset([b"@eaDir", b"System Volume Information", b"__MACOSX"])
SET_ASIDE_MARK = ".boc-set-aside"  # a file of this name keeps its folder, and all below it, out of every walk
_MARK = os.fsencode(SET_ASIDE_MARK)
_SET_ASIDE = f"It is among files that were set aside; move it elsewhere, or delete the file {SET_ASIDE_MARK}."


class Listing(NamedTuple):
    folder: bytes
    files: dict[bytes, Found]
    problems: list[tuple[bytes, str]]  # a path and what is wrong with it
    unreachable: list[bytes]  # paths that may well be there, but cannot be looked at now


def has_content(folder: bytes) -> bool:
    """False for a folder that is gone, unreadable or empty, as an unplugged drive's is."""
    try:
        with os.scandir(folder) as entries:
            return any(not entry.name.startswith(b".") for entry in entries)
    except OSError:
        return False


def walk(root: bytes, exclude: Sequence[str] = (), skip: Container[bytes] = ()) -> Iterator[Listing]:
    """List each folder under `root`, leaving out the paths in `skip` and what a glob in `exclude` matches.

    Folders of files that were set aside, and the caches of other programs' libraries, are left out too.
    A root that is a file is listed alone, in its folder.
    """
    is_file = os.path.isfile(root)
    if _is_set_aside(os.path.realpath(root)):
        yield Listing(os.path.dirname(root) if is_file else root, {}, [(root, _SET_ASIDE)], [])
        return
    if is_file:
        with suppress(OSError):
            folder, name = os.path.split(root)
            yield Listing(folder, {name: examine(root)}, [], [])
            return
    excluded = _matcher(root, exclude) if exclude else None
    visited: set[bytes] = set()
    waiting = [(root, root)]  # each folder's path, and that path without links
    while waiting:
        folder, unlinked = waiting.pop()
        if unlinked in visited:
            continue
        visited.add(unlinked)
        listing, subfolders = _list(folder, skip, excluded)
        for entry in sorted(subfolders, key=lambda entry: entry.name, reverse=True):
            if not is_link(entry):
                waiting.append((entry.path, os.path.join(unlinked, entry.name)))
            elif is_under(unlinked, target := real(entry.path)) or is_under(root, target):
                listing.problems.append((entry.path, "The link leads back to a folder above it."))
            elif not (is_under(target, root) or _is_set_aside(target) or _is_skipped(target, skip)):
                waiting.append((entry.path, target))
        yield listing


def _is_set_aside(path: bytes) -> bool:
    return any(os.path.lexists(os.path.join(above, _MARK)) for above in lineage(path))


def _is_skipped(path: bytes, skip: Container[bytes]) -> bool:
    return any(above in skip for above in lineage(path))


def _matcher(root: bytes, globs: Sequence[str]) -> Callable[[bytes], bool]:
    """A glob is tried on the name, on the path from the root and on the whole path."""

    def plain(text: str) -> str:
        """On Windows, either slash and either case mean the same."""
        return os.path.normcase(text).replace(os.path.sep, "/")

    patterns = (plain(os.path.expanduser(glob)).removeprefix("./").rstrip("/") for glob in globs)
    matches, start = (
        re.compile("|".join(map(fnmatch.translate, patterns))).match,
        len(os.path.join(root, b"")),
    )
    return lambda path: any(
        matches(plain(os.fsdecode(part))) for part in (os.path.basename(path), path[start:], path)
    )


def _list(
    folder: bytes, skip: Container[bytes], excluded: Callable[[bytes], bool] | None
) -> tuple[Listing, list[os.DirEntry[bytes]]]:
    """One folder's listing, and its subfolders."""
    try:
        with os.scandir(folder) as scan:
            entries = list(scan)
    except OSError as error:
        return Listing(folder, {}, [(folder, f"The folder cannot be read ({error.strerror}).")], [folder]), []
    listing, subfolders = Listing(folder, {}, [], []), list[os.DirEntry[bytes]]()
    if any(entry.name == _MARK for entry in entries):
        return listing, subfolders
    for entry in entries:
        name, path = entry.name, entry.path
        if (
            name.startswith(b".")
            or name in CLUTTER
            or transient_kind(name)
            or path in skip
            or (excluded and excluded(path))
        ):
            continue
        try:
            status = status_of(entry)
        except OSError as error:
            kind = "The link is broken" if os.path.islink(path) else "It cannot be read"
            listing.problems.append((path, f"{kind} ({error.strerror})."))
            # A link whose target's whole folder is gone may lead to an unplugged drive.
            deleted = isinstance(error, FileNotFoundError)
            if not deleted or not has_content(os.path.dirname(os.path.realpath(path))):
                listing.unreachable.append(path)
            continue
        if stat.S_ISREG(status.st_mode):
            listing.files[name] = found_at(path, status, entry.is_symlink())
        elif stat.S_ISDIR(status.st_mode):
            if not libraries.is_cache(path):
                subfolders.append(entry)
        else:
            listing.problems.append((path, NOT_A_FILE))
    return listing, subfolders
