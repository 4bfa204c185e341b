"""The files of a collection that have the same bytes as a given one, whatever their kind."""

import errno
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import chain

from bagofcolors.core.threads import Progress, silent
from bagofcolors.files.listings import Listings
from bagofcolors.files.names import copy_marks
from bagofcolors.files.paths import is_under
from bagofcolors.store.catalog import Catalog
from bagofcolors.store.folder import IndexFolder
from bagofcolors.store.hashes import current_digests

Digester = Callable[[bytes], bytes | None]  # a file's digest as it is now; None if it cannot be read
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
        self._indexed: dict[bytes, list[bytes]] = defaultdict(list)  # by digest
        self._offline: dict[bytes, bytes] = {}
        self._unhashed: dict[int, list[bytes]] = defaultdict(list)  # by size
        self._namesakes: dict[tuple[object, ...], list[bytes]] = defaultdict(list)
        self._known_sizes: set[int] = set()
        for path, found, known, _, online in sorted(catalog.files(), key=lambda file: _rank(file[0], prefer)):
            self._known_sizes.add(found.size)
            if not online:
                self._offline[known or os.path.basename(path)] = path
                continue
            self.sizes[path] = found.size
            self.links += [path] if found.link else []
            (self._indexed[known] if known else self._unhashed[found.size]).append(path)
            for key in _keys(path, known or found.size):
                self._namesakes[key].append(path)
        self._roots = list(catalog.roots())
        self._by_digest, self._hidden = cache(self._hash_all), cache(self._list_hidden)

    def of(self, path: bytes, size: int, wanted: Callable[[bytes], bool]) -> Iterator[bytes]:
        """Those that are `wanted` and have its bytes now, the ones with the most similar paths first.

        An empty file is only its name, so only its namesakes count.
        """
        hidden = _hidden_part(path)
        if (size in self._known_sizes or hidden) and (digest := self.digest(path)):
            alike = (
                self._namesakes.get(key, ())
                for keys in zip(_keys(path, digest), _keys(path, size), strict=True)
                for key in keys
            )
            others = chain(self._indexed.get(digest, ()), self._unindexed(size, digest)) if size else ()
            yield from self._confirmed(chain(*alike, self._hidden_namesakes(hidden), others), digest, wanted)

    def with_digest(self, digest: bytes, wanted: Callable[[bytes], bool]) -> Iterator[bytes]:
        """The files that were indexed with that content, and have it still."""
        return self._confirmed(self._indexed.get(digest, ()), digest, wanted)

    def out_of_reach(self, path: bytes, size: int) -> bytes | None:
        """A file that the index lists with this one's content or, if it never read it, with its name."""
        digest = (size in self._known_sizes and self.digest(path)) or b""
        listed = (other for other in self._indexed.get(digest, ()) if self.digest(other) != digest)
        return next(listed, None) or self._offline.get(digest) or self._offline.get(os.path.basename(path))

    def _confirmed(
        self, paths: Iterable[bytes], digest: bytes, wanted: Callable[[bytes], bool]
    ) -> Iterator[bytes]:
        seen = set()
        for path in paths:
            if path not in seen and wanted(path) and self.digest(path) == digest:
                yield path
            seen.add(path)

    def _unindexed(self, size: int, digest: bytes) -> Iterator[bytes]:
        yield from self._by_digest(size).get(digest, ())

    def _hash_all(self, size: int) -> dict[bytes | None, list[bytes]]:
        by_digest = defaultdict(list)
        for path in self._unhashed.get(size, ()):
            by_digest[self.digest(path)].append(path)
        return by_digest

    def _hidden_namesakes(self, part: bytes | None) -> Iterator[bytes]:
        """The index leaves hidden files out, so they are sought in its folders by name."""
        for folder in self._hidden().get(part.split(_SEPARATOR)[0], ()) if part else ():
            yield os.path.join(folder, part or b"")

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


def _keys(path: bytes, content: object) -> list[tuple[object, ...]]:
    names = path.rsplit(_SEPARATOR, 2)
    return [(content, *names[-2:]), (content, names[-1])]


def _hidden_part(path: bytes) -> bytes | None:
    """The path from its last hidden name on."""
    _, found, rest = path.rpartition(_SEPARATOR + b".")
    return b"." + rest if found else None
