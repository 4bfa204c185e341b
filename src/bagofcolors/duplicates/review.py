"""What people have decided about a group. The catalog keeps it, and every later run obeys it."""

import os
from collections.abc import Sequence
from typing import NamedTuple, Self

from bagofcolors.core.errors import UsageError
from bagofcolors.core.results import Item
from bagofcolors.store.catalog import Catalog, Entry

KEEP = "keep"  # a content hash, and the name of the file with it that is to be kept
NOT_COPIES = "not copies"  # two content hashes, the lower first; the same one twice parts identical files

Pair = tuple[bytes, bytes]


class Choices(NamedTuple):
    """They go by content, so that they outlast a move of the files."""

    kept: dict[bytes, set[bytes]]
    apart: set[Pair]

    @classmethod
    def read(cls, catalog: Catalog) -> Self:
        kept: dict[bytes, set[bytes]] = {}
        for digest, name in catalog.choices(KEEP):
            kept.setdefault(digest, set()).add(name)
        return cls(kept, set(catalog.choices(NOT_COPIES)))

    def keeps(self, entry: Entry) -> bool:
        return _name(entry.path, entry.id) in self.kept.get(entry.digest, ())

    def parts(self, one: bytes, other: bytes) -> bool:
        return _pair(one, other) in self.apart


def record(catalog: Catalog, members: Sequence[Item], keep: Item | None, not_copy: Item | None) -> None:
    if keep is None and not_copy is None:
        raise UsageError("Say what was decided: give keep, not_copy or forget.")
    for item in filter(None, (keep, not_copy)):
        if catalog.locate(_digest(item)) is None:
            raise UsageError(f"{item.path or item.id} is not in this index.")
    if keep:
        _forget_kept(catalog, members)
        catalog.put_choice(KEEP, _digest(keep), _name_of(keep))
    if not_copy:
        for pair in _pairs(not_copy, members):
            catalog.put_choice(NOT_COPIES, *pair)


def forget(
    catalog: Catalog, members: Sequence[Item] | None, keep: Item | None, not_copy: Item | None
) -> None:
    """Take back the choices that are named or, if none is, all among the members or in the whole index."""
    if keep:
        _forget_kept(catalog, [keep])
    if not_copy:
        for pair in _pairs(not_copy, members or ()):
            catalog.drop_choice(NOT_COPIES, *pair)
    if keep is None and not_copy is None:
        _forget_kept(catalog, members)
        digests = set(map(_digest, members or ()))
        for pair in catalog.choices(NOT_COPIES):
            if members is None or digests.issuperset(pair):
                catalog.drop_choice(NOT_COPIES, *pair)


def _forget_kept(catalog: Catalog, members: Sequence[Item] | None) -> None:
    digests = set(map(_digest, members or ()))
    for digest, name in catalog.choices(KEEP):
        if members is None or digest in digests:
            catalog.drop_choice(KEEP, digest, name)


def _pairs(item: Item, members: Sequence[Item]) -> set[Pair]:
    """Its identical twins go with it, unless the group has nothing else."""
    digest = _digest(item)
    others = {_digest(member) for member in members if _name_of(member) != _name_of(item)}
    return {_pair(digest, other) for other in others - {digest} or others}


def _pair(one: bytes, other: bytes) -> Pair:
    return min(one, other), max(one, other)


def _digest(item: Item) -> bytes:
    if not isinstance(item, Item):
        raise UsageError(f"A choice is about the members of a group, not {type(item).__name__}.")
    return bytes.fromhex(item.key)


def _name_of(item: Item) -> bytes:
    return _name(None if item.path is None else os.fsencode(item.path), item.id)


def _name(path: bytes | None, image_id: str | int | None) -> bytes:
    return path or b"\0" + ascii(image_id).encode()  # no path holds a zero byte
