"""Two one-thread Dask workers against two local threads: python -m benchmarks.cluster

The workers should index at 80% of the threads' rate or more. Everything listens on 127.0.0.1 only.
"""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # before NumPy loads, as `boc` does

import argparse
import shutil
import tempfile
from pathlib import Path

from bagofcolors import Index
from benchmarks.folders import make_photos
from benchmarks.loopback import Loopback
from benchmarks.timing import medians

WORKERS = 2
QUERIES = 20


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as work, Loopback() as cluster:
        photos, db = Path(work, "photos"), Path(work, "index.boc")
        make_photos(photos, arguments.photos)
        cluster.scale(WORKERS)

        def build(address=None):
            shutil.rmtree(db, ignore_errors=True)
            with Index.open(db, create=True, cluster=address) as index:
                assert index.add(photos, workers=WORKERS).added == arguments.photos

        seconds = medians(arguments.rounds, threads=build, workers=lambda: build(cluster.address))
        for name, time in seconds.items():
            print(f"Indexing on {WORKERS} {name}: {arguments.photos / time:.1f} photos a second")
        share = seconds["threads"] / seconds["workers"]
        print(f"The workers' rate is {share:.0%} of the threads'")

        queries = sorted(photos.rglob("*.jpg"))[:QUERIES]
        with Index.open(db) as here, Index.open(db, cluster=cluster.address) as there:
            assert list(map(here.search, queries)) == list(map(there.search, queries))
            seconds = medians(
                arguments.rounds,
                threads=lambda: list(map(here.search, queries)),
                workers=lambda: list(map(there.search, queries)),
            )
        for name, time in seconds.items():
            print(f"Searching on {name}: {1000 * time / len(queries):.0f} ms a query, with the same hits")


if __name__ == "__main__":
    main()
