"""Fit the weights that decide `verified`: python -m benchmarks.fit_verifier [--cache FOLDER] [--write]

It prints how many pairs of each kind are verified. No pair with a photo of an odd group takes part in the
fit. A garment's group is its place in the sorted list of files.
"""

import argparse
import csv
import pickle
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bagofcolors.core.arrays import Floats, Integers
from bagofcolors.core.options import Voting
from bagofcolors.features.description import Description, Features
from bagofcolors.matching.measurements import Measurements, Side
from bagofcolors.ranking.verdicts import RULES, decide
from bagofcolors.ranking.verifier import Verifier, cues
from bagofcolors.scoring.inverted import invert
from bagofcolors.scoring.votes import vote
from benchmarks.timing import DATA
from benchmarks.verifier_pairs import COPY, MAKERS, OTHER, VIEW, asked, group_of, model, stored

RIVALS = 16  # of each query: the pictures with the most votes, which a search would try to verify
UNITS, STEPS, DECAY = 16, 1500, 1.2e-3
COSTS = np.array([4.0, 1.0, 3.0])  # of confirming another subject, of missing a view, and of missing a copy
# Most other subjects here differ in colour, but in a shop's photos they do not. So each is shown again with
# the colours of a true view, at this weight, and colour alone confirms nothing.
LOOKALIKE_WEIGHT = 0.2
SURE_INLIERS = 6  # with fewer, the transform between two true views may itself be chance


class Row(NamedTuple):
    kind: str
    label: int
    query: int
    fitted: bool
    measured: Measurements | None  # None with too few inliers to be judged


def measure(side: Side, other: Description) -> Measurements | None:
    alignment, pairs = side.align(other)
    return side.measure(other, alignment, pairs) if alignment.inliers >= RULES.fewest_inliers else None


def rivals_among(images: list[Description]) -> Callable[[Description], list[int]]:
    counts = np.array([len(image.features.words) for image in images], np.uint32)
    features = Features(*map(np.concatenate, zip(*(image.features for image in images), strict=True)))
    inverted = invert(
        features, np.concatenate([[0], np.cumsum(counts, dtype=np.int64)]), model().settings.words
    )
    idf = np.log1p(len(images) / (np.diff(inverted.starts) + 1.0))

    def rivals(query: Description) -> list[int]:
        votes = vote(query.features, idf[query.features.words], inverted, counts, Voting())
        return np.argsort(-votes, kind="stable")[:RIVALS].tolist()

    return rivals


class Rows:
    """Measures every pair, keeping descriptions in a folder, since they are most of the cost."""

    def __init__(self, cache: Path) -> None:
        self.cache = cache

    def _kept(self, name: str, compute: Callable):
        path = self.cache / f"{name}.pkl"
        if not path.exists():
            path.write_bytes(pickle.dumps(compute()))
        return pickle.loads(path.read_bytes())

    def _described(self, name: str) -> dict[str, tuple[Description, Description]]:
        paths = sorted((DATA / name).rglob("*.jpg"))
        return self._kept(name, lambda: {str(path): (stored(path), asked(path)) for path in paths})

    def real(self, name: str) -> Iterator[Row]:
        described = self._described(name)
        paths, (images, queries) = list(map(Path, described)), zip(*described.values(), strict=True)
        grouped, rivals = name in ("ukb", "holidays"), rivals_among(images)
        groups = np.array([group_of(path) for path in paths] if grouped else _garment_groups(name, paths))
        for n, query in enumerate(queries):
            side = Side(query)
            for other in sorted({*rivals(query), *np.flatnonzero(groups == groups[n]).tolist()} - {n}):
                label = VIEW if groups[other] == groups[n] else OTHER
                kind = f"{name}, {('even', 'odd')[groups[n] % 2]}" if name != "clothes" else name
                fitted = groups[n] % 2 == groups[other] % 2 == 0 or name == "clothes"
                yield Row(kind, label, n, bool(fitted), measure(side, images[other]))

    def made(self) -> Iterator[Row]:
        pairs = []
        for seed, (maker, count) in enumerate(MAKERS.items()):
            pairs += self._kept(f"made.{maker.__name__}", partial(_make, maker, seed, count))
        # What a query matches by chance: photos that nothing was made from, and other templates' documents.
        unused = sorted((DATA / "train").glob("*.jpg"))[1000:1400]
        strangers = self._kept("strangers", lambda: list(map(stored, unused)))
        strangers += [image for kind, _, _, image in pairs if kind == "document"]
        rivals = rivals_among(strangers)
        for n, (kind, label, query, image) in enumerate(pairs):
            side = Side(query)
            yield Row(kind, label, n, True, measure(side, image))
            for other in rivals(query)[:4]:
                if strangers[other] is not image:
                    yield Row("chance", OTHER, n, True, measure(side, strangers[other]))


