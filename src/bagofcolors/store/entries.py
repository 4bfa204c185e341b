"""From the catalog's entries to what callers see."""

import os
import re
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Any, TypeVar

from bagofcolors.core.results import Item
from bagofcolors.store.catalog import Catalog, Entry
from bagofcolors.store.snapshot import RowRef, Snapshot

AnyItem = TypeVar("AnyItem", bound=Item)
EPOCH = datetime(1970, 1, 1)


def distinct(entries: Iterable[Entry]) -> list[Entry]:
    """In order of path, online ones first, with the several names of one file counted once."""
    files: dict[object, Entry] = {}
    for entry in sorted(entries, key=lambda entry: (entry.link, _order(entry))):
        files.setdefault(entry.identity or (entry.path, entry.id), entry)
    return sorted(files.values(), key=_order)


def locate_key(catalog: Catalog, key: str) -> RowRef | None:
    """Where the content with that `Item.key` is; any other text finds nothing."""
    return catalog.locate(bytes.fromhex(key)) if re.fullmatch("[0-9a-f]{32}", key) else None


def as_item(kind: type[AnyItem], entry: Entry, snapshot: Snapshot, ref: RowRef, /, **own: Any) -> AnyItem:
    """An `Item`, or a kind of item with its `own` fields."""
    path = None if entry.path is None else os.fsdecode(entry.path)
    captured, source = snapshot.taken(entry, ref) or (0, None)
    taken = (EPOCH + timedelta(milliseconds=captured)).isoformat(timespec="seconds") if captured else None
    if entry.length is not None and (part := snapshot.part(ref)):
        own |= {"pages": int(entry.length)} if part.page else {"duration": entry.length}
    fields = path, entry.id, entry.digest.hex(), *snapshot.size(ref), entry.size, entry.online
    return kind(*fields, taken=taken, taken_from=source, metadata=dict(entry.metadata), **own)


def _order(entry: Entry) -> tuple[bool, bool, bytes, str]:
    return not entry.online, entry.path is None, entry.path or b"", str(entry.id)
