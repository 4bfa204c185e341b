from typing import get_args

import numpy as np
import ot
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import wasserstein_distance

from bagofcolors import Palette, UsageError, color_distance
from bagofcolors.core.options import Metric
from bagofcolors.features.transport import least_cost

RANDOM = np.random.default_rng(0)
_COUNTS = RANDOM.random((7, 32)) * (RANDOM.random((7, 32)) < 0.6)  # with empty bins, as real ones have
SIGNATURES = (_COUNTS / _COUNTS.sum(axis=1, keepdims=True)).astype(np.float32)
QUERY, OTHERS = SIGNATURES[0], SIGNATURES[1:]


def palette_of(lab):
    return Palette(np.asarray(lab, np.float32), np.zeros((64, 64, 64), np.uint16))


PALETTE = palette_of(RANDOM.uniform(0, 100, (32, 3)))


@pytest.mark.parametrize(("metric", "name"), [("l1", "cityblock"), ("l2", "euclidean")])
def test_l1_and_l2_are_scipys(metric, name):
    np.testing.assert_allclose(color_distance(QUERY, OTHERS, metric), cdist([QUERY], OTHERS, name)[0], 1e-5)


def test_jensen_shannon_is_scipys_squared_and_in_bits():
    expected = cdist([QUERY], OTHERS, "jensenshannon")[0] ** 2 / np.log(2)
    np.testing.assert_allclose(color_distance(QUERY, OTHERS, "js"), expected, atol=1e-5)


@pytest.mark.parametrize(
    ("metric", "expected"),
    [("chi2", (0.25**2 / 0.75 + 0.25**2 / 0.75 + 0.5**2 / 0.5) / 2), ("intersection", 1 - 0.25 - 0.25)],
)
def test_worked_examples(metric, expected):
    assert color_distance([0.5, 0.5, 0, 0], [[0.25, 0.25, 0.5, 0]], metric) == pytest.approx([expected])


def test_intersection_is_half_of_l1_so_the_two_rank_alike():
    halves = color_distance(QUERY, OTHERS, "l1") / 2
    np.testing.assert_allclose(color_distance(QUERY, OTHERS, "intersection"), halves, 1e-5)


def test_earth_movers_is_pots_on_the_whole_problem():
    costs = cdist(PALETTE.lab, PALETTE.lab)
    shares = _COUNTS / _COUNTS.sum(axis=1, keepdims=True)
    expected = [ot.emd2(shares[0], other, costs) for other in shares[1:]]
    np.testing.assert_allclose(color_distance(QUERY, OTHERS, "emd", PALETTE), expected, 1e-5)


@pytest.mark.parametrize(("colors", "filled"), [(8, 1), (256, 0.4), (1024, 1), (4096, 0.2)])
def test_earth_movers_is_pots_with_palettes_of_every_size(colors, filled):
    random = np.random.default_rng(colors)
    palette = palette_of(random.uniform(-100, 100, (colors, 3)))
    counts = random.exponential(size=(3, colors)) ** 3 * (random.random((3, colors)) < filled)
    shares = counts / counts.sum(axis=1, keepdims=True)
    expected = [
        ot.emd2(
            shares[0, shares[0] > 0],
            other[other > 0],
            cdist(palette.lab[shares[0] > 0], palette.lab[other > 0]),
            numItermax=10**8,
        )
        for other in shares[1:]
    ]
    np.testing.assert_allclose(color_distance(shares[0], shares[1:], "emd", palette), expected, 1e-6)


def test_transport_is_exact_among_ties_where_the_simplex_method_could_cycle():
    random = np.random.default_rng(1)
    for _ in range(300):
        sources, sinks = random.integers(1, 25, 2)
        supplies, demands = np.full(sources, float(sinks)), np.full(sinks, float(sources))
        costs = random.integers(0, 4, (sources, sinks)).astype(float)
        assert least_cost(supplies, demands, costs) == pytest.approx(ot.emd2(supplies, demands, costs))


def test_earth_movers_among_greys_is_scipys():
    lightness = np.linspace(0, 100, 32)
    greys = palette_of(lightness[:, None] * [1, 0, 0])
    expected = [wasserstein_distance(lightness, lightness, QUERY, other) for other in OTHERS]
    np.testing.assert_allclose(color_distance(QUERY, OTHERS, "emd", greys), expected, 1e-5)


@pytest.mark.parametrize("metric", get_args(Metric))
def test_distances_are_symmetric_and_zero_only_between_equals(metric):
    matrix = np.array([color_distance(row, SIGNATURES, metric, PALETTE) for row in SIGNATURES])
    np.testing.assert_allclose(matrix, matrix.T, atol=1e-4)
    assert ((np.abs(matrix) < 1e-6) == np.eye(len(matrix))).all()


def test_unsigned_counts_do_not_wrap_and_one_other_need_not_be_a_row():
    assert color_distance(np.uint16([5, 1]), np.uint16([2, 3])).tolist() == [5]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((OTHERS, "cosine"), "must be one of"),
        ((OTHERS[:, :16],), "share a palette"),
        ((OTHERS, "emd"), "needs the palette"),
        ((OTHERS, "emd", palette_of(PALETTE.lab[:8])), "needs the palette"),
    ],
)
def test_what_cannot_be_compared_is_refused(arguments, message):
    with pytest.raises(UsageError, match=message):
        color_distance(QUERY, *arguments)
