import numpy as np
import pytest

from bagofcolors import Voting
from bagofcolors.features.description import Features
from bagofcolors.scoring.inverted import InvertedFile, invert
from bagofcolors.scoring.votes import NORM_FLOOR, in_reading_order, vote

WORDS = 12


def features(random, count, repeats=1):
    signatures = random.integers(0, 2**64, count, np.uint64) & random.integers(0, 2**64, count, np.uint64)
    places = random.integers(0, 2**32, count // repeats, np.uint32).repeat(repeats)
    return Features(random.integers(0, WORDS, count, np.uint32), signatures, places)


def vote_plainly(query, idf, images, voting):
    scores = []
    for image in images:
        distances = np.bitwise_count(query.signatures[:, None] ^ image.signatures)
        votes = (query.words[:, None] == image.words) * (distances <= voting.hamming) * idf[:, None] ** 2
        if voting.hamming < 64:
            votes = votes * np.exp(-((distances / 16) ** 2))
        if voting.burstiness:
            totals = (query.places[:, None] == query.places) @ votes.sum(axis=1)
            votes = votes * np.sqrt(votes / np.maximum(totals, 1e-30)[:, None])
        score = votes.sum()
        if voting.geometry:
            ours, theirs = query.places.astype(int)[:, None], image.places.astype(int)
            turns = np.bincount(((theirs - ours) % 64 // 4).ravel(), votes.ravel(), 16)
            zooms = (((theirs >> 6 & 63) - (ours >> 6 & 63)) // 4 + 8).clip(0, 15)
            zooms = np.bincount(zooms.ravel(), votes.ravel(), 16)
            score = min(
                (turns + np.roll(turns, 1) + np.roll(turns, -1)).max(), np.convolve(zooms, [1, 1, 1]).max()
            )
        scores.append(
            score / np.sqrt((len(image.words) + NORM_FLOOR) * (len(set(query.places)) + NORM_FLOOR))
        )
    return scores


def collection(random):
    counts = np.array([0, *random.integers(0, 150, 30)], np.uint32)
    images = [features(random, count) for count in counts]
    joined = Features(*map(np.concatenate, zip(*images, strict=True)))
    return images, invert(joined, np.cumsum([0, *counts.tolist()]), WORDS), counts


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "voting",
    [
        Voting(),
        Voting(geometry=False),
        Voting(burstiness=False, hamming=18),
        Voting(hamming=64, geometry=False),
    ],
)
def test_the_vote_equals_its_numpy_twin(seed, voting):
    random = np.random.default_rng(seed)
    images, inverted, counts = collection(random)
    query = in_reading_order(features(random, 240, repeats=3))
    idf = random.uniform(1, 4, WORDS).astype(np.float32)[query.words]
    np.testing.assert_allclose(
        vote(query, idf, inverted, counts, voting), vote_plainly(query, idf, images, voting), rtol=1e-4
    )


def test_a_rows_score_depends_on_no_other_row():
    random = np.random.default_rng(0)
    images, inverted, counts = collection(random)
    query, idf = features(random, 240, repeats=3), np.ones(240, np.float32)
    alone = [
        vote(query, idf, invert(image, np.array([0, count]), WORDS), count[None], Voting())[0]
        for image, count in zip(images, counts, strict=True)
    ]
    assert vote(query, idf, inverted, counts, Voting()).tolist() == alone


@pytest.mark.parametrize("seed", range(5))
def test_nonsense_from_a_damaged_file_stays_within_the_arrays(seed):
    random = np.random.default_rng(seed)
    _, inverted, counts = collection(random)
    starts = random.integers(0, random.choice([3000, 2**32]), WORDS + 1, np.uint32)
    damaged = InvertedFile(
        starts, inverted.signatures, random.integers(0, 2**32, len(inverted.owners), np.uint32)
    )
    query = features(random, 90)
    query.words[::7] = 2**32 - 1
    assert np.isfinite(vote(query, np.ones(90, np.float32), damaged, counts, Voting())).all()
