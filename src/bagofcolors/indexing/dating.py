"""Reading the dates that an index of an older format may have missed, from the files' headers alone."""

from contextlib import suppress

from bagofcolors.images import walk
from bagofcolors.images.walk import Found
from bagofcolors.store.catalog import Catalog
from bagofcolors.store.folder import IndexFolder
from bagofcolors.threads import Progress, in_order

AT_ONCE = 1000
TWINS_TRIED = 4


def read_missing_dates(folder: IndexFolder, catalog: Catalog, progress: Progress) -> None:
    """A content none of whose files is there now waits for a later run."""
    if not (digests := catalog.undated(limit=AT_ONCE)):
        return
    stored = {one.id: folder.open_segment(one).images.arrays["captured"] for one in catalog.segments()}
    done = 0
    while digests:
        files = [catalog.files_with(digest, True, TWINS_TRIED) for digest in digests]
        catalog.release()
        dates = list(in_order(_date_of, files))
        with catalog.transaction():
            for digest, date in zip(digests, dates, strict=True):
                if not (ref := catalog.locate(digest)):
                    catalog.settle_date(digest, None)
                elif date is not None:
                    catalog.settle_date(digest, None if date == stored[ref[0]][ref[1]] else date)
        progress("Reading dates", done := done + len(digests), None)
        digests = catalog.undated(digests[-1], AT_ONCE)


def _date_of(files: list[tuple[bytes, Found]]) -> int | None:
    from bagofcolors.images.dates import read_captured

    for path, found in files:
        with suppress(OSError):
            if walk.examine(path)[:3] == found[:3]:
                return read_captured(path)
    return None
