"""An index's online images by content, and which of their files are still as they were indexed."""

import os
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

from bagofcolors.core.arrays import Bytes
from bagofcolors.duplicates.choices import Choices
from bagofcolors.features.description import Description
from bagofcolors.files import walk
from bagofcolors.files.identity import file_digest, is_unchanged, status_if_holds
from bagofcolors.files.places import Places
from bagofcolors.files.transient import transience_now
from bagofcolors.ranking.corpus import Corpus
from bagofcolors.store.catalog import Catalog, Entry
from bagofcolors.store.entries import AnyItem, as_item, distinct
from bagofcolors.store.filters import EVERYTHING, Selection
from bagofcolors.store.hashes import Hashed
from bagofcolors.store.snapshot import Snapshot

CHOSEN = "You chose to keep it."
# Why one of several identical files is foremost: a sentence for each part of `Collection._standing`.
_REASONS = (
    CHOSEN,
    "The next is missing, unreadable or changed since it was indexed.",
    "It is in a folder that you prefer.",
    "The next is only a link.",
)


class File(NamedTuple):
    """A file that has the content that the index knows it by."""

    path: bytes
    digest: bytes
    size: tuple[int, int]
    found: walk.Found


class Collection:
    """Images are numbered in the order of their content hashes, so that nothing depends on the segments.

    The pictures come first, and only they count towards its length. Then come videos, of which `hashed` has
    those that are not indexed. Among files that hold the same, those in a folder to `prefer` stay.
    """

    def __init__(
        self,
        catalog: Catalog,
        snapshot: Snapshot,
        hashed: Mapping[bytes, Hashed] = MappingProxyType({}),
        prefer: Sequence[bytes] = (),
    ) -> None:
        media, by_digest, refs = catalog.media(), defaultdict(list), {}
        for entry, ref in Selection(catalog, EVERYTHING).listing():
            if entry.online and media.get(entry.digest) != "document":
                by_digest[entry.digest].append(entry)
                refs[entry.digest] = ref
        pictures = sorted(by_digest.keys() - media.keys())
        self.frames = {digest: catalog.parts_of(digest) for digest in sorted(refs.keys() & media.keys())}
        self._known = {path: (digest, found) for path, found, digest, online in catalog.pictures() if online}
        self._known.update(hashed)
        listed = {entry.path for digest in self.frames for entry in by_digest[digest]}
        for path, (digest, found) in hashed.items():
            if path not in listed:
                identity = (found.device, found.inode) if found.inode else None
                by_digest[digest].append(Entry(path, None, found.size, True, identity, found.link, digest))
        self.corpus, self.choices = Corpus(snapshot), Choices.read(catalog)
        self.places = Places(catalog.roots(), prefer, self._digest)
        self.digests = pictures + sorted(by_digest.keys() - set(pictures))
        self.numbers = {digest: number for number, digest in enumerate(self.digests)}
        self.refs = [refs[digest] for digest in pictures]
        self.entries: list[list[Entry]] = [distinct(by_digest[digest]) for digest in self.digests]
        self._first_rows = refs
        self._prefer = prefer
        self._names = Counter(e.identity for twins in by_digest.values() if len(twins) > 1 for e in twins)
        self._files: dict[bytes, File | None] = {}
        self._ordered: dict[int, tuple[list[Entry], str]] = {}
        self._united: dict[int, int] = {}

    def __len__(self) -> int:
        return len(self.refs)

    def image(self, number: int) -> Description:
        return self.corpus.description(self.refs[number])

    def captured(self, number: int) -> int:
        """The camera's time; or, where a copy's was corrected, one time for both."""
        while number in self._united:
            number = self._united[number]
        segment, row = self.refs[number]
        return int(self.corpus.snapshot.captured(segment)[row])

    def unite_times(self, one: int, other: int) -> None:
        while one in self._united:
            one = self._united[one]
        while other in self._united:
            other = self._united[other]
        if one != other:
            self._united[other] = one

    def grey(self, number: int) -> Bytes:
        segment, row = self.refs[number]
        grey: Bytes = self.corpus.parts[segment].segment.images.arrays["grey"][row]
        return grey

    def item(self, kind: type[AnyItem], entry: Entry, /, **own: Any) -> AnyItem:
        if entry.path and not os.path.exists(entry.path):
            entry = entry._replace(online=False)
        if ref := self._first_rows.get(entry.digest):
            return as_item(kind, entry, self.corpus.snapshot, ref, **own)
        return kind(
            os.fsdecode(entry.path or b""), None, entry.digest.hex(), 0, 0, entry.size, entry.online, **own
        )

    def has_other_names(self, entry: Entry) -> bool:
        return entry.link or (entry.identity is not None and self._names[entry.identity] > 1)

    def preference(self, entry: Entry) -> int:
        """The lower, the more its folder is wanted."""
        path = entry.path or b""
        inside = (n for n, folder in enumerate(self._prefer) if walk.is_under(path, folder))
        return next(inside, len(self._prefer))

    def twins(self, number: int) -> list[Entry]:
        """The entries of one content, the one to keep first, less those that a person has parted from it."""
        return self._order(number)[0]

    def why_foremost(self, number: int) -> str:
        """What put the first of the `twins` before the second."""
        return self._order(number)[1]

    def contenders(self, numbers: Sequence[int]) -> tuple[list[int], bool]:
        """Those of a group's images that may lead it, and whether that is because a person chose them."""
        ranks = [min(map(self.choices.precedence, self.entries[number])) for number in numbers]
        best = min(ranks)
        return [number for number, rank in zip(numbers, ranks, strict=True) if rank == best], best < 2

    def file(self, number: int) -> File | None:
        """One from which the content can be read now, if there is any."""
        return next(filter(None, map(self.file_at, self.entries[number])), None)

    def file_at(self, entry: Entry) -> File | None:
        """None also for a file in a snapshot or a recycle bin, which must never be the one that stays."""
        if (path := entry.path) is None:
            return None
        if path not in self._files:
            try:
                known = self._known[path][1] if path in self._known else None
                found = None if transience_now(path) else status_if_holds(path, entry.digest, known)
            except OSError:
                found = None
            ref = self._first_rows.get(entry.digest)
            size = self.corpus.snapshot.size(ref) if ref else (0, 0)
            self._files[path] = found and File(path, entry.digest, size, found)
        return self._files[path]

    def _digest(self, path: bytes) -> bytes:
        known = self._known.get(path)
        return known[0] if known and is_unchanged(path, known[1]) else file_digest(path)

    def _order(self, number: int) -> tuple[list[Entry], str]:
        entries = self.entries[number]
        if len(entries) == 1:
            return entries, ""
        if number not in self._ordered:
            entries = [entry for entry in entries if not self.choices.is_alone(entry)] or entries[:1]
            entries.sort(key=self._standing)
            best = self._standing(entries[0])
            level = {e.path: e for e in entries if e.path and self._standing(e) == best and self.file_at(e)}
            why = self._why_before(*entries[:2]) if len(entries) > 1 else ""
            if len(level) > 1:
                paths, why = self.places.order(list(level))
                entries[: len(level)] = [level[path] for path in paths]
            self._ordered[number] = (
                entries[:1] if self.choices.parts(*[entries[0].digest] * 2) else entries,
                why,
            )
        return self._ordered[number]

    def _standing(self, entry: Entry) -> tuple[int, bool, int, bool]:
        return self.choices.precedence(entry), self.file_at(entry) is None, self.preference(entry), entry.link

    def _why_before(self, first: Entry, second: Entry) -> str:
        if self.choices.choice(first) != "keep" and self.choices.choice(second) == "spare":
            return "You marked the others as spare."
        parts = zip(self._standing(first), self._standing(second), _REASONS, strict=True)
        return next((why for one, other, why in parts if one != other), "Nothing tells them apart.")
