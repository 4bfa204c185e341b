"""Which files that are no pictures need each other, as a page does its style sheet."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator

from bagofcolors.files.companions import is_media
from bagofcolors.files.mentions import read_words, words_in
from bagofcolors.files.names import folded
from bagofcolors.files.paths import is_under


class Documents:
    """Some files that might go, to be asked about for each that stays."""

    def __init__(self, paths: Iterable[bytes]) -> None:
        self._by_stem: dict[tuple[bytes, str], list[bytes]] = defaultdict(list)
        self._by_word: dict[str, list[bytes]] = defaultdict(list)
        for path in paths:
            if not is_media(path):
                self._by_stem[_stem(path)].append(path)
                for name in words_in(folded(os.path.basename(path)))[-1:]:
                    self._by_word[name].append(path)

    def needed_by(self, path: bytes) -> Iterator[tuple[bytes, str]]:
        """Those beside it with its stem, such as an archive's other parts; and those that it names."""
        if is_media(path) or not self._by_stem:
            return
        (folder, stem), name = _stem(path), os.fsdecode(os.path.basename(path))
        for other in self._by_stem.get((folder, stem), ()) if stem else ():
            yield other, f"It belongs with {name}, which stays."
        try:
            words = read_words(path)
        except OSError:
            return
        for word in words:
            near = (one for one in self._by_word.get(word, ()) if is_under(one, os.path.dirname(folder)))
            for other in (*near, *self._by_stem.get((folder, word), ())):
                yield other, f"{name} refers to it, and stays."


def _stem(path: bytes) -> tuple[bytes, str]:
    folder, name = os.path.split(path)
    return folder, folded(name).partition(".")[0]
