"""Pairs of images, judged as a search would."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from bagofcolors.core.arrays import Integers
from bagofcolors.core.lazy import lazy
from bagofcolors.core.threads import Progress, in_order
from bagofcolors.duplicates import candidates
from bagofcolors.duplicates.collection import Collection
from bagofcolors.features.description import GREY_SIDE, Description
from bagofcolors.ranking.verdicts import Hopeful, Judge, Judgement

FAILURES = 4  # candidates are judged in order until so many have failed
IMAGES_A_TASK = 16
RIM = 4  # cells of the grey picture

# What to keep of a pair, plain enough for JSON; None if it is of no interest.
Summary = Callable[[Description, Description, Judgement], list[Any] | None]
Row = list[Any]  # the other image, and then the summary
Task = list[tuple[int, list[int]]]  # images, each with those that have a like fingerprint
Found = list[tuple[int, list[Row]]]


class PairSearch:
    """Seeks images of one collection in another, which may be the same one."""

    def __init__(
        self, ours: Collection, theirs: Collection, summary: Summary, hopeful: Hopeful | None = None
    ) -> None:
        self._ours, self._theirs, self._summary, self._hopeful = ours, theirs, summary, hopeful
        self._numbers = {ref: number for number, ref in enumerate(theirs.refs)}
        self._parts = theirs.corpus.only(theirs.refs)
        self._by_keypoints = ours.corpus.local and theirs.corpus.local

    def rows(
        self, numbers: Sequence[int], progress: Progress, search: Callable[[Task], Found] | None = None
    ) -> Iterator[tuple[int, list[Row]]]:
        """`search` stands in for `found`."""
        alike = self._by_fingerprint(numbers)
        tasks = (
            [(number, alike[number]) for number in numbers[start : start + IMAGES_A_TASK]]
            for start in range(0, len(numbers), IMAGES_A_TASK)
        )
        done = 0
        for found in in_order(search or self.found, tasks):
            progress("Comparing", done := done + len(found), len(numbers))
            yield from found

    def found(self, task: Task) -> Found:
        return [(number, self._search(number, alike)) for number, alike in task]

    def finders(self, numbers: Sequence[int]) -> set[int]:
        """The images whose own search may come upon one of these. A crop finds its source more surely than
        the source finds it, so all its keypoints vote, and then those of each image that they find."""
        alike = {other for others in self._by_fingerprint(numbers).values() for other in others}
        sought = set(numbers)
        voted = {other for n in numbers for other, _ in self._voted(self._ours.image(n), thorough=True)}
        return alike | {
            number
            for number in voted - alike
            if any(other in sought for other, _ in self._voted(self._ours.image(number), thorough=False))
        }

    def _search(self, number: int, alike: Sequence[int]) -> list[Row]:
        image = self._ours.image(number)
        judge, judged = Judge(image, self._hopeful), {number} if self._ours is self._theirs else set()
        voted = self._voted(image, thorough=self._ours is not self._theirs)
        rows = []
        for listed in (voted, [(other, None) for other in alike]):
            patience = FAILURES
            for other, mirrored in listed:
                if patience and other not in judged:
                    judged.add(other)
                    theirs = self._theirs.image(other)
                    judgement = judge(theirs, mirrored)
                    if kept := self._summary(image, theirs, judgement):
                        rows.append([other, *kept])
                    else:
                        patience -= 1
        return rows

    def _voted(self, image: Description, thorough: bool) -> list[tuple[int, bool]]:
        if not self._by_keypoints:
            return []
        voted = candidates.by_keypoints(image, self._theirs.corpus, self._parts, thorough)
        return [(self._numbers[ref], mirrored) for ref, mirrored in voted]

    @lazy
    def _prints(self) -> list[tuple[Integers, Integers]]:
        """Ours and theirs, of each kind."""
        ours = _fingerprints(self._ours)
        return list(
            zip(ours, ours if self._ours is self._theirs else _fingerprints(self._theirs), strict=True)
        )

    def _by_fingerprint(self, numbers: Sequence[int]) -> dict[int, list[int]]:
        """The nearest first."""
        close = sorted(
            (bits, second, numbers[first])
            for ours, theirs in self._prints
            for first, second, bits in candidates.by_fingerprint(ours[list(numbers)], theirs)
        )
        alike: dict[int, list[int]] = defaultdict(list)
        for _, second, first in close:
            if len(alike[first]) < candidates.MOST_CANDIDATES:
                alike[first].append(second)
        return alike


def _fingerprints(collection: Collection) -> list[Integers]:
    """Of the whole, which survives noise better, and of the middle, which survives a caption."""
    grey = np.array([collection.grey(number) for number in range(len(collection))], np.uint8)
    grey = grey.reshape(-1, GREY_SIDE, GREY_SIDE)
    return [candidates.fingerprints(one) for one in (grey, grey[:, RIM:-RIM, RIM:-RIM])]
