import numpy as np
import pytest

from bagofcolors.duplicates.framing import _fill_shares
from bagofcolors.jit import read_only


@pytest.mark.parametrize("seed", range(4))
def test_the_shares_of_a_fill_are_those_that_numpy_counts(seed):
    random = np.random.default_rng(seed)
    for _ in range(200):
        grey = (random.choice([0, 11, 100, 243, 254]) + random.integers(-3, 4, (32, 32))).clip(0, 255)
        away, beyond = random.random((32, 32)), random.choice([0.5, 0.99, 0.995])
        cells, expected = grey[away > beyond], (0, 0)
        if len(cells) >= 4:
            expected = (
                (abs(cells - np.median(cells)) <= 1).mean(),
                (np.minimum(cells, 255 - cells) < 12).mean(),
            )
        assert _fill_shares(read_only(grey.astype(np.uint8)), away, beyond) == pytest.approx(expected)
