"""How much of a picture answers a request for colours.

Each term of the request takes pixels, the most fitting first, until it has its share of the picture. A
pixel goes to one term only, and counts as far as it fits. This is a transport problem, solved greedily in
an order that is the same for every picture.

The score is the harmonic mean of how far each term is fulfilled, so that no colour makes up for the lack of
another. The mean is not weighted: the shares have set each term's goal, and a small one is still demanded.
"""

import numpy as np

from bagofcolors.colors.typed import ColorTerm
from bagofcolors.core.arrays import Array, Floats, Integers
from bagofcolors.features.palette import Palette
from bagofcolors.jit import empty, kernel, read_only

LEAST_AFFINITY = 0.005
SMOOTHING = 0.001  # of a fulfilment; keeps pictures that lack a colour in the order of what they do have
RIVAL_PENALTY = 0.25  # a colour that another term wants too is taken later: "blue" leaves "navy" its pixels


class ColorMatcher:
    """Scores rows of palette counts against one request."""

    def __init__(self, terms: tuple[ColorTerm, ...], palette: Palette) -> None:
        affinities = np.array([term.target.affinity(palette) for term in terms], np.float64)
        rivals = np.array([np.delete(affinities, n, 0).max(0, initial=0) for n in range(len(terms))])
        pairs = np.nonzero(affinities >= LEAST_AFFINITY)
        order = np.argsort(-(affinities * (1 - RIVAL_PENALTY * rivals))[pairs], kind="stable")
        self._terms, self._colors = (side[order].astype(np.uint32) for side in pairs)
        self._affinities = affinities[pairs][order]
        self._shares = np.array([term.share for term in terms])
        self._width = len(palette)

    def __call__(self, counts: Array) -> Floats:
        """From (n, colours) counts, n scores of 0 to 1. A row's score depends on that row alone."""
        if counts.ndim != 2 or counts.shape[1] != self._width:
            raise ValueError(f"Counts must have the shape (n, {self._width}), not {counts.shape}.")
        scores = np.empty(len(counts), np.float32)
        _serve(read_only(counts), self._terms, self._colors, self._affinities, self._shares, scores)
        return scores


@kernel
def _serve(
    counts: Array, terms: Integers, colors: Integers, affinities: Floats, shares: Floats, scores: Floats
) -> None:
    left, wanted, answered = (
        empty(counts.shape[1], np.float64),
        empty(len(shares), np.float64),
        empty(len(shares), np.float64),
    )
    for row in range(len(counts)):
        total = 0.0
        for color in range(len(left)):
            left[color] = counts[row, color]
            total += counts[row, color]
        for term in range(len(shares)):
            wanted[term] = shares[term] * total
            answered[term] = 0.0
        for n in range(len(affinities)):
            taken = min(left[colors[n]], wanted[terms[n]])
            left[colors[n]] -= taken
            wanted[terms[n]] -= taken
            answered[terms[n]] += taken * affinities[n]
        inverses = 0.0
        for term in range(len(shares)):
            goal = shares[term] * total
            inverses += 1 / (SMOOTHING + (answered[term] / goal if goal else 0.0))
        scores[row] = min(max(len(shares) / inverses - SMOOTHING, 0.0), 1.0)
