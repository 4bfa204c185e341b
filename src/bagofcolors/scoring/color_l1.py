"""L1 from one signature to rows of counts under the usual weighting, without making their signatures.

It is `color_distance` of `color_signature` in one kernel. A short list is too small for NumPy's dozen steps,
each of which hands the GIL to another thread.
"""

import numpy as np

from bagofcolors.core.arrays import Floats, Integers
from bagofcolors.core.options import Weighting
from bagofcolors.jit import empty, kernel, read_only, zeros
from bagofcolors.jit.vectors import LANES, absolute, load, minimum, repeat, square_root, store, total

_TINY = np.float32(1e-30)


def is_usual(weighting: Weighting) -> bool:
    return weighting.power == 0.5 and weighting.norm == "l1" and weighting.idf != "last"


def l1_to_counts(signature: Floats, counts: Integers, weighting: Weighting, idf: Floats) -> Floats:
    """For (rows, colours) counts and a weighting that `is_usual`."""
    colors = len(signature)
    wanted, factors = np.zeros((2, -(-colors // LANES) * LANES), np.float32)
    wanted[:colors], factors[:colors] = signature, idf if weighting.idf == "first" else 1
    ceiling = np.float32(colors**-0.5 if weighting.clip else 1)
    return np.asarray(_distances(wanted, read_only(counts.reshape(len(counts), colors)), factors, ceiling))


@kernel
def _distances(wanted: Floats, counts: Integers, factors: Floats, ceiling: np.float32) -> Floats:
    distances = empty(len(counts), np.float32)
    values, roots = zeros(len(wanted), np.float32), empty(len(wanted), np.float32)
    for row in range(len(counts)):
        for n in range(counts.shape[1]):
            values[n] = counts[row, n]
        mass = clipped_mass = distance = repeat(np.float32(0), LANES)
        for n in range(0, len(wanted), LANES):
            root = square_root(load(values, n, LANES) * load(factors, n, LANES))
            store(roots, n, root)
            mass += root
        most = ceiling * total(mass)
        for n in range(0, len(wanted), LANES):
            clipped_mass += minimum(load(roots, n, LANES), most)
        scale = np.float32(1) / max(total(clipped_mass), _TINY)
        for n in range(0, len(wanted), LANES):
            distance += absolute(minimum(load(roots, n, LANES), most) * scale - load(wanted, n, LANES))
        distances[row] = total(distance)
    return distances
