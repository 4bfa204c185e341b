"""Which folders may take the files that are set aside, and where in such a folder each file goes."""

import errno
import os
from collections.abc import Iterable
from itertools import count, takewhile
from pathlib import Path, PurePath, PurePosixPath

from bagofcolors.cleaning.moving import make_folders
from bagofcolors.containers.formats import is_image_file
from bagofcolors.core.errors import BocError, UsageError
from bagofcolors.files import libraries, walk
from bagofcolors.store.catalog import Catalog

PRIVATE = 0o700  # the folders that the files come from may have been closed to other users


def require_fit(folder: Path, catalog: Catalog, index_folder: Path) -> None:
    """The folder will be left out of the index, so it must hold nothing that belongs there."""
    path, roots = os.fsencode(folder), catalog.roots()
    if any(os.path.lexists(above) and not os.path.isdir(above) for above in walk.lineage(path)):
        problem = "is not a folder"
    elif _contains(index_folder, [path]):
        problem = "is inside the index"
    elif libraries.in_library(os.path.join(path, b"any")):
        problem = "is inside another program's library"
    elif _holds_indexed(folder, catalog, roots) or (_is_walked(path, roots) and _holds_pictures(path)):
        problem = "holds pictures of the collection, which would drop out of the index"
    elif os.access(next(filter(os.path.exists, walk.lineage(path)), path), os.W_OK):
        return
    else:  # said now, and not after the files have been compared
        raise BocError(f"Cannot write to {folder}; set the files aside in a folder that you may write to.")
    raise UsageError(f"{folder} {problem}; set the files aside in a new folder.")


def shared_depth(roots: Iterable[PurePath]) -> int:
    """How many leading parts all roots share. A root's own name is never among them."""
    columns = zip(*(root.parent.parts for root in roots), strict=False)
    return len(list(takewhile(lambda names: len(set(names)) == 1, columns)))


def mirrored(path: PurePath, depth: int) -> PurePosixPath:
    """The path without its first `depth` parts. A Windows drive or share that remains becomes a folder."""
    drive = path.drive.replace(":", "").replace("?", "").split("\\")
    return PurePosixPath(*(path.parts[depth:] if depth else (*drive, *path.parts[1:])))


def free_place(folder: Path, wanted: PurePosixPath) -> Path:
    """Make the folders of a place, and number its name if that is taken."""
    place = folder / wanted
    if not place.parent.resolve().is_relative_to(folder.resolve()):
        raise OSError(errno.ELOOP, f"a link leads out of {folder}")
    make_folders(place.parent, PRIVATE)
    names = (place.with_stem(f"{place.stem} ({n})") if n > 1 else place for n in count(1))
    return next(name for name in names if not os.path.lexists(name))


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


def _is_walked(path: bytes, roots: Iterable[bytes]) -> bool:
    return not set(walk.lineage(path)).isdisjoint(roots)


def _holds_pictures(folder: bytes) -> bool:
    """Such as have come since the last `boc index`. The walk passes over those that were set aside."""
    paths = (os.path.join(one.folder, name) for one in walk.walk(folder) for name in one.files)
    return any(is_image_file(os.fsdecode(path)) for path in paths)
