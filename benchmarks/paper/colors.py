"""Experiments on the global signature. What a row does not name is the default, with the paper's palette."""

from collections.abc import Iterator

from bagofcolors import Weighting
from bagofcolors.ranking.search import SHORT_LIST

from .bench import Bench
from .results import Row

SIZES = (16, 32, 64, 128, 256, 512, 1024, 2048)


def palettes(bench: Bench) -> Iterator[Row]:
    learn = bench.models.with_colors
    yield Row("Lab grid, 4×4×4", bench.score(learn(colors=64, palette="grid")))
    yield Row("Lab grid, 8×8×8", bench.score(learn(colors=512, palette="grid")))
    yield Row("Learned in Lab, 64", bench.score(learn(colors=64)))
    yield Row("Learned in Lab, 512", bench.score(learn(colors=512)))
    for kind, space in (("rgb", "RGB"), ("lab", "Lab")):
        yield Row(f"Learned in {space}, 256", bench.score(learn(colors=256, palette=kind)))
        own = {
            name: bench.score_set(name, learn(album, colors=256, palette=kind))
            for name, album in bench.albums.items()
        }
        yield Row(f"Learned in {space}, 256, on the collection", own)
    yield Row("The product's palette", bench.score(bench.base))


def weighting(bench: Bench) -> Iterator[Row]:
    stretched, unstretched = (bench.models.with_colors(stretch=stretch) for stretch in (True, False))
    plain = Weighting(power=1, clip=False, idf="none")
    root = Weighting(clip=False, idf="none")
    for label, model, choice in (
        ("Histogram", unstretched, plain),
        ("+ contrast stretch", stretched, plain),
        ("+ idf", stretched, Weighting(power=1, clip=False)),
        ("+ square root", stretched, Weighting(clip=False)),
        ("+ clipping (the default)", stretched, Weighting()),
        ("The default without the stretch", unstretched, Weighting()),
        ("Square root alone", unstretched, root),
        ("Stretch, square root", stretched, root),
        ("Stretch, square root, clipping (the authors' code)", stretched, Weighting(idf="none")),
        ("The same, then idf", stretched, Weighting(idf="last")),
        ("Stretch, idf, fourth root", stretched, Weighting(power=0.25, clip=False)),
    ):
        yield Row(label, bench.score(model, weighting=choice))
    unit_length = Weighting(clip=False, norm="l2")
    for metric in ("l1", "l2"):
        yield Row(
            f"Stretch, idf, square root, L2 norm; {metric.upper()} distance",
            bench.score(stretched, weighting=unit_length, metric=metric),
        )


def distances(bench: Bench) -> Iterator[Row]:
    names = {"l1": "L1", "l2": "L2", "chi2": "χ²", "js": "Jensen–Shannon", "intersection": "Intersection"}
    model = bench.models.with_colors()
    for metric, name in names.items():
        yield Row(name, bench.score(model, metric=metric))
    # A transport problem for each pair costs a thousand times an L1, so L1 gets the same short run.
    for metric, name in (("l1", "L1"), ("emd", "Earth mover's")):
        scores = bench.score(model, metric=metric, queries=bench.limits.emd_queries, depth=SHORT_LIST)
        yield Row(f"{name}, short run", scores)


def sizes(bench: Bench) -> Iterator[Row]:
    for colors in SIZES:
        yield Row("BoC", bench.score(bench.models.with_colors(colors=colors)), colors)
