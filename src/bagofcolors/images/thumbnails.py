"""Small JPEGs of indexed images, in a bounded cache that anyone may delete at any time."""

import io
import os
import re
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np
import platformdirs
from numpy.typing import NDArray
from PIL import Image

from bagofcolors.core.errors import ImageError, MissingExtraError
from bagofcolors.core.results import Item
from bagofcolors.files.identity import is_unchanged, status_if_holds
from bagofcolors.images.decode import Picture, Region, decode

SMALL = 200_000  # pixels: a grid's tile on a dense screen
LARGE = 2_000_000  # half of a screen; too many bytes to keep for every photo
QUALITY = 82
CACHE_BYTES = 512 << 20  # about 15,000 thumbnails
SHARDS = 256  # folders, named by a key's first byte


def cache_folder() -> Path:
    """One for all indexes, since a thumbnail is named by its content."""
    return platformdirs.user_cache_path("bagofcolors", appauthor=False) / "thumbnails"


def to_jpeg(pixels: NDArray[np.uint8] | Picture) -> bytes:
    file = io.BytesIO()
    Image.fromarray(pixels.pixels if isinstance(pixels, Picture) else pixels).save(
        file, "JPEG", quality=QUALITY
    )
    return file.getvalue()


def to_png(pixels: NDArray[np.uint8]) -> bytes:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "PNG", compress_level=1)
    return file.getvalue()


def is_intact(item: Item) -> bool:
    """Whether the item's file is there, and still holds what was indexed."""
    try:
        return bool(item.path and status_if_holds(os.fsencode(item.path), bytes.fromhex(item.key)))
    except OSError:
        return False


def thumbnail(key: str, copies: Iterable[Item], large: bool = False) -> bytes | None:
    """The content with this key, from the cache or from the first of its `copies` that is intact.

    With no such file a large thumbnail falls back on the cached small one, and that on None.
    """
    if not large and (jpeg := cached(key)):
        return jpeg
    for item in copies:
        if picture := _read(item, LARGE if large else SMALL):
            jpeg = to_jpeg(picture)
            if not large:
                remember(key, jpeg)
            return jpeg
    return cached(key)


def crop(copies: Iterable[Item], region: Region | None, area: int) -> bytes | None:
    """A region of the first of these `copies` that is intact, as a PNG of at most `area` pixels."""
    for item in copies:
        if picture := _read(item, area, region):
            file = io.BytesIO()
            Image.fromarray(picture.pixels).save(file, "PNG", compress_level=1)
            return file.getvalue()
    return None


def remember(key: str, jpeg: bytes) -> None:
    """Keep a small thumbnail, if the cache can be written."""
    path = _path(key)
    with suppress(OSError):
        cache_folder().mkdir(0o700, parents=True, exist_ok=True)  # the photos may be private
        path.parent.mkdir(exist_ok=True)
        handle, draft = tempfile.mkstemp(dir=path.parent)
        try:
            with open(handle, "wb") as file:
                file.write(jpeg)
            os.replace(draft, path)
        finally:
            Path(draft).unlink(missing_ok=True)
        _trim(path.parent)


def forget(keys: Iterable[str]) -> None:
    """Delete the cached thumbnails of these contents, and of their frames and pages."""
    wanted = set(keys)
    for shard in {_path(key).parent for key in wanted}:
        for path in shard.glob("*.jpg"):
            if path.name[:32] in wanted:
                with suppress(OSError):
                    path.unlink()


def _trim(shard: Path) -> None:
    """Keys are hashes, so holding each folder to its share bounds the whole. The longest unused go first."""
    room = CACHE_BYTES // SHARDS
    for path, status in sorted(((p, p.stat()) for p in shard.iterdir()), key=lambda one: -one[1].st_mtime_ns):
        room -= status.st_size
        if room < 0:
            path.unlink(missing_ok=True)


def _path(key: str) -> Path:
    if not re.fullmatch("[0-9a-f]{32}", key):
        raise ValueError(f"{key!r} is not a content key")
    return cache_folder() / key[:2] / f"{key}.jpg"


def cached(key: str) -> bytes | None:
    try:
        jpeg = _path(key).read_bytes()
    except OSError:
        return None
    with suppress(OSError):
        os.utime(_path(key))
    return jpeg if jpeg.endswith(b"\xff\xd9") else None  # writes are not synced, so a crash may cut one short


def _read(item: Item, area: int, region: Region | None = None) -> Picture | None:
    if item.path is None:
        return None
    with suppress(OSError, ImageError, MissingExtraError):
        path = os.fsencode(item.path)
        if found := status_if_holds(path, bytes.fromhex(item.key)):
            picture = decode(item.path, area, region)
            if is_unchanged(path, found):  # or the pixels may not be those that were hashed
                return picture
    return None
