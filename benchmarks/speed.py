"""Each kind of work beside its peer, in turn in one run: python -m benchmarks.speed [ROW...]

With `--baseline`, the interpreter of another install such as the last release, that is a peer too.
`--keep FOLDER --rounds 0` makes the rows' inputs and times nothing, so that a later run is brief.
"""

import argparse
import json
import os
import shutil
import sys
import tempfile
import time
from functools import cached_property, partial
from itertools import islice, product
from pathlib import Path
from unittest.mock import patch

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as `boc` has it

import cv2
import numpy as np
from PIL import Image

from bagofcolors import Index
from bagofcolors.ranking.search import AUTO_EFFORT, SHORT_LIST
from benchmarks import crowds, edits, scans, synthetic
from benchmarks.timing import DATA, medians, peak_memory, report, run

OURS = sys.executable
PEERS = Path(__file__).with_name("peers.py")
# For ours and the peer alike. Page faults would otherwise nearly double the time of OpenCV's SIFT.
ALLOCATOR = {"MALLOC_TRIM_THRESHOLD_": str(1 << 30), "MALLOC_MMAP_THRESHOLD_": str(1 << 25)}
UKB, HOLIDAYS = (sorted((DATA / name).glob("*.jpg")) for name in ("ukb", "holidays"))
QUERIES = UKB[::25]
# These two run under any version.
FILL = """
import sys, numpy, bagofcolors
with bagofcolors.Index.open(sys.argv[1], create=True, features="color") as index:
    pictures = numpy.random.default_rng(0).integers(0, 256, (int(sys.argv[2]), 8, 8, 3), numpy.uint8)
    index.add_images(enumerate(pictures))
"""
PAGES = """
import inspect, statistics, sys, timeit, bagofcolors
with bagofcolors.Index.open(sys.argv[1]) as index:
    middle = int(sys.argv[2]) // 2
    (last,) = index.items(middle - 1, 1)
    place = {"after": last} if "after" in inspect.signature(index.items).parameters else {"offset": middle}
    print(statistics.median(timeit.repeat(lambda: list(index.items(limit=100, **place)), number=1, repeat=9)))
"""


def boc(python: str, *arguments: object) -> None:
    run(python, "-m", "bagofcolors", *arguments)


def copied(folder: Path, photos: list[Path]) -> Path:
    """A folder with copies of these photos."""
    if not folder.exists():
        folder.mkdir()
        for photo in photos:
            shutil.copy(photo, folder)
    return folder


