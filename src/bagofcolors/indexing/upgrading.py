"""Correcting what an index of format 1 got wrong, once, by looking at its files' headers.

It missed the dates of some kinds of file, and misread the pixels of a few. Those few are described again.
"""

from collections import defaultdict
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import numpy as np

from bagofcolors.core.threads import Progress, in_order
from bagofcolors.files.identity import is_unchanged
from bagofcolors.files.walk import Found
from bagofcolors.indexing import tasks
from bagofcolors.indexing.batches import BATCH_ITEMS, TASKS_PER_WORKER
from bagofcolors.indexing.compaction import Compactor
from bagofcolors.indexing.dispatch import Dispatcher
from bagofcolors.indexing.tasks import Described, File, Item
from bagofcolors.store.catalog import Catalog
from bagofcolors.store.segment import Segment
from bagofcolors.store.tables.segments import SegmentRecord, Written

AT_ONCE = 1000
TWINS_TRIED = 4
BLANK = 200  # white ink on white left no cell of the stored grey picture darker than this


class Header(NamedTuple):
    file: File
    captured: int
    misread: bool


class Upgrade:
    def __init__(
        self, context: tasks.WorkerContext, catalog: Catalog, dispatcher: Dispatcher, compactor: Compactor
    ) -> None:
        self._context, self._catalog = context, catalog
        self._dispatcher, self._compactor = dispatcher, compactor

    def run(self, progress: Progress) -> None:
        """With no other task under way. A content none of whose files is there waits for a later run."""
        catalog, done = self._catalog, 0
        if not (digests := catalog.undated(limit=AT_ONCE)):
            return
        segments = {one.id: Segment.open(self._context.segments, one) for one in catalog.segments()}
        misread: dict[int, dict[bytes, Header]] = defaultdict(dict)
        while digests:
            refs = {digest: ref for digest in digests if (ref := catalog.locate(digest))}
            stored = {digest: (segments[ref[0]].images.arrays, ref[1]) for digest, ref in refs.items()}
            asked = [
                (catalog.files_with(digest, True, TWINS_TRIED), bool(arrays["grey"][row].min() > BLANK))
                for digest, (arrays, row) in stored.items()
            ]
            catalog.release()
            headers = dict(zip(stored, in_order(_read_header, asked), strict=True))
            with catalog.transaction():
                for digest in digests:
                    if digest not in refs:
                        catalog.settle_date(digest, None)
                    elif (header := headers[digest]) and header.misread:
                        misread[refs[digest][0]][digest] = header
                    elif header:
                        arrays, row = stored[digest]
                        known = header.captured == arrays["captured"][row]
                        catalog.settle_date(digest, None if known else header.captured)
            progress("Reading dates", done := done + len(digests), None)
            digests = catalog.undated(digests[-1], AT_ONCE)
        for number, own in misread.items():
            self._describe_again(segments[number], own)

    def _describe_again(self, segment: Segment, headers: dict[bytes, Header]) -> None:
        """The new rows take the old ones' place in one merge, so no image is missing at any moment."""
        new: list[Written] = []

        def submit(items: dict[bytes, Item]) -> None:
            self._dispatcher.submit(partial(described, items), tasks.describe, self._context, items)

        def described(items: dict[bytes, Item], result: Described) -> None:
            new.extend([result.written] if result.written else [])
            settled = {*result.problems, *(result.written.digests if result.written else ())}
            if rest := {digest: item for digest, item in items.items() if digest not in settled}:
                submit(rest)

        digests = list(headers)
        for start in range(0, len(digests), BATCH_ITEMS):
            submit({digest: headers[digest].file for digest in digests[start : start + BATCH_ITEMS]})
            self._dispatcher.drain(TASKS_PER_WORKER * self._dispatcher.workers)
        self._dispatcher.drain()
        renewed = {digest for written in new for digest in written.digests}
        assert segment.record
        kept = np.array([row for row in range(len(segment)) if segment.digest(row) not in renewed], np.int64)
        sources = [(SegmentRecord(0, one.file, one.layers), np.arange(one.file.rows)) for one in new]
        if sources:
            self._compactor.replace(segment.record, [(segment.record, kept), *sources])
        with self._catalog.transaction():
            for digest in renewed:
                self._catalog.settle_date(digest, None)


def _read_header(asked: tuple[list[tuple[bytes, Found]], bool]) -> Header | None:
    from bagofcolors.containers.dates import read_captured
    from bagofcolors.images.revisions import may_differ_from_format_1

    files, looks_blank = asked
    for path, found in files:
        with suppress(OSError):
            if is_unchanged(path, found):
                return Header(
                    File(path, found), read_captured(path), may_differ_from_format_1(path, looks_blank)
                )
    return None
