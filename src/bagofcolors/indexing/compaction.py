"""Having the workers merge segments and layers, and committing the result."""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np

from bagofcolors.core.arrays import Integers
from bagofcolors.indexing import tasks
from bagofcolors.indexing.dispatch import Dispatcher
from bagofcolors.store import merging, upkeep
from bagofcolors.store.catalog import Catalog
from bagofcolors.store.merging import Extent
from bagofcolors.store.tables.segments import FileRecord, SegmentRecord, Written

Policy = Callable[[list[Extent]], list[str]]


class Compactor:
    def __init__(self, context: tasks.WorkerContext, catalog: Catalog, dispatcher: Dispatcher) -> None:
        self._context, self._catalog, self._dispatcher = context, catalog, dispatcher
        self._merging: set[str] = set()  # names of files
        self._pinned: set[int] = set()

    def pin(self, segments: Iterable[int]) -> None:
        """These are getting new layers, and stay as they are until `finish`."""
        self._pinned.update(segments)

    def keep_up(self) -> None:
        """Start a merge if one is due. Dead content is kept, since a moved file may yet claim it."""
        self._merge_segments(merging.while_adding, keep_dead=True)
        if self._pinned:
            self._merge_layers(merging.while_adding)

    def finish(self) -> None:
        """Leave the index compact."""
        self._pinned.clear()
        while self._merge_segments(merging.at_rest, keep_dead=False) or self._merge_layers(merging.at_rest):
            self._dispatcher.drain()

    def replace(self, old: SegmentRecord, sources: list[tuple[SegmentRecord, Integers]]) -> None:
        """Put in its place a merge of these rows, which include every live content that it has."""
        self._dispatcher.submit(partial(self._merged, [old], False), tasks.merge, self._context, sources)
        self._dispatcher.drain()

    def _merge_segments(self, policy: Policy, keep_dead: bool) -> bool:
        records = {
            record.file.name: record
            for record in self._catalog.segments()
            if record.file.name not in self._merging and record.id not in self._pinned
        }
        dead = {name: [] if keep_dead else self._catalog.dead_rows(one.id) for name, one in records.items()}
        names = policy([Extent(name, r.file.rows, len(dead[name]), r.size) for name, r in records.items()])
        if names:
            self._merging.update(names)
            sources = [(records[n], np.delete(np.arange(records[n].file.rows), dead[n])) for n in names]
            then = partial(self._merged, [records[name] for name in names], keep_dead)
            self._dispatcher.submit(then, tasks.merge, self._context, sources)
        return bool(names)

    def _merge_layers(self, policy: Policy) -> bool:
        for record in self._catalog.segments():
            if self._pinned and record.id not in self._pinned:  # it may be merged as a whole meanwhile
                continue
            for channel in self._context.specs:
                free = [
                    one for one in record.layers if one.channel == channel and one.name not in self._merging
                ]
                if names := policy([Extent(one.name, one.rows, 0, one.size) for one in free]):
                    self._merging.update(names)
                    source = record._replace(layers=tuple(one for one in free if one.name in names))
                    then = partial(self._layers_merged, source)
                    self._dispatcher.submit(then, tasks.merge_layers, self._context, source, channel)
                    return True
        return False

    def _merged(self, sources: list[SegmentRecord], keep_dead: bool, written: Written | None) -> None:
        with self._catalog.transaction():
            if written:
                self._catalog.add_segment(written)
            for record in sources:
                self._catalog.drop_merged_segment(record.id)
        self._discard([file for record in sources for file in record.files])
        if keep_dead:
            self.keep_up()

    def _layers_merged(self, source: SegmentRecord, layer: FileRecord) -> None:
        with self._catalog.transaction():
            self._catalog.add_layers(source.id, [layer])
            for old in source.layers:
                self._catalog.drop_layer(old.name)
        self._discard(source.layers)

    def _discard(self, files: Iterable[FileRecord]) -> None:
        names = [file.name for file in files]
        self._merging.difference_update(names)
        upkeep.discard(self._catalog, [self._context.segments / name for name in names])
