"""A turn at writing: take the lock, mend, run the pipeline, tidy up."""

import numbers
import os
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import TYPE_CHECKING

import numpy as np

from bagofcolors.errors import UsageError
from bagofcolors.features.model import Model
from bagofcolors.indexing.pipeline import Pipeline
from bagofcolors.indexing.tasks import Given
from bagofcolors.options import require_range
from bagofcolors.results import Notice
from bagofcolors.store import upkeep
from bagofcolors.store.catalog import Catalog, ImageId
from bagofcolors.store.folder import IndexFolder
from bagofcolors.threads import Progress, cores

if TYPE_CHECKING:
    from bagofcolors.images.decode import ImageSource


@contextmanager
def local_workers(workers: int | None) -> Iterator[tuple[Executor, int]]:
    workers = cores() if workers is None else workers
    require_range("workers", workers, 1, 1024)
    with ThreadPoolExecutor(workers, "boc-index") as pool:
        yield pool, workers


@contextmanager
def writing(
    folder: IndexFolder,
    model: Model | None,
    workers: AbstractContextManager[tuple[Executor, int]],
    progress: Progress,
) -> Iterator[tuple[Catalog, Pipeline]]:
    """`model` restores the index's own copy, should that be damaged."""
    with folder.writing() as catalog:
        dropped, lost = upkeep.repair(folder, catalog, model)
        upkeep.sweep(folder, catalog)  # first too: a full disk needs the room
        with workers as (executor, count):
            pipeline = Pipeline(folder, catalog, executor, count, progress)
            if dropped:
                reason = f"Dropped {dropped} damaged segment(s); `boc index` with no path reads all their photos again."
                pipeline.report.warnings.append(Notice(os.fspath(folder.path), reason))
            pipeline.report.warnings += [
                Notice(None, "It was in a damaged segment; add it again.", id_) for id_ in lost
            ]
            try:
                yield catalog, pipeline
                pipeline.finish()
            finally:
                pipeline.abandon()
        upkeep.sweep(folder, catalog)


def image_id(value: object) -> ImageId:
    if isinstance(value, numbers.Integral) and not isinstance(value, bool) and abs(int(value)) < 1 << 63:
        return int(value)
    if isinstance(value, str) and value and not any("\ud800" <= letter <= "\udfff" for letter in value):
        return str(value)
    raise UsageError(f"An id is a non-empty Unicode string or a 64-bit integer, not {value!r}.")


def image_ids(values: Iterable[ImageId]) -> list[ImageId]:
    return [image_id(value) for value in ([values] if isinstance(values, str) else values)]


def given_images(pairs: Iterable[tuple[ImageId, "ImageSource"]]) -> Iterator[Given]:
    """Take hold of each image now: the caller may close or overwrite it as soon as we ask for the next."""
    from PIL import Image

    for name, image in pairs:
        if isinstance(image, str | os.PathLike):
            path = os.path.abspath(os.path.expanduser(image))
            yield Given(image_id(name), path, os.path.getsize(path) if os.path.isfile(path) else 0)
        elif isinstance(image, bytes | bytearray | memoryview):
            yield Given(image_id(name), bytes(image), len(image))
        elif isinstance(image, np.ndarray):
            yield Given(image_id(name), image.copy(), image.nbytes)
        elif isinstance(image, Image.Image):
            with suppress(OSError, ValueError):  # the worker meets the same fault, and reports it
                image = image.copy()
            yield Given(image_id(name), image, image.width * image.height * len(image.getbands()))
        else:
            raise UsageError(
                f"An image is a path, bytes, a Pillow image or an array, not {type(image).__name__}."
            )
