"""Experiments on the local signature."""

from collections.abc import Iterator
from dataclasses import replace

from bagofcolors import Voting

from .albums import Album, readable
from .bench import Bench, shuffled_files
from .results import Row

# The paper's voting. Its threshold is unknown, so this keeps the product's; `thresholds` tries others.
PLAIN = Voting(assignments=1, burstiness=False, geometry=False)
BAG_OF_WORDS = replace(PLAIN, hamming=64)
SIFT, LBOC, COLOR = "SIFT, 64 bits", "LBoC, 48 + 16 bits", "Colour, 64 bits"
COLOR_BITS = {SIFT: 0, LBOC: 16, COLOR: 64}
FIRST_DISTRACTORS = 250


def signatures(bench: Bench) -> Iterator[Row]:
    yield Row("BoC, global", bench.score(bench.base))
    yield Row("Bag of words", bench.score(bench.models.with_bits(0), voting=BAG_OF_WORDS))
    for label, bits in COLOR_BITS.items():
        yield Row(label, bench.score(bench.models.with_bits(bits), voting=PLAIN))


def color_sift(bench: Bench) -> Iterator[Row]:
    for label, descriptor, bits in (
        (SIFT, "sift", 0),
        ("Colour SIFT, 64 bits", "opponent", 0),
        (LBOC, "sift", 16),
    ):
        yield Row(label, bench.score(bench.models.from_few(descriptor, bits), voting=PLAIN))


def bits(bench: Bench) -> Iterator[Row]:
    for count in (0, 8, 16, 24, 32, 48, 64):
        yield Row("LBoC", bench.score(bench.models.with_bits(count), voting=PLAIN), count)


def features(bench: Bench) -> Iterator[Row]:
    for label, bits in COLOR_BITS.items():
        for share in (10, 4, 2, 1):
            keypoints = bench.base.settings.keypoints // share
            yield Row(label, bench.score(bench.models.with_bits(bits, keypoints), voting=PLAIN), keypoints)


def thresholds(bench: Bench) -> Iterator[Row]:
    for label, bits in COLOR_BITS.items():
        for limit in (12, 16, 20, 24, 28):
            voting = replace(PLAIN, hamming=limit)
            yield Row(label, bench.score(bench.models.with_bits(bits), voting=voting), limit)


def improvements(bench: Bench) -> Iterator[Row]:
    for label in (SIFT, LBOC):
        model = bench.models.with_bits(COLOR_BITS[label])
        for step, voting in (
            ("", PLAIN),
            (" + weak geometry", replace(PLAIN, geometry=True)),
            (" + weak geometry, burstiness", Voting(assignments=1)),
            (" + weak geometry, burstiness, 3 words", Voting()),
        ):
            yield Row(label + step, bench.score(model, voting=voting))


def distractors(bench: Bench) -> Iterator[Row]:
    """Each step doubles them, and is a segment of its own."""
    files = readable(shuffled_files(bench.distractors))
    sift, lboc = (bench.models.with_bits(COLOR_BITS[label]) for label in (SIFT, LBOC))
    held, count = {sift: [], lboc: []}, 0
    while True:
        for label, model, voting in (
            ("BoC, global", lboc, None),
            ("Bag of words", sift, BAG_OF_WORDS),
            (SIFT, sift, PLAIN),
            (LBOC, lboc, PLAIN),
        ):
            yield Row(
                label, {name: bench.score_set(name, model, voting, held[model]) for name in bench.sets}, count
            )
        if count == len(files):
            return
        album = Album(files[count : max(2 * count, FIRST_DISTRACTORS)])
        for model, segment in zip(held, bench.segments.streamed(album, list(held)), strict=True):
            held[model].append((album, segment))
        vars(album).pop("small", None)  # 50 KB a photo, and not needed again
        count += len(album)
