"""An index's online images by content, and which of their files are still as they were indexed."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from bagofcolors.core.arrays import Bytes
from bagofcolors.duplicates.choices import Choices
from bagofcolors.duplicates.names import signs_of_a_copy
from bagofcolors.features.description import Description
from bagofcolors.files import walk
from bagofcolors.files.identity import status_if_holds
from bagofcolors.ranking.corpus import Corpus
from bagofcolors.store.catalog import Catalog, Entry
from bagofcolors.store.entries import AnyItem, as_item, distinct
from bagofcolors.store.snapshot import Snapshot


class File(NamedTuple):
    """A file that has the content that the index knows it by."""

    path: bytes
    digest: bytes
    size: tuple[int, int]
    found: walk.Found


class Collection:
    """Images are numbered in the order of their content hashes, so that nothing depends on the segments."""

    def __init__(self, catalog: Catalog, snapshot: Snapshot, prefer: Sequence[bytes] = ()) -> None:
        by_digest = defaultdict(list)
        for entry in catalog.all_entries():
            if entry.online:
                by_digest[entry.digest].append(entry)
        refs = {snapshot.digest(ref): ref for ref in snapshot.refs()}
        self.corpus, self.choices, self._prefer = Corpus(snapshot), Choices.read(catalog), prefer
        self.digests = sorted(by_digest)
        self.refs = [refs[digest] for digest in self.digests]
        self.entries: list[list[Entry]] = [distinct(by_digest[digest]) for digest in self.digests]
        self._names = Counter(e.identity for twins in by_digest.values() if len(twins) > 1 for e in twins)
        self._indexed = {path: found for path, found, _, online in catalog.pictures() if online}
        self._files: dict[bytes, File | None] = {}

    def __len__(self) -> int:
        return len(self.digests)

    def image(self, number: int) -> Description:
        return self.corpus.description(self.refs[number])

    def captured(self, number: int) -> int:
        segment, row = self.refs[number]
        return int(self.corpus.snapshot.captured(segment)[row])

    def grey(self, number: int) -> Bytes:
        segment, row = self.refs[number]
        grey: Bytes = self.corpus.parts[segment].segment.images.arrays["grey"][row]
        return grey

    def item(self, kind: type[AnyItem], number: int, entry: Entry, /, **own: object) -> AnyItem:
        return as_item(kind, entry, self.corpus.snapshot, self.refs[number], **own)

    def has_other_names(self, entry: Entry) -> bool:
        return entry.link or (entry.identity is not None and self._names[entry.identity] > 1)

    def preference(self, entry: Entry) -> int:
        """Which of the preferred folders it is in, counted from 0; their number if it is in none."""
        inside = (n for n, folder in enumerate(self._prefer) if walk.is_under(entry.path or b"", folder))
        return next(inside, len(self._prefer))

    def twins(self, number: int) -> list[Entry]:
        """The entries of one content, the one to keep first."""
        entries = [e for e in self.entries[number] if not self.choices.is_alone(e)] or self.entries[number]
        if len(entries) == 1:
            return entries
        paths = [entry.path for entry in entries if entry.path]
        signs = dict(zip(paths, signs_of_a_copy(paths), strict=True))

        def order(entry: Entry) -> tuple[object, ...]:
            chosen, unread = self.choices.precedence(entry), self.file_of(number, entry) is None
            return chosen, unread, self.preference(entry), entry.link, signs.get(entry.path or b"", (2,))

        return sorted(entries, key=order)

    def contenders(self, numbers: Sequence[int]) -> tuple[list[int], bool]:
        """Those of a group's images that may lead it, and whether that is because a person chose them."""
        ranks = [min(map(self.choices.precedence, self.entries[number])) for number in numbers]
        best = min(ranks)
        return [number for number, rank in zip(numbers, ranks, strict=True) if rank == best], best < 2

    def file(self, number: int) -> File | None:
        """One from which the content can be read now, if there is any."""
        return next(filter(None, (self.file_of(number, entry) for entry in self.entries[number])), None)

    def file_of(self, number: int, entry: Entry) -> File | None:
        if entry.path is None:
            return None
        if entry.path not in self._files:
            found, size = (
                self._examine(entry.path, entry.digest),
                self.corpus.snapshot.size(self.refs[number]),
            )
            self._files[entry.path] = found and File(entry.path, entry.digest, size, found)
        return self._files[entry.path]

    def _examine(self, path: bytes, digest: bytes) -> walk.Found | None:
        try:
            return status_if_holds(path, digest, self._indexed.get(path))
        except OSError:
            return None
