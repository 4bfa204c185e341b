"""Which folders may take the files that are set aside, and where in such a folder each file goes."""

import errno
import os
from collections.abc import Container, Iterable
from itertools import count, takewhile
from pathlib import Path, PurePath, PurePosixPath

from bagofcolors.cleaning.journal import FOLDERS, JOURNAL, LOCK
from bagofcolors.cleaning.moving import make_folders
from bagofcolors.core.errors import BocError, UsageError
from bagofcolors.files import libraries, walk
from bagofcolors.files.census import is_litter, take_census
from bagofcolors.store.catalog import Catalog

PRIVATE = 0o700  # the folders that the files come from may have been closed to other users


def require_fit(folder: Path, catalog: Catalog, index_folder: Path) -> None:
    """The folder is left out of every index and deleted in the end, so it must hold nothing else."""
    path, roots = os.fsencode(folder), catalog.roots()
    if any(os.path.lexists(above) and not os.path.isdir(above) for above in walk.lineage(path)):
        problem = "is not a folder"
    elif _contains(index_folder, [path]):
        problem = "is inside the index"
    elif libraries.in_library(os.path.join(path, b"any")):
        problem = "is inside another program's library"
    elif _holds_indexed(folder, catalog, roots):
        problem = "holds pictures of the collection, which would drop out of the index"
    elif folder.exists() and not (folder / walk.SET_ASIDE_MARK).exists() and not is_unused(folder):
        problem = "is not empty"
    elif os.access(next(filter(os.path.exists, walk.lineage(path)), path), os.W_OK):
        return
    else:  # said now, and not after the files have been compared
        raise BocError(f"Cannot write to {folder}; set the files aside in a folder that you may write to.")
    raise UsageError(f"{folder} {problem}; set the files aside in a new folder.")


def is_unused(folder: Path) -> bool:
    """Whether it holds no file but a system's litter, and what a run that was undone leaves behind."""
    own = {os.fsencode(folder / name) for name in (JOURNAL, LOCK, FOLDERS)}
    names = (os.fsencode(path) for path in folder.iterdir() if path.is_file())
    if not all(name in own or is_litter(name) for name in names):  # without counting a whole home folder
        return False
    census = take_census([os.fsencode(folder)])
    return census.files.keys() <= own and not census.problems


def shared_depth(roots: Iterable[PurePath]) -> int:
    """How many leading parts all roots share. A root's own name is never among them."""
    columns = zip(*(root.parent.parts for root in roots), strict=False)
    return len(list(takewhile(lambda names: len(set(names)) == 1, columns)))


def mirrored(path: PurePath, depth: int) -> PurePosixPath:
    """The path without its first `depth` parts. A Windows drive or share that remains becomes a folder."""
    drive = path.drive.replace(":", "").replace("?", "").split("\\")
    return PurePosixPath(*(path.parts[depth:] if depth else (*drive, *path.parts[1:])))


def free_place(folder: Path, wanted: PurePosixPath, taken: Container[Path]) -> Path:
    """Make the folders of a place, and number its name if that is taken."""
    place = folder / wanted
    if not place.parent.resolve().is_relative_to(folder.resolve()):
        raise OSError(errno.ELOOP, f"a link leads out of {folder}")
    make_folders(place.parent, PRIVATE)
    names = (place.with_stem(f"{place.stem} ({n})") if n > 1 else place for n in count(1))
    return next(name for name in names if name not in taken and not os.path.lexists(name))


def _holds_indexed(folder: Path, catalog: Catalog, roots: Iterable[bytes]) -> bool:
    if catalog.count_under(os.fsencode(folder)):
        return True
    return folder.exists() and _contains(
        folder, (path for root in roots for path in (root, *catalog.folders_under(root)))
    )


def _contains(folder: Path, paths: Iterable[bytes]) -> bool:
    """Whether any path is at or under the folder, also by way of a link or a second mount."""
    lineages = {above for path in paths for above in walk.lineage(os.path.realpath(path))}
    identity = _identity(os.fsencode(folder))
    return any(_identity(above) == identity for above in lineages)


def _identity(path: bytes) -> object:
    try:
        status = os.stat(path)
    except OSError:
        return path
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.normcase(os.path.realpath(path))
