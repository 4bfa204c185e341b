"""Pages of entries. A page begins after a position, so it costs the same wherever it is."""

import heapq
import math
from collections.abc import Iterator
from contextlib import closing
from itertools import islice

from bagofcolors.store.filters import Entry, Filter, Selection
from bagofcolors.store.snapshot import RowRef, Snapshot
from bagofcolors.store.tables.segments import ImageId

BOOKMARKS_KEPT = 256
Position = bytes | ImageId  # a path or an id
Listed = tuple[Entry, RowRef]


def page_after(
    snapshot: Snapshot, selection: Selection, after: Position | None, skip: int, limit: int | None
) -> list[Listed]:
    period = selection.filter.taken
    # Closed at once, since an unfinished statement would hold its connection to this commit.
    with closing(selection.listing(after, 0 if period else skip)) as listing:
        listed: Iterator[Listed] = listing
        if period:
            listed = islice(
                (one for one in listing if snapshot.is_in_time(*one, selection.filter)), skip, None
            )
        return list(islice(listed, limit))


def page_at(snapshot: Snapshot, selection: Selection, offset: int, limit: int | None) -> list[Listed]:
    """Counting goes on from the nearest page that was asked for before, so paging by offsets is cheap too."""
    bookmarks, selected = snapshot.derived(_bookmarks), selection.filter
    known = {
        start: after
        for (own, start), after in bookmarks.copy().items()
        if own == selected and start <= offset
    }
    start = max(known, default=0)
    lead = int(offset > start)  # the entry just before the page, which is its bookmark
    count = None if limit is None else lead + limit
    listed = page_after(snapshot, selection, known.get(start), offset - start - lead, count)
    if len(bookmarks) > BOOKMARKS_KEPT:
        bookmarks.clear()
    for number in {0, len(listed) - 1} if listed else ():
        entry = listed[number][0]
        bookmarks[selected, offset - lead + number + 1] = entry.path or entry.id
    return listed[lead:]


def page_by_date(snapshot: Snapshot, selection: Selection, offset: int, limit: int | None) -> list[Listed]:
    """The oldest first and the undated last; those of one time by folder and name."""

    def time(listed: Listed) -> float:
        return taken[0] if (taken := snapshot.taken(*listed)) else math.inf

    selection.require_folders()
    with closing(selection.listing()) as listing:
        passing = (one for one in listing if snapshot.is_in_time(*one, selection.filter))
        first = sorted(passing, key=time) if limit is None else heapq.nsmallest(offset + limit, passing, time)
    return first[offset:]


def _bookmarks(_snapshot: Snapshot) -> dict[tuple[Filter, int], Position | None]:
    """By filter and offset, the position of the entry before that offset."""
    return {}
