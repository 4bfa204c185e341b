"""Scoring images through the inverted file.

Hamming embedding and weak geometric consistency: Jégou, Douze and Schmid, 2008. Burstiness and the
Gaussian weight of a match: the same authors, 2009.
"""

from functools import cache

import numpy as np

from bagofcolors.core.arrays import Floats, Integers
from bagofcolors.core.options import Voting
from bagofcolors.features.description import Features
from bagofcolors.features.places import ANGLE_MASK, ANGLES, POSE_BITS, SCALE_MASK, SCALE_SHIFT, SCALE_STEPS
from bagofcolors.jit import aligned_empty, empty, kernel, read_only, zeros
from bagofcolors.jit.vectors import (
    LANES,
    bit_mask,
    count_bits,
    greatest,
    load,
    maximum,
    minimum,
    pick,
    prefetch,
    square_root,
    store,
    view,
    where,
)
from bagofcolors.scoring.inverted import TAIL, InvertedFile

HAMMING_SIGMA = 16
BINS = 16  # of turn, and of scale in half-octaves
NORM_FLOOR = 50  # features; without it one chance match would lift a nearly blank image to the top
TURN_SHIFT, ZOOM_SHIFT = (
    (ANGLES // BINS).bit_length() - 1,
    (SCALE_STEPS // 2).bit_length() - 1,
)  # steps to bins
UNWRAPPED = (np.arange(BINS) < BINS - 2).astype(np.float32)  # the sums of three bins that pass no end
MATCHES_AT_ONCE = 2048
LINE, BLOCK = 8, TAIL  # signatures in a cache line, and in a vector
BLOCKS_AHEAD = 32  # lists are too short for the processor to learn to fetch them by itself
# For each byte, the positions of its set bits: listing them by table needs no branch.
SET_BITS = np.argsort(~np.arange(256)[:, None] >> np.arange(LINE) & 1, kind="stable").astype(np.uint32)


def vote(
    query: Features, idf: Floats, inverted: InvertedFile, feature_counts: Integers, voting: Voting
) -> Floats:
    """Each row's score: its matches' votes, over the roots of its and the query's numbers of keypoints.

    `idf` has a value for each query feature. A row's score depends on no other row.
    """
    scores = np.zeros(len(feature_counts), np.float32)
    tallies = aligned_empty(len(scores) * 2 * BINS if voting.geometry else 0, np.float32)
    arrays = map(read_only, (*query, idf, *inverted, feature_counts, match_weights(voting.hamming)))
    _vote(*arrays, voting.hamming, voting.burstiness, tallies, scores)
    return scores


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
    idf: Floats,
    starts: Integers,
    signatures: Integers,
    owners: Integers,
    feature_counts: Integers,
    by_distance: Floats,
    limit: int,
    burstiness: bool,
    tallies: Floats,
    scores: Floats,
) -> None:
    """`tallies` is room for each row's two histograms, or empty if geometry does not count."""
    if not len(scores):
        return
    # The lists' ends come from a file, so they are clamped before anything is read by them.
    size = max(0, min(len(owners), len(signatures) - TAIL))
    begin, end = zeros(len(words) + 1, np.int64), zeros(len(words) + 1, np.int64)
    longest = run = 0
    for n in range(len(words)):
        if words[n] + 1 < len(starts):
            end[n] = min(starts[words[n] + 1], size)
            begin[n] = min(starts[words[n]], end[n])
        run = end[n] - begin[n] + (run if n and places[n] == places[n - 1] else 0)
        longest = max(longest, run)
    room = MATCHES_AT_ONCE + longest + BLOCK
    matches, votes = zeros((4, room), np.uint32), zeros((2, room), np.float32)
    askers = empty((len(words), 2), np.int64)  # a keypoint's place, and where its matches end
    bursts = zeros(len(scores) if burstiness else 0, np.float32)
    tallies[:] = 0
    count = asked = keypoints = 0
    fetching, fetched, lead = (
        0,
        begin[0],
        0,
    )  # the list and the posting being fetched, and how many blocks ahead
    for n in range(len(words)):
        query, weight, before = bits[n], np.float32(idf[n] * idf[n]), count
        for block in range(begin[n], end[n], BLOCK):
            while lead < BLOCKS_AHEAD and fetching < len(words):
                if fetched < end[fetching]:
                    for line in range(0, BLOCK, LINE):
                        prefetch(signatures, fetched + line)
                    fetched, lead = fetched + BLOCK, lead + 1
                else:
                    fetching += 1
                    fetched = begin[fetching]
            lead -= 1
            near = bit_mask(count_bits(load(signatures, block, BLOCK) ^ query) <= limit)
            near &= (1 << min(end[n] - block, BLOCK)) - 1
            for line in range(0, BLOCK, LINE):
                chosen = near >> line & 255
                store(matches, count, load(SET_BITS, chosen * LINE, LINE) + (block + line))
                count += count_bits(chosen)
        for match in range(np.uint64(before), np.uint64(count)):
            posting = matches[0, match]
            prefetch(owners, posting)
            votes[0, match] = weight * by_distance[np.uint64(count_bits(signatures[posting] ^ query))]
        if n + 1 == len(words) or places[n + 1] != places[n]:
            askers[asked, 0], askers[asked, 1] = places[n], count
            asked, keypoints = asked + 1, keypoints + 1
            if n + 1 == len(words) or count >= MATCHES_AT_ONCE:
                _tally(matches, votes, askers[:asked], owners, bursts, tallies, scores)
                count = asked = 0
    if len(tallies):
        _agreement(tallies, scores)
    for row in range(len(scores)):
        scores[row] /= np.sqrt(
            np.float32(feature_counts[row] + NORM_FLOOR) * np.float32(keypoints + NORM_FLOOR)
        )


@kernel
def _tally(
    matches: Integers,
    votes: Floats,
    askers: Integers,
    owners: Integers,
    bursts: Floats,
    tallies: Floats,
    scores: Floats,
) -> None:
    """Add the matches whose postings are matches[0] and whose votes are votes[0]. The rest is scratch."""
    rows, owned, turns, zooms = matches[0], matches[1], matches[2], matches[3]
    values, totals = votes[0], votes[1]
    count = askers[-1, 1]
    for n in range(count):
        owned[n] = owners[rows[n]]
    first = 0
    for asker in range(len(askers)):
        place, end = askers[asker, 0], askers[asker, 1]
        for n in range(first, end, LANES):  # what spills past the end is overwritten for the next keypoint
            owner = load(owned, n, LANES)
            row = minimum(owner >> POSE_BITS, len(scores) - 1)
            turn = (owner - place & ANGLE_MASK) >> TURN_SHIFT
            steps = view(owner >> SCALE_SHIFT & SCALE_MASK, np.int32) - (place >> SCALE_SHIFT & SCALE_MASK)
            zoom = view(minimum(maximum((steps >> ZOOM_SHIFT) + BINS // 2, 0), BINS - 1), np.uint32)
            store(rows, n, row)
            store(turns, n, row * (2 * BINS) + turn)
            store(zooms, n, row * (2 * BINS) + BINS + zoom)
        if len(bursts):  # all that this keypoint gives to each match's row
            for match in range(np.uint64(first), np.uint64(end)):
                bursts[rows[match]] += values[match]
            for match in range(np.uint64(first), np.uint64(end)):
                totals[match] = bursts[rows[match]]
            for match in range(np.uint64(first), np.uint64(end)):
                bursts[rows[match]] = 0
        first = end
    if len(bursts):
        for n in range(0, count, LANES):
            value, burst = load(values, n, LANES), load(totals, n, LANES)
            store(values, n, where(burst > value, value * square_root(value / burst), value))
    if not len(tallies):
        for n in range(count):
            scores[rows[n]] += values[n]
        return
    for n in range(count):
        tallies[turns[n]] += values[n]
        tallies[zooms[n]] += values[n]


@kernel
def _agreement(tallies: Floats, scores: Floats) -> None:
    """The lesser of each row's two histograms' peaks, each summed in threes; turns wrap around."""
    for row in range(len(scores)):
        turns, zooms = load(tallies, 2 * row * BINS, BINS), load(tallies, (2 * row + 1) * BINS, BINS)
        turns = turns + pick(turns, 1, 1) + pick(turns, 2, 1)
        zooms = (zooms + pick(zooms, 1, 1) + pick(zooms, 2, 1)) * load(UNWRAPPED, 0, BINS)
        scores[row] = min(greatest(turns), greatest(zooms))
