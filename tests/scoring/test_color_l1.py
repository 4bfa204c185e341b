import numpy as np
import pytest

from bagofcolors import Weighting, color_distance, color_signature
from bagofcolors.scoring.color_l1 import is_usual, l1_to_counts


@pytest.mark.parametrize("colors", [8, 50, 256])
@pytest.mark.parametrize("weighting", [Weighting(), Weighting(clip=False), Weighting(idf="none")])
def test_the_kernel_equals_its_numpy_twin(colors, weighting):
    random = np.random.default_rng(colors)
    counts = (16384 * random.dirichlet(np.full(colors, 0.05), 200)).astype(np.uint16)
    counts[1] = 0
    idf = random.uniform(0.01, 5, colors).astype(np.float32)
    signatures = color_signature(counts, weighting, idf)
    assert is_usual(weighting)
    found = l1_to_counts(signatures[0], counts, weighting, idf)
    np.testing.assert_allclose(found, color_distance(signatures[0], signatures), atol=1e-6)


@pytest.mark.parametrize("weighting", [Weighting(power=1), Weighting(idf="last"), Weighting(norm="l2")])
def test_other_weightings_are_left_to_numpy(weighting):
    assert not is_usual(weighting)
