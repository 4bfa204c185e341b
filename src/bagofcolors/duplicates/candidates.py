"""Which pairs are worth judging. Both ways look pairs up; neither goes through all of them."""

from collections.abc import Iterator

import numpy as np

from bagofcolors.core.arrays import Bytes, Integers
from bagofcolors.core.options import Voting
from bagofcolors.features.description import Description
from bagofcolors.features.places import scales_of
from bagofcolors.ranking.corpus import Corpus
from bagofcolors.scoring.shortlist import Question, score_parts
from bagofcolors.store.snapshot import Part, RowRef

PROBES = 200  # an image's largest keypoints, which survive shrinking and compression
VOTING = Voting(hamming=16, burstiness=False, geometry=False)
MOST_CANDIDATES = 32
LEAST_VOTES = 0.012

FREQUENCIES = 8
TABLES = 24
BUCKET = 8  # members tried in one bucket, so that a thousand copies do not make a million pairs
MOST_BITS = 14


def by_keypoints(
    image: Description, corpus: Corpus, parts: list[Part], thorough: bool
) -> list[tuple[RowRef, bool]]:
    """Places in `parts` that share keypoints with the image, likeliest first, and whether mirrored."""
    probes = image.features
    if not thorough:
        probes = probes.take(np.sort(np.argsort(scales_of(probes.places), kind="stable")[-PROBES:]))
    channels = tuple(corpus.probe(f, VOTING) for f in (probes, probes.mirrored()))
    # A score falls with the root of the number of probes, so the same matches count as much either way.
    least = LEAST_VOTES * min(PROBES / max(len(probes.words), 1), 1) ** 0.5
    shortlist = score_parts(parts, Question(MOST_CANDIDATES, channels, least=least))
    places, scores = shortlist.refs(), shortlist.scores
    return [(places[n], bool(scores[n, 1] > scores[n, 0])) for n in shortlist.order(scores.max(axis=1))]


def fingerprints(grey: Bytes) -> Integers:
    """(n, 8) uint64: the signs of each grey picture's lowest frequencies, in its eight orientations."""
    side = grey.shape[1]
    cells = (np.arange(side, dtype=np.float32) + 0.5) / side
    basis = np.cos(np.pi * np.arange(FREQUENCIES, dtype=np.float32)[:, None] * cells)
    waves = basis @ grey @ basis.T
    waves[:, 0, 0] = 0
    flip = (-1) ** np.arange(FREQUENCIES)
    variants = [
        turned * across * np.reshape(down, (-1, 1))
        for turned in (waves, waves.swapaxes(1, 2))
        for across in (1, flip)
        for down in (1, flip)
    ]
    signs = (np.stack(variants, axis=1) > 0.5).reshape(len(grey), 8, FREQUENCIES**2)
    return np.packbits(signs, axis=2).view(np.uint64)[..., 0]


def by_fingerprint(ours: Integers, theirs: Integers) -> Iterator[tuple[int, int, int]]:
    """Pairs of rows whose fingerprints are close in some orientation, and the bits by which they differ."""
    random = np.random.default_rng(0)
    key_bits = min(max(len(theirs).bit_length() + 2, 14), 32)
    asked, stored = ours.ravel(), theirs[:, 0]
    found = np.empty(0, np.int64)
    for _ in range(TABLES):
        mask = np.uint64(sum(1 << int(bit) for bit in random.permutation(64)[:key_bits]))
        order = np.argsort(stored & mask, kind="stable")
        keys = stored[order] & mask
        askers = np.flatnonzero(asked)  # a blank picture has no fingerprint
        slots = np.searchsorted(keys, asked[askers] & mask)
        for _ in range(BUCKET):
            inside = slots < len(keys)
            askers, slots = askers[inside], slots[inside]
            same = keys[slots] == asked[askers] & mask
            askers, slots = askers[same], slots[same]
            close = np.bitwise_count(asked[askers] ^ stored[order[slots]]) <= MOST_BITS
            found = np.concatenate([found, askers[close] // 8 << 32 | order[slots[close]]])
            slots = slots + 1
        found = np.unique(found)
    first, second = found >> 32, found & 0xFFFFFFFF
    bits = np.bitwise_count(ours[first] ^ stored[second, None]).min(axis=1)
    return zip(first.tolist(), second.tolist(), bits.tolist(), strict=True)
