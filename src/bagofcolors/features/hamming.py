"""The 64-bit local signature: Hamming embedding (Jégou, Douze and Schmid, 2008) and local colour.

The low bits compare a projection of the descriptor with its word's medians; the high bits do the
same for a sparse projection of the colours around the keypoint.
"""

from dataclasses import dataclass

import numpy as np

from bagofcolors.core.arrays import Bytes, Floats, Integers
from bagofcolors.core.lazy import lazy
from bagofcolors.features.vocabulary import unmirror
from bagofcolors.jit import aligned_empty, empty, kernel, read_only
from bagofcolors.jit.vectors import (
    bit_mask,
    convert,
    load,
    maximum,
    minimum,
    multiply_add,
    repeat,
    store,
    view,
    where,
)

BITS = 64
ONES_PER_ROW = 8
DISC_RADIUS = 6.0  # in σ, which is three keypoint diameters
DISC_SAMPLES = 150
FEWEST_FOR_MEDIAN = 5

_STEPS = np.arange(DISC_SAMPLES) + 0.5
_SPIRAL = DISC_RADIUS * np.sqrt(_STEPS / DISC_SAMPLES) * np.exp(1j * np.pi * (3 - 5**0.5) * _STEPS)
DISC = np.stack([_SPIRAL.real, _SPIRAL.imag]).astype(np.float32)  # evenly spread, as a sunflower's seeds
ROOTS = np.sqrt(np.arange(256, dtype=np.float32))


@dataclass(frozen=True, eq=False)
class HammingEmbedding:
    rotation: Floats  # (descriptor bits, descriptor length), orthonormal rows
    color_rows: Integers  # (colour bits, 8): the columns in which each row of the projection is 1
    medians: Floats  # (words / 2, 64) float16; a word and its mirror image share them

    def project(self, descriptors: Bytes, histograms: Bytes, words: Integers) -> Floats:
        """The 64 components. Both sides of a mirrored pair get the same, and so the same bits."""
        components = np.empty((len(words), BITS), np.float32)
        matrices = self._by_dimension, read_only(self.color_rows)
        _project(unmirror(descriptors, words), np.ascontiguousarray(histograms), *matrices, components)
        return components

    def sign(self, descriptors: Bytes, histograms: Bytes, words: Integers) -> Integers:
        medians = np.take(self.medians, words // 2, axis=0).view(np.int16)
        return np.asarray(_above_medians(self.project(descriptors, histograms, words), medians))

    @lazy
    def _by_dimension(self) -> Floats:
        """The rotation transposed, with zeros for the colour bits."""
        matrix = aligned_empty(self.rotation.shape[1] * BITS, np.float32).reshape(-1, BITS)
        matrix[:] = 0
        matrix[:, : len(self.rotation)] = self.rotation.T
        return matrix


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
    _count_discs(labels.ravel(), *labels.shape, keypoints, histograms)
    return histograms


@kernel
def _count_discs(labels: Integers, height: int, width: int, keypoints: Floats, histograms: Bytes) -> None:
    half, spots = np.float32(0.5), empty(DISC_SAMPLES, np.int32)
    for n in range(len(keypoints)):
        x, y, sigma = keypoints[n, 0] + half, keypoints[n, 1] + half, keypoints[n, 2]
        columns = minimum(maximum(x + sigma * load(DISC, 0, DISC_SAMPLES), 0), width - 1)
        rows = minimum(maximum(y + sigma * load(DISC, DISC_SAMPLES, DISC_SAMPLES), 0), height - 1)
        store(spots, 0, convert(rows, np.int32) * width + convert(columns, np.int32))
        for sample in range(DISC_SAMPLES):
            histograms[n, labels[np.uint32(spots[sample])]] += 1


@kernel
def _project(
    descriptors: Bytes, histograms: Bytes, matrix: Floats, color_rows: Integers, out: Floats
) -> None:
    values = empty(len(matrix), np.float32)
    for n in range(len(out)):
        for i in range(len(values)):
            values[i] = descriptors[n, i]
        components = repeat(np.float32(0), BITS)
        for i in range(len(values)):
            components = multiply_add(values[i], load(matrix, i * BITS, BITS), components)
        store(out, n * BITS, components)
        for bit in range(len(color_rows)):
            total = np.float32(0)
            for i in range(ONES_PER_ROW):
                total += ROOTS[histograms[n, color_rows[bit, i]]]
            out[n, BITS - len(color_rows) + bit] = total


@kernel
def _above_medians(components: Floats, medians: Integers) -> Integers:
    """Compare as float16, since colour components often equal their median and must then not exceed it.

    Not every processor has that type, so this works on the numbers' bits, which are in the same order.
    """
    signatures = empty(len(components), np.uint64)
    for n in range(len(components)):
        single = view(load(components, n * BITS, BITS), np.int32)
        size = single & 0x7FFFFFFF
        # Drop 13 bits, rounding to even, and take the exponent's bias from 127 to 15.
        half = maximum((size + 0xFFF + (size >> 13 & 1) >> 13) - (112 << 10), 0)
        median = convert(load(medians, n * BITS, BITS), np.int32)
        above = where(single < 0, 0 - half, half) > where(median < 0, 0 - (median & 0x7FFF), median)
        signatures[n] = bit_mask(above)
    return signatures
