"""The workers' share of indexing. A task touches no catalog, and running one twice does no harm."""

import importlib.util
import os
import time
from collections.abc import Callable, Collection, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, get_args

import numpy as np

from bagofcolors.channels.registry import ChannelSpec
from bagofcolors.containers.formats import is_image_file
from bagofcolors.containers.media import medium_of
from bagofcolors.core.arrays import Integers
from bagofcolors.core.errors import ImageError, MissingExtraError
from bagofcolors.core.parts import FilePart, Medium
from bagofcolors.core.version import __version__
from bagofcolors.features.description import Basics
from bagofcolors.features.model import Model
from bagofcolors.files.identity import content_digest, is_unchanged
from bagofcolors.files.walk import Found
from bagofcolors.images.failures import TransientImageError, decoder_versions
from bagofcolors.store import merging
from bagofcolors.store.catalog import ImageId
from bagofcolors.store.folder import SEGMENTS, load_model
from bagofcolors.store.layer import Packed, save_layer
from bagofcolors.store.segment import Segment, StoredPart
from bagofcolors.store.tables.files import PASSED_OVER
from bagofcolors.store.tables.segments import FileRecord, SegmentRecord, Written

if TYPE_CHECKING:
    from bagofcolors.channels.protocol import Channel
    from bagofcolors.features.extraction import Prepared
    from bagofcolors.images.decode import ImageSource

TASK_SECONDS = 5  # a task hands back what it has not reached by then, which bounds what a crash can cost
_MEDIA_EXTRAS = {"video": ("video", "av"), "document": ("pdf", "pypdfium2")}  # each with its module
Key = TypeVar("Key")
cached_model = lru_cache(maxsize=2)(load_model)


class WorkerContext(NamedTuple):
    """What a worker needs to know of the index."""

    folder: Path
    model_id: str
    specs: Mapping[str, ChannelSpec]
    media: frozenset[Medium] = frozenset()  # that the index looks into

    @property
    def model(self) -> Model:
        return cached_model(self.folder, self.model_id)

    @property
    def segments(self) -> Path:
        return self.folder / SEGMENTS

    def channels(self) -> dict[str, "Channel"]:
        return {name: spec.open(self.model) for name, spec in self.specs.items()}


@dataclass(frozen=True)
class FileJob:
    path: bytes
    found: Found
    part: FilePart | None = None  # if only this frame or page is wanted


@dataclass(frozen=True)
class Given:
    """An image under the caller's id."""

    id: ImageId
    image: "ImageSource | Problem"  # the latter if it could not be read when it was handed over
    size: int
    metadata: Mapping[str, str] | None = None


Item = FileJob | Given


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


class Extractor:
    """The named channels' descriptions of some pictures, each under a key of the caller's."""

    def __init__(self, context: WorkerContext, names: Collection[str]) -> None:
        self._channels, self._names = context.channels(), names
        self._found: list[dict[str, Any]] = []
        self.images: dict[Any, Basics] = {}
        self.warnings: dict[Any, str] = {}

    def decode(self, source: Any) -> dict[str, "Prepared"]:
        from bagofcolors.channels.protocol import Pictures

        pictures = Pictures(source, self._channels.values())
        return {name: pictures.at(self._channels[name].area) for name in self._names}

    def add(self, key: object, decoded: Mapping[str, "Prepared"]) -> None:
        from bagofcolors.features.extraction import basics

        self._found.append({name: self._channels[name].extract(image) for name, image in decoded.items()})
        first = next(iter(decoded.values()))
        self.images[key] = basics(first)
        if first.picture.warning:
            self.warnings[key] = first.picture.warning

    def packed(self) -> dict[str, Packed]:
        names = self._names if self._found else ()
        return {name: self._channels[name].pack([one[name] for one in self._found]) for name in names}


def reading_extras(media: Collection[Medium] = get_args(Medium)) -> frozenset[str]:
    """Those installed here that decide which pictures, and which files of those media, can be read."""
    modules = {"raw": "rawpy", "jxl": "imagecodecs"} | dict(map(_MEDIA_EXTRAS.__getitem__, media))
    return frozenset(extra for extra, module in modules.items() if importlib.util.find_spec(module))


