"""Comparing two stretches of video by what changes in them.

Two takes in one room have the same frames but for a hand or a face. What changes from one moment to the
next is that hand alone, so it agrees only between copies. A stamp does not change, and drops out.
"""

from typing import NamedTuple, Self

import cv2
import numpy as np

from bagofcolors.core.arrays import Bytes, Floats

RATE = 30  # samples a second
SIDE = 40  # cells
LAG = 10  # samples between two frames whose difference is a change
NOISE = 3.0  # grey levels by which coding alone changes a cell
STILLER = 0.8  # a cell under a stamp varies by less than this share of what it would
BAR_LEVEL = 16
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)


class Trace(NamedTuple):
    """A stretch of video, squeezed square and sampled evenly."""

    whole: Floats  # (samples, SIDE, SIDE) grey levels
    inner: Floats  # the same without the edges that are black throughout
    chroma: float  # how far its colours stray from one tint, in levels

    @classmethod
    def of(cls, frames: list[Bytes], times: Floats, start: float, end: float) -> Self:
        """From RGB frames, each of which shows from its time until the next."""
        shown = np.maximum(np.searchsorted(times, np.arange(start, end, 1 / RATE) + 1e-3, "right") - 1, 0)
        used, shown = np.unique(shown, return_inverse=True)
        pixels = np.array([cv2.resize(frames[n], frames[0].shape[1::-1]) for n in used], np.uint8)
        whole = inner = _squeezed(pixels)
        if (lit := pixels.max(axis=0).max(axis=2) > BAR_LEVEL).any():
            rows, columns = (np.flatnonzero(lit.mean(axis) > 0.5 * lit.mean(axis).max()) for axis in (1, 0))
            inner = _squeezed(pixels[:, rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1])
        chroma = float(np.diff(inner, axis=3).reshape(-1, 2).std(axis=0).max())
        return cls((whole @ _LUMA)[shown], (inner @ _LUMA)[shown], chroma)

    def turned(self, transform: Floats) -> Self:
        """By the quarter turns and the mirroring that are nearest to the transform."""
        linear, traces = transform[:2, :2], (self.whole, self.inner)
        if abs(linear[0, 1]) > abs(linear[0, 0]):
            linear, traces = linear[:, ::-1], (self.whole.swapaxes(1, 2), self.inner.swapaxes(1, 2))
        across, down = (-1 if value < 0 else 1 for value in np.diag(linear))
        return self._replace(whole=traces[0][:, ::down, ::across], inner=traces[1][:, ::down, ::across])


class Concord(NamedTuple):
    """Of a short trace, laid along a longer one where they agree best."""

    shift: float  # seconds from the start of the longer
    frames: float  # the correlation of their grey levels, in a middling frame
    changes: float  # that of their changes
    stir: int  # how many cells change by well more than noise, in the liveliest sample of either
    unlike: float  # the share of cells that differ throughout
    stamps: tuple[float, float]  # the share that do so and, in the one or the other, change less


def compare(short: Trace, long: Trace) -> Concord:
    """With or without their bars, whichever agrees better."""
    both = _compare(short.whole, long.whole), _compare(short.inner, long.inner)
    return max(both, key=lambda concord: concord.frames + concord.changes)


def _squeezed(pixels: Bytes) -> Floats:
    return np.array(
        [cv2.resize(one, (SIDE, SIDE), interpolation=cv2.INTER_AREA) for one in pixels], np.float32
    )


def _compare(short: Floats, long: Floats) -> Concord:
    ours, theirs = _changes(short), _changes(long)
    products = ours @ theirs.T
    shifts = range(len(long) - len(short) + 1)
    energies = np.convolve((theirs**2).sum(axis=1), np.ones(len(ours)), "valid") * (ours**2).sum()
    agreements = np.array([products.trace(shift) for shift in shifts]) / np.sqrt(np.maximum(energies, 1))
    shift = int(agreements.argmax())
    long, theirs = long[shift : shift + len(short)], theirs[shift : shift + len(ours)]
    first, second = _standard(short), _standard(long)
    blank = ~first.any(axis=(1, 2)) & ~second.any(axis=(1, 2))
    return Concord(
        shift / RATE,
        float(np.median((first * second).mean(axis=(1, 2)) + blank)),
        float(agreements[shift]),
        max(_stir(ours), _stir(theirs)),
        *_marks(short, long),
    )


def _changes(grey: Floats) -> Floats:
    """A row a sample: what the earlier frame does not explain, however it is exposed, beyond the noise."""
    cells = grey.reshape(len(grey), -1)
    cells = cells - cells.mean(axis=1, keepdims=True)
    before, after = cells[:-LAG], cells[LAG:]
    gains = (before * after).sum(axis=1) / np.maximum((before**2).sum(axis=1), 1)
    changes = after - gains[:, None] * before
    return np.asarray(changes - np.clip(changes, -NOISE, NOISE))


def _stir(changes: Floats) -> int:
    return int((np.abs(changes) > NOISE).sum(axis=1).max())


def _standard(grey: Floats) -> Floats:
    spread = grey.std(axis=(1, 2), keepdims=True)
    return np.asarray((grey - grey.mean(axis=(1, 2), keepdims=True)) / np.where(spread > 1, spread, np.inf))


def _marks(short: Floats, long: Floats) -> tuple[float, tuple[float, float]]:
    long = long * short.std() / max(long.std(), 1)
    apart = short.mean(axis=0) - long.mean(axis=0)
    unlike = np.abs(apart - np.median(apart)) > 4 * NOISE
    ours, theirs = short.std(axis=0), long.std(axis=0)
    first, second = (
        float((unlike & (other > NOISE) & (own < STILLER * other)).mean())
        for own, other in ((ours, theirs), (theirs, ours))
    )
    return float(unlike.mean()), (first, second)
