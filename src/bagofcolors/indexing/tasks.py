"""The workers' share of indexing. A task touches no catalog, and running one twice does no harm."""

import importlib.util
import os
import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from bagofcolors.channels.registry import ChannelSpec
from bagofcolors.containers.formats import is_image_file
from bagofcolors.core.arrays import Integers
from bagofcolors.core.errors import ImageError, MissingExtraError
from bagofcolors.core.version import __version__
from bagofcolors.features.description import Basics
from bagofcolors.files.identity import content_digest, is_unchanged
from bagofcolors.files.walk import Found
from bagofcolors.images.failures import TransientImageError, decoder_versions
from bagofcolors.store import merging
from bagofcolors.store.catalog import ImageId
from bagofcolors.store.folder import SEGMENTS, load_model
from bagofcolors.store.layer import Packed, save_layer
from bagofcolors.store.segment import Segment
from bagofcolors.store.tables.files import PASSED_OVER
from bagofcolors.store.tables.segments import FileRecord, SegmentRecord, Written

if TYPE_CHECKING:
    from bagofcolors.channels.protocol import Channel
    from bagofcolors.images.decode import ImageSource

TASK_SECONDS = 5  # a task hands back what it has not reached by then, which bounds what a crash can cost
cached_model = lru_cache(maxsize=2)(load_model)


class WorkerContext(NamedTuple):
    """What a worker needs to know of the index."""

    folder: Path
    model_id: str
    specs: Mapping[str, ChannelSpec]

    @property
    def segments(self) -> Path:
        return self.folder / SEGMENTS

    def channels(self) -> dict[str, "Channel"]:
        model = cached_model(self.folder, self.model_id)
        return {name: spec.open(model) for name, spec in self.specs.items()}


@dataclass(frozen=True)
class File:
    path: bytes
    found: Found


@dataclass(frozen=True)
class Given:
    """An image under the caller's id."""

    id: ImageId
    image: "ImageSource | Problem"  # the latter if it could not be read when it was handed over
    size: int
    metadata: Mapping[str, str] | None = None


Item = File | Given


class Problem(NamedTuple):
    reason: str
    lasting: bool  # it lies in the content, so reading the same file again is no use


class Described(NamedTuple):
    """By content hash. Items that are in neither `written` nor `problems` were not reached."""

    written: Written | None
    problems: dict[bytes, Problem]
    warnings: dict[bytes, str]


class Extended(NamedTuple):
    """By row. Rows that are in neither `rows` nor `problems` were not reached."""

    layers: list[FileRecord]
    rows: list[int]
    problems: dict[int, Problem]


class _Extracted(NamedTuple):
    images: dict[Any, Basics]
    packed: dict[str, Packed]
    problems: dict[Any, Problem]
    warnings: dict[Any, str]


def reading_extras() -> frozenset[str]:
    """Those installed here that decide which files can be read."""
    modules = {"raw": "rawpy", "jxl": "imagecodecs"}
    return frozenset(extra for extra, module in modules.items() if importlib.util.find_spec(module))


def decoders() -> str:
    """What decides which files can be read here."""
    return " ".join([__version__, *sorted(reading_extras()), decoder_versions()])


def identify(items: list[Item]) -> list[bytes | Problem]:
    """Each item's content hash."""
    return [_digest(item) for item in items]


def describe(context: WorkerContext, items: dict[bytes, Item]) -> Described:
    """Write new contents as a segment, with every channel."""
    images, packed, problems, warnings = _extract(context, context.specs, items)
    segment = Segment.of(list(images), list(images.values()), packed) if images else None
    return Described(segment.save(context.segments) if segment else None, problems, warnings)


def extend(context: WorkerContext, names: Collection[str], items: dict[int, Item]) -> Extended:
    """Write a layer of each named channel, for some rows of one segment."""
    images, packed, problems, _ = _extract(context, names, items)
    rows = list(images)
    layers = [save_layer(context.segments, name, np.array(rows), own) for name, own in packed.items()]
    return Extended(layers, rows, problems)


def merge(context: WorkerContext, sources: list[tuple[SegmentRecord, Integers]]) -> Written | None:
    """Write the given rows of the segments as one."""
    opened = [(Segment.open(context.segments, record), rows) for record, rows in sources if len(rows)]
    return merging.merge(opened, context.channels(), context.segments) if opened else None


def merge_layers(context: WorkerContext, record: SegmentRecord, name: str) -> FileRecord:
    """Write the record's layers, which are all of the named channel, as one."""
    layers = Segment.open(context.segments, record).layers[name]
    sources = [(layer, np.arange(len(layer))) for layer in layers]
    rows = np.concatenate([layer.rows for layer in layers])
    return merging.merge_layers(sources, rows, name, context.channels()[name], context.segments)


def _extract(context: WorkerContext, names: Collection[str], items: Mapping[Any, Item]) -> _Extracted:
    from bagofcolors.channels.protocol import Pictures
    from bagofcolors.features.extraction import basics

    channels, deadline = context.channels(), time.monotonic() + TASK_SECONDS
    result, found = _Extracted({}, {}, {}, {}), []
    for key, item in items.items():
        source = os.fsdecode(item.path) if isinstance(item, File) else item.image
        assert not isinstance(source, Problem)  # `identify` has turned it away
        pictures = Pictures(source, channels.values())
        try:
            decoded = {name: pictures.at(channels[name].area) for name in names}
        except (ImageError, MissingExtraError) as error:
            lasting = not isinstance(error, TransientImageError)
            result.problems[key] = _changed(item) or Problem(str(error), lasting)
        else:
            if problem := _changed(item):
                result.problems[key] = problem
            else:
                found.append({name: channels[name].extract(image) for name, image in decoded.items()})
                first = next(iter(decoded.values()))
                result.images[key] = basics(first)
                if first.picture.warning:
                    result.warnings[key] = first.picture.warning
        if time.monotonic() > deadline:
            break
    if found:
        result.packed.update({name: channels[name].pack([one[name] for one in found]) for name in names})
    return result


def _digest(item: Item) -> bytes | Problem:
    try:
        if isinstance(item, Given):
            return item.image if isinstance(item.image, Problem) else content_digest(item.image)
        path = os.fsdecode(item.path)
        return content_digest(path) if is_image_file(path) else Problem(PASSED_OVER, True)
    except OSError as error:
        return unreadable(error)


def unreadable(error: Exception) -> Problem:
    return Problem(f"It cannot be read ({getattr(error, 'strerror', None) or error}).", False)


def _changed(item: Item) -> Problem | None:
    """Features must belong to the bytes that were hashed."""
    if isinstance(item, Given) or is_unchanged(item.path, item.found):
        return None
    return Problem("It changed while it was being read; run `boc index` again.", False)
