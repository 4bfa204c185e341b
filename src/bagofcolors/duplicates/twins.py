"""The files of a collection that have the same bytes as a given one, whatever their kind."""

import errno
import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, lru_cache

from bagofcolors.core.threads import Progress, silent
from bagofcolors.files.listings import Listings
from bagofcolors.files.names import copy_marks
from bagofcolors.files.paths import is_under
from bagofcolors.store.catalog import Catalog
from bagofcolors.store.folder import IndexFolder
from bagofcolors.store.hashes import current_digests

Digester = Callable[[bytes], bytes | None]  # a file's digest as it is now; None if it cannot be read
Wanted = Callable[[bytes], bool]
Key = tuple[object, ...]  # a digest, or a size where none is known; then the last names of a path, if any
_SEPARATOR = os.fsencode(os.sep)


class Digests:
    """A `Digester` for one run, which reads no file whose digest the index remembers."""

    def __init__(self, index: IndexFolder) -> None:
        self._index = index
        self._known: dict[bytes, bytes | None] = {}

    def __call__(self, path: bytes) -> bytes | None:
        if path not in self._known:
            self.read([path])
        return self._known[path]

    def required(self, path: bytes) -> bytes:
        if digest := self(path):
            return digest
        raise OSError(errno.EIO, "it cannot be read")

    def read(self, paths: Iterable[bytes], progress: Progress = silent) -> None:
        """Many at once, on all cores."""
        self._known |= (wanted := dict.fromkeys(paths))
        self._known |= {path: one[0] for path, one in current_digests(self._index, wanted, progress).items()}


class Twins:
    """A file is read only if another has its size. Among equals, those in a folder to `prefer` come first."""

    def __init__(self, catalog: Catalog, digest: Digester, prefer: Sequence[bytes] = ()) -> None:
        self.digest = digest
        self.sizes: dict[bytes, int] = {}  # of the online files, as of the last refresh
        self.links: list[bytes] = []
        self._listed: dict[Key, list[bytes]] = defaultdict(list)
        self._offline: dict[bytes, bytes] = {}  # by digest, or else by name
        self._size_counts = Counter[int]()
        for path, found, known, _, online in sorted(catalog.files(), key=lambda file: _rank(file[0], prefer)):
            self._size_counts[found.size] += 1
            if not online:
                self._offline[known or os.path.basename(path)] = path
                continue
            self.sizes[path] = found.size
            self.links += [path] if found.link else []
            for key in _keys(path, known or found.size):
                self._listed[key].append(path)
        self._roots = list(catalog.roots())
        self._hidden = cache(self._list_hidden)
        # So that thousands of equal sidecars are gone through once, and not once for each of them.
        self._wanted, self._by_digest = lru_cache(4096)(self._select), lru_cache(4096)(self._hash_all)

    def of(self, path: bytes, size: int, wanted: Wanted) -> Iterator[bytes]:
        """Those that are `wanted` and have its bytes now, the ones with the most similar paths first."""
        hidden = _hidden_part(path)
        if (hidden or self._recurs(path, size)) and (digest := self.digest(path)):
            yield from self._confirmed(self._candidates(path, size, digest, wanted), digest)

    def with_digest(self, digest: bytes, wanted: Wanted) -> Iterator[bytes]:
        """The files that were indexed with that content, and have it still."""
        return self._confirmed(self._wanted((digest,), wanted), digest)

    def out_of_reach(self, path: bytes, size: int) -> bytes | None:
        """A file that the index lists with this one's content or, if it never read it, with its name."""
        digest = (self._recurs(path, size) and self.digest(path)) or b""
        listed = (other for other in self._listed.get((digest,), ()) if self.digest(other) != digest)
        return next(listed, None) or self._offline.get(digest) or self._offline.get(os.path.basename(path))

    def _recurs(self, path: bytes, size: int) -> bool:
        return self._size_counts[size] > (self.sizes.get(path) == size)

    def _candidates(self, path: bytes, size: int, digest: bytes, wanted: Wanted) -> Iterator[bytes]:
        for keys in zip(_keys(path, digest)[:-1], _keys(path, size), strict=False):
            for key in keys:
                yield from self._wanted(key, wanted)
        if hidden := _hidden_part(path):  # which the index leaves out, so it is sought by name
            folders = self._hidden().get(hidden.split(_SEPARATOR)[0], ())
            yield from filter(wanted, (os.path.join(folder, hidden) for folder in folders))
        if size:  # an empty file is only its name
            yield from self._wanted((digest,), wanted)
            yield from self._by_digest(size, wanted).get(digest, ())

    def _confirmed(self, paths: Iterable[bytes], digest: bytes) -> Iterator[bytes]:
        seen = set()
        for path in paths:
            if path not in seen and self.digest(path) == digest:
                yield path
            seen.add(path)

    def _select(self, key: Key, wanted: Wanted) -> list[bytes]:
        return list(filter(wanted, self._listed.get(key, ())))

    def _hash_all(self, size: int, wanted: Wanted) -> dict[bytes | None, list[bytes]]:
        by_digest = defaultdict(list)
        for path in self._select((size,), wanted):
            by_digest[self.digest(path)].append(path)
        return by_digest

    def _list_hidden(self) -> dict[bytes, list[bytes]]:
        """For each hidden name, the folders of the collection that have it."""
        folders, found, listings = set(self._roots), defaultdict(list), Listings()
        for folder in map(os.path.dirname, self.sizes.keys() - folders):
            while folder not in folders:
                folders.add(folder)
                folder = os.path.dirname(folder)
        for folder in sorted(folders):
            for name in listings[folder].files | listings[folder].folders:
                if name.startswith(b"."):
                    found[name].append(folder)
            del listings[folder]
        return found


def _rank(path: bytes, prefer: Sequence[bytes]) -> tuple[bool, int, bytes]:
    return not any(is_under(path, folder) for folder in prefer), copy_marks(os.path.dirname(path)), path


def _keys(path: bytes, content: object) -> list[Key]:
    names = path.rsplit(_SEPARATOR, 2)
    return [(content, *names[-2:]), (content, names[-1]), (content,)]


def _hidden_part(path: bytes) -> bytes | None:
    """The path from its last hidden name on."""
    _, found, rest = path.rpartition(_SEPARATOR + b".")
    return b"." + rest if found else None