def _make(maker: Callable, seed: int, count: int) -> list[tuple]:
    return [tuple(pair) for n in range(count) for pair in maker(np.random.default_rng([seed, n]))]


def _garment_groups(name: str, paths: list[Path]) -> list[int]:
    """Each is a group of its own, but for the pairs that are listed as the same garment, or as unsure."""
    groups = {f"{path.parent.name}/{path.name}": n for n, path in enumerate(paths)}
    if (listing := DATA / name / "pairs.csv").exists():
        for row in csv.DictReader(listing.read_text().splitlines()):
            if row["garment"] != "different":
                groups[row["second"]] = groups[row["first"]]
    return list(groups.values())


def examples(rows: list[Row], random: np.random.Generator) -> tuple[list[str], Floats, Integers, Floats]:
    """The cues' names; and for each example its cues, its label and its weight."""
    rows = [row for row in rows if row.fitted and row.measured]
    rows = [row for row in rows if row.label != VIEW or row.measured.alignment.inliers >= SURE_INLIERS]
    table, labels = [cues(row.measured) for row in rows], np.array([row.label for row in rows])
    names, values = list(table[0]), np.array([list(one.values()) for one in table])
    colors, lookalikes = [names.index("color"), names.index("subject_color")], values[labels == OTHER]
    views = random.choice(values[labels == VIEW], len(lookalikes))
    lookalikes[:, colors] = np.maximum(lookalikes[:, colors], views[:, colors])
    weights = np.append(np.ones(len(rows)), np.full(len(lookalikes), LOOKALIKE_WEIGHT)) / len(rows)
    return names, np.vstack([values, lookalikes]), np.append(labels, np.full(len(views), OTHER)), weights


def fit(rows: list[Row], seed: int = 0) -> Verifier:
    """Adam on the weighted cross-entropy of both outputs, with weight decay."""
    random = np.random.default_rng(seed)
    names, values, labels, weights = examples(rows, random)
    mean, deviation = values.mean(axis=0), values.std(axis=0)
    inputs = np.column_stack([(values - mean) / deviation, np.ones(len(values))])
    targets = np.column_stack([labels != OTHER, labels == COPY])
    costs = np.column_stack([COSTS[labels] * weights, weights])
    layers = [random.normal(0, 0.1, shape) for shape in ((inputs.shape[1], UNITS), (UNITS + 1, 2))]
    means, squares = ([np.zeros_like(layer) for layer in layers] for _ in range(2))
    for step in range(STEPS):
        units = np.column_stack([np.tanh(inputs @ layers[0]), inputs[:, -1]])
        errors = costs * (1 / (1 + np.exp(-units @ layers[1])) - targets)
        back = (errors @ layers[1].T * (1 - units**2))[:, :-1]
        slopes = inputs.T @ back, units.T @ errors
        for layer, slope, first, second in zip(layers, slopes, means, squares, strict=True):
            slope[:-1] += DECAY * layer[:-1]
            first += 0.1 * (slope - first)
            second += 0.01 * (slope**2 - second)
            layer -= 0.03 * (1 - step / STEPS) * first / (np.sqrt(second) + 1e-8)
    hidden = layers[0][:-1] / deviation[:, None]
    return Verifier(names, np.vstack([hidden, layers[0][-1] - mean @ hidden]), layers[1])


def report(rows: list[Row], verifier: Verifier) -> None:
    print("| Pairs | Of the same subject, verified | Queries that verify another subject |\n|---|---|---|")
    for kind in dict.fromkeys(row.kind for row in rows):
        own = [row for row in rows if row.kind == kind]
        passed = [row for row in own if row.measured and decide(row.measured, verifier=verifier).verified]
        same, kept = (sum(row.label != OTHER for row in some) for some in (own, passed))
        asked, misled = (len({row.query for row in some if row.label == OTHER}) for some in (own, passed))
        cells = (f"{a / b:.1%} of {b}" if b else "" for a, b in ((kept, same), (misled, asked)))
        print(f"| {kind} | {' | '.join(cells)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--cache", type=Path, help="a folder of your own that keeps descriptions between runs"
    )
    parser.add_argument("--write", action="store_true", help="replace the package's weights")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        source = Rows(arguments.cache or Path(scratch))
        source.cache.mkdir(parents=True, exist_ok=True)
        rows = [row for name in ("ukb", "holidays", "clothes", "garments") for row in source.real(name)]
        rows += source.made()
    verifier = fit(rows)
    report(rows, verifier)
    if arguments.write:
        verifier.save()


if __name__ == "__main__":
    main()
