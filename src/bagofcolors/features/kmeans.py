"""Seeded k-means. faiss is imported only here, and only for training: its OpenMP can clash with others."""

import numpy as np

from bagofcolors.arrays import Array, Floats, Integers


def kmeans(points: Array, count: int, seed: int, rounds: int = 20, start: Floats | None = None) -> Floats:
    """`count` centres; with too few points, the points themselves, repeated."""
    import faiss

    points = np.ascontiguousarray(points, np.float32)
    if len(points) <= count:
        return np.resize(points, (count, points.shape[1]))
    means = faiss.Kmeans(
        points.shape[1],
        count,
        niter=rounds,
        seed=seed,
        min_points_per_centroid=1,
        max_points_per_centroid=1024,
    )
    means.train(points, init_centroids=start)
    return np.asarray(means.centroids)


def nearest(points: Array, centres: Array) -> Integers:
    """The number of each point's nearest centre."""
    centres = centres.astype(np.float32)
    half_lengths = (centres**2).sum(axis=1) / 2
    chunks = np.array_split(points, len(points) // 8192 + 1)
    return np.concatenate(
        [(chunk.astype(np.float32) @ centres.T - half_lengths).argmax(axis=1) for chunk in chunks]
    )
