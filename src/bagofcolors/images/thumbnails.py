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

from bagofcolors.core.parts import FilePart

QUALITY = 82
CACHE_BYTES = 512 << 20  # about 15,000 thumbnails
SHARDS = 256  # folders, named by a key's first byte


def cache_folder() -> Path:
    """One for all indexes, since a thumbnail is named by its content."""
    return platformdirs.user_cache_path("bagofcolors", appauthor=False) / "thumbnails"


def to_jpeg(pixels: NDArray[np.uint8]) -> bytes:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", quality=QUALITY)
    return file.getvalue()


def to_png(pixels: NDArray[np.uint8]) -> bytes:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "PNG", compress_level=1)
    return file.getvalue()


def remember(key: str, jpeg: bytes, part: FilePart | None = None) -> None:
    """Keep a small thumbnail, if the cache can be written."""
    path = _path(key, part)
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


def _path(key: str, part: FilePart | None = None) -> Path:
    if not re.fullmatch("[0-9a-f]{32}", key):
        raise ValueError(f"{key!r} is not a content key")
    return (
        cache_folder() / key[:2] / (f"{key}-{part.medium}-{part.position:.3f}.jpg" if part else f"{key}.jpg")
    )


def cached(key: str, part: FilePart | None = None) -> bytes | None:
    path = _path(key, part)
    try:
        jpeg = path.read_bytes()
    except OSError:
        return None
    with suppress(OSError):
        os.utime(path)
    return jpeg if jpeg.endswith(b"\xff\xd9") else None  # writes are not synced, so a crash may cut one short