def decoders() -> str:
    """What decides which files can be read here."""
    return " ".join([__version__, *sorted(reading_extras()), decoder_versions()])


def identify(items: list[Item], media: frozenset[Medium]) -> list[bytes | Problem]:
    """Each item's content hash."""
    return [_digest(item, media) for item in items]


def describe(context: WorkerContext, items: dict[bytes, Item]) -> Described:
    """Write new contents as a segment, with every channel. Of a video or a PDF, that is its first part."""
    extractor, parts = Extractor(context, context.specs), dict[bytes, FilePart]()

    def read(digest: bytes, item: Item) -> dict[str, "Prepared"]:
        if isinstance(item, Given) or not _is_opened(item, context.media):
            return extractor.decode(_source(item))
        from bagofcolors.features.keyframes import chosen_parts

        with closing(chosen_parts(os.fsdecode(item.path), 0, context.model.palette)) as chosen:
            for parts[digest], source in chosen:
                return extractor.decode(source)
        raise ImageError("The file has neither frames nor pages.")

    problems = _extract(extractor, items, read)
    keys = [StoredPart(one, parts[one], later=False) if one in parts else one for one in extractor.images]
    segment = Segment.of(keys, list(extractor.images.values()), extractor.packed()) if keys else None
    return Described(segment.save(context.segments) if segment else None, problems, extractor.warnings)


def extend(context: WorkerContext, names: Collection[str], items: dict[int, Item]) -> Extended:
    """Write a layer of each named channel, for some rows of one segment."""
    extractor = Extractor(context, names)
    problems = _extract(extractor, items, lambda _, item: extractor.decode(_source(item)))
    rows = list(extractor.images)
    layers = [save_layer(context.segments, n, np.array(rows), own) for n, own in extractor.packed().items()]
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


def _extract(
    extractor: Extractor, items: Mapping[Key, Item], read: Callable[[Key, Item], dict[str, "Prepared"]]
) -> dict[Key, Problem]:
    problems, deadline = {}, time.monotonic() + TASK_SECONDS
    for key, item in items.items():
        try:
            decoded = read(key, item)
        except (ImageError, MissingExtraError) as error:
            problems[key] = changed(item) or problem_of(error)
        else:
            if problem := changed(item):
                problems[key] = problem
            else:
                extractor.add(key, decoded)
        if time.monotonic() > deadline:
            break
    return problems


def _source(item: Item) -> object:
    if isinstance(item, Given):
        return item.image  # `identify` has turned it away if it is a problem
    if item.part:
        from bagofcolors.images.parts import PartOf

        return PartOf(os.fsdecode(item.path), item.part)
    return os.fsdecode(item.path)


def _is_opened(file: FileJob, media: frozenset[Medium]) -> bool:
    """Whether it is a video or a PDF, and the index looks into those. If unreadable, decoding will say so."""
    with suppress(OSError):
        return bool(media) and medium_of(os.fsdecode(file.path)) in media
    return False


def _digest(item: Item, media: frozenset[Medium]) -> bytes | Problem:
    try:
        if isinstance(item, Given):
            return item.image if isinstance(item.image, Problem) else content_digest(item.image)
        path = os.fsdecode(item.path)
        wanted = is_image_file(path) or (media and medium_of(path) in media)
        return content_digest(path) if wanted else Problem(PASSED_OVER, True)
    except OSError as error:
        return unreadable(error)


def problem_of(error: Exception) -> Problem:
    return Problem(str(error), not isinstance(error, TransientImageError))


def unreadable(error: Exception) -> Problem:
    return Problem(f"It cannot be read ({getattr(error, 'strerror', None) or error}).", False)


def changed(item: Item) -> Problem | None:
    """Features must belong to the bytes that were hashed."""
    if isinstance(item, Given) or is_unchanged(item.path, item.found):
        return None
    return Problem("It changed while it was being read; run `boc index` again.", False)
