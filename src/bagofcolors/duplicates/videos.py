"""A video with its re-encoded, trimmed and stamped copies, and which of them is the best."""

import hashlib
import math
import os
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from bagofcolors.core.errors import BocError
from bagofcolors.core.results import Relation
from bagofcolors.core.threads import Progress
from bagofcolors.duplicates.collection import CHOSEN, Collection
from bagofcolors.duplicates.comparisons import Run
from bagofcolors.duplicates.footage import REACH, Footage, Overlap, Placing, find_overlap, frame_reader
from bagofcolors.duplicates.video_pairs import likely_partners, time_of
from bagofcolors.images.parts import survey

SAME_LENGTH = 0.5  # seconds
LEAST_STAMP = 0.002  # of the frame
ONE_SIDED = 5  # a stamp, or colour, is one video's alone if it has so many times as much of it as the other
LEAST_CHROMA = 2.0


class VideoCopy(NamedTuple):
    number: int
    relation: Relation
    content: None = None  # its sound is not compared, so nothing shows that it holds no more than the first


class VideoFamily(NamedTuple):
    """By the collection's numbers. Every copy was compared with the first."""

    first: int
    why: str
    copies: list[VideoCopy]


def video_families(ours: Collection, run: Run, progress: Progress) -> list[VideoFamily]:
    if len(ours.frames) < 2:
        return []
    videos = _Videos(ours, run)
    numbers, guesses = list(videos.paths), dict[tuple[int, int], list[Placing]]()
    for one, partners in zip(numbers, run.map(videos.partners, numbers, progress), strict=True):
        guesses |= {(one, other): own for other, own in partners.items() if (other, one) not in guesses}
    links: dict[int, dict[int, Placing]] = defaultdict(dict)
    overlaps = run.map(lambda pair: videos.overlap(*pair, guesses[pair]), list(guesses), progress)
    for (one, other), overlap in zip(guesses, overlaps, strict=True):
        if overlap:
            links[one][other] = guesses[one, other][0]._replace(offset=overlap.offset)
            links[other][one] = links[one][other].reversed()
    families, taken = [], set[int]()
    for longest in sorted(links, key=lambda one: (-videos.footage(one).length, one)):
        placings = {one: placing for one, placing in _reachable(longest, links).items() if one not in taken}
        if longest not in taken and (family := _family(ours, videos, longest, placings)).copies:
            taken |= {family.first, *(copy.number for copy in family.copies)}
            families.append(family)
    return families


def _reachable(start: int, links: Mapping[int, Mapping[int, Placing]]) -> dict[int, Placing]:
    """Where `start` would lie in each video that a chain of links leads to."""
    placings, queue = {start: Placing(0, np.eye(3))}, [start]
    for one in queue:
        for other in sorted(links[one].keys() - placings.keys()):
            placings[other] = placings[one].then(links[one][other])
            queue.append(other)
    return placings


def _family(
    ours: Collection, videos: "_Videos", longest: int, placings: Mapping[int, Placing]
) -> VideoFamily:
    def overlap(one: int, other: int) -> Overlap | None:
        return (
            None
            if one == other
            else videos.overlap(one, other, [placings[one].reversed().then(placings[other])])
        )

    def is_as_long(one: int, other: int) -> bool:
        return videos.footage(one).length >= videos.footage(other).length - SAME_LENGTH

    def lacks(one: int, fault: Callable[[Overlap], bool]) -> bool:
        return not any(fault(found) for other in left if (found := overlap(one, other)))

    members = [longest, *(one for one in sorted(placings) if overlap(one, longest))]
    left, chosen = ours.contenders(members)
    merits: dict[str, Callable[[int], bool]] = {
        "is the longest": lambda one: all(is_as_long(one, other) for other in left),
        "is in colour": lambda one: lacks(one, _is_greyer),
        "has no part stamped or blotted out": lambda one: lacks(one, _is_stamped),
        "has the date of the recording": videos.is_dated,
    }
    reasons = []
    for reason, has in merits.items():
        if 0 < len(better := list(filter(has, left))) < len(left):
            left = better
            reasons.append(reason)
    first = max(left, key=videos.bulk)
    why = f"It {', '.join(reasons[:-1])}{' and ' if reasons[1:] else ''}{reasons[-1]}." if reasons else ""
    if len(left) > 1:  # any copy can have more pixels or bytes
        why += " Nothing else tells" if reasons else "Nothing tells"
        why += " which came first; this one is the largest."
    copies = []
    for one in members:
        if found := overlap(one, first):
            alike = found.unlike < LEAST_STAMP and not (_is_greyer(found) or _is_greyer(found.reversed()))
            whole = is_as_long(one, first) and is_as_long(first, one)
            copies.append(VideoCopy(one, "resaved" if alike and whole else "edited"))
    return VideoFamily(first, CHOSEN if chosen else why, copies)


