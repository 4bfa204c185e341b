"""Between the rows of frames and pages, and the files that callers see."""

from collections.abc import Iterator

from bagofcolors.core.parts import FilePart
from bagofcolors.core.results import Item
from bagofcolors.images.decode import ImageSource
from bagofcolors.images.parts import PartOf
from bagofcolors.ranking.search import Ranked
from bagofcolors.search.crowding import has_parts
from bagofcolors.store.catalog import Catalog
from bagofcolors.store.snapshot import RowRef, Snapshot


def best_parts(
    ranking: Iterator[Ranked], catalog: Catalog, snapshot: Snapshot
) -> Iterator[tuple[Ranked, FilePart]]:
    """Each file's best row, and where in the file that is: nowhere, for a picture."""
    seen, mixed = set(), snapshot.derived(has_parts)
    for ranked in ranking:
        if not mixed:
            yield ranked, FilePart()
        elif (digest := snapshot.digest(ranked.ref)) not in seen:
            seen.add(digest)
            part = snapshot.part(ranked.ref) or _first_part(digest, catalog, snapshot)
            yield ranked, part if ranked.time is None else FilePart(time=ranked.time)


def _first_part(digest: bytes, catalog: Catalog, snapshot: Snapshot) -> FilePart:
    """An animation's first frame and a TIFF file's first page have the row of a whole picture."""
    later = next(filter(None, map(snapshot.part, catalog.parts_of(digest))), None)
    return FilePart() if later is None else FilePart(page=1) if later.page else FilePart(time=0.0)


def nearest_row(item: Item, catalog: Catalog, snapshot: Snapshot, first: RowRef) -> RowRef:
    """The row that stands for a hit: its page, or the frame nearest to its time."""
    if not (position := FilePart(getattr(item, "time", None), getattr(item, "page", None)).position):
        return first
    rows = catalog.parts_of(snapshot.digest(first))
    return min(rows, key=lambda ref: abs((snapshot.part(ref) or FilePart()).position - position))


def pixels_of(item: Item) -> ImageSource:
    """Of an item that has a path."""
    source = PartOf.of(item)
    return source if source.part != FilePart() or item.duration or item.pages else source.path
