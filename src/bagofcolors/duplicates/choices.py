"""What people have decided in a review. The catalog keeps it, and every later run obeys it.

A file has at most one choice, which follows it through moves. A choice about one file never takes back
that about another.
"""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

from bagofcolors.core.errors import UsageError
from bagofcolors.core.results import Choice, Item
from bagofcolors.store.catalog import Catalog, Entry

# About a file, by its content hash and its name.
LEADS = "keep"
KEPT = "kept"  # chosen to lead, before another member was
PARTED = "not a copy"  # its content is `APART` from the others'
ALONE = "alone"  # parted from files with its very bytes, and so in no group
SPARE = "spare"
# About two contents.
APART = "not copies"  # the lower hash first; the same one twice parts all files that have it
YIELDS = "gives way"  # a file of the first was marked spare in favour of the second

CHOICES: dict[str, Choice] = {
    LEADS: "keep",
    KEPT: "keep",
    PARTED: "not_copy",
    ALONE: "not_copy",
    SPARE: "spare",
}

Key = tuple[bytes, bytes]


@dataclass(frozen=True)
class Choices:
    of_files: dict[Key, str]
    apart: set[Key]
    yields: set[Key]

    @classmethod
    def read(cls, catalog: Catalog) -> Self:
        # A merge of two indexes may bring two choices about one file. The more cautious comes last.
        of_files = {key: kind for kind in reversed(CHOICES) for key in catalog.choices(kind)}
        return cls(of_files, set(catalog.choices(APART)), set(catalog.choices(YIELDS)))

    def kind(self, entry: Entry) -> str | None:
        return self.of_files.get((entry.digest, _name(entry.path, entry.id))) if self.of_files else None

    def choice(self, entry: Entry, first: Entry | None = None) -> Choice | None:
        """A mark of spare holds only beside a `first` that was in the group when it was made."""
        kind = self.kind(entry)
        if kind == SPARE and first and (entry.digest, first.digest) not in self.yields:
            return None
        return CHOICES[kind] if kind else None

    def precedence(self, entry: Entry) -> int:
        """The lowest is to stay: 0 and 1 were chosen, 2 was not, and 3 was marked spare."""
        return {LEADS: 0, KEPT: 1, SPARE: 3}.get(self.kind(entry) or "", 2)

    def parts(self, one: bytes, other: bytes) -> bool:
        return _pair(one, other) in self.apart

    def is_alone(self, entry: Entry) -> bool:
        return self.kind(entry) == ALONE


def keep(catalog: Catalog, item: Item, members: Sequence[Item]) -> None:
    for key in set(catalog.choices(LEADS)).intersection(map(_key, members)):
        catalog.drop_choice(LEADS, *key)
        catalog.put_choice(KEPT, *key)
    _choose(catalog, item, LEADS)


def part(catalog: Catalog, item: Item, members: Sequence[Item]) -> None:
    """While an identical file stays in the group, only this one leaves it."""
    digest, others = _key(item)[0], _others(item, members)
    if any(other == digest for other, _ in others):
        _choose(catalog, item, ALONE)
        return
    _choose(catalog, item, PARTED)
    for other, _ in others:
        catalog.put_choice(APART, *_pair(digest, other))


def mark_spare(catalog: Catalog, item: Item, members: Sequence[Item]) -> None:
    staying = _others(item, members) - set(catalog.choices(SPARE))
    if item.path is None:
        raise UsageError("An image under an id has no file to set aside; use `remove` to drop it.")
    if all(name.startswith(b"\0") for _, name in staying):
        raise UsageError("That is the last file of its group, so it cannot be marked as spare.")
    _choose(catalog, item, SPARE)
    for other, _ in staying:
        catalog.put_choice(YIELDS, _key(item)[0], other)


def forget(catalog: Catalog, items: Iterable[Item] | None, members: Sequence[Item] | None) -> None:
    """Take back the choices about these items, among those members. None stands for the whole index."""
    keys = None if items is None else {key for item in items for key in _keys_now(catalog, item)}
    own = None if keys is None else {digest for digest, _ in keys}
    among = None if members is None else {_key(member)[0] for member in members}
    alone = set(catalog.choices(ALONE))
    for kind in CHOICES:
        for key in catalog.choices(kind):
            if keys is None or key in keys:
                catalog.drop_choice(kind, *key)
    if keys is None or not keys <= alone:
        for pair in catalog.choices(APART):
            if own is None or (own & {*pair} and (among is None or among | own >= {*pair})):
                catalog.drop_choice(APART, *pair)
    _drop_idle_yields(catalog)


def withdraw(catalog: Catalog, item: Item, choice: Choice) -> None:
    """Take back a choice to keep or to spare, if that is the item's."""
    for kind in (kind for kind, shown in CHOICES.items() if shown == choice):
        for key in _keys_now(catalog, item):
            catalog.drop_choice(kind, *key)
    _drop_idle_yields(catalog)


def _choose(catalog: Catalog, item: Item, kind: str) -> None:
    key = _key(item)
    if not _is_indexed(catalog, item):
        raise UsageError(f"{item.path or item.id} is not in this index.")
    for earlier in CHOICES:
        catalog.drop_choice(earlier, *key)
    _drop_idle_yields(catalog)
    catalog.put_choice(kind, *key)


def _is_indexed(catalog: Catalog, item: Item) -> bool:
    digest, name = _key(item)
    return catalog.holds(name, digest) if item.id is None else catalog.digest_of_image(item.id) == digest


def _keys_now(catalog: Catalog, item: Item) -> set[Key]:
    """Its own; and if it has moved since, the one that its choice has moved to, where that is plain."""
    key = _key(item)
    alike = {one for kind in CHOICES for one in catalog.choices(kind) if one[0] == key[0]}
    return {key} | (alike if len(alike) == 1 and not _is_indexed(catalog, item) else set())


def _drop_idle_yields(catalog: Catalog) -> None:
    marked = {digest for digest, _ in catalog.choices(SPARE)}
    for pair in catalog.choices(YIELDS):
        if pair[0] not in marked:
            catalog.drop_choice(YIELDS, *pair)


def _others(item: Item, members: Sequence[Item]) -> set[Key]:
    return set(map(_key, members)) - {_key(item)}


def _pair(one: bytes, other: bytes) -> Key:
    return min(one, other), max(one, other)


def _key(item: Item) -> Key:
    if not isinstance(item, Item):
        raise UsageError(f"A choice is about the members of a group, not {type(item).__name__}.")
    return bytes.fromhex(item.key), _name(None if item.path is None else os.fsencode(item.path), item.id)


def _name(path: bytes | None, image_id: str | int | None) -> bytes:
    return path or b"\0" + ascii(image_id).encode()  # no path holds a zero byte
