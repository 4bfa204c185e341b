"""Keeping up the dates of files that have none of their own, as they and their sidecars come and go."""

import os
from collections.abc import Iterator
from functools import cache
from itertools import islice
from pathlib import Path

from bagofcolors.core.arrays import Integers
from bagofcolors.core.threads import Progress
from bagofcolors.files import walk
from bagofcolors.store.catalog import Catalog
from bagofcolors.store.segment import Segment

FOLDERS_AT_ONCE = 100


def update_outside_dates(catalog: Catalog, segments: Path, progress: Progress) -> None:
    """With no task under way. A folder that is out of reach keeps its dates, and waits for a later run."""
    records = {record.id: record._replace(layers=()) for record in catalog.segments()}

    @cache
    def captured(segment: int) -> Integers:
        return Segment.open(segments, records[segment]).images.arrays["captured"]

    folders, done = catalog.folders_with_news(), 0
    while batch := list(islice(folders, FOLDERS_AT_ONCE)):
        with catalog.transaction():
            for number, folder in batch:
                rows = catalog.rows_in(number)
                if folder and rows:
                    if not walk.has_content(folder):
                        continue
                    undated = {
                        n: not captured(s)[row] for n, s, row in rows if s is not None and row is not None
                    }
                    for name, dated in _dates(
                        folder, [row[0] for row in rows], catalog.news_in(number), undated
                    ):
                        catalog.put_outside_date((number, name), dated)
                        progress("Reading dates", done := done + 1, None)
                catalog.settle_news(number)


def _dates(
    folder: bytes, names: list[bytes], news: set[bytes], undated: dict[bytes, bool]
) -> Iterator[tuple[bytes, tuple[int, str] | None]]:
    """Of the indexed files that are news, or whose sidecars are."""
    from bagofcolors.files.dates import outside_date
    from bagofcolors.files.sidecars import SidecarNames

    sidecars, changed = SidecarNames(names), SidecarNames(news)
    for name, lacks_date in undated.items():
        if name in news or (lacks_date and changed.of(name)):
            own = (os.path.join(folder, sidecar) for sidecar in sidecars.of(name)) if lacks_date else ()
            yield name, outside_date(os.path.join(folder, name), own) if lacks_date else None
