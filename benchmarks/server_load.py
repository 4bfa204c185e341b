"""Sixteen clients search `boc serve` while `boc index` writes; then the library does the same alone.

    python -m benchmarks.server_load [--seconds 60] [--photos FOLDER]

Each contender gets its own copy of one index, the same queries and the same stream of new photos.
The clients share the server's cores, which counts against the server.
"""

import argparse
import http.client
import itertools
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as `boc` does, and before NumPy loads

import psutil

from bagofcolors import Index
from bagofcolors.core.threads import cores
from benchmarks.timing import DATA

CLIENTS = 16
QUERIES = 64
BATCH = 20  # photos in one run of the indexer
BATCH_SECONDS = 3  # by the clock, so that both contenders meet the same amount of writing
BOC = [sys.executable, "-m", "bagofcolors"]


class Outcome(NamedTuple):
    rate: float
    latencies: list[float]
    errors: Counter
    memory: list[tuple[float, float]]  # seconds and MiB
    added: int


@contextmanager
def server(db):
    """Yields the process to watch, and a maker of clients."""
    environment = {name: value for name, value in os.environ.items() if name != "BOC_TOKEN"}
    command = [*BOC, "serve", "--db", db, "--port", "0"]
    process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment)

    @contextmanager
    def client():
        with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=120)) as connection:

            def search(image):
                try:
                    connection.request("POST", "/api/search", image)
                    answer = json.load(connection.getresponse())
                except Exception:
                    connection.close()  # the next request opens another
                    raise
                if "hits" not in answer:
                    raise RuntimeError(answer["error"])

            yield search

    try:
        greeting = process.stderr.readline()
        if not (address := re.search(r"http://127\.0\.0\.1:(\d+)", greeting)):
            sys.exit(greeting)
        port = int(address[1])
        threading.Thread(target=sys.stderr.writelines, args=(process.stderr,), daemon=True).start()
        yield psutil.Process(process.pid), client
    finally:
        process.terminate()
        process.wait()


@contextmanager
def library(db):
    """On one thread a core, as in the server: sixteen would only slow it down."""
    with Index.open(db) as index, ThreadPoolExecutor(cores()) as pool:

        @contextmanager
        def client():
            yield lambda image: pool.submit(index.search, image).result()

        yield psutil.Process(), client


def keep_indexing(db, photos, stop):
    """Returns the runs' failures. A tail on each file makes it new content, which must be described."""
    folder = db.with_suffix(".new")
    folder.mkdir()
    supply, failures = enumerate(itertools.cycle(photos)), []
    while not stop.is_set():
        due = time.monotonic() + BATCH_SECONDS
        for number, photo in itertools.islice(supply, BATCH):
            (folder / f"{number}.jpg").write_bytes(photo.read_bytes() + b"%d" % number)
        run = subprocess.run(
            [*BOC, "index", folder, "--db", db, "--workers", "1"], capture_output=True, text=True
        )
        if run.returncode:
            failures.append(f"indexer: {run.stderr.strip()}")
        stop.wait(due - time.monotonic())
    return failures


def keep_searching(client, queries, stop):
    """Returns when each search ended and how long it took, and the failures."""
    done, failures = [], []
    with client() as search:
        while not stop.is_set():
            start = time.monotonic()
            try:
                search(next(queries))
                done.append((time.monotonic(), time.monotonic() - start))
            except Exception as error:
                failures.append(repr(error))
                stop.wait(0.1)
    return done, failures


def own_memory(process):
    """In MiB, without mapped files: the index grows, and the system can drop its pages at will."""
    usage = process.memory_info()
    return (usage.rss - getattr(usage, "shared", 0)) / 2**20


def measure(contender, db, photos, seconds):
    queries = [photo.read_bytes() for photo in photos[:QUERIES]]
    stop, memory = threading.Event(), []
    with contender(db) as (process, client), ThreadPoolExecutor(CLIENTS + 1) as pool:
        with client() as search:
            for query in queries[:8]:  # loads the kernels
                search(query)
        start = time.monotonic()
        try:
            indexer = pool.submit(keep_indexing, db, photos, stop)
            turns = (
                itertools.cycle(queries[n:] + queries[:n]) for n in range(0, QUERIES, QUERIES // CLIENTS)
            )
            clients = [pool.submit(keep_searching, client, turn, stop) for turn in turns]
            for moment in (seconds * tenth / 10 for tenth in range(1, 11)):
                time.sleep(max(start + moment - time.monotonic(), 0))
                memory.append((moment, own_memory(process)))
        finally:
            stop.set()
    latencies = [took for run in clients for end, took in run.result()[0] if end <= start + seconds]
    errors = Counter(itertools.chain(indexer.result(), *(run.result()[1] for run in clients)))
    with Index.open(db) as index:
        return Outcome(len(latencies) / seconds, latencies, errors, memory, index.info().images - len(photos))


def report(name, outcome):
    print(f"{name}: {outcome.rate:.1f} searches/s, {outcome.errors.total()} errors, {outcome.added} added")
    for error, times in outcome.errors.most_common(5):
        print(f"  {times} × {error}")
    if len(outcome.latencies) > 1:
        cuts = statistics.quantiles(outcome.latencies, n=20)
        print(f"  latency: median {1000 * cuts[9]:.0f} ms, 95th percentile {1000 * cuts[18]:.0f} ms")
    print("  memory:", ", ".join(f"{size:.0f} MiB at {moment:g} s" for moment, size in outcome.memory))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=float, default=60, help="for each contender")
    parser.add_argument("--photos", type=Path, default=DATA / "clothes", help="a folder of JPEG files")
    options = parser.parse_args()
    photos = sorted(options.photos.glob("*.jpg"))
    if not photos or options.seconds <= 0:
        parser.error(f"it needs some seconds, and .jpg files in {options.photos}")
    outcomes = {}
    with tempfile.TemporaryDirectory() as scratch:
        with Index.open(Path(scratch, "start"), create=True) as index:
            index.add(photos)
        print(f"{len(photos):,} photos, {CLIENTS} clients, {cores()} cores, {options.seconds:g} s each")
        for contender in (server, library):
            db = shutil.copytree(index.path, Path(scratch, contender.__name__))
            outcomes[contender] = measure(contender, db, photos, options.seconds)
            report(contender.__name__, outcomes[contender])
    if outcomes[library].rate:
        print(f"Throughput: {outcomes[server].rate / outcomes[library].rate:.0%} of the library's.")
    sys.exit(any(outcome.errors for outcome in outcomes.values()))


if __name__ == "__main__":
    main()
