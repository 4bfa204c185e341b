"""The workers' share of indexing. A task touches no catalog, and running one twice does no harm."""

import hashlib
import importlib.util
import os
import time
from dataclasses import dataclass
from errno import EINVAL
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from bagofcolors.arrays import Integers
from bagofcolors.errors import ImageError, MissingExtraError
from bagofcolors.images.formats import is_image_file
from bagofcolors.images.walk import Found, found
from bagofcolors.store import merging
from bagofcolors.store.catalog import PASSED_OVER, ImageId
from bagofcolors.store.folder import SEGMENTS, load_model
from bagofcolors.store.segment import DIGEST_BYTES, Segment, new_name
from bagofcolors.version import __version__

if TYPE_CHECKING:
    from bagofcolors.images.decode import ImageSource

HASH_BLOCK = 1 << 20  # larger than hashlib's own, since each block waits for the GIL twice
TASK_SECONDS = 10  # a task hands back what it has not reached by then, which bounds what a crash can cost
cached_model = lru_cache(maxsize=2)(load_model)


class Workshop(NamedTuple):
    """What a worker needs to know of the index."""

    folder: Path
    model_id: str
    local: bool


@dataclass(frozen=True)
class File:
    path: bytes
    found: Found


@dataclass(frozen=True)
class Given:
    """An image under the caller's id."""

    id: ImageId
    image: "ImageSource"
    size: int


Item = File | Given


class Problem(NamedTuple):
    reason: str
    lasting: bool  # it lies in the content, so reading the same file again is no use


class Written(NamedTuple):
    """A new segment."""

    name: str
    digests: list[bytes]  # of its rows


class Described(NamedTuple):
    written: Written | None
    problems: dict[bytes, Problem]
    warnings: dict[bytes, str]


def decoders() -> str:
    """What decides which files can be read here: our version, and the extras that are installed."""
    extras = {"raw": "rawpy", "jxl": "imagecodecs"}
    return " ".join([__version__, *(name for name in extras if importlib.util.find_spec(extras[name]))])


def identify(items: list[Item]) -> list[bytes | Problem]:
    """Each item's content hash."""
    return [_digest(item) for item in items]


def describe(workshop: Workshop, items: dict[bytes, Item]) -> Described:
    """Write the items' features as a segment. Those that the result does not name were not reached."""
    from bagofcolors.features import extraction

    model = cached_model(workshop.folder, workshop.model_id)
    deadline = time.monotonic() + TASK_SECONDS
    result, descriptions = Described(None, {}, {}), {}
    for digest, item in items.items():
        try:
            source = os.fsdecode(item.path) if isinstance(item, File) else item.image
            picture = extraction.read(source, model, workshop.local)
        except (ImageError, MissingExtraError) as error:
            # A lack of memory, or a failure that comes with an errno, is the machine's and may pass.
            cause = error.__cause__
            passing = isinstance(cause, MemoryError) or getattr(cause, "errno", None) not in (None, EINVAL)
            result.problems[digest] = _changed(item) or Problem(str(error), not passing)
        else:
            if problem := _changed(item):
                result.problems[digest] = problem
            else:
                descriptions[digest] = extraction.describe(picture, model, workshop.local)
                if picture.warning:
                    result.warnings[digest] = picture.warning
        if time.monotonic() > deadline:
            break
    if not descriptions:
        return result
    written = Written(new_name(), list(descriptions))
    segment = Segment.of(written.digests, list(descriptions.values()), model, workshop.local)
    segment.save(workshop.folder / SEGMENTS / written.name)
    return result._replace(written=written)


def merge(folder: Path, sources: list[tuple[str, Integers]]) -> Written | None:
    """Write the given rows of the named segments as one."""
    opened = [(Segment.open(folder / SEGMENTS / name), rows) for name, rows in sources if len(rows)]
    if not opened:
        return None
    name = new_name()
    merging.merge(opened, folder / SEGMENTS / name)
    return Written(name, [segment.digest(row) for segment, rows in opened for row in rows.tolist()])


def content_digest(source: "ImageSource") -> bytes:
    """The hash of a file's bytes, or of the pixels of an image in memory and of what gives them meaning."""
    if isinstance(source, str | os.PathLike):
        if os.path.exists(source) and not os.path.isfile(source):  # a pipe would block
            raise OSError("not a file")
        digest = hashlib.sha256()
        with open(source, "rb", buffering=0) as file:
            while block := file.read(HASH_BLOCK):
                digest.update(block)
        return digest.digest()[:DIGEST_BYTES]
    if isinstance(source, bytes | bytearray | memoryview):
        parts = [bytes(source)]
    elif isinstance(source, np.ndarray):
        parts = [repr((source.shape, source.dtype.str)).encode(), source.tobytes()]
    else:
        notes = [source.info.get(key) for key in ("icc_profile", "exif", "transparency")]
        parts = [source.tobytes(), repr((source.mode, source.size, source.getpalette(None), notes)).encode()]
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part)
    return digest.digest()[:DIGEST_BYTES]


def _digest(item: Item) -> bytes | Problem:
    try:
        if isinstance(item, Given):
            return content_digest(item.image)
        path = os.fsdecode(item.path)
        return content_digest(path) if is_image_file(path) else Problem(PASSED_OVER, True)
    except (OSError, ValueError) as error:  # the latter from a PIL image that is closed
        return Problem(f"It cannot be read ({getattr(error, 'strerror', None) or error}).", False)


def _changed(item: Item) -> Problem | None:
    """Features must belong to the bytes that were hashed."""
    try:
        if isinstance(item, Given) or found(os.stat(item.path), False)[:3] == item.found[:3]:
            return None
    except OSError:
        pass
    return Problem("It changed while it was being read; run `boc index` again.", False)
