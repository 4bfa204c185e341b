"""The paper's six distances between global signatures."""

import numpy as np

from bagofcolors.core.arrays import Floats
from bagofcolors.core.errors import UsageError
from bagofcolors.core.options import Metric, require_choice
from bagofcolors.features.palette import Palette

_TINY = 1e-30


def color_distance(
    query: Floats, others: Floats, metric: Metric = "l1", palette: Palette | None = None
) -> Floats:
    """The distance from the signature `query` to each row of `others`; 0 means equal.

    The `metric` is `l1`, `l2`, `chi2` (½ Σ (p − q)² / (p + q)), `js` (the Jensen–Shannon divergence in
    bits), `intersection` (one less the query's share that is matched) or `emd` (the earth mover's
    distance: how far, in Lab, a colour must move on average). Only `emd` needs the `palette` whose
    colours the signatures count.
    """
    require_choice("metric", metric, Metric)
    query, others = np.asarray(query, np.float32), np.atleast_2d(np.asarray(others, np.float32))
    if others.shape[1:] != query.shape:
        raise UsageError(f"Signatures of shapes {query.shape} and {others.shape} do not share a palette.")
    if metric == "l1":
        distances = np.abs(others - query).sum(axis=1)
    elif metric == "l2":
        distances = np.sqrt(((others - query) ** 2).sum(axis=1))
    elif metric == "chi2":
        distances = ((others - query) ** 2 / (others + query + _TINY)).sum(axis=1) / 2
    elif metric == "js":
        distances = (_entropy((others + query) / 2) - (_entropy(others) + _entropy(query)) / 2).clip(0)
    elif metric == "intersection":
        distances = (query - np.minimum(others, query)).sum(axis=1) / (query.sum() + _TINY)
    elif palette is None or len(palette) != len(query):
        raise UsageError("The earth mover's distance needs the palette that the signatures count.")
    else:
        distances = np.array([_earth_movers(query, other, palette) for other in others])
    return np.asarray(distances, np.float32)


def _entropy(shares: Floats) -> Floats:
    return np.asarray(-(shares * np.log2(shares + _TINY)).sum(axis=-1))


def _earth_movers(first: Floats, second: Floats, palette: Palette) -> float:
    from bagofcolors.features.transport import least_cost  # Numba is slow to import

    # The ground distance is a metric, so mass that both have stays put; only the surplus moves.
    surplus = first / first.sum(dtype=np.float64) - second / second.sum(dtype=np.float64)
    giving, taking = surplus > 0, surplus < 0
    if not giving.any() or not taking.any():
        return 0.0
    return least_cost(surplus[giving], -surplus[taking], palette.distances[np.ix_(giving, taking)])
