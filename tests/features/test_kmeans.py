import faiss
import numpy as np
import pytest
from scipy.cluster.vq import kmeans2
from scipy.spatial.distance import cdist

from bagofcolors.features.kmeans import kmeans, nearest


def blobs(seed, points, width):
    random = np.random.default_rng(seed)
    middles = random.uniform(0, 255, (100, width))
    return (middles[random.integers(100, size=points)] + random.normal(0, 25, (points, width))).astype("f4")


def error(points, centres):
    return cdist(points, centres, "sqeuclidean").min(axis=1).mean()


@pytest.mark.parametrize("rounds", [1, 6])
def test_the_rounds_are_scipys(rounds):
    points = blobs(0, 3000, 128)
    expected, _ = kmeans2(points.astype(float), points[:12].astype(float), rounds, minit="matrix")
    np.testing.assert_allclose(kmeans(points, 12, 0, rounds, start=points[:12]), expected, atol=0.01)


@pytest.mark.parametrize("width", [3, 32])
def test_the_error_is_as_small_as_faisss(width):
    ours = theirs = 0
    for seed in range(4):
        points = blobs(seed, 4000, width)
        peer = faiss.Kmeans(width, 32, niter=20, seed=seed)
        peer.train(points)
        ours += error(points, kmeans(points, 32, seed))
        theirs += error(points, peer.centroids)
    assert ours < 1.02 * theirs


def test_no_centre_is_wasted_where_most_points_are_equal():
    points = np.concatenate([np.full((5000, 3), 255), blobs(0, 200, 3)])
    assert len(set(nearest(points, kmeans(points, 32, 0)))) == 32


def test_fewer_distinct_points_than_centres_are_each_a_centre():
    points = np.repeat(np.uint8([[0, 0, 0], [9, 9, 9], [200, 0, 0]]), [500, 1, 1], axis=0)
    assert error(points, kmeans(points, 8, 0)) == 0
    assert error(points[-2:], kmeans(points[-2:], 8, 0)) == 0


def test_the_seed_decides_and_the_start_is_left_alone():
    points = blobs(0, 1000, 3)
    assert np.array_equal(kmeans(points, 8, 1), kmeans(points, 8, 1))
    assert not np.array_equal(kmeans(points, 8, 1), kmeans(points, 8, 2))
    start = points[:8].copy()
    kmeans(points, 8, 0, start=start)
    assert np.array_equal(start, points[:8])
