"""From the catalog's entries to what callers see."""

import os
import re
from collections.abc import Iterable

from bagofcolors.store.catalog import Catalog, Entry
from bagofcolors.store.snapshot import RowRef, Snapshot

ItemFields = tuple[str | None, str | int | None, str, int, int, int, bool]


def distinct(entries: Iterable[Entry]) -> list[Entry]:
    """In order of path, online ones first, with the several names of one file counted once."""
    files: dict[object, Entry] = {}
    for entry in sorted(entries, key=lambda entry: (entry.link, _order(entry))):
        files.setdefault(entry.identity or (entry.path, entry.id), entry)
    return sorted(files.values(), key=_order)


def locate_key(catalog: Catalog, key: str) -> RowRef | None:
    """Where the content with that `Item.key` is; any other text finds nothing."""
    return catalog.locate(bytes.fromhex(key)) if re.fullmatch("[0-9a-f]{32}", key) else None


def item_fields(entry: Entry, snapshot: Snapshot, place: RowRef) -> ItemFields:
    """The arguments of an Item."""
    width, height = snapshot.parts[place[0]].segment.arrays["image.sizes"][place[1]].tolist()
    path = None if entry.path is None else os.fsdecode(entry.path)
    return path, entry.id, entry.digest.hex(), width, height, entry.size, entry.online


def _order(entry: Entry) -> tuple[bool, bool, bytes, str]:
    return not entry.online, entry.path is None, entry.path or b"", str(entry.id)
