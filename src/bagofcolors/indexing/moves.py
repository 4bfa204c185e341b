"""Having metadata and review choices follow a file that was moved or renamed."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from typing import NamedTuple

from bagofcolors.files.identity import file_digest
from bagofcolors.files.status import Found
from bagofcolors.store.catalog import Catalog
from bagofcolors.store.tables.metadata import Owner, shared_ending

SPARE = "spare"  # the kind of choice that lets a file go


class MetadataMoves:
    """For one run. A file that was edited keeps its own. The caller holds the transaction."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._needed = catalog.has_metadata()
        self._displaced: dict[bytes, dict[str, str]] = {}  # by the content whose path has another now
        self._unsettled: list[tuple[Owner, bytes]] = []

    def arrived(self, path: bytes, before: bytes | None, digest: bytes) -> None:
        """That path has this content now, and had the other `before`."""
        if not self._needed or not (owner := self._catalog.owner(path)):
            return
        if before and (own := self._catalog.metadata(owner)):
            self._displaced[before] = own
        if left_behind := self._catalog.take_detached(path, digest):
            self._catalog.replace_metadata(owner, left_behind)
        else:
            self._unsettled.append((owner, digest))

    def settle(self) -> None:
        """Files that took each other's names, as when a folder is renumbered, are known only at the end."""
        for owner, digest in self._unsettled:
            if digest in self._displaced:
                self._catalog.replace_metadata(owner, self._displaced[digest])


class _Sighting(NamedTuple):
    path: bytes
    found: Found | None  # None for a file that had gone before this run


class ChoiceMoves:
    """For one run. Identical files may have opposite choices, so all are paired at once, at its end."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._kinds: dict[bytes, dict[bytes, list[str]]] = defaultdict(dict)  # by digest and path
        for kind, digest, path in catalog.choices_about_files():
            self._kinds[digest].setdefault(path, []).append(kind)
        self._gone: dict[bytes, list[_Sighting]] = defaultdict(list)
        self._come: dict[bytes, list[_Sighting]] = defaultdict(list)
        self._unhashed: list[tuple[bytes, Found]] = []
        self._sizes: set[int] = set()  # of those that have gone

    def leaving(self, path: bytes) -> None:
        """That path's entry is about to be dropped or replaced."""
        if self._kinds and (held := self._catalog.last_digest(path)) and held[0] in self._kinds:
            self._gone[held[0]].append(_Sighting(path, held[1]))
            self._sizes.add(held[1].size)

    def arrived(self, path: bytes, found: Found, digest: bytes | None) -> None:
        """A file that is no picture has no digest yet."""
        if digest in self._kinds and digest:
            self._come[digest].append(_Sighting(path, found))
        elif not digest and found.size in self._sizes:
            self._unhashed.append((path, found))

    def settle(self) -> None:
        catalog = self._catalog
        for path, found in self._unhashed:
            with suppress(OSError):
                catalog.remember_digest(path, found, digest := file_digest(path))
                self.arrived(path, found, digest)
        for digest, come in self._come.items():
            kinds, gone = self._kinds[digest], self._gone[digest]
            earlier = kinds.keys() - {one.path for one in gone}
            gone += [_Sighting(path, None) for path in sorted(earlier) if not catalog.holds(path, digest)]
            moved = [
                (kind, old.path, new.path)
                for old, new in _pairs(gone, come)
                for kind in kinds.get(old.path, ())
                # The mark of a file that was set aside must not land on a new copy of it.
                if old.found or kind != SPARE
            ]
            for kind, old_path, _ in moved:
                catalog.drop_choice(kind, digest, old_path)
            for kind, _, new_path in moved:
                catalog.put_choice(kind, digest, new_path)


def _pairs(gone: list[_Sighting], come: list[_Sighting]) -> Iterator[tuple[_Sighting, _Sighting]]:
    """Which became which, the surest first."""

    def likeness(pair: tuple[_Sighting, _Sighting]) -> tuple[bool, bool, bool, int]:
        (old, before), (new, now) = pair
        same_inode = bool(before and now and before.inode and before[3:5] == now[3:5])
        return old == new, same_inode, before is not None, shared_ending(old, new)

    left, taken = set[bytes](), set[bytes]()
    for old, new in sorted(product(gone, come), key=likeness, reverse=True):
        if old.path not in left and new.path not in taken:
            left.add(old.path)
            taken.add(new.path)
            yield old, new
