"""Each speed target beside its peer, in turn in one run: python -m benchmarks.speed [ROW...]"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from functools import cached_property
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as `boc` has it

import cv2
import faiss
import numpy as np
from PIL import Image

from bagofcolors import Index, Voting
from bagofcolors.features import extraction
from bagofcolors.jit import kernel
from bagofcolors.ranking.search import AUTO_EFFORT, SHORT_LIST, Search, first_pass
from bagofcolors.scoring.shortlist import LocalQuestion, Question, score_on_threads
from bagofcolors.scoring.votes import in_reading_order
from bagofcolors.threads import in_order
from benchmarks import edits, synthetic
from benchmarks.timing import DATA, medians

BOC = [sys.executable, "-m", "bagofcolors"]
PEER = [sys.executable, str(Path(__file__).with_name("peers.py"))]
# For ours and the peer alike. Page faults would otherwise nearly double the time of OpenCV's SIFT.
ALLOCATOR = {"MALLOC_TRIM_THRESHOLD_": str(1 << 30), "MALLOC_MMAP_THRESHOLD_": str(1 << 25)}
QUERIES = sorted((DATA / "ukb").glob("*.jpg"))[::25]


def run(*command) -> None:
    subprocess.run([str(word) for word in command], check=True, stdout=subprocess.DEVNULL)


def report(work: str, ours: float, peer: str, theirs: float, target: str, faster: bool = False) -> None:
    ratio = f"{theirs / ours:.2f}× as fast" if faster else f"{ours / theirs:.2f}× its time"
    ours_text, theirs_text = (f"{t:.2f} s" if t >= 0.3 else f"{1000 * t:.1f} ms" for t in (ours, theirs))
    print(f"| {work} | {ours_text} | {peer} | {theirs_text} | {ratio} | {target} |", flush=True)


@kernel
def read_through(signatures):
    total = np.uint64(0)
    for n in range(len(signatures)):
        total ^= signatures[n]
    return total


class Rows:
    """A method a row. What they share is made once, in the scratch folder."""

    def __init__(self, scratch: Path, rounds: int) -> None:
        self.scratch, self.rounds = scratch, rounds

    def fresh_index(self, *arguments) -> None:
        shutil.rmtree(self.scratch / "fresh", ignore_errors=True)
        run(*BOC, "index", *arguments, "--db", self.scratch / "fresh")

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

    def index(self) -> None:
        folder = DATA / "ukb"
        times = medians(
            self.rounds, ours=lambda: self.fresh_index(folder), peer=lambda: run(*PEER, "sift", folder)
        )
        report("`boc index`, UKB", times["ours"], "OpenCV's SIFT alone", times["peer"], "≥ 2×", faster=True)

    def color_index(self) -> None:
        folder, photos = self.scratch / "12mp", sorted((DATA / "train").glob("*.jpg"))
        if not folder.exists():
            folder.mkdir()
            for number in range(25):
                tiles = [Image.open(path).convert("RGB") for path in photos[64 * number : 64 * number + 64]]
                data = edits.jpeg(edits.mosaic(tiles, 8, (500, 375)), 92)
                for copy in range(16):  # a byte after the end marker makes each file a content of its own
                    (folder / f"{number}-{copy}.jpg").write_bytes(data + bytes([copy]))
        times = medians(
            self.rounds,
            ours=lambda: self.fresh_index(folder, "--features", "color"),
            phash=lambda: run(*PEER, "phash", folder),
            decode=lambda: run(*PEER, "decode", folder),
        )
        work = "`boc index --features color`, 400 JPEGs of 12 MP"
        report(work, times["ours"], "pHash", times["phash"], "≥ 3×", faster=True)
        report(work, times["ours"], "a bare 1/8-scale decode", times["decode"], "≤ 1.3×")

    def color_scan(self) -> None:
        index = self.collection("million", None, 1_000_000, "color")
        queries = [
            extraction.describe(extraction.read(path, index.model, False), index.model, False)
            for path in sorted((DATA / "holidays").glob("*00.jpg"))[::5]
        ]
        signatures = index.model.weigh(np.array([query.counts for query in queries]))
        flat, places = faiss.IndexFlat(signatures.shape[1], faiss.METRIC_L1), []
        with index._folder.reading() as (_, snapshot):
            for part in snapshot.parts.values():
                flat.add(index.model.weigh(part.segment.arrays["color.counts"]))
                places += [(part.id, row) for row in range(len(part.allowed))]
        search = Search(snapshot, list(snapshot.parts.values()), method="color")
        found = {}
        times = medians(
            self.rounds,
            one=lambda: [search.rank(query, 100) for query in queries[::3]],
            faiss_one=lambda: [flat.search(signature[None], 100) for signature in signatures[::3]],
            batch=lambda: found.update(ours=list(in_order(lambda query: search.rank(query, 100), queries))),
            faiss_batch=lambda: found.update(exact=flat.search(signatures, 100)[1]),
        )
        for name, count, work in (
            ("one", len(queries[::3]), "one query"),
            ("batch", len(queries), "a query of a batch of 60"),
        ):
            work = f"Top 100 of 1,000,000 by L1, {work}"
            report(
                work,
                times[name] / count,
                "faiss `IndexFlat`",
                times[f"faiss_{name}"] / count,
                "≥ 10×",
                faster=True,
            )
        pairs = zip(found["ours"], found["exact"], strict=True)
        recall = np.mean(
            [len({hit.place for hit in ours} & {places[n] for n in exact}) / 100 for ours, exact in pairs]
        )
        print(f"Recall@100: {recall:.4f}")

    def vote(self) -> None:
        index = self.collection("large", "ukb", 100_000)
        with index._folder.reading() as (_, snapshot):
            parts = list(snapshot.parts.values())
        lengths = sum(np.diff(part.segment.inverted.starts.astype(np.int64)) for part in parts)
        # As long as the inverted file itself, so that no read finds the one before in the cache.
        memory = np.concatenate([part.segment.inverted.signatures for part in parts])
        pictures = [extraction.read(path, index.model, True) for path in QUERIES]

        def race(method: str, effort: int, voting: Voting) -> None:
            described = (
                extraction.describe(p, index.model, True, voting.assignments, effort) for p in pictures
            )
            asked = [in_reading_order(query.features) for query in described]
            questions = [Question(SHORT_LIST, (LocalQuestion(f, snapshot.idf_of(f), voting),)) for f in asked]
            visited = [int(lengths[features.words].sum()) for features in asked]
            starts = np.cumsum([0, *visited[:-1]]) % (len(memory) - max(visited))
            runs = [memory[start : start + count] for start, count in zip(starts, visited, strict=True)]
            times = medians(
                self.rounds,
                ours=lambda: [score_on_threads(parts, question) for question in questions],
                limit=lambda: list(in_order(read_through, runs)),
            )
            work = f"Inverted-file vote of `{method}` among 100,000"
            limit = f"reading its {np.mean(visited) / 1e6:.0f} million signatures"
            report(work, times["ours"] / len(asked), limit, times["limit"] / len(asked), "≤ 3×")

        race("auto", AUTO_EFFORT, first_pass(Voting()))
        race("local", 1, Voting())

    def query(self) -> None:
        index = self.collection("large", "ukb", 100_000)
        cv2.setNumThreads(1)
        times = medians(
            self.rounds,
            ours=lambda: [index.search(path) for path in QUERIES],
            peer=lambda: [
                cv2.SIFT_create().detectAndCompute(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE), None)
                for path in QUERIES
            ],
        )
        report(
            "`auto` query among 100,000",
            times["ours"] / len(QUERIES),
            "OpenCV's SIFT of the query",
            times["peer"] / len(QUERIES),
            "≤ 2×",
        )

    def short_list(self) -> None:
        photos = sorted(map(str, (DATA / "ukb").resolve().glob("*.jpg")))
        for name, total in (("ukb", 0), ("large", 100_000)):
            index = self.collection(name, "ukb", total)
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

    def start_up(self) -> None:
        db = self.collection("ukb", "ukb").path
        times = medians(
            3 * self.rounds,
            ours=lambda: run(*BOC, "search", QUERIES[1], "--db", db),
            peer=lambda: run(*PEER, "kernel"),
        )
        report(
            "`boc search`, whole process",
            times["ours"],
            "importing cv2, calling a cached kernel",
            times["peer"],
            "≤ 1.5×",
        )

    def duplicates(self) -> None:
        """On real pixels, so that indexing them is measured too: mosaics of crops, a tenth of them copies."""
        times = {}
        for count in (2000, 20_000):
            folder = self.scratch / f"photos{count}"
            if not folder.exists():
                synthetic.draw_photos(folder, count, sorted((DATA / "train").glob("*.jpg")))
            for name, command in (
                ("index", lambda folder=folder: self.fresh_index(folder)),
                ("duplicates", lambda: run(*BOC, "duplicates", "--db", self.scratch / "fresh")),
            ):
                start = time.perf_counter()
                command()
                times[name, count] = time.perf_counter() - start
            report(
                f"`boc duplicates` among {count:,}",
                times["duplicates", count],
                "indexing them",
                times["index", count],
                "≤ 0.25×",
            )
        growth = times["duplicates", 20_000] / times["duplicates", 2000]
        print(f"Ten times the images take {growth:.1f}× the time")


ROWS = ["index", "color_index", "color_scan", "vote", "query", "short_list", "start_up", "duplicates"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"of {', '.join(ROWS)}; by default all")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument(
        "--keep", type=Path, help="a folder in which the collections (12 GB) stay for the next run"
    )
    arguments = parser.parse_args()
    if not ALLOCATOR.items() <= os.environ.items():  # glibc reads these only at the start
        os.execve(sys.executable, sys.orig_argv, os.environ | ALLOCATOR)
    with tempfile.TemporaryDirectory() as temporary:
        scratch = arguments.keep or Path(temporary)
        scratch.mkdir(parents=True, exist_ok=True)
        rows = Rows(scratch, arguments.rounds)
        for name in arguments.rows or ROWS:
            getattr(rows, name)()


if __name__ == "__main__":
    main()
