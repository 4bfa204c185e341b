"""What a file is: the hash of its content, whether it is unchanged, and whether two paths name one file."""

import hashlib
import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from bagofcolors.files.status import Found, examine

if TYPE_CHECKING:
    from bagofcolors.images.decode import ImageSource

DIGEST_BYTES = 16
HASH_BLOCK = 1 << 18  # large, since each block waits for the GIL twice; yet it stays in the cache


def file_digest(path: bytes | str | os.PathLike[str]) -> bytes:
    if os.path.exists(path) and not os.path.isfile(path):  # a pipe would block
        raise OSError("not a file")
    digest = hashlib.sha256()
    with open(path, "rb", buffering=0) as file:
        while block := file.read(HASH_BLOCK):
            digest.update(block)
    return digest.digest()[:DIGEST_BYTES]


def content_digest(source: "ImageSource") -> bytes:
    """The hash of a file's bytes, or of the pixels of an image in memory and of what gives them meaning."""
    if isinstance(source, str | os.PathLike):
        return file_digest(source)
    from PIL import Image

    if isinstance(source, bytes | bytearray | memoryview):
        parts = [bytes(source)]
    elif isinstance(source, np.ndarray):
        parts = [repr((source.shape, source.dtype.str)).encode(), source.tobytes()]
    elif not isinstance(source, Image.Image):
        raise TypeError("A frame or a page has no digest but that of its file.")
    else:
        notes = [source.info.get(key) for key in ("icc_profile", "exif", "transparency")]
        parts = [source.tobytes(), repr((source.mode, source.size, source.getpalette(None), notes)).encode()]
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part)
    return digest.digest()[:DIGEST_BYTES]


def is_untouched(now: Found, before: Sequence[object] | None) -> bool:
    """By size and times. `before` is an earlier status, or a row of the catalog that begins like one."""
    return before is not None and now[:3] == before[:3]


def is_unchanged(path: bytes, before: Found) -> bool:
    """Whether the file is still there, and nothing has touched it since it had that status."""
    try:
        return is_untouched(examine(path), before)
    except OSError:
        return False


def status_if_holds(path: bytes, digest: bytes, known: Sequence[object] | None = None) -> Found | None:
    """The file's status, if it has that content now. Raises OSError if it cannot be read.

    `known` is a status at which it had the content, and saves reading a file that is untouched since.
    Other times alone do not show a change, since a backup or new permissions move them too.
    """
    found = examine(path)
    if is_untouched(found, known) and os.access(path, os.R_OK):
        return found
    return found if file_digest(path) == digest and is_unchanged(path, found) else None


def is_one_file(first: bytes, first_found: Found, second: bytes, second_found: Found) -> bool:
    """Two mounts of one network drive may pass for two files; cleaning's check after a move catches those."""
    same_inode = (first_found.device, first_found.inode) == (second_found.device, second_found.inode)
    return (same_inode and first_found.inode != 0) or os.path.realpath(first) == os.path.realpath(second)
