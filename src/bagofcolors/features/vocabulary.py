"""A two-level visual vocabulary that is its own mirror image.

Mirroring a picture only permutes each descriptor's bins. Every stored centre stands for two words: an
even one, and the next odd one for its mirror image. So the words of a mirrored picture are `words ^ 1`.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bagofcolors.arrays import Array, Bytes, Integers
from bagofcolors.features.kmeans import kmeans, nearest
from bagofcolors.jit import kernel, read_only
from bagofcolors.jit.vectors import DESCRIPTOR_BLOCK, squared_distance

PROBES = 3  # first-level cells searched
ASSIGNMENT_RATIO = 1.2  # a further word counts while it is this near, relative to the nearest
_MIRRORED_BINS = np.arange(128).reshape(4, 4, 8)[::-1, :, -np.arange(8)].ravel()


def mirror(descriptors: Array) -> Array:
    """The descriptors that the same keypoints have in the mirrored picture."""
    order = (np.arange(0, descriptors.shape[-1], 128)[:, None] + _MIRRORED_BINS).ravel()
    return np.take(descriptors, order, axis=-1)


def unmirror(descriptors: Bytes, words: Integers) -> Bytes:
    """Each descriptor as its word's stored centre sees it."""
    result = descriptors.copy()
    odd = words % 2 == 1
    result[odd] = mirror(descriptors[odd])
    return result


@dataclass(frozen=True, eq=False)
class Vocabulary:
    cells: Bytes  # (cells, descriptor length)
    centres: Bytes  # (cells, centres in a cell, descriptor length)

    def assign(self, descriptors: Bytes, most: int = 1) -> tuple[Integers, Integers]:
        """Pairs of a descriptor's number and a word, by descriptor and then nearest first."""
        both_ways = np.stack([descriptors, mirror(descriptors)], axis=1).ravel()
        found = np.empty((len(descriptors), most), np.int64)
        _nearest_words(both_ways, *self._flat, descriptors.shape[1], found)
        distances, words = found >> 32, found & 0xFFFFFFFF
        near = distances <= ASSIGNMENT_RATIO**2 * distances[:, :1]
        return np.nonzero(near)[0], words[near].astype(np.uint32)

    @cached_property
    def _flat(self) -> tuple[Bytes, Bytes]:
        return read_only(self.cells.ravel()), read_only(self.centres.ravel())


def learn_vocabulary(descriptors: Bytes, words: int, seed: int) -> Vocabulary:
    pairs = words // 2
    count = max(n for n in range(1, int(pairs**0.5) + 1) if pairs % n == 0)
    random = np.random.default_rng(seed)
    sample = descriptors[random.permutation(len(descriptors))[: 1024 * count]]
    cells = sample[:count].astype(np.float32)
    for _ in range(8):  # alternate between choosing each descriptor's side and moving the cells
        cells = kmeans(unmirror(sample, _nearest_cells(sample, cells)), count, seed, rounds=3, start=cells)
    homes = _nearest_cells(descriptors, cells)
    centres = np.empty((count, pairs // count, descriptors.shape[1]), np.uint8)
    for cell in range(count):
        members = np.flatnonzero(homes // 2 == cell)
        points = unmirror(descriptors[members], homes[members]) if len(members) else cells[cell : cell + 1]
        centres[cell] = np.rint(kmeans(points, pairs // count, seed, rounds=15).clip(0, 255))
    return Vocabulary(np.rint(cells.clip(0, 255)).astype(np.uint8), centres)


def _nearest_cells(descriptors: Bytes, cells: Array) -> Integers:
    return nearest(descriptors, np.stack([cells, mirror(cells)], axis=1).reshape(2 * len(cells), -1))


@kernel
def _insert(best: Integers, entry: int) -> None:
    place = len(best) - 1
    while place and best[place - 1] > entry:
        best[place] = best[place - 1]
        place -= 1
    best[place] = entry


@kernel
def _nearest_words(both_ways: Bytes, cells: Bytes, centres: Bytes, length: int, found: Integers) -> None:
    """Fill each row of `found` with squared distance << 32 | word, least first."""
    count, per_cell = len(cells) // length, len(centres) // len(cells)
    probes = np.empty((len(found), min(PROBES, 2 * count)), np.int64)
    probes[:] = found[:] = 1 << 62
    for n in range(len(found)):
        best = probes[n]
        for side in range(2 * count):
            distance = 0
            for part in range(0, length, DESCRIPTOR_BLOCK):
                at = (2 * n + side % 2) * length + part
                distance += squared_distance(both_ways, at, cells, side // 2 * length + part)
            if distance << 32 | side < best[-1]:
                _insert(best, distance << 32 | side)
    # Cell by cell, so that a cell's centres are fetched from memory once.
    for cell in range(count):
        for n in range(len(found)):
            for probe in range(probes.shape[1]):
                if (probes[n, probe] & 0xFFFFFFFF) >> 1 != cell:
                    continue
                odd, best = probes[n, probe] & 1, found[n]
                for centre in range(cell * per_cell, (cell + 1) * per_cell):
                    distance = 0
                    for part in range(0, length, DESCRIPTOR_BLOCK):
                        at = (2 * n + odd) * length + part
                        distance += squared_distance(both_ways, at, centres, centre * length + part)
                    if distance << 32 | 2 * centre + odd < best[-1]:
                        _insert(best, distance << 32 | 2 * centre + odd)
