"""The digests of files as they are now. Each file is read once, and the catalog remembers the result."""

import os
from collections.abc import Iterable
from contextlib import suppress

from bagofcolors.core.errors import BocError
from bagofcolors.core.threads import Progress, in_order, silent
from bagofcolors.files.identity import file_digest, is_unchanged
from bagofcolors.files.status import Found, examine
from bagofcolors.files.transient import is_dataless
from bagofcolors.store.folder import IndexFolder

SAVED_EVERY = 1 << 30  # bytes; an interruption loses no more work than that
Hashed = tuple[bytes, Found]  # a digest, and the status at which the file had it


def current_digests(
    folder: IndexFolder, paths: Iterable[bytes], progress: Progress = silent
) -> dict[bytes, Hashed]:
    """By path. A file that is gone, unreadable or changing, or only in the cloud, is left out.

    Call it outside a turn at writing. Where the index cannot be written just now, nothing is remembered.
    """
    result: dict[bytes, Hashed] = {}
    unknown: dict[bytes, Found] = {}
    with folder.catalog() as catalog:
        for path in paths:
            with suppress(OSError):
                if digest := catalog.remembered_digest(path, found := examine(path)):
                    result[path] = digest, found
                elif not is_dataless(os.stat(path)):
                    unknown[path] = found
    unsaved: dict[bytes, Hashed] = {}
    size = 0
    try:
        for done, (path, digest) in enumerate(zip(unknown, in_order(_hash, unknown.items()), strict=True), 1):
            if digest:
                result[path] = unsaved[path] = digest, unknown[path]
            if (size := size + unknown[path].size) > SAVED_EVERY:
                _save(folder, unsaved)
                unsaved, size = {}, 0
            progress("Reading files", done, len(unknown))
    finally:
        _save(folder, unsaved)
    return result


def _hash(file: tuple[bytes, Found]) -> bytes | None:
    with suppress(OSError):
        digest = file_digest(file[0])
        return digest if is_unchanged(*file) else None
    return None


def _save(folder: IndexFolder, hashed: dict[bytes, Hashed]) -> None:
    if hashed:
        with suppress(BocError), folder.noting() as catalog:
            for path, (digest, found) in hashed.items():
                catalog.remember_digest(path, found, digest)
