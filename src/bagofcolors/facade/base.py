"""What every method of `Index` shares: the folder, the cluster, and turns at writing."""

import os
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from typing import TYPE_CHECKING

from bagofcolors.core.threads import Progress, silent
from bagofcolors.features.model import Model
from bagofcolors.indexing import writer
from bagofcolors.indexing.pipeline import Pipeline
from bagofcolors.store.folder import IndexFolder

if TYPE_CHECKING:
    from bagofcolors.cluster import Cluster

AnyPath = str | os.PathLike[str]


class IndexBase:
    def __init__(
        self, folder: IndexFolder, model: Model | None = None, cluster: "Cluster | None" = None
    ) -> None:
        """Use `Index.open`."""
        self._folder, self._given_model, self._cluster = folder, model, cluster

    def _writing(
        self, workers: int | None = None, progress: Progress = silent
    ) -> AbstractContextManager[Pipeline]:
        pool = self._cluster.workers(self._folder) if self._cluster else writer.local_workers(workers)
        return writer.writing(self._folder, pool, progress)


def flatten(paths: Iterable[AnyPath | Iterable[AnyPath]]) -> list[AnyPath]:
    return [
        one for path in paths for one in ([path] if isinstance(path, str | bytes | os.PathLike) else path)
    ]


@contextmanager
def folder_of(index: IndexBase | AnyPath) -> Iterator[IndexFolder]:
    """Another index, open or given by its path."""
    if isinstance(index, IndexBase):
        yield index._folder
    else:
        with closing(IndexFolder.at(index)) as folder:
            folder.require_existing()
            yield folder