class Rows:
    """A method a row: it makes its inputs, once, in the scratch folder, yields, and then times the work."""

    def __init__(self, scratch: Path, rounds: int, baseline: str | None, duplicates_among: list[int]) -> None:
        self.scratch, self.rounds, self.duplicates_among = scratch, rounds, duplicates_among
        self.pythons = {"ours": OURS} | ({"baseline": baseline} if baseline else {})

    def fresh_index(self, python: str, *arguments: object) -> None:
        shutil.rmtree(self.scratch / "fresh", ignore_errors=True)
        boc(python, "index", *arguments, "--db", self.scratch / "fresh")

    def collection(self, name: str, real: str | None, total: int = 0, features: str = "all") -> Index:
        """An index of one real folder, filled up to `total` with synthetic images."""
        index = Index.open(self.scratch / name, create=True, features=features)
        if not index.info().images:
            if real:
                index.add(DATA / real)
            if total:
                synthetic.fill(index, self.unrelated, total - index.info().images)
        return index

    @cached_property
    def unrelated(self) -> list:
        return synthetic.descriptions(self.collection("train", "train"))

    def index(self):
        folder, few = DATA / "ukb", copied(self.scratch / "few", UKB[:8])
        for photo in UKB:  # a warm-up that takes less than a round: the files, and then the programs
            photo.read_bytes()
        for python in self.pythons.values():
            self.fresh_index(python, few)
        run(OURS, PEERS, "sift", few)
        yield
        versions = {name: partial(self.fresh_index, python, folder) for name, python in self.pythons.items()}
        times = medians(self.rounds, False, **versions, peer=lambda: run(OURS, PEERS, "sift", folder))
        report("`boc index`, UKB", times["ours"], "`cv2.SIFT_create(1000)` alone", times["peer"], True)
        if "baseline" in times:
            report("`boc index`, UKB", times["ours"], "the baseline", times["baseline"], True)

    def many_queries(self):
        """Each query is a view of an object of which the index holds the three others."""
        queries = UKB[:800:4]
        folder = copied(self.scratch / "thousand", sorted({*UKB, *HOLIDAYS[:200]} - {*queries}))
        searches = {}
        for name, python in self.pythons.items():
            if not (db := self.scratch / f"thousand-{name}").exists():
                boc(python, "index", folder, "--db", db)
            boc(python, "search", *queries[:2], "--db", db)
            searches[name] = partial(boc, python, "search", *queries, "--db", db)
        yield
        times = medians(self.rounds, False, **searches)
        report(
            "`boc search`, 200 queries among 1,000", times["ours"], "the baseline", times["baseline"], True
        )

    def pages(self):
        """A page from the middle: after an item or, in a version that cannot do that, by offset."""
        sizes = 10_000, 100_000
        for size in sizes:
            if not (ours := self.scratch / f"pages{size}-ours").exists():
                run(self.pythons["baseline"], "-c", FILL, self.scratch / f"pages{size}-baseline", size)
                shutil.copytree(self.scratch / f"pages{size}-baseline", ours)
                with Index.open(ours) as index:  # a write brings it to this version's format
                    index.add_images([("last", np.zeros((8, 8, 3), np.uint8))])
        yield
        for size in sizes:
            ours, theirs = (
                json.loads(run(python, "-c", PAGES, self.scratch / f"pages{size}-{name}", size))
                for name, python in self.pythons.items()
            )
            report(f"A page of 100 `items()` among {size:,}", ours, "the baseline", theirs, True)

    def color_index(self):
        folder, photos = self.scratch / "12mp", sorted((DATA / "train").glob("*.jpg"))
        if not folder.exists():
            folder.mkdir()
            for number in range(25):
                tiles = [Image.open(path).convert("RGB") for path in photos[64 * number : 64 * number + 64]]
                data = edits.jpeg(edits.mosaic(tiles, 8, (500, 375)), 92)
                for copy in range(16):  # a byte after the end marker makes each file a content of its own
                    (folder / f"{number}-{copy}.jpg").write_bytes(data + bytes([copy]))
        yield
        times = medians(
            self.rounds,
            ours=lambda: self.fresh_index(OURS, folder, "--features", "color"),
            decode=lambda: run(OURS, PEERS, "decode", folder),
        )
        work = "`boc index --features color`, 400 JPEGs of 12 MP"
        report(work, times["ours"], "a bare 1/8-scale decode", times["decode"])

    def color_scan(self):
        index = self.collection("million", None, 1_000_000, "color")
        yield
        scans.race_faiss(index, [path for path in HOLIDAYS if path.stem.endswith("00")][::5], self.rounds)

    def vote(self):
        index = self.collection("large", "ukb", 100_000)
        yield
        scans.race_memory(index, QUERIES, self.rounds)

    def query(self):
        index = self.collection("large", "ukb", 100_000)
        keypoints = AUTO_EFFORT * index.model.settings.keypoints
        queries = [path.read_bytes() + b"\0" for path in QUERIES]  # so that no stored features can be reused
        cv2.setNumThreads(1)

        def describe(data: bytes) -> None:
            grey = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_GRAYSCALE)
            cv2.SIFT_create(keypoints).detectAndCompute(grey, None)

        yield
        times = medians(
            self.rounds,
            ours=lambda: list(map(index.search, queries)),
            peer=lambda: list(map(describe, queries)),
        )
        ours, theirs = (times[name] / len(queries) for name in ("ours", "peer"))
        report("`auto` query among 100,000", ours, f"`cv2.SIFT_create({keypoints})` of the query", theirs)

    def short_list(self):
        photos = [str(path.resolve()) for path in UKB]
        indexes = [self.collection("ukb", "ukb"), self.collection("large", "ukb", 100_000)]
        yield
        for index in indexes:
            reached = scored = 0
            for number in range(0, len(photos), 9):
                group = set(photos[number // 4 * 4 :][:4])
                listed = {
                    hit.path
                    for method in ("color", "local")
                    for hit in index.search(photos[number], SHORT_LIST, method=method)
                }
                reached += len(group & listed) - 1
                scored += len(group & {hit.path for hit in index.search(photos[number], 4)})
            count = len(photos[::9])
            print(
                f"Among {index.info().images:,}: {reached / 3 / count:.1%} of the other views reach the "
                f"short list; UKB score {scored / count:.3f}"
            )

    def start_up(self):
        db = self.collection("ukb", "ukb").path
        yield
        times = medians(
            3 * self.rounds,
            ours=lambda: boc(OURS, "search", QUERIES[1], "--db", db),
            peer=lambda: run(OURS, PEERS, "kernel"),
        )
        report(
            "`boc search`, whole process",
            times["ours"],
            "importing cv2, calling a cached kernel",
            times["peer"],
        )

    def duplicates(self):
        """On real pixels, so that indexing them is measured too: mosaics of crops, a tenth of them copies."""
        folders = {count: self.scratch / f"photos{count}" for count in self.duplicates_among}
        for count, folder in folders.items():
            if not folder.exists():
                synthetic.draw_photos(folder, count, sorted((DATA / "train").glob("*.jpg")))
        yield
        for count, folder in folders.items():
            listing = partial(boc, OURS, "duplicates", "--db", self.scratch / "fresh")
            indexing = partial(self.fresh_index, OURS, folder)
            times = medians(1, False, index=indexing, first=listing, second=listing)
            for turn in ("first", "second"):
                work = f"`boc duplicates` among {count:,}, the {turn} time"
                report(work, times[turn], "indexing them", times["index"])
            self._ten_more(folder, count, times["first"])

    def _ten_more(self, folder: Path, count: int, first: float) -> None:
        """Five new photos and five copies of old ones; the groups must be those of a run from scratch."""
        db, more = self.scratch / "fresh", copied(self.scratch / f"more{count}", UKB[:20:4])
        for photo in sorted(folder.iterdir())[1 :: count // 5][:5]:
            edits.scaled(Image.open(photo), 0.7).save(more / photo.name, quality=80)
        boc(OURS, "index", more, "--db", db)
        listings = []

        def listing() -> None:
            listings.append(run(OURS, "-m", "bagofcolors", "duplicates", "--json", "--db", db))

        later = medians(1, False, later=listing)["later"]
        report(f"`boc duplicates` after adding 10 photos to {count:,}", later, "the first time", first)
        (db / "duplicates.sqlite").unlink()
        listing()
        print(f"Its groups {'are' if listings[0] == listings[1] else 'ARE NOT'} those of a run from scratch")

    def crowds(self):
        sizes = 50, 500
        for kind, size in product(crowds.KINDS, sizes):
            if not (folder := self.scratch / f"{kind}{size}").exists():
                crowds.draw(folder, kind, size, HOLIDAYS[2])
        yield
        for kind in crowds.KINDS:
            times, peaks = [], []
            for size in sizes:
                self.fresh_index(OURS, self.scratch / f"{kind}{size}")
                start = time.perf_counter()
                peaks.append(peak_memory("duplicates", "--db", self.scratch / "fresh"))
                times.append(time.perf_counter() - start)
            report(f"`boc duplicates` of 500 {kind}", times[1], "50 of them", times[0])
            with Index.open(self.scratch / "fresh") as index:
                groups = index.duplicates()
            removable = sum(member.removable for group in groups for member in group.members)
            print(f"{peaks[1]:.0f} MiB, {peaks[0]:.0f} for 50; {len(groups)} groups, {removable} removable")

    def first_run(self):
        """A newcomer's first four commands, with no kernel in the cache."""
        folder, db = copied(self.scratch / "twenty", UKB[:20]), ("--db", self.scratch / "fresh")

        def commands(python: str) -> None:
            with tempfile.TemporaryDirectory() as cache, patch.dict(os.environ, NUMBA_CACHE_DIR=cache):
                self.fresh_index(python, folder)
                boc(python, "search", UKB[1], *db)
                boc(python, "search", "--colors", "red", *db)
                boc(python, "duplicates", *db)

        yield
        times = medians(
            self.rounds, False, **{name: partial(commands, one) for name, one in self.pythons.items()}
        )
        report("The first four commands", times["ours"], "the baseline", times["baseline"])


ROWS = [
    "index",
    "color_index",
    "color_scan",
    "vote",
    "query",
    "short_list",
    "start_up",
    "duplicates",
    "crowds",
]
BASELINE_ROWS = ["many_queries", "pages", "first_run"]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"of {', '.join(ROWS + BASELINE_ROWS)}")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--baseline", metavar="PYTHON", help=f"needed by {' and '.join(BASELINE_ROWS)}")
    parser.add_argument(
        "--keep", type=Path, help="a folder in which the inputs (12 GB) stay for the next run"
    )
    parser.add_argument(
        "--photos", type=int, nargs="+", default=[2000, 20_000], help="for the row duplicates"
    )
    arguments = parser.parse_args()
    possible = ROWS + (BASELINE_ROWS if arguments.baseline else [])
    if unknown := set(arguments.rows) - set(possible):
        parser.error(f"{', '.join(unknown)}: no such row, or one that needs --baseline")
    if not ALLOCATOR.items() <= os.environ.items():  # glibc reads these only at the start
        os.execve(sys.executable, sys.orig_argv, os.environ | ALLOCATOR)
    with tempfile.TemporaryDirectory() as temporary:
        scratch = arguments.keep or Path(temporary)
        scratch.mkdir(parents=True, exist_ok=True)
        rows = Rows(scratch, arguments.rounds, arguments.baseline, arguments.photos)
        for name in arguments.rows or possible:
            list(islice(getattr(rows, name)(), None if arguments.rounds else 1))


if __name__ == "__main__":
    main()
