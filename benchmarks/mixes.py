"""Whether a mix finds all its colours, and how fast: python -m benchmarks.mixes

A picture has a colour if that colour alone scores 0.05. To compare with another release, run this with
that release's Python too.
"""

import tempfile
from functools import partial
from itertools import permutations
from statistics import fmean

import numpy as np

from bagofcolors import Index
from bagofcolors.colors.matching import ColorMatcher
from bagofcolors.colors.typed import parse_colors
from benchmarks.timing import DATA, medians

NAMES = "black white grey red orange yellow green blue purple pink brown beige navy"
LEAST_SHARE, TOP = 0.05, 10
ROWS = 500_000


def accuracy(index: Index) -> None:
    everything = index.info().images
    having = {
        name: {hit.path for hit in index.search_colors(name, everything) if hit.score >= LEAST_SHARE}
        for name in NAMES.split()
    }
    both = {pair: having[pair[0]] & having[pair[1]] for pair in permutations(having, 2)}
    print("| Weights | Mixes that ten pictures have | Of the top 10, with both colours |\n|---|---|---|")
    for share in (50, 60, 80):
        right = [
            fmean(hit.path in paths for hit in index.search_colors({first: share, second: 100 - share}, TOP))
            for (first, second), paths in both.items()
            if len(paths) >= TOP
        ]
        print(f"| {share}:{100 - share} | {len(right)} | {fmean(right):.1%} |")


def speed(index: Index) -> None:
    palette = index.model.palette
    counts = np.random.default_rng(0).integers(0, 128, (ROWS, len(palette)), np.uint16)
    scans = {
        mix: partial(ColorMatcher(parse_colors(mix), palette), counts) for mix in ("red", "black:60,red:40")
    }
    for mix, time in medians(9, **scans).items():
        print(f"Scoring {ROWS:,} rows for {mix}: {1000 * time:.0f} ms")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, Index.open(folder, create=True, features="color") as index:
        index.add(DATA / "garments", DATA / "clothes")
        accuracy(index)
        speed(index)


if __name__ == "__main__":
    main()
