"""Scoring images through the inverted file.

Hamming embedding and weak geometric consistency: Jégou, Douze and Schmid, 2008. Burstiness and the
Gaussian weight of a match: the same authors, 2009.
"""

from functools import cache

import numpy as np

from bagofcolors.arrays import Floats, Integers
from bagofcolors.features.description import Features
from bagofcolors.features.places import ANGLES, POSE_BITS, SCALE_MASK, SCALE_SHIFT, SCALE_STEPS
from bagofcolors.jit import SIGNATURE_BLOCK, kernel, read_only
from bagofcolors.jit.vectors import bit_mask, count_bits, load, lowest_bit, prefetch
from bagofcolors.options import Voting
from bagofcolors.scoring.inverted import InvertedFile

HAMMING_SIGMA = 16
BINS = 16  # of turn, and of scale in half-octaves
NORM_FLOOR = 50  # features; without it one chance match would lift a nearly blank image to the top
MATCHES_AT_ONCE = 4096
LISTS_AHEAD = 3
LINE, PAGE = 8, 512  # signatures in a cache line and in a page of memory


def vote(
    query: Features, idf: Floats, inverted: InvertedFile, feature_counts: Integers, voting: Voting
) -> Floats:
    """Each row's score: its matches' votes, over the roots of its and the query's numbers of keypoints.

    `idf` has a value for each query feature. A row's score depends on no other row.
    """
    scores = np.zeros(len(feature_counts), np.float32)
    weights = np.square(idf, dtype=np.float32)
    arrays = map(read_only, (*query, weights, *inverted, match_weights(voting.hamming)))
    _vote(*arrays, voting.hamming, voting.burstiness, voting.geometry, scores)
    keypoints = np.count_nonzero(np.diff(query.places)) + 1
    return np.asarray(
        scores / np.sqrt((feature_counts + np.float32(NORM_FLOOR)) * (keypoints + NORM_FLOOR)), np.float32
    )


def in_reading_order(query: Features) -> Features:
    """Keypoints by their nearest word, so that the vote goes through memory mostly forwards."""
    first = np.diff(query.places.astype(np.int64), prepend=-1) != 0
    return query.take(np.argsort(query.words[first][np.cumsum(first) - 1], kind="stable"))


@cache
def match_weights(limit: int) -> Floats:
    """A match's weight at each Hamming distance."""
    distances = np.arange(65) if limit < 64 else np.zeros(65)
    return np.exp(-((distances / HAMMING_SIGMA) ** 2)).astype(np.float32)


