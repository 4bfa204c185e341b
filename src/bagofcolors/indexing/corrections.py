"""Correcting what earlier formats got wrong, once, by looking at the files' headers.

Format 1 missed the dates of some kinds of file, and both misread a few, which are described again.
"""

from collections import defaultdict
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import numpy as np

from bagofcolors.core.threads import Progress, in_order
from bagofcolors.files.identity import is_unchanged
from bagofcolors.indexing import tasks
from bagofcolors.indexing.backfill import file_with
from bagofcolors.indexing.batches import BATCH_ITEMS, TASKS_PER_WORKER
from bagofcolors.indexing.compaction import Compactor
from bagofcolors.indexing.dispatch import Dispatcher
from bagofcolors.indexing.tasks import Described, FileJob, Item
from bagofcolors.store.catalog import Catalog
from bagofcolors.store.segment import Segment
from bagofcolors.store.tables.segments import SegmentRecord, Written

AT_ONCE = 1000
BLANK = 200  # white ink on white left no cell of the stored grey picture darker than this


class Reading(NamedTuple):
    file: FileJob
    captured: int | None  # None if it was not in doubt
    misread: bool


class Corrections:
    def __init__(
        self, context: tasks.WorkerContext, catalog: Catalog, dispatcher: Dispatcher, compactor: Compactor
    ) -> None:
        self._context, self._catalog = context, catalog
        self._dispatcher, self._compactor = dispatcher, compactor

    def run(self, progress: Progress) -> None:
        """With no other task under way. A content none of whose files is there waits for a later run."""
        catalog, done = self._catalog, 0
        if not (undated := catalog.unrevised_online(b"", AT_ONCE)):
            return
        segments = {one.id: Segment.open(self._context.segments, one) for one in catalog.segments()}
        misread: dict[int, dict[bytes, Reading]] = defaultdict(dict)
        while undated:
            refs = {digest: ref for digest in undated if (ref := catalog.locate(digest))}
            stored = {digest: (segments[ref[0]].images.arrays, ref[1]) for digest, ref in refs.items()}
            asked = [
                (file_with(catalog, digest), undated[digest], bool(arrays["grey"][row].min() > BLANK))
                for digest, (arrays, row) in stored.items()
            ]
            catalog.release()
            headers = dict(zip(stored, in_order(_read_header, asked), strict=True))
            with catalog.transaction():
                for digest, header in headers.items():
                    arrays, row = stored[digest]
                    if header and header.misread:
                        misread[refs[digest][0]][digest] = header
                    elif header:
                        catalog.mark_revised(digest)
                        if header.captured not in (None, arrays["captured"][row]):
                            catalog.correct_date(digest, header.captured or 0)
            progress("Reading headers", done := done + len(undated), None)
            undated = catalog.unrevised_online(max(undated), AT_ONCE)
        for number, own in misread.items():
            self._describe_again(segments[number], own)

    def _describe_again(self, segment: Segment, headers: dict[bytes, Reading]) -> None:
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
        renewed = {key for written in new for key in written.keys}
        assert segment.record
        kept = np.array([row for row in range(len(segment)) if segment.key(row) not in renewed], np.int64)
        sources = [(SegmentRecord(0, one.file, one.layers), np.arange(one.file.rows)) for one in new]
        if sources:
            self._compactor.replace(segment.record, [(segment.record, kept), *sources])
        with self._catalog.transaction():
            for key in renewed:
                self._catalog.mark_revised(key.digest)


def _read_header(asked: tuple[FileJob | None, bool, bool]) -> Reading | None:
    from bagofcolors.containers.dates import read_captured
    from bagofcolors.images import revisions

    file, from_format_1, looks_blank = asked
    with suppress(OSError):
        if file and is_unchanged(path := file.path, file.found):
            if from_format_1:
                return Reading(
                    file, read_captured(path), revisions.may_differ_from_format_1(path, looks_blank)
                )
            return Reading(file, None, revisions.may_differ_from_format_2(path))
    return None
