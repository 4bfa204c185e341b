"""Pairs of images, judged as a search would. Each image has a row of its own, so a new one costs little."""

import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from bagofcolors.core.arrays import Integers
from bagofcolors.core.threads import Progress, in_order
from bagofcolors.duplicates import candidates
from bagofcolors.duplicates.cache import Cache
from bagofcolors.duplicates.collection import Collection
from bagofcolors.features.description import GREY_SIDE, Description
from bagofcolors.ranking.verdicts import Hopeful, Judge, Judgement

FAILURES = 4  # candidates are judged in order until so many have failed
IMAGES_A_TASK = 32
RIM = 4  # cells of the grey picture
RENEWED = 0.05  # with a greater share of new images, searching again for all is the quicker way

# What to keep of a pair, plain enough for JSON; None if it is of no interest.
Summary = Callable[[Description, Description, Judgement], list[Any] | None]
Row = list[Any]  # the other image, and then the summary


class PairSearch:
    """Seeks images of one collection in another, which may be the same one."""

    def __init__(
        self, ours: Collection, theirs: Collection, summary: Summary, hopeful: Hopeful | None = None
    ) -> None:
        self._ours, self._theirs, self._summary, self._hopeful = ours, theirs, summary, hopeful
        self._numbers = {ref: number for number, ref in enumerate(theirs.refs)}
        self._parts = theirs.corpus.only(theirs.refs)
        self._by_keypoints = ours.corpus.local and theirs.corpus.local
        self._prints = _fingerprints(ours)
        self._their_prints = self._prints if ours is theirs else _fingerprints(theirs)

    def rows(self, numbers: Sequence[int], progress: Progress) -> Iterator[tuple[int, list[Row]]]:
        alike = self._by_fingerprint(numbers)
        tasks = [numbers[start : start + IMAGES_A_TASK] for start in range(0, len(numbers), IMAGES_A_TASK)]
        done = 0
        for found in in_order(lambda task: [(n, self._search(n, alike[n])) for n in task], tasks):
            progress("Comparing", done := done + len(found), len(numbers))
            yield from found

    def finders(self, numbers: Sequence[int]) -> set[int]:
        """The images whose own search may come upon one of these. A crop finds its source more surely than
        the source finds it, so every keypoint is asked here."""
        found = {other for others in self._by_fingerprint(numbers).values() for other in others}
        for voted in in_order(lambda n: self._voted(self._ours.image(n), thorough=True), numbers):
            found.update(other for other, _ in voted)
        return found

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

    def _by_fingerprint(self, numbers: Sequence[int]) -> dict[int, list[int]]:
        """The nearest first."""
        close = sorted(
            (bits, second, numbers[first])
            for ours, theirs in zip(self._prints, self._their_prints, strict=True)
            for first, second, bits in candidates.by_fingerprint(ours[list(numbers)], theirs)
        )
        alike: dict[int, list[int]] = defaultdict(list)
        for _, second, first in close:
            if len(alike[first]) < candidates.MOST_CANDIDATES:
                alike[first].append(second)
        return alike


def kept_pairs(
    ours: Collection,
    cache: Cache,
    kind: str,
    summary: Summary,
    progress: Progress,
    hopeful: Hopeful | None = None,
) -> list[Row]:
    """Two images' numbers and their summary. Only the searches that a change bears on are made again."""
    kind = f"{kind} {ours.corpus.model.id} {' '.join(ours.corpus.snapshot.channels)}"
    names = [_name(ours, number) for number in range(len(ours))]
    numbers = {name: number for number, name in enumerate(names)}
    known, kept = set(cache.get("searched", kind.encode()) or ()), cache.all(kind)
    new = [number for name, number in numbers.items() if name not in known]
    rows = {
        numbers[name]: [[numbers[other], *rest] for other, *rest in own]
        for name, own in kept.items()
        if name in numbers and all(other in numbers for other, *_ in own)
    }
    if len(rows) < len(ours) or len(kept) > len(rows):
        search = PairSearch(ours, ours, summary, hopeful)
        for number in list(rows) if len(new) > RENEWED * len(ours) else [*new, *search.finders(new)]:
            rows.pop(number, None)
        cache.drop(kind, kept.keys() - {names[number] for number in rows})
        cache.put("searched", kind.encode(), names)  # so that a run which is stopped can go on from here
        for number, own in search.rows([n for n in range(len(ours)) if n not in rows], progress):
            rows[number] = own
            cache.put(kind, names[number].encode(), [[names[other], *rest] for other, *rest in own])
    return [[number, *row] for number in sorted(rows) for row in rows[number]]


def _name(collection: Collection, number: int) -> str:
    """It differs once a content has been described anew."""
    return f"{collection.digests[number].hex()}{zlib.crc32(collection.grey(number).data):x}"


def _fingerprints(collection: Collection) -> list[Integers]:
    """Of the whole, which survives noise better, and of the middle, which survives a caption."""
    grey = np.array([collection.grey(number) for number in range(len(collection))], np.uint8)
    grey = grey.reshape(-1, GREY_SIDE, GREY_SIDE)
    return [candidates.fingerprints(one) for one in (grey, grey[:, RIM:-RIM, RIM:-RIM])]
