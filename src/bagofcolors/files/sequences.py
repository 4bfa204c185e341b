"""Numbered runs, such as a film's frames or a book's pages, which break if one file is taken out."""

import filecmp
import os
import re
from collections import defaultdict
from functools import cache
from itertools import groupby

from bagofcolors.files.companions import is_media
from bagofcolors.files.listings import Listings
from bagofcolors.files.names import stem_of, words

SHORTEST = 3  # or two, if their names call them steps

_NUMBERED = re.compile(rb"(|.*\D)(\d{1,6})(\.[^.]+)", re.DOTALL)
_STEPS = re.compile(
    r"(?<![a-z])(frame|render|page|scan|slide|slice|tile|sprite|step|seq|anim|out|output)(ed|s)?[\W_]*\d+$"
)
_COUNTER = re.compile(r"(?<!\d)(0\d+|\d{3,})$")


class Sequences:
    def __init__(self, listings: Listings) -> None:
        self._listings = listings
        self._runs = cache(self._find_runs)
        self._copied = cache(self._is_copied)

    def run_of(self, path: bytes) -> tuple[bytes, ...]:
        """The names of the run that the file is in, if it is in one."""
        folder, name = os.path.split(path)
        return self._runs(folder).get(name, ())

    def needs(self, spare: bytes, kept: bytes) -> bool:
        """Whether the spare file is in a run of which the kept one's folder has no whole copy."""
        run = self.run_of(spare)
        folder, other = os.path.dirname(spare), os.path.dirname(kept)
        return bool(run) and (folder == other or not self._copied(folder, run[0], other))

    def _find_runs(self, folder: bytes) -> dict[bytes, tuple[bytes, ...]]:
        patterns = defaultdict(list)
        for name in self._listings[folder].files:
            if (parts := _NUMBERED.fullmatch(name)) and is_media(name):
                patterns[parts[1], parts[3]].append((int(parts[2]), name))
        runs: dict[bytes, tuple[bytes, ...]] = {}
        for numbered in patterns.values():
            numbered.sort()
            if shortest := len(numbered) > 1 and _shortest_run(stem_of(numbered[0][1])):
                for _, gapless in groupby(enumerate(numbered), lambda item: item[1][0] - item[0]):
                    run = tuple(name for _, (_, name) in gapless)
                    runs |= dict.fromkeys(run if len(run) >= shortest else (), run)
        return runs

    def _is_copied(self, folder: bytes, first: bytes, other: bytes) -> bool:
        """Whether each frame has a namesake there, and either all are equal or none is.

        Two renderings of a film share some frames; a backup shares all, and a reduced version none.
        """
        namesakes = {
            os.path.splitext(name)[0]: name for name in sorted(self._listings[other].files) if is_media(name)
        }
        try:
            pairs = [
                (os.path.join(folder, name), os.path.join(other, namesakes[os.path.splitext(name)[0]]))
                for name in self._runs(folder)[first]
            ]
            sizes = [(os.path.getsize(ours), os.path.getsize(theirs)) for ours, theirs in pairs]
            if len(set(sizes)) == 1:  # uncompressed frames, whose sizes tell nothing
                return len({filecmp.cmp(*pair, shallow=False) for pair in pairs}) == 1
        except (KeyError, OSError):
            return False
        return len({ours == theirs for ours, theirs in sizes}) == 1


def _shortest_run(stem: str) -> int | None:
    """None for a camera's numbers, as in IMG_0001 or P1010001, since nothing reads those in order."""
    if _STEPS.search(stem):
        return 2
    return SHORTEST if _COUNTER.search(stem) and (stem.isdigit() or words(stem)) else None
