"""Having the workers merge segments, and committing the result."""

from collections.abc import Callable
from functools import partial

import numpy as np

from bagofcolors.indexing import tasks
from bagofcolors.indexing.flight import Flight
from bagofcolors.store import merging, upkeep
from bagofcolors.store.catalog import Catalog, SegmentRecord
from bagofcolors.store.folder import IndexFolder

Policy = Callable[[list[merging.Extent]], list[str]]


class Compactor:
    def __init__(self, folder: IndexFolder, catalog: Catalog, flight: Flight) -> None:
        self._folder, self._catalog, self._flight = folder, catalog, flight
        self._merging: set[str] = set()

    def keep_up(self) -> None:
        """Start a merge if one is due. Dead content is kept, since a moved file may yet claim it."""
        self._start(merging.while_adding, keep_dead=True)

    def finish(self) -> None:
        """Leave the index compact."""
        while self._start(merging.at_rest, keep_dead=False):
            self._flight.drain()

    def _start(self, policy: Policy, keep_dead: bool) -> bool:
        records = {one.name: one for one in self._catalog.segments() if one.name not in self._merging}
        dead = {name: [] if keep_dead else self._catalog.dead_rows(one.id) for name, one in records.items()}
        names = policy([merging.Extent(name, r.rows, len(dead[name]), r.size) for name, r in records.items()])
        if names:
            self._merging.update(names)
            sources = [(name, np.delete(np.arange(records[name].rows), dead[name])) for name in names]
            then = partial(self._merged, [records[name] for name in names], keep_dead)
            self._flight.submit(then, tasks.merge, self._folder.path, sources)
        return bool(names)

    def _merged(self, sources: list[SegmentRecord], keep_dead: bool, written: tasks.Written | None) -> None:
        with self._catalog.transaction():
            if written:
                status = self._folder.segment_path(written.name).stat()
                self._catalog.add_segment(written.name, status, written.digests)
            for record in sources:
                self._catalog.drop_merged_segment(record.id)
        for record in sources:
            self._merging.remove(record.name)
            upkeep.discard(self._folder.segment_path(record.name))
        if keep_dead:
            self.keep_up()
