"""Learning a model from photos, in memory that does not grow with their number."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, Protocol, TypeVar

import numpy as np

from bagofcolors.core.arrays import Array, Bytes, Integers
from bagofcolors.core.errors import BocError
from bagofcolors.core.options import Settings
from bagofcolors.features import histogram
from bagofcolors.features.extraction import Patches, find_patches
from bagofcolors.features.hamming import learn_embedding
from bagofcolors.features.model import Model
from bagofcolors.features.palette import BLOCK, BLOCKS_ACROSS, Palette, block_colors, cluster_colors
from bagofcolors.features.vocabulary import Vocabulary, learn_vocabulary
from bagofcolors.features.weighting import color_idf
from bagofcolors.images.decode import Picture

MOST_PHOTOS = 10_000
MOST_PATCHES = 2_500_000  # 384 bytes each with the default settings
PATCHES_PER_WORD = 8
SAMPLES_PER_COLOR = 8
Result = TypeVar("Result")


class Photos(Protocol):
    """Training photos that can be gone through again and again, in one order."""

    def __len__(self) -> int: ...

    def map(self, stage: str, area: int, work: Callable[[int, Picture], Result]) -> Iterable[Result]:
        """`work(number, picture)` for each readable photo, decoded to `area` pixels."""


def train(photos: Photos, settings: Settings, seed: int) -> Model:
    _require_photos(len(photos), len(photos) * settings.keypoints * 1.5, settings)
    model = train_colors(photos, settings, seed)
    if not settings.words:
        return model
    patches = sample_patches(photos, model.palette, settings, seed)
    _require_photos(len(photos), len(patches.places), settings)
    vocabulary = learn_vocabulary(patches.descriptors, settings.words, seed)
    return add_local(model, settings, vocabulary, patches, assign_all(vocabulary, patches.descriptors), seed)


def sample_colors(photos: Photos, seed: int) -> Bytes:
    """The (n, 3) colours of every photo's blocks. Any palette can be learned from the same ones."""

    def sample(number: int, picture: Picture) -> Bytes:
        return block_colors(picture.pixels, np.random.default_rng([seed, number]))

    samples = photos.map("Sampling colours", 4 * (BLOCK * BLOCKS_ACROSS) ** 2, sample)
    return np.concatenate([np.empty((0, 3), np.uint8), *samples])


def train_colors(photos: Photos, settings: Settings, seed: int, samples: Bytes | None = None) -> Model:
    """A colour-only model: the palette and its idf. `samples` saves calling `sample_colors` again."""

    def count(_number: int, picture: Picture) -> Array:
        return histogram.color_histogram(picture.pixels, palette, settings.stretch) > 0

    samples = sample_colors(photos, seed) if samples is None else samples
    _require_photos(len(samples) // BLOCKS_ACROSS**2, np.inf, settings)
    vivid = np.random.default_rng(seed).integers(0, 256, (round(settings.gamut * len(samples)), 3), np.uint8)
    palette = cluster_colors(np.concatenate([samples, vivid]), settings.colors, settings.palette, seed)
    idf = color_idf(np.array(list(photos.map("Counting colours", histogram.PIXELS, count))))
    return Model(
        replace(settings, words=0), {"palette": palette.lab, "table": palette.table, "color_idf": idf}
    )


def sample_patches(photos: Photos, palette: Palette, settings: Settings, seed: int) -> Patches:
    """An equal share of each photo's keypoints."""
    length = 128 if settings.descriptor == "sift" else 384
    wanted = min(MOST_PATCHES * 384 // (length + settings.colors), max(100 * settings.words, 100_000))
    share = max(1, min(wanted // len(photos), round(1.5 * settings.keypoints)))
    generous = replace(settings, keypoints=max(share, settings.keypoints))

    def sample(number: int, picture: Picture) -> list[Any]:
        patches = find_patches(picture, palette, generous)
        chosen = np.random.default_rng([seed, number]).permutation(len(patches.places))[:share]
        return [column[chosen] for column in patches]

    room, filled = share * len(photos), 0
    columns: tuple[Array, ...] = (
        np.empty(room, np.uint32),
        np.empty((room, length), np.uint8),
        np.empty((room, settings.colors), np.uint8),
    )
    for part in photos.map("Finding keypoints", settings.area, sample):
        for column, values in zip(columns, part, strict=True):
            column[filled : filled + len(values)] = values
        filled += len(part[0])
    return Patches(*(column[:filled] for column in columns))


def assign_all(vocabulary: Vocabulary, descriptors: Bytes) -> Integers:
    chunks = np.array_split(descriptors, len(descriptors) // 4096 + 1)
    return np.concatenate([vocabulary.assign(chunk)[1] for chunk in chunks])


def add_local(
    colors: Model, settings: Settings, vocabulary: Vocabulary, patches: Patches, words: Integers, seed: int
) -> Model:
    """Complete a colour-only model with a vocabulary, and an embedding learned from assigned patches."""
    embedding = learn_embedding(
        patches.descriptors, patches.histograms, words, settings.words, settings.color_bits, seed
    )
    pairs = np.bincount(words // 2, minlength=settings.words // 2) + 1
    local = {
        "cells": vocabulary.cells,
        "centres": vocabulary.centres,
        "word_shares": (pairs / pairs.sum() / 2).astype(np.float32),
        "rotation": embedding.rotation,
        "color_rows": embedding.color_rows,
        "medians": embedding.medians,
    }
    return Model(settings, colors.arrays | local)


def _require_photos(photos: int, patches: float, settings: Settings) -> None:
    needed = -(-SAMPLES_PER_COLOR * settings.colors // BLOCKS_ACROSS**2)
    wanted = min(PATCHES_PER_WORD * settings.words, MOST_PATCHES // 4)
    if patches < wanted:
        per_photo = max(patches / photos, 1) if photos else settings.keypoints
        needed = max(needed, int(np.ceil(wanted / per_photo)), photos + 1)
    if photos < needed:
        raise BocError(
            f"Learning {settings.colors} colours and {settings.words} words needs at least {needed} photos, "
            f"and there are {photos}; add photos, or ask for fewer with --words or --colors."
        )
