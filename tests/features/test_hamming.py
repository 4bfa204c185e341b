from dataclasses import replace

import numpy as np
import pytest

from bagofcolors.features.hamming import DISC_SAMPLES, learn_embedding, local_histograms, sparse_projection
from bagofcolors.features.vocabulary import mirror

RANDOM = np.random.default_rng(0)
DESCRIPTORS = RANDOM.integers(0, 100, (400, 128), np.uint8)
HISTOGRAMS = RANDOM.integers(0, 20, (400, 64), np.uint8)
WORDS = np.arange(400, dtype=np.uint32) % 2 * 2  # 0 and 2; odd words are their mirror images


def learn(color_bits, histograms=HISTOGRAMS):
    return learn_embedding(DESCRIPTORS, histograms, WORDS, 6, color_bits, seed=0)


def bits_of(signatures):
    return signatures[:, None] >> np.arange(64, dtype=np.uint64) & 1


@pytest.mark.parametrize("colors", [8, 9, 12, 27, 64, 100, 125, 256, 2048])
def test_every_row_and_column_of_the_projection_sums_to_eight(colors):
    for seed in range(5):
        matrix = sparse_projection(colors, np.random.default_rng(seed))
        assert matrix.shape == (colors, colors) and matrix.max() == 1
        assert (matrix.sum(axis=0) == 8).all() and (matrix.sum(axis=1) == 8).all()


@pytest.mark.parametrize("colors", [68, 100, 256])
def test_no_colour_bit_repeats_another(colors):
    assert len(np.unique(sparse_projection(colors, np.random.default_rng(0))[:64], axis=0)) == 64


@pytest.mark.parametrize("color_bits", [0, 16, 64])
def test_components_are_a_rotation_of_sift_and_then_sums_of_colour_roots(color_bits):
    embedding = learn(color_bits)
    rotation = embedding.rotation
    np.testing.assert_allclose(rotation @ rotation.T, np.eye(64 - color_bits), atol=1e-5)
    colors = np.sqrt(HISTOGRAMS.astype(float))[:, embedding.color_rows].sum(axis=2)
    expected = np.hstack([DESCRIPTORS @ rotation.T, colors])
    np.testing.assert_allclose(embedding.project(DESCRIPTORS, HISTOGRAMS, WORDS), expected, atol=1e-3)


def test_each_bit_halves_each_words_features():
    histograms = HISTOGRAMS + 30 * WORDS[:, None].astype(np.uint8)  # one median for both would not
    bits = bits_of(learn(16, histograms).sign(DESCRIPTORS, histograms, WORDS))
    for word in (0, 2):
        np.testing.assert_allclose(bits[word == WORDS].mean(axis=0), 0.5, atol=0.03)


def test_a_word_that_training_never_saw_takes_the_medians_of_all():
    bits = bits_of(learn(16).sign(DESCRIPTORS, HISTOGRAMS, np.full(400, 4, np.uint32)))
    np.testing.assert_allclose(bits.mean(axis=0), 0.5, atol=0.03)


@pytest.mark.parametrize("count", [0, 2])
def test_a_component_equal_to_its_median_gives_no_bit(count):
    same = np.full_like(HISTOGRAMS, count)
    embedding = learn(64, same)
    assert not embedding.sign(DESCRIPTORS, same, WORDS).any()
    assert bits_of(embedding.sign(DESCRIPTORS, same + 1, WORDS)).all()


def test_bits_compare_components_and_medians_as_float16():
    embedding = learn(16)
    components = embedding.project(DESCRIPTORS, HISTOGRAMS, WORDS).astype(np.float16)
    steps = np.random.default_rng(1).integers(-1, 2, components.shape, np.int16)
    medians = (components.view(np.int16) + steps).view(np.float16)  # equal, or the next number either way
    words = 2 * np.arange(400, dtype=np.uint32)
    signatures = replace(embedding, medians=medians).sign(DESCRIPTORS, HISTOGRAMS, words)
    np.testing.assert_array_equal(bits_of(signatures), components > medians)


def test_colour_changes_only_the_high_bits():
    embedding = learn(16)
    before, after = (embedding.sign(DESCRIPTORS, each, WORDS) for each in (HISTOGRAMS, HISTOGRAMS[::-1]))
    assert bits_of(before ^ after).any(axis=0).tolist() == [False] * 48 + [True] * 16


def test_a_mirrored_feature_has_the_same_bits():
    embedding = learn(16)
    mirrored = embedding.sign(mirror(DESCRIPTORS), HISTOGRAMS, WORDS + 1)
    assert (mirrored == embedding.sign(DESCRIPTORS, HISTOGRAMS, WORDS)).all()


def test_local_colours_are_counted_evenly_in_a_disc_of_six_sigma():
    rows, columns = np.mgrid[:200, :300]
    labels = np.digitize(np.hypot(columns - 200, rows - 100), [30, 61]).astype(np.uint16)
    rings, corner = local_histograms(labels, np.float32([[200, 100, 10, 0], [0, 0, 10, 0]]), 3)
    np.testing.assert_allclose(rings, np.array([1 / 4, 3 / 4, 0]) * DISC_SAMPLES, atol=2)
    assert corner.tolist() == [0, 0, DISC_SAMPLES]
