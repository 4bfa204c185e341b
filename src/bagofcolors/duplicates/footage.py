"""Whether one video's footage is in another, by the real frames at a few places."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from bagofcolors.core.arrays import Bytes, Floats
from bagofcolors.images.parts import frames_between
from bagofcolors.matching import motion
from bagofcolors.matching.motion import Concord, Trace

FRAME_AREA = 96 * 96
WINDOW = 3.0  # seconds that are compared at one place
PLACES = 0.5, 0.0, 1.0, 0.25, 0.75  # along the shorter video; the last two only if nothing moved
OVERLAP = 0.8  # the share of the shorter video that must lie within the longer
REACH = 5.0  # seconds by which the stored frames may be wrong about the offset
DRIFT = 0.3  # and by which it may differ from place to place
# Copies of real clips gave changes that correlate by 0.8 or more, and other takes by less than 0.3.
SAME_CHANGES = 0.6
SAME_FRAMES = 0.7  # low, since a stamp or a caption may cover much
LEAST_STIR = 6  # cells; with fewer, the changes are no evidence either way
SHORT_CLIP = 12.0  # seconds; such a video is decoded whole, since it is often compared with several
KEPT_STRETCHES = 16

Reader = Callable[[str, float, float], tuple[Floats, list[Bytes]]]


def frame_reader() -> Reader:
    """It remembers the last few stretches, for as long as it is kept."""
    return lru_cache(KEPT_STRETCHES)(partial(frames_between, area=FRAME_AREA))


class Footage(NamedTuple):
    path: str
    length: float
    stored: Sequence[float]  # the times of its stored frames, shortly before which something changed
    read: Reader


class Placing(NamedTuple):
    """Where one video lies in another."""

    offset: float  # added to a time in the first, it gives that in the second
    transform: Floats

    def reversed(self) -> "Placing":
        return Placing(-self.offset, np.linalg.pinv(self.transform))

    def then(self, other: "Placing") -> "Placing":
        return Placing(self.offset + other.offset, other.transform @ self.transform)


class Overlap(NamedTuple):
    """Of two videos with the same footage. The pairs have a value for each."""

    offset: float
    unlike: float  # the share of the frame that differs throughout
    stamps: Sequence[float]  # as in `Concord`
    chromas: Sequence[float]

    def reversed(self) -> "Overlap":
        return Overlap(-self.offset, self.unlike, self.stamps[::-1], self.chromas[::-1])


def find_overlap(short: Footage, long: Footage, guess: Placing) -> Overlap | None:
    """It takes changes that agree, so two films of a still scene have none. Raises ImageError."""
    spare = (1 - OVERLAP) * short.length
    window, reach = min(WINDOW, short.length - spare), REACH
    if window < 2 * motion.LAG / motion.RATE:
        return None
    offset = float(
        np.clip(guess.offset, min(0, REACH - spare), long.length - short.length + max(0, spare - REACH))
    )
    starts: list[float] = []
    found: list[tuple[Concord, float, float]] = []
    for place in PLACES:
        if len(starts) >= 3 and reach == DRIFT:
            break
        start = _start(short, place, max(0, -offset), min(short.length, long.length - offset) - window)
        if any(abs(start - other) < window for other in starts):
            continue
        starts.append(start)
        begin, end = max(0, start + offset - reach), min(long.length, start + offset + window + reach)
        ours = _trace(short, start, start + window).turned(guess.transform)
        theirs = _trace(long, begin, max(end, begin + window + DRIFT))
        concord = motion.compare(ours, theirs)
        if concord.frames < SAME_FRAMES or (concord.stir >= LEAST_STIR and concord.changes < SAME_CHANGES):
            return None
        if concord.stir >= LEAST_STIR:
            offset, reach = begin + concord.shift - start, DRIFT
        found.append((concord, ours.chroma, theirs.chroma))
    if reach == REACH or not -spare <= offset <= long.length - short.length + spare:
        return None
    means = np.mean([(one.unlike, *one.stamps, *chromas) for one, *chromas in found], axis=0).tolist()
    return Overlap(offset, means[0], means[1:3], means[3:])


def _start(footage: Footage, place: float, first: float, last: float) -> float:
    """In a long video, just before a stored frame, so that a slide show is caught changing slides."""
    start = first + place * (last - first)
    if last - first > len(PLACES) * WINDOW:
        start = min((time - 2 * WINDOW / 3 for time in footage.stored), key=lambda time: abs(time - start))
    return max(first, min(start, last))


def _trace(footage: Footage, start: float, end: float) -> Trace:
    short = footage.length <= SHORT_CLIP
    stretch = (0, footage.length) if short else (math.floor(start), math.ceil(end))
    times, frames = footage.read(footage.path, *stretch)
    return Trace.of(frames, times, start, end)
