"""A turn at writing: take the lock, mend, run the pipeline, tidy up."""

import os
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager

from bagofcolors.core.options import require_range
from bagofcolors.core.results import Notice
from bagofcolors.core.threads import Progress, cores
from bagofcolors.features.model import Model
from bagofcolors.indexing.dispatch import Dispatcher
from bagofcolors.indexing.pipeline import Pipeline
from bagofcolors.store import upkeep
from bagofcolors.store.catalog import Catalog
from bagofcolors.store.folder import IndexFolder


@contextmanager
def local_workers(workers: int | None) -> Iterator[tuple[Executor, int]]:
    workers = cores() if workers is None else workers
    require_range("workers", workers, 1, 1024)
    with ThreadPoolExecutor(workers, "boc-index") as pool:
        yield pool, workers


@contextmanager
def writing(
    folder: IndexFolder, workers: AbstractContextManager[tuple[Executor, int]], progress: Progress
) -> Iterator[Pipeline]:
    with folder.writing() as catalog:
        upkeep.sweep(folder, catalog)  # first too: a full disk needs the room
        catalog.release()
        with workers as (executor, count):
            dispatcher = Dispatcher(executor, count, catalog.release)
            try:
                pipeline = Pipeline(folder, catalog, dispatcher, progress)
                yield pipeline
                pipeline.finish()
            finally:
                dispatcher.abandon()
        upkeep.sweep(folder, catalog)


def repair(folder: IndexFolder, catalog: Catalog, model: Model | None) -> list[Notice]:
    """Mend what is known to be damaged, and say what that cost. `model` may restore the index's copy."""
    upkeep.restore_model(folder, folder.setup_in(catalog).model_id, model)
    dropped, lost = upkeep.drop_damaged(folder, catalog)
    if not dropped:
        return []
    reason = f"Dropped {dropped} damaged segment file(s); `boc index` with no path reads their photos again."
    return [
        Notice(os.fspath(folder.path), reason),
        *(Notice(None, "It was in a damaged segment; add it again.", image) for image in lost),
    ]
