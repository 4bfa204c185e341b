"""A two-level visual vocabulary that is its own mirror image.

Mirroring a picture only permutes each descriptor's bins. Every stored centre stands for two words: an
even one, and the next odd one for its mirror image. So the words of a mirrored picture are `words ^ 1`.
"""

from dataclasses import dataclass

import numpy as np

from bagofcolors.core.arrays import Array, Bytes, Integers
from bagofcolors.core.lazy import lazy
from bagofcolors.features.kmeans import kmeans, nearest
from bagofcolors.jit import aligned_empty, kernel
from bagofcolors.jit.vectors import least, load, pair_products, repeat, view, where

PROBES = 3  # first-level cells searched
ASSIGNMENT_RATIO = 1.2  # a further word counts while it is this near, relative to the nearest
TILE_BITS = 6
TILE = 1 << TILE_BITS  # centres that are measured at once, one to a lane
TILE_ROW = 2 * TILE  # two dimensions of each
NO_CENTRE, NO_WORD = (1 << 31) - 1, 1 << 62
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
        both_ways = np.stack([descriptors, mirror(descriptors)], axis=1).astype(np.int16)
        pairs = both_ways.view(np.int32)
        probes = np.full((len(descriptors), min(PROBES, 2 * len(self.cells))), NO_WORD)
        sides = np.arange(2 * len(descriptors))
        _find_nearest(pairs, sides, np.array([0, len(sides)]), len(self.cells), *self._cell_tiles, probes)
        # Cell by cell, so that a cell's centres are fetched from memory once.
        cells = (probes.ravel() & 0xFFFFFFFF) >> 1
        visits = np.sort(cells << 32 | (sides[::2, None] + (probes & 1)).ravel())
        starts = np.searchsorted(visits, np.arange(len(self.cells) + 1) << 32)
        found = np.full((len(descriptors), most), NO_WORD)
        _find_nearest(pairs, visits & 0xFFFFFFFF, starts, self.centres.shape[1], *self._centre_tiles, found)
        distances, words = found >> 32, found & 0xFFFFFFFF
        if most == 1:
            return np.arange(len(words)), words.ravel().astype(np.uint32)
        distances += np.square(descriptors, dtype=np.int32).sum(axis=1, keepdims=True)
        near = distances <= ASSIGNMENT_RATIO**2 * distances[:, :1]
        return np.nonzero(near)[0], words[near].astype(np.uint32)

    @lazy
    def _cell_tiles(self) -> tuple[Integers, Integers]:
        return _tiles(self.cells[None])

    @lazy
    def _centre_tiles(self) -> tuple[Integers, Integers]:
        return _tiles(self.centres)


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


def _tiles(centres: Bytes) -> tuple[Integers, Integers]:
    """Groups of centres as (groups, tiles, length / 2, TILE × 2) int16, and a key for each centre.

    A key is squared norm << TILE_BITS | lane, so that the least of a tile also tells which it is.
    """
    groups, count, length = centres.shape
    padded = np.zeros((groups, -(-count // TILE) * TILE, length), np.int16)
    padded[:, :count] = centres
    by_pair = padded.view(np.int32).reshape(groups, -1, TILE, length // 2).swapaxes(2, 3)
    tiles = aligned_empty(by_pair.size, np.int32).reshape(by_pair.shape)
    tiles[:] = by_pair
    norms = np.einsum("gcd,gcd->gc", padded, padded, dtype=np.int32)
    keys = norms << TILE_BITS | np.arange(padded.shape[1], dtype=np.int32) % TILE
    keys[:, count:] = NO_CENTRE
    return tiles.view(np.int16), keys


@kernel
def _find_nearest(
    pairs: Integers,
    sides: Integers,
    starts: Integers,
    per_group: int,
    tiles: Integers,
    keys: Integers,
    found: Integers,
) -> None:
    """Measure sides[starts[g]] to sides[starts[g + 1]] against group g; side 2n + 1 is descriptor n mirrored.

    found[n] keeps the least values of (squared distance − the descriptor's squared norm) << 32 | word.
    """
    steps, last = pairs.shape[2], found.shape[1] - 1
    for group in range(len(tiles)):
        for tile in range(tiles.shape[1]):
            number = group * tiles.shape[1] + tile
            for visit in range(starts[group], starts[group + 1]):
                n, odd = sides[visit] >> 1, sides[visit] & 1
                products = repeat(np.int32(0), TILE)
                for step in range(steps):
                    pair = view(repeat(pairs[np.uint64(n), np.uint64(odd), step], TILE), np.int16)
                    products += pair_products(load(tiles, (number * steps + step) * TILE_ROW, TILE_ROW), pair)
                remaining = load(keys, number * TILE, TILE) - (products << TILE_BITS + 1)
                for _ in range(last + 1):
                    key = np.int64(least(remaining))
                    centre = group * per_group + tile * TILE + (key & TILE - 1)
                    entry = key >> TILE_BITS << 32 | 2 * centre + odd
                    if key == NO_CENTRE or entry > found[n, last]:
                        break
                    for place in range(last + 1):
                        found[n, place], entry = min(found[n, place], entry), max(found[n, place], entry)
                    remaining = where(remaining == key, NO_CENTRE, remaining)
