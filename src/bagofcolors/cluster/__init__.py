"""The same tasks, and the same scoring, on the workers of a Dask cluster."""

import importlib.util
import os
import uuid
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from bagofcolors.cluster.connection import Scheduler
from bagofcolors.cluster.pool import Pool
from bagofcolors.cluster.worker import Needs
from bagofcolors.core.arrayfile import PARTIAL_SUFFIX
from bagofcolors.core.errors import MissingExtraError
from bagofcolors.indexing.tasks import reading_extras
from bagofcolors.store.folder import IndexFolder

if TYPE_CHECKING:
    from bagofcolors.scoring.shortlist import Scorer

PATHS_PER_TASK = 16  # checked again with each task, for the sake of workers that join late


class Cluster:
    def __init__(self, address_or_client: Any) -> None:
        """A client that is passed in stays open after `close`."""
        if not importlib.util.find_spec("distributed"):
            raise MissingExtraError("Working on a cluster", "cluster")
        self._connection = Scheduler(address_or_client)
        self._pool: Pool | None = None
        self._scorers: dict[IndexFolder, Scorer] = {}

    def close(self) -> None:
        self._connection.close()

    @contextmanager
    def workers(self, folder: IndexFolder) -> Iterator[tuple[Executor, int]]:
        """An executor for indexing's tasks, and its number of threads. The caller has the writer's lock."""
        # A new file, since a worker that has its own copy of the index would see all the old ones.
        token = folder.segments / (uuid.uuid4().hex + PARTIAL_SUFFIX)
        token.touch()
        try:
            with folder.catalog() as catalog:
                extras = reading_extras(catalog.opened_media())
            needs = Needs(extras=extras, readable=(os.fspath(token),), writable=os.fspath(token.parent))
            threads = self._connection.threads()
            self._connection.require(needs, threads)
            with Pool(self._connection, needs) as self._pool:
                yield self._pool, sum(threads.values())
        finally:
            self._pool = None
            token.unlink(missing_ok=True)

    def require_paths(self, paths: Sequence[bytes]) -> None:
        """Every worker must see these photos, or it would report them all as unreadable."""
        photos = tuple(map(os.fsdecode, paths))
        self._connection.require(Needs(photos=photos), self._connection.threads())
        if self._pool:
            self._pool.needs = self._pool.needs._replace(photos=photos[:PATHS_PER_TASK])

    def scorer(self, folder: IndexFolder) -> "Scorer":
        from bagofcolors.cluster.scoring import RemoteScorer

        if folder not in self._scorers:
            self._scorers[folder] = RemoteScorer(self._connection, folder)
        return self._scorers[folder]
