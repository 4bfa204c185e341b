import numpy as np
import pytest

from bagofcolors.features.vocabulary import ASSIGNMENT_RATIO, PROBES, Vocabulary, learn_vocabulary, mirror


def squared(descriptor, centres):
    """Distances to each centre and then to its mirror image, interleaved as the words are."""
    both = np.stack([centres, mirror(centres)], axis=-2).astype(np.int64)
    return ((both - descriptor) ** 2).sum(axis=-1)


def assign_plainly(vocabulary, descriptors, most):
    pairs = []
    for number, descriptor in enumerate(descriptors):
        probed = np.argsort(squared(descriptor, vocabulary.cells).ravel(), kind="stable")[:PROBES]
        distances = squared(descriptor, vocabulary.centres).astype(float)
        allowed = np.zeros((len(vocabulary.cells), 1, 2), bool)
        allowed[probed // 2, 0, probed % 2] = True
        distances = np.where(allowed, distances, np.inf).ravel()
        nearest = np.argsort(distances, kind="stable")[:most]
        pairs += [
            (number, word) for word in nearest if distances[word] <= ASSIGNMENT_RATIO**2 * distances.min()
        ]
    return pairs


@pytest.mark.parametrize(
    ("cells", "per_cell", "length", "most"),
    [(1, 1, 128, 3), (5, 7, 128, 1), (4, 9, 384, 3), (70, 130, 128, 5)],
)
def test_assignment_equals_its_numpy_twin(cells, per_cell, length, most):
    random = np.random.default_rng(cells)
    shapes = (cells, length), (cells, per_cell, length), (40, length)
    *arrays, descriptors = (random.integers(0, 256, shape, np.uint8) for shape in shapes)
    vocabulary = Vocabulary(*arrays)
    assert list(zip(*vocabulary.assign(descriptors, most), strict=True)) == assign_plainly(
        vocabulary, descriptors, most
    )


def test_a_mirrored_descriptor_gets_the_twin_word():
    descriptors = np.random.default_rng(0).integers(0, 100, (2000, 128), np.uint8)
    vocabulary = learn_vocabulary(descriptors, 48, seed=0)
    words = vocabulary.assign(descriptors)[1]
    assert len(set(words)) > 40
    assert (vocabulary.assign(mirror(descriptors))[1] == words ^ 1).mean() > 0.995  # all but exact ties