def _is_greyer(overlap: Overlap) -> bool:
    own, other = overlap.chromas
    return other >= max(LEAST_CHROMA, ONE_SIDED * own)


def _is_stamped(overlap: Overlap) -> bool:
    own, other = overlap.stamps
    return own >= max(LEAST_STAMP, ONE_SIDED * other)


class _Videos:
    """The indexed videos that can be read now, and what this run or an earlier one found out about them."""

    def __init__(self, ours: Collection, run: Run) -> None:
        self._ours, self._snapshot, self._cache = ours, ours.corpus.snapshot, run.cache
        files = {number: ours.file(number) for number in map(ours.numbers.__getitem__, ours.frames)}
        self.paths = {number: os.fsdecode(file.path) for number, file in files.items() if file}
        self._rows = {number: ours.frames[ours.digests[number]] for number in self.paths}
        self._parts = self._snapshot.only([ref for rows in self._rows.values() for ref in rows])
        listing = [(ours.digests[number], len(rows)) for number, rows in self._rows.items()]
        self._company = hashlib.sha256(repr(listing).encode()).hexdigest()
        self._read = frame_reader()
        self._overlaps: dict[tuple[int, int], Overlap] = {}

    def partners(self, number: int) -> dict[int, list[Placing]]:
        key = self._ours.digests[number]
        company, known = self._cache.get("video partners", key) or (None, {})
        if company != self._company:
            found = likely_partners(self._ours.corpus, self._parts, self._rows[number])
            known = {other.hex(): [(at, how.tolist()) for at, how in own] for other, own in found.items()}
            self._cache.put("video partners", key, (self._company, known))
        return {
            self._ours.numbers[bytes.fromhex(other)]: [Placing(at, np.array(how)) for at, how in own]
            for other, own in known.items()
        }

    def overlap(self, one: int, other: int, guesses: Sequence[Placing]) -> Overlap | None:
        """None also if a file cannot be read, or a person has said that they are no copies."""
        digests = self._ours.digests[one], self._ours.digests[other]
        if self._ours.choices.parts(*digests):
            return None
        try:
            short, long = self.footage(one), self.footage(other)
            if (short.length, one) > (long.length, other):
                back = self.overlap(other, one, [guess.reversed() for guess in guesses])
                return back.reversed() if back else None
            for guess in guesses:
                key = b"".join(digests) + b"%d" % round(guess.offset / REACH)
                if (one, other) not in self._overlaps and (
                    found := self._remembered("video overlap", key, partial(find_overlap, short, long, guess))
                ):
                    self._overlaps[one, other] = Overlap(*found)
        except BocError:
            return None
        return self._overlaps.get((one, other))

    def footage(self, number: int) -> Footage:
        path = self.paths[number]
        length = self._remembered("video length", self._ours.digests[number], lambda: survey(path).length)
        return Footage(
            path, length or 0, [time_of(self._snapshot, ref) for ref in self._rows[number]], self._read
        )

    def is_dated(self, number: int) -> bool:
        segment, row = self._rows[number][0]
        return bool(self._snapshot.captured(segment)[row])

    def bulk(self, number: int) -> tuple[int, int]:
        """The pixels of a frame, and the bytes of the file."""
        return math.prod(self._snapshot.size(self._rows[number][0])), self._ours.entries[number][0].size

    def _remembered(self, kind: str, key: bytes, work: Callable[[], Any]) -> Any:
        if (value := self._cache.get(kind, key)) is None:
            self._cache.put(kind, key, value := work() or ())
        return value
