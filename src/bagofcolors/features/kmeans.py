"""Seeded k-means by Lloyd's algorithm. Nearly all of its time is one matrix product a round."""

import numpy as np

from bagofcolors.core.arrays import Array, Floats, Integers

POINTS_PER_CENTRE = 1024  # more cost time and hardly move a centre, so a larger set is sampled
_VALUES_AT_ONCE = 1 << 17  # so that the arrays of one step fit in the processor's cache


def kmeans(points: Array, count: int, seed: int, rounds: int = 20, start: Floats | None = None) -> Floats:
    """`count` centres, from `start` or from random points; with too few points, those, repeated."""
    if len(points) <= count:
        return np.resize(points.astype(np.float32), (count, points.shape[1]))
    random = np.random.default_rng(seed)
    sample = points[random.permutation(len(points))[: POINTS_PER_CENTRE * count]].astype(np.float32)
    centres = np.array(sample[:count] if start is None else start, np.float32)
    labels = nearest(sample, centres)
    sums = _sums(sample, labels, count)
    for remaining in reversed(range(rounds)):
        sizes = np.bincount(labels, minlength=count)
        centres[sizes > 0] = sums[sizes > 0] / sizes[sizes > 0, None]
        if not sizes.all():
            _reseed(centres, np.flatnonzero(sizes == 0), sample, labels, random)
        if not remaining:
            break
        before, labels = labels, nearest(sample, centres)
        if not len(moved := np.flatnonzero(labels != before)):
            break
        movers = sample[moved]  # a small share after the first rounds
        sums += _sums(movers, labels[moved], count) - _sums(movers, before[moved], count)
    return centres


def nearest(points: Array, centres: Array) -> Integers:
    """The number of each point's nearest centre."""
    centres = centres.astype(np.float32)
    half_lengths = (centres**2).sum(axis=1) / 2
    labels = np.empty(len(points), np.int64)
    step = max(256, _VALUES_AT_ONCE // len(centres))
    for first in range(0, len(points), step):
        scores = points[first : first + step].astype(np.float32, copy=False) @ centres.T
        scores -= half_lengths
        scores.argmax(axis=1, out=labels[first : first + step])
    return labels


def _sums(points: Floats, labels: Integers, count: int) -> Array:
    """The sum of the points with each label, in double precision."""
    width = points.shape[1]
    sums, step = np.zeros(count * width), max(count, _VALUES_AT_ONCE // width)
    for first in range(0, len(points), step):
        cells = labels[first : first + step, None] * width + np.arange(width)
        sums += np.bincount(cells.ravel(), points[first : first + step].ravel(), len(sums))
    return sums.reshape(count, width)


def _reseed(
    centres: Floats, unused: Integers, points: Floats, labels: Integers, random: np.random.Generator
) -> None:
    """Put centres that no point chose on points that are badly served, drawn as k-means++ draws them."""
    errors = ((points - centres[labels]) ** 2).sum(axis=1, dtype=np.float64)
    if wanted := min(len(unused), int(np.count_nonzero(errors))):
        chosen = random.choice(len(points), wanted, replace=False, p=errors / errors.sum())
        centres[unused[:wanted]] = points[chosen]