@kernel
def _vote(
    words: Integers,
    bits: Integers,
    places: Integers,
    weights: Floats,
    starts: Integers,
    signatures: Integers,
    owners: Integers,
    by_distance: Floats,
    limit: int,
    burstiness: bool,
    geometry: bool,
    scores: Floats,
) -> None:
    # The lists' ends come from a file, so they are clamped before anything is read by them.
    size = min(len(owners), len(signatures) - SIGNATURE_BLOCK)
    begin, end = np.zeros(len(words) + LISTS_AHEAD, np.int64), np.zeros(len(words) + LISTS_AHEAD, np.int64)
    longest = run = 0
    for n in range(len(words)):
        if words[n] + 1 < len(starts):
            end[n] = min(starts[words[n] + 1], size)
            begin[n] = min(starts[words[n]], end[n])
        run = end[n] - begin[n] + (run if n and places[n] == places[n - 1] else 0)
        longest = max(longest, run)
    room = MATCHES_AT_ONCE + longest
    postings, askers, votes = np.zeros(room, np.uint32), np.empty(room, np.uint32), np.empty(room, np.float32)
    tallies = np.zeros((len(scores) if geometry else 0, 2 * BINS), np.float32)
    bursts = np.zeros(len(scores), np.float32)
    count = np.uint64(0)
    for n in range(len(words)):
        query, weight, first, last = bits[n], weights[n], begin[n], end[n]
        # The processor streams a list by itself, but only once it has the list's pages and first lines.
        for ahead in range(begin[n + LISTS_AHEAD], end[n + LISTS_AHEAD] + PAGE, PAGE):
            prefetch(signatures, min(ahead, end[n + LISTS_AHEAD]))
        for ahead in range(begin[n + 1], min(end[n + 1], begin[n + 1] + 8 * LINE), LINE):
            prefetch(signatures, ahead)
        for block in range(first, last, SIGNATURE_BLOCK):
            near = bit_mask(count_bits(load(signatures, block, SIGNATURE_BLOCK) ^ query) <= limit)
            if last - block < SIGNATURE_BLOCK:
                near &= (1 << last - block) - 1
            while near:
                posting = np.uint64(block + lowest_bit(near))
                near &= near - 1
                prefetch(owners, posting)
                postings[count], askers[count] = posting, places[n]
                votes[count] = weight * by_distance[np.uint64(count_bits(signatures[posting] ^ query))]
                count += np.uint64(1)
        if n + 1 == len(words) or (count >= MATCHES_AT_ONCE and places[n + 1] != places[n]):
            _tally(postings[:count], askers, votes, owners, burstiness, bursts, tallies, scores)
            count = np.uint64(0)
    for row in range(len(tallies)):
        if scores[row] > 0:
            scores[row] = _agreement(tallies[row])


@kernel
def _tally(
    postings: Integers,
    askers: Integers,
    votes: Floats,
    owners: Integers,
    burstiness: bool,
    bursts: Floats,
    tallies: Floats,
    scores: Floats,
) -> None:
    """Add matches, given by posting and by the place of the query's keypoint, to their rows."""
    shift, last_row = np.uint32(POSE_BITS), np.uint64(len(scores) - 1)
    flat = tallies.ravel()
    for n in range(len(postings)):
        postings[n] = owners[postings[n]]
    first = 0
    while first < len(postings):
        end, asker = first, askers[first]
        while end < len(postings) and askers[np.uint64(end)] == asker:
            row = min(np.uint64(postings[np.uint64(end)] >> shift), last_row)
            bursts[row] += votes[np.uint64(end)]
            prefetch(flat, row * np.uint64(2 * BINS))
            prefetch(flat, row * np.uint64(2 * BINS) + np.uint64(BINS))
            end += 1
        for match in range(np.uint64(first), np.uint64(end)):
            owner, value = np.int64(postings[match]), votes[match]
            row = min(np.uint64(owner >> POSE_BITS), last_row)
            if burstiness and bursts[row] > value:
                value *= np.sqrt(value / bursts[row])
            scores[row] += value
            if len(tallies):
                turn = (owner - asker) % ANGLES // (ANGLES // BINS)
                steps = (owner >> SCALE_SHIFT & SCALE_MASK) - (asker >> SCALE_SHIFT & SCALE_MASK)
                zoom = steps // (SCALE_STEPS // 2) + BINS // 2
                tallies[row, np.uint64(turn)] += value
                tallies[row, np.uint64(BINS + min(max(zoom, 0), BINS - 1))] += value
        for match in range(np.uint64(first), np.uint64(end)):
            bursts[min(np.uint64(postings[match] >> shift), last_row)] = 0
        first = end


@kernel
def _agreement(tally: Floats) -> np.float32:
    """The lesser of the two histograms' peaks, each summed in threes; turns wrap around."""
    turn = max(tally[BINS - 1] + tally[0] + tally[1], tally[BINS - 2] + tally[BINS - 1] + tally[0])
    zoom = np.float32(0)
    for n in range(BINS - 2):
        turn = max(turn, tally[n] + tally[n + 1] + tally[n + 2])
        zoom = max(zoom, tally[BINS + n] + tally[BINS + n + 1] + tally[BINS + n + 2])
    return np.float32(min(turn, zoom))
