"""Copying files into one folder, where several may have one name."""

import filecmp
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import count

from bagofcolors.core.errors import BocError
from bagofcolors.core.threads import Progress, silent
from bagofcolors.files.paths import absolute

LONGEST_NAME = 255  # bytes, on the common file systems


def copy_files(
    paths: Iterable[str | os.PathLike[str]], folder: str | os.PathLike[str], *, progress: Progress = silent
) -> dict[str, str | BocError]:
    """Copy files into a folder, each once, and give for each path its copy, or the error that stopped it.

    Nothing is overwritten: where a name is taken, `photo.jpg` arrives as `photo-2.jpg`. A copy that is
    already there is not made again, so a run can be repeated.

    Args:
        paths: The files, such as those of some hits.
        folder: It is made if it is missing.
        progress: Called with a stage's name, the work done in it, and its total.

    >>> [copy.endswith("crop.png") for copy in copy_files(["crop.png"], "found").values()]
    [True]
    """
    destination = os.fsdecode(absolute(folder))
    try:
        os.makedirs(destination, exist_ok=True)
    except OSError as error:
        raise BocError(f"Cannot make the folder {destination} ({error.strerror}); name another.") from error
    sources = dict.fromkeys(os.fspath(path) for path in paths)
    copies: dict[str, str | BocError] = {}
    used: set[str] = set()
    for source in sources:
        targets = (os.path.join(destination, name) for name in _numbered(os.path.basename(source)))
        try:
            copies[source] = copy = _copy(source, destination, (one for one in targets if one not in used))
            used.add(copy)
        except OSError as error:
            copies[source] = BocError(f"Cannot copy {source} ({error.strerror or error}).")
        progress("Copying", len(copies), len(sources))
    return copies


def _numbered(name: str) -> Iterator[str]:
    yield name
    stem, extension = os.path.splitext(name)
    for number in count(2):
        while stem and len(os.fsencode(f"{stem}-{number}{extension}")) > LONGEST_NAME:
            stem = stem[:-1]
        yield f"{stem}-{number}{extension}"


def _copy(source: str, folder: str, targets: Iterator[str]) -> str:
    """To the first target that is free, unless one before it is a copy already."""
    status = os.stat(source)
    while os.path.lexists(target := next(targets)):
        if not os.path.islink(target) and filecmp.cmp(source, target, shallow=False):
            return target
    # Under a hidden name until it is whole, so that an interruption leaves nothing that passes for a copy.
    with tempfile.TemporaryDirectory(prefix=".boc-copying-", dir=folder) as hidden:
        whole = shutil.copyfile(source, os.path.join(hidden, "file"))
        with suppress(OSError):  # some network drives keep no times
            os.utime(whole, ns=(status.st_atime_ns, status.st_mtime_ns))
        open(target, "xb").close()  # fails if another program has taken the name meanwhile
        os.replace(whole, target)
    return target
