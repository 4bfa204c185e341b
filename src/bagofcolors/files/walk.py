"""Finding files. Paths are bytes, so that any name is kept exactly."""

import fnmatch
import glob
import os
import re
import stat
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from bagofcolors.files import libraries
from bagofcolors.files.paths import absolute, is_under, lineage, real, spellings
from bagofcolors.files.status import Found, examine, found_at, is_link, status_of
from bagofcolors.files.transient import Transience, is_dataless, transience, transient_kind

__all__ = [
    "NOT_A_FILE",
    "SET_ASIDE_MARK",
    "Found",
    "Listing",
    "absolute",
    "examine",
    "globs_below",
    "has_content",
    "is_mount",
    "is_under",
    "lineage",
    "spellings",
    "walk",
]

NOT_A_FILE = "It is a pipe, socket or device, not a file."
# Besides names that start with a dot: what file servers, Windows and archivers keep for themselves.
CLUTTER = frozenset([b"@eaDir", b"System Volume Information", b"__MACOSX"])
SET_ASIDE_MARK = ".boc-set-aside"  # a file of this name keeps its folder, and all below it, out of every walk
_DOT = ord(".")
_MARK = os.fsencode(SET_ASIDE_MARK)
_SET_ASIDE = f"It is among files that were set aside; move it elsewhere, or delete the file {SET_ASIDE_MARK}."


class Listing(NamedTuple):
    folder: bytes
    files: dict[bytes, Found]
    problems: list[tuple[bytes, str]]  # a path and what is wrong with it
    unreachable: list[bytes]  # paths that may well be there, but cannot be looked at now
    mounts: list[bytes]  # subfolders that are on another drive
    left_out: list[Transience]  # one for each snapshot folder, recycle bin and cloud placeholder

    @classmethod
    def empty(cls, folder: bytes) -> "Listing":
        return cls(folder, {}, [], [], [], [])


def is_mount(folder: bytes) -> bool:
    try:
        return _device(folder) != _device(os.path.dirname(folder))
    except OSError:
        return False


def _device(folder: bytes) -> int:
    return os.stat(folder).st_dev


def has_content(folder: bytes) -> bool:
    """False for a folder that is gone, unreadable or empty, as an unplugged drive's is."""
    try:
        with os.scandir(folder) as entries:
            return any(not entry.name.startswith(b".") for entry in entries)
    except OSError:
        return False


def walk(
    root: bytes,
    exclude: Sequence[str] = (),
    skip: Container[bytes] = (),
    avoid: Callable[[bytes], bool] = lambda _: False,
) -> Iterator[Listing]:
    """List each folder under `root`, leaving out the paths in `skip` and what a glob in `exclude` matches.

    Also left out are files that were set aside, the caches of other programs, and what is transient.
    No link is followed into a path to skip or `avoid`. A root that is a file is listed alone, in its folder.
    """
    is_file = os.path.isfile(root)
    if _is_set_aside(os.path.realpath(root)):
        yield Listing.empty(os.path.dirname(root) if is_file else root)._replace(
            problems=[(root, _SET_ASIDE)]
        )
        return
    if is_file:
        with suppress(OSError):
            folder, name = os.path.split(root)
            listing = Listing.empty(folder)
            if is_dataless(os.stat(root)):
                listing.left_out.append("cloud placeholder")
            else:
                listing.files[name] = examine(root)
            yield listing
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
                if is_mount(entry.path):
                    listing.mounts.append(entry.path)
            elif is_under(unlinked, target := real(entry.path)) or is_under(root, target):
                listing.problems.append((entry.path, "The link leads back to a folder above it."))
            elif (kind := transience(os.path.join(target, b""))) and not transience(os.path.join(root, b"")):
                listing.left_out.append(kind)
            elif not (
                is_under(target, root)
                or _is_set_aside(target)
                or any(above in skip or avoid(above) for above in lineage(target))
            ):
                waiting.append((entry.path, target))
        yield listing


def _is_set_aside(path: bytes) -> bool:
    return any(os.path.lexists(os.path.join(above, _MARK)) for above in lineage(path))


def globs_below(root: bytes, globs: Sequence[str], inner: bytes) -> list[str]:
    """A root's globs, written for a new root inside it; but for those that would leave out all of that."""
    top, anything = glob.escape(os.fsdecode(root)), os.path.join(inner, b"\1")

    def anchored(one: str) -> str:
        from_root = "/" in one.replace(os.sep, "/").rstrip("/") and not one.startswith(("*", "~"))
        return os.path.join(top, one.removeprefix("./")) if from_root and not os.path.isabs(one) else one

    return [anchored(one) for one in globs if not _matcher(root, [one])(anything)]


def _matcher(root: bytes, globs: Sequence[str]) -> Callable[[bytes], bool]:
    """A glob is tried on the name, on the path from the root and on the whole path."""

    def plain(text: str) -> str:
        """On Windows, either slash and either case mean the same."""
        return os.path.normcase(text).replace(os.path.sep, "/")

    patterns = (plain(os.path.expanduser(one)).removeprefix("./").rstrip("/") for one in globs)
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
    listing, subfolders = Listing.empty(folder), list[os.DirEntry[bytes]]()
    try:
        with os.scandir(folder) as scan:
            entries = list(scan)
    except OSError as error:
        listing.problems.append((folder, f"The folder cannot be read ({error.strerror})."))
        listing.unreachable.append(folder)
        return listing, subfolders
    for entry in entries:
        name, path = entry.name, entry.path
        if name == _MARK:
            return Listing.empty(folder), []
        if name in CLUTTER or path in skip or (excluded and excluded(path)):
            continue
        if name[0] == _DOT:
            # Older versions of macOS leave only .NAME.icloud of a file that is in the cloud.
            if name.endswith(b".icloud"):
                listing.left_out.append("cloud placeholder")
            elif kind := transient_kind(name):
                listing.left_out.append(kind)
            continue
        try:
            status = status_of(entry)
        except OSError as error:
            fault = "The link is broken" if os.path.islink(path) else "It cannot be read"
            listing.problems.append((path, f"{fault} ({error.strerror})."))
            # A link whose target's whole folder is gone may lead to an unplugged drive.
            deleted = isinstance(error, FileNotFoundError)
            if not deleted or not has_content(os.path.dirname(os.path.realpath(path))):
                listing.unreachable.append(path)
            continue
        if stat.S_ISREG(status.st_mode):
            if is_dataless(status):
                listing.left_out.append("cloud placeholder")
            else:
                listing.files[name] = found_at(path, status, entry.is_symlink())
        elif stat.S_ISDIR(status.st_mode):
            if kind := transient_kind(name):
                listing.left_out.append(kind)
            elif not libraries.is_cache(path):
                subfolders.append(entry)
        else:
            listing.problems.append((path, NOT_A_FILE))
    return listing, subfolders
