"""The inverted file: every feature of a segment, listed by word."""

from typing import NamedTuple

import numpy as np

from bagofcolors.core.arrays import Integers
from bagofcolors.features.description import Features
from bagofcolors.features.places import POSE_BITS, POSE_MASK
from bagofcolors.jit import kernel, read_only

MOST_ROWS = 1 << (32 - POSE_BITS)
TAIL = 32  # zeros after the last signature, since the vote reads whole blocks


class InvertedFile(NamedTuple):
    starts: Integers  # uint32 (words + 1,): word w's postings are starts[w] to starts[w + 1]
    signatures: Integers  # uint64, apart from the owners because most fail the Hamming test
    owners: Integers  # uint32: row << 12 | scale << 6 | angle


def list_starts(word_counts: Integers) -> Integers:
    return np.concatenate([[0], np.cumsum(word_counts)]).astype(np.uint32)


def invert(features: Features, row_starts: Integers, words: int) -> InvertedFile:
    """Build in memory from the features of consecutive rows, row r's from row_starts[r]."""
    starts = list_starts(np.bincount(features.words[features.words < words], minlength=words))
    signatures, owners = np.zeros(starts[-1] + TAIL, np.uint64), np.zeros(starts[-1], np.uint32)
    rows = np.arange(len(row_starts) - 1)
    scatter(features, row_starts, rows, rows, 0, starts[:-1].astype(np.int64), signatures, owners)
    return InvertedFile(*map(read_only, (starts, signatures, owners)))


def scatter(
    features: Features,
    row_starts: Integers,
    rows: Integers,
    new_rows: Integers,
    first_word: int,
    cursors: Integers,
    signatures: Integers,
    owners: Integers,
) -> None:
    """Post the features of `rows` whose word is first_word + n at cursors[n], and advance it."""
    words, bits, places, bounds = map(read_only, (*features, row_starts.astype(np.int64)))
    _scatter(words, bits, places, bounds, rows, new_rows, first_word, cursors, signatures, owners)


@kernel
def _scatter(
    words: Integers,
    bits: Integers,
    places: Integers,
    row_starts: Integers,
    rows: Integers,
    new_rows: Integers,
    first_word: int,
    cursors: Integers,
    signatures: Integers,
    owners: Integers,
) -> None:
    for n in range(len(rows)):
        for feature in range(row_starts[rows[n]], min(row_starts[rows[n] + 1], len(words))):
            word = words[feature] - first_word
            if 0 <= word < len(cursors) and cursors[word] < len(owners):
                signatures[cursors[word]] = bits[feature]
                owners[cursors[word]] = new_rows[n] << POSE_BITS | places[feature] & POSE_MASK
                cursors[word] += 1
