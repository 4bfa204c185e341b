import os
import subprocess
import sys

import numpy as np
import pytest

from bagofcolors.semantic.codes import BLOCK, LARGEST, Codes, _scan, cosines, decode, encode, rotated


def vectors(count, width, seed=0):
    """Like a real model's: a few values are far larger than the rest, in every vector."""
    values = np.random.default_rng(seed).standard_normal((count, width)).astype(np.float32)
    values[:, [3, 17]] += [15, -9]
    return values / np.linalg.norm(values, axis=1, keepdims=True)


@pytest.mark.parametrize("width", [48, 768, 1152])
def test_stored_cosines_are_the_true_ones(width):
    stored, (query,) = vectors(200, width), vectors(1, width, seed=1)
    found = cosines(rotated(query), encode(stored), np.ones(200, bool))
    assert np.abs(found - stored @ query).max() < 0.008 / np.sqrt(width)


def test_the_base_model_takes_less_than_a_kibibyte_an_image():
    assert sum(array.nbytes for array in encode(vectors(1, 768))) == 964


def test_the_scan_equals_its_numpy_twin_at_every_extreme():
    random = np.random.default_rng(0)
    codes = random.integers(0, 256, (50, 320), np.uint8)
    codes[0] = np.tile([128] * 128 + [0] * 32, 2)  # every value is −512
    codes[1] = np.tile([127] * 128 + [255] * 32, 2)  # and 511
    allowed = np.arange(50) % 7 != 6
    for query in (random.integers(-32767, 32768, 256), np.full(256, 32767), np.full(256, -32767)):
        scores = np.zeros(50)
        _scan(query.astype(np.int16), 1.0, codes.ravel(), np.ones(50, np.float32), allowed, scores)
        assert np.array_equal(scores, decode(codes).astype(np.int64) @ query * allowed)


@pytest.mark.slow
def test_the_scan_is_right_on_a_processor_without_wide_vectors(tmp_path):
    plain = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": "", "NUMBA_CACHE_DIR": str(tmp_path)}
    check = "import runpy, sys; runpy.run_path(sys.argv[1])[sys.argv[2]]()"
    twin = test_the_scan_equals_its_numpy_twin_at_every_extreme.__name__
    subprocess.run([sys.executable, "-c", check, __file__, twin], env=os.environ | plain, check=True)


def test_a_stored_vector_asks_as_the_original_did():
    stored = encode(vectors(20, 768))
    assert np.abs(decode(stored.codes)).max() == LARGEST
    assert cosines(decode(stored.codes)[4].astype(np.float32), stored, np.ones(20, bool))[4] == pytest.approx(
        1
    )


def test_arrays_that_disagree_in_length_are_not_read_past_their_ends():
    stored = encode(vectors(4, BLOCK))
    found = cosines(rotated(vectors(1, BLOCK)[0]), Codes(stored.codes[:2], stored.scales), np.ones(9, bool))
    assert found[:2].all() and not found[2:].any()
