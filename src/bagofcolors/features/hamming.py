"""The 64-bit local signature: Hamming embedding (Jégou, Douze and Schmid, 2008) and local colour.

The low bits compare a projection of the descriptor with its word's medians; the high bits do the
same for a sparse projection of the colours around the keypoint.
"""

from dataclasses import dataclass

import numpy as np

from bagofcolors.arrays import Bytes, Floats, Integers
from bagofcolors.features.vocabulary import unmirror
from bagofcolors.jit import kernel, read_only, reordering_kernel

BITS = 64
ONES_PER_ROW = 8
DISC_RADIUS = 6.0  # in σ, which is three keypoint diameters
DISC_SAMPLES = 150
FEWEST_FOR_MEDIAN = 5

_STEPS = np.arange(DISC_SAMPLES) + 0.5
_SPIRAL = DISC_RADIUS * np.sqrt(_STEPS / DISC_SAMPLES) * np.exp(1j * np.pi * (3 - 5**0.5) * _STEPS)
DISC = np.stack([_SPIRAL.real, _SPIRAL.imag]).astype(np.float32)  # evenly spread, as a sunflower's seeds


@dataclass(frozen=True, eq=False)
class HammingEmbedding:
    rotation: Floats  # (descriptor bits, descriptor length), orthonormal rows
    color_rows: Integers  # (colour bits, 8): the columns in which each row of the projection is 1
    medians: Floats  # (words / 2, 64) float16; a word and its mirror image share them

    def project(self, descriptors: Bytes, histograms: Bytes, words: Integers) -> Floats:
        """The 64 components. Both sides of a mirrored pair get the same, and so the same bits."""
        components = np.empty((len(words), BITS), np.float32)
        matrices = read_only(self.rotation), read_only(self.color_rows)
        _project(unmirror(descriptors, words), np.ascontiguousarray(histograms), *matrices, components)
        return components

    def sign(self, descriptors: Bytes, histograms: Bytes, words: Integers) -> Integers:
        # Rounded as the medians were: colour components often equal their median, and must not exceed it.
        above = self.project(descriptors, histograms, words).astype(np.float16) > self.medians[words // 2]
        return np.packbits(above, axis=1, bitorder="little").view(np.uint64).ravel()


def sparse_projection(colors: int, random: np.random.Generator) -> Bytes:
    """A random (colors, colors) 0/1 matrix whose every row and every column sums to 8."""
    # Consecutive rows take consecutive runs of a shuffled palette, so the first ones share no colour.
    slots = np.concatenate([random.permutation(colors)] * ONES_PER_ROW).reshape(ONES_PER_ROW, colors)
    slots = random.permuted(slots, axis=1)
    for number in range(1, ONES_PER_ROW):  # a row that straddles two passes must not take a colour twice
        taken = slots[number - 1, colors - number * colors % ONES_PER_ROW :]
        slots[number] = slots[number, np.argsort(np.isin(slots[number], taken), kind="stable")]
    matrix = np.zeros((colors, colors), np.uint8)
    np.put_along_axis(matrix, slots.reshape(colors, ONES_PER_ROW), 1, axis=1)
    return matrix


def learn_embedding(
    descriptors: Bytes, histograms: Bytes, words: Integers, word_count: int, color_bits: int, seed: int
) -> HammingEmbedding:
    random = np.random.default_rng(seed)
    length = descriptors.shape[1]
    rotation = np.linalg.qr(random.standard_normal((length, length)))[0][: BITS - color_bits].astype(
        np.float32
    )
    ones = np.nonzero(sparse_projection(histograms.shape[1], random)[:color_bits])[1]
    medians = np.empty((word_count // 2, BITS), np.float16)
    embedding = HammingEmbedding(rotation, ones.reshape(color_bits, ONES_PER_ROW).astype(np.uint16), medians)

    def median(members: Integers) -> Floats:
        return np.asarray(
            np.median(embedding.project(descriptors[members], histograms[members], words[members]), axis=0)
        )

    medians[:] = median(random.permutation(len(words))[:50_000])
    order = np.argsort(words // 2, kind="stable")
    for pair, members in enumerate(np.split(order, np.cumsum(np.bincount(words // 2))[:-1])):
        if len(members) >= FEWEST_FOR_MEDIAN:
            medians[pair] = median(members)
    return embedding


def local_histograms(labels: Integers, keypoints: Floats, colors: int) -> Bytes:
    """(keypoints, colors) palette counts in the disc around each row of x, y and σ."""
    histograms = np.zeros((len(keypoints), colors), np.uint8)
    _count_discs(labels, keypoints, histograms)
    return histograms


@kernel
def _count_discs(labels: Integers, keypoints: Floats, histograms: Bytes) -> None:
    zero, half = np.float32(0), np.float32(0.5)
    last_y, last_x = np.float32(labels.shape[0] - 1), np.float32(labels.shape[1] - 1)
    for n in range(len(keypoints)):
        x, y, sigma = keypoints[n, 0] + half, keypoints[n, 1] + half, keypoints[n, 2]
        for sample in range(DISC_SAMPLES):
            column = np.uint32(min(max(x + sigma * DISC[0, sample], zero), last_x))
            row = np.uint32(min(max(y + sigma * DISC[1, sample], zero), last_y))
            histograms[n, labels[row, column]] += 1


@reordering_kernel
def _project(
    descriptors: Bytes, histograms: Bytes, rotation: Floats, color_rows: Integers, out: Floats
) -> None:
    values = np.empty(descriptors.shape[1], np.float32)
    for n in range(len(out)):
        for i in range(len(values)):
            values[i] = descriptors[n, i]
        for bit in range(len(rotation)):
            total = np.float32(0)
            for i in range(len(values)):
                total += rotation[bit, i] * values[i]
            out[n, bit] = total
        for bit in range(len(color_rows)):
            total = np.float32(0)
            for i in range(ONES_PER_ROW):
                total += np.sqrt(np.float32(histograms[n, color_rows[bit, i]]))
            out[n, len(rotation) + bit] = total
