"""Having metadata and review choices follow a file that was moved or renamed."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from typing import NamedTuple

from bagofcolors.files.identity import file_digest
from bagofcolors.files.status import Found
from bagofcolors.store.catalog import Catalog
from bagofcolors.store.tables.metadata import shared_ending

SPARE = "spare"  # the kind of choice that lets a file go


class _Sighting(NamedTuple):
    path: bytes
    found: Found | None  # None for a file that had gone before this run
    metadata: dict[str, str]


class Moves:
    """For one run. The caller holds the transaction.

    Identical files may have different metadata and opposite choices, and files may take each other's
    names, so which became which is known only at the end. A file that was edited keeps its metadata.
    """

    def __init__(self, catalog: Catalog) -> None:
        self._catalog, self._has_metadata = catalog, catalog.has_metadata()
        self._choices: dict[bytes, dict[bytes, list[str]]] = {}  # their kinds, by digest and path
        for kind, digest, path in catalog.choices_about_files():
            self._choices.setdefault(digest, {}).setdefault(path, []).append(kind)
        self._gone: dict[bytes, dict[bytes, _Sighting]] = defaultdict(dict)  # by digest and path
        self._come: dict[bytes, list[_Sighting]] = defaultdict(list)
        self._unhashed: list[tuple[bytes, Found]] = []
        self._sizes: set[int] = set()  # of files that have gone, and whose content has a choice

    def leaving(self, path: bytes) -> None:
        """That path's entry is about to be dropped or replaced."""
        if (self._has_metadata or self._choices) and (held := self._catalog.last_digest(path)):
            digest, found = held
            self._gone[digest][path] = _Sighting(path, found, self._metadata(path))
            if digest in self._choices:
                self._sizes.add(found.size)

    def arrived(self, path: bytes, found: Found, digest: bytes | None) -> None:
        """That path's entry has this content now. A file that is no picture has no digest yet."""
        if digest is None:
            if found.size in self._sizes:
                self._unhashed.append((path, found))
        elif self._has_metadata or digest in self._choices:
            self._come[digest].append(_Sighting(path, found, self._metadata(path)))
            # The best guess for now, in case the run does not reach its end.
            if (owner := self._catalog.owner(path)) and (left := self._catalog.detached_like(path, digest)):
                self._gone[digest].setdefault(left[0], _Sighting(left[0], None, left[1]))
                self._catalog.replace_detached(digest, left[0], {})
                self._catalog.replace_metadata(owner, left[1])

    def settle(self) -> None:
        for path, found in self._unhashed:
            with suppress(OSError):
                self._catalog.remember_digest(path, found, digest := file_digest(path))
                self.arrived(path, found, digest)
        for digest, come in self._come.items():
            gone, choices = self._gone[digest], self._choices.get(digest, {})
            for path in choices:
                if path not in gone and not self._catalog.holds(path, digest):
                    gone[path] = _Sighting(path, None, {})
            if any(one.metadata or one.path in choices for one in gone.values()):
                sources = dict(_pairs(come, list(gone.values())))
                self._move_metadata(digest, come, sources)
                self._move_choices(digest, sources)

    def _metadata(self, path: bytes) -> dict[str, str]:
        owner = self._catalog.owner(path) if self._has_metadata else None
        return self._catalog.metadata(owner) if owner else {}

    def _move_metadata(self, digest: bytes, come: list[_Sighting], sources: dict[bytes, _Sighting]) -> None:
        for new in come:
            if owner := self._catalog.owner(new.path):
                self._catalog.replace_metadata(owner, sources.get(new.path, new).metadata or new.metadata)
        followed = {old.path for old in sources.values()}
        for old in self._gone[digest].values():
            waits = old.path not in followed and not (old.found and self._catalog.owner(old.path))
            self._catalog.replace_detached(digest, old.path, old.metadata if waits else {})

    def _move_choices(self, digest: bytes, sources: dict[bytes, _Sighting]) -> None:
        moved = [
            (kind, old.path, path)
            for path, old in sources.items()
            for kind in self._choices.get(digest, {}).get(old.path, ())
            if old.found or kind != SPARE  # the mark of a file that was set aside must not land on a new copy
        ]
        for kind, old_path, _ in moved:
            self._catalog.drop_choice(kind, digest, old_path)
        for kind, _, path in moved:
            self._catalog.put_choice(kind, digest, path)


def _pairs(come: list[_Sighting], gone: list[_Sighting]) -> Iterator[tuple[bytes, _Sighting]]:
    """Which path came from which file, the surest first."""

    def likeness(pair: tuple[_Sighting, _Sighting]) -> tuple[bool, bool, bool, int]:
        (new, now, _), (old, before, _) = pair
        same_inode = bool(before and now and before.inode and before[3:5] == now[3:5])
        return old == new, same_inode, before is not None, shared_ending(old, new)

    left, taken = set[bytes](), set[bytes]()
    for new, old in sorted(product(come, gone), key=likeness, reverse=True):
        if old.path not in left and new.path not in taken:
            left.add(old.path)
            taken.add(new.path)
            yield new.path, old
