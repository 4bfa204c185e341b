"""Large synthetic collections, made by mixing and perturbing the signatures of real photos."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from bagofcolors import Index
from bagofcolors.channels.registry import open_channels
from bagofcolors.core.threads import in_order
from bagofcolors.features.description import Description, Features
from bagofcolors.ranking.corpus import Corpus, segment_of
from bagofcolors.store import merging
from bagofcolors.store.segment import DIGEST_BYTES, Segment
from benchmarks import edits

BATCH = 2000
FLIPPED_SHARE = 3  # a bit flips where this many random bits are all set: one in eight


def descriptions(index: Index) -> list[Description]:
    with index._folder.reading() as (_, snapshot):
        return list(map(Corpus(snapshot).description, sorted(snapshot.refs(), key=snapshot.digest)))


def mixed_counts(real: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """Each row is mostly one photo and partly another, with every colour's count jittered."""
    first, second = (real[random.integers(len(real), size=count)].astype(np.float32) for _ in range(2))
    share = random.uniform(0, 0.7, (count, 1)).astype(np.float32) ** 4
    mixed = (first + share * (second - first)) * np.exp(0.5 * random.standard_normal(first.shape, np.float32))
    return np.rint(mixed * 16384 / mixed.sum(axis=1, keepdims=True)).astype(np.uint16)


def mixed_features(pool: Features, count: int, random: np.random.Generator) -> Features:
    """Real features from all over the pool, with their words kept and an eighth of their bits flipped."""
    words, signatures, places = pool.take(random.integers(len(pool.words), size=count))
    flips = np.bitwise_and.reduce(random.integers(0, 2**64, (FLIPPED_SHARE, count), np.uint64))
    return Features(words, signatures ^ flips, places).by_word()


def fill(index: Index, real: list[Description], count: int, seed: int = 0) -> None:
    """Add `count` synthetic images, in segments as large as indexing makes them."""
    random, local = np.random.default_rng(seed), index.features == "all"
    counts = np.array([image.counts for image in real])
    pool = Features(*map(np.concatenate, zip(*(image.features for image in real), strict=True)))
    waiting, size = [], 0
    for start in range(0, count, BATCH):
        images = []
        for row in mixed_counts(counts, min(BATCH, count - start), random):
            like, other = (real[n] for n in random.integers(len(real), size=2))
            features = mixed_features(pool, len(like.features.words), random) if local else like.features
            grey = like.grey // 2 + np.roll(other.grey, random.integers(32, size=2), (0, 1)) // 2
            images.append(replace(like, counts=row, grey=grey, features=features, captured=0))
        digests = [random.bytes(DIGEST_BYTES) for _ in images]
        waiting.append(segment_of(digests, images, index.model, local))
        batch_size = _bytes(waiting[-1]) * (1.65 if local else 1)
        size += batch_size
        if size + batch_size > merging.MOST_BYTES or start + BATCH >= count:
            _commit(index, waiting)
            waiting, size = [], 0


def draw_photos(folder: Path, count: int, sources: list[Path]) -> None:
    """640×480 JPEGs of twelve warped pieces of real photos; every tenth is a copy of the one before."""
    folder.mkdir()
    photos = [np.asarray(Image.open(path).convert("RGB").resize((480, 360))) for path in sources]

    def draw(first: int) -> None:
        random = np.random.default_rng(first)
        for number in range(first, first + 9):
            warps = np.concatenate(
                [np.eye(2) + random.uniform(-0.4, 0.4, (12, 2, 2)), random.uniform(0, 200, (12, 2, 1))],
                axis=2,
            )
            flags = {"flags": cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, "borderMode": cv2.BORDER_REFLECT}
            pieces = [
                cv2.warpAffine(photos[random.integers(len(photos))], warp, (160, 160), **flags)
                for warp in warps
            ]
            image = Image.fromarray(np.vstack([np.hstack(pieces[row : row + 4]) for row in (0, 4, 8)]))
            image.save(folder / f"{number}.jpg", quality=85)
        edit = list(edits.COPY_EDITS.values())[first // 10 % len(edits.COPY_EDITS)]
        (folder / f"{first + 9}.jpg").write_bytes(edit(image, random).data)

    list(in_order(draw, range(0, count, 10)))


def _bytes(segment: Segment) -> int:
    layers = [segment.images, *(layer for own in segment.layers.values() for layer in own)]
    return sum(array.nbytes for layer in layers for array in layer.arrays.values())


def _commit(index: Index, segments: list[Segment]) -> None:
    folder = index._folder
    sources = [(segment, np.arange(len(segment))) for segment in segments]
    with folder.writing() as catalog:
        written = merging.merge(sources, open_channels(catalog.channels(), index.model), folder.segments)
        with catalog.transaction():
            for digest in sorted(written.digests):
                catalog.put_image(f"synthetic {digest.hex()}", 0, digest)
            catalog.add_segment(written)
