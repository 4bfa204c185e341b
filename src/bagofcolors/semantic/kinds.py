"""Leaning a picture's vector towards the kind of thing that it shows.

The cosine of two pictures also measures their backdrops and their light. A word has neither. So the picture
is named, by the model's own softmax over some hundreds of everyday nouns, and those nouns' vectors are added
to its own. Only the query changes, so stored vectors and their scan stay as they are.
"""

from functools import cache
from pathlib import Path

import numpy as np

from bagofcolors.core.arrays import Floats
from bagofcolors.semantic.codes import decode
from bagofcolors.semantic.source import DEFAULT, ModelSource

NOUNS = Path(__file__).with_name("nouns.npy")  # the default model's codes, from benchmarks/embed_nouns.py
SHARPNESS = 100.0  # nats for each unit of cosine; about the scale that the model was trained with
LEANING = 0.5  # of the nouns beside the picture; more than this misleads where no noun names the thing


def toward_its_kind(vector: Floats, source: ModelSource) -> Floats:
    """Both vectors are rotated as the stored ones are. Another model has no nouns, and keeps its own."""
    if source.digest != DEFAULT.digest:
        return vector
    picture, nouns = _unit(vector), _nouns()
    nats = SHARPNESS * (nouns @ picture)
    return _unit(picture + LEANING * _unit(np.exp(nats - nats.max()) @ nouns))


@cache
def _nouns() -> Floats:
    """Less their mean, which says only that they are words."""
    vectors = _unit(decode(np.load(NOUNS)).astype(np.float32))
    return np.asarray(vectors - vectors.mean(axis=0))


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True), np.float32)
