"""Vectors stored in ten bits a value, and the scan that finds their cosines to a query.

With eight bits, rounding reorders about one in a hundred of the best hits among a million. A vector is first
rotated, which keeps cosines but spreads its few large values, so that all of the bits are used.
The scan adds integers, so a cosine is the same on every processor and in every layer.
"""

from typing import NamedTuple

import numpy as np

from bagofcolors.core.arrays import Bytes, Flags, Floats, Integers
from bagofcolors.jit import kernel, read_only
from bagofcolors.jit.vectors import convert, load, pair_products, prefetch, repeat, total, view

# A block is the high bytes of 128 values, then 32 bytes of their two low bits: byte n has those of
# values n, n + 32, n + 64 and n + 96, from its lowest bits up.
BLOCK, QUARTER, PAIRS = 128, 32, 16
BLOCK_BYTES = BLOCK + QUARTER
LARGEST = 511
QUERY_LARGEST = 32767  # a block's products then add up to less than 2³¹
BYTES_AHEAD = 4096
LINE = 64


class Codes(NamedTuple):
    codes: Bytes  # (rows, blocks × BLOCK_BYTES)
    scales: Floats  # float32 (rows,): what brings each row's integers to length 1


def rotated(vectors: Floats) -> Floats:
    """Padded to whole blocks, and through the Hartley transform, which is orthogonal."""
    width = -(-vectors.shape[-1] // BLOCK) * BLOCK
    spectrum = np.fft.fft(vectors, width, norm="ortho")
    return np.asarray(spectrum.real - spectrum.imag, np.float32)


def encode(vectors: Floats) -> Codes:
    values, scales = _integers(rotated(vectors), LARGEST)
    blocks = values.reshape(len(values), -1, BLOCK)
    quarters = (blocks & 3).reshape(len(values), -1, 4, QUARTER)
    low = sum(quarters[:, :, n] << 2 * n for n in range(4))
    return Codes(np.concatenate([blocks >> 2, low], axis=2).astype(np.uint8).reshape(len(values), -1), scales)


def decode(codes: Bytes) -> Integers:
    """The rotated vectors as integers."""
    blocks = codes.reshape(len(codes), -1, BLOCK_BYTES)
    low = np.concatenate([blocks[..., BLOCK:] >> 2 * n & 3 for n in range(4)], axis=2)
    return np.asarray(blocks[..., :BLOCK].view(np.int8).astype(np.int16) * 4 + low).reshape(len(codes), -1)


def cosines(query: Floats, stored: Codes, allowed: Flags) -> Floats:
    """Of a rotated vector to each allowed row; 0 for the others."""
    values, scale = _integers(query[None], QUERY_LARGEST)
    scores = np.zeros(len(allowed), np.float32)
    _scan(values[0], scale[0], *map(read_only, (stored.codes.ravel(), stored.scales, allowed)), scores)
    return scores


def _integers(vectors: Floats, largest: int) -> tuple[Integers, Floats]:
    peaks = np.abs(vectors).max(axis=1, keepdims=True)
    values = np.rint(vectors * (largest / np.where(peaks > 0, peaks, 1))).astype(np.int16)
    squares = np.square(values, dtype=np.int64).sum(axis=1)
    return values, (1 / np.sqrt(np.maximum(squares, 1))).astype(np.float32)


@kernel
def _scan(
    query: Integers, scale: float, codes: Bytes, scales: Floats, allowed: Flags, scores: Floats
) -> None:
    blocks = len(query) // BLOCK
    width = blocks * BLOCK_BYTES
    for row in range(min(len(allowed), len(scales), len(codes) // width)):
        if not allowed[row]:
            continue
        product = 0
        for block in range(blocks):
            start = row * width + block * BLOCK_BYTES
            for line in range(0, BLOCK_BYTES, LINE):
                prefetch(codes, start + line + BYTES_AHEAD)
            low = convert(load(codes, start + BLOCK, QUARTER), np.int16)
            sums = repeat(np.int32(0), PAIRS)
            for n in range(4):
                high = convert(view(load(codes, start + n * QUARTER, QUARTER), np.int8), np.int16)
                values = high << 2 | low >> 2 * n & 3
                sums += pair_products(values, load(query, block * BLOCK + n * QUARTER, QUARTER))
            product += total(sums)
        scores[row] = np.float64(product) * scales[row] * scale
