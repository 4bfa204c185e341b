"""Run the paper's experiments, and write their tables and plots.

Example: python -m benchmarks.paper data --out paper --only weighting bits
"""

import argparse
import sys
import time
from pathlib import Path

from bagofcolors import BocError, Model

from . import results
from .bench import Bench, Limits
from .cache import Cache
from .plots import plot_palettes
from .report import EXPERIMENTS, write_report

PAGE = Path(__file__).parents[2] / "docs" / "paper.md"


def parse(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks.paper", description=__doc__)
    add, limits = parser.add_argument, Limits()
    add("data", type=Path, metavar="DATA_FOLDER", help="holds holidays/, ukb/ and train/ (unrelated photos)")
    add("--out", type=Path, required=True, metavar="FOLDER", help="for the report, its plots and the cache")
    add("--only", nargs="*", choices=EXPERIMENTS, metavar="NAME", help=f"of {', '.join(EXPERIMENTS)}")
    add("--distractors", type=Path, metavar="FOLDER", help="by default train/")
    add("--model", type=Path, metavar="FILE", help="gives the local experiments their palette and vocabulary")
    add("--training-photos", type=int, default=limits.training_photos, metavar="N", help="for color_sift")
    add("--emd-queries", type=int, default=limits.emd_queries, metavar="N", help="of each set")
    add("--docs", action="store_true", help="also renew the tables and plots of docs/paper.md")
    arguments = parser.parse_args(words)
    if min(arguments.training_photos, arguments.emd_queries) < 1:
        parser.error("--training-photos and --emd-queries must be at least 1")
    if arguments.distractors and not arguments.distractors.is_dir():  # better to know before the work
        parser.error(f"there is no folder {arguments.distractors}")
    return arguments


def main(arguments: argparse.Namespace) -> None:
    out, data, base = arguments.out, arguments.data, Model.load(arguments.model)
    if not base.settings.words:
        raise BocError("That model is colour-only; give --model one with words.")
    limits = Limits(arguments.training_photos, arguments.emd_queries)
    bench = Bench(data, arguments.distractors or data / "train", base, Cache(out / "cache"), limits)
    waiting = [name for name in EXPERIMENTS if not results.load(out, name)]  # by an earlier sitting
    for name in waiting if arguments.only is None else arguments.only:
        print(f"{name}: ", end="", file=sys.stderr, flush=True)
        start = time.process_time()
        results.save(out, name, list(EXPERIMENTS[name].run(bench)))
        if name == "sizes":
            palettes = {size: bench.models.with_colors(colors=size).palette for size in (16, 32, 64)}
            plot_palettes(palettes, out / "paper-swatches.png")
        print(f"{time.process_time() - start:.0f} CPU-seconds", file=sys.stderr)
    write_report(out, PAGE if arguments.docs else None)
    print(out / "report.md")


if __name__ == "__main__":
    try:
        main(parse(sys.argv[1:]))
    except BocError as error:
        sys.exit(str(error))
