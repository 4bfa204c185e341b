import numpy as np
import pytest

from bagofcolors import UsageError, Weighting, color_idf, color_signature

COUNTS = np.array([64, 4, 1, 0], np.uint16)  # with four colours, clipping is at 1/2
IDF = np.array([1, 4, 9, 2], np.float32)


@pytest.mark.parametrize(
    ("weighting", "proportions"),
    [
        (Weighting(power=1, clip=False, idf="none"), [64, 4, 1, 0]),
        (Weighting(power=1, clip=False, idf="first"), [64, 16, 9, 0]),
        (Weighting(clip=False, idf="none"), [8, 2, 1, 0]),
        (Weighting(power=0.25, clip=False, idf="none"), np.sqrt([8, 2, 1, 0])),
        (Weighting(clip=False, idf="first"), [8, 4, 3, 0]),
        (Weighting(clip=False, idf="last"), [8, 8, 9, 0]),
        (Weighting(idf="none"), [11 / 2, 2, 1, 0]),
        (Weighting(idf="last"), [11 / 2, 8, 9, 0]),
        (Weighting(), [15 / 2, 4, 3, 0]),
    ],
)
def test_each_weighting_by_a_worked_example(weighting, proportions):
    expected = np.divide(proportions, sum(proportions))
    np.testing.assert_allclose(color_signature(COUNTS, weighting, IDF), expected, rtol=1e-6)


def test_the_l2_norm_gives_unit_length():
    signature = color_signature(COUNTS, Weighting(clip=False, idf="none", norm="l2"))
    np.testing.assert_allclose(signature, np.array([8, 2, 1, 0]) / 69**0.5, rtol=1e-6)


def test_rows_are_weighted_alone_whatever_their_number_of_pixels():
    signatures = color_signature(np.array([COUNTS, 7 * COUNTS, 0 * COUNTS]), idf=IDF)
    alone = color_signature(COUNTS, idf=IDF)
    np.testing.assert_allclose(signatures, [alone, alone, 0 * alone], rtol=1e-6)


def test_idf_is_the_papers_but_finite_and_positive_at_the_ends():
    counts = 5 * (np.arange(10_000)[:, None] < [1000, 5000, 10_000, 0])
    idf = color_idf(counts)
    np.testing.assert_allclose(idf[:3], np.log([10, 2, 1]), atol=1e-3)
    assert idf[2] > 0 and idf[0] < idf[3] < np.inf


def test_a_weighting_that_uses_idf_asks_for_it():
    with pytest.raises(UsageError, match="color_idf"):
        color_signature(COUNTS, Weighting(idf="last"))
