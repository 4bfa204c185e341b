"""What filters, sheets and the graph of neighbours cost: python -m benchmarks.metadata [ROW...]"""

import argparse
import shutil
import tempfile
import time
from pathlib import Path
from statistics import median

from bagofcolors import Index
from bagofcolors.core.threads import in_order
from bagofcolors.evaluation.protocols import read_photo_set
from benchmarks import synthetic
from benchmarks.timing import DATA

QUERIES = sorted((DATA / "ukb").glob("*.jpg"))[::100]


def timed(work):
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def collection(work: Path, count: int) -> Index:
    """UKB, and synthetic images up to that count. It is kept in `work` for the next run."""
    if not (path := work / f"{count}.boc").exists():
        with Index.open(work / "partial.boc", create=True) as index:
            index.add(DATA / "ukb")
            if more := count - index.info().images:
                synthetic.fill(index, synthetic.descriptions(index), more)
        (work / "partial.boc").rename(path)
    return Index.open(path)


def sheet(items) -> bytes:
    rows = (
        f"{item.path or ''},{item.id or ''},{n % 100},{'no' if n % 10 == 0 else 'yes'},p{n // 4}"
        for n, item in enumerate(items)
    )
    return "\n".join(["path,id,shelf,stock,product", *rows]).encode()


def sheets(work: Path) -> None:
    with collection(work, 100_000) as index:
        items = index.items()
    times = {10_000: [], 100_000: []}
    for _ in range(3):
        for count, own in times.items():
            with tempfile.TemporaryDirectory(dir=work) as copy:
                shutil.copy(index.path / "catalog.sqlite", copy)
                with Index.open(copy) as bare:
                    bare.annotate((item, dict.fromkeys(item.metadata)) for item in items if item.metadata)
                    content = sheet(items[:: len(items) // count])
                    seconds, result = timed(lambda bare=bare, content=content: bare.annotate(content))
                    assert result.updated == count
                    own.append(seconds)
    small, large = map(median, times.values())
    print(f"A sheet of 100,000 rows: {large:.2f} s, {large / small:.1f}× the {small:.2f} s of 10,000")


def filters(work: Path) -> None:
    with collection(work, 100_000) as index:
        if not index.fields():
            index.annotate(sheet(index.items()))
        wheres = {"no filter": None, "keeps 1%": {"shelf": "7"}, "keeps 90%": {"stock": "yes"}}
        times = {(name, first): [] for name in wheres for first in (True, False)}
        for query in [QUERIES[0], *QUERIES]:
            index.search(query)  # so that no row pays for reading its lists from disk
            for name, where in wheres.items():
                with index._folder.reading() as (_, snapshot):
                    snapshot._selected.clear()
                for first in (True, False):
                    times[name, first].append(timed(lambda q=query, w=where: index.search(q, where=w))[0])
    plain = sum(times["no filter", False][1:])
    for (name, first), own in times.items():
        use = "its first use" if first else "used before"
        total = sum(own[1:])
        print(f"Among 100,000, {name}, {use}: {1000 * total / len(QUERIES):.0f} ms, {total / plain:.2f}×")


def neighbors(work: Path) -> None:
    photos = read_photo_set(DATA / "ukb", "ukb")
    with collection(work, len(photos.queries)) as index:
        index.search(QUERIES[0])
        ours, pairs = timed(lambda: list(index.neighbors(3)))
        each, _ = timed(lambda: list(in_order(lambda path: index.search(path, 4), photos.queries)))
    verified = [
        photos.groups[pair.first.path] == photos.groups[pair.second.path] for pair in pairs if pair.verified
    ]
    true = sum(size * (size - 1) // 2 for size in photos.sizes.values())
    print(f"Verified pairs that show one object: {sum(verified) / len(verified):.1%} of {len(verified)}")
    print(f"True pairs that are verified: {sum(verified) / true:.1%} of {true}")
    print(f"neighbors -k 3: {ours:.1f} s, {ours / each:.2f}× the {each:.1f} s of searching each file")


if __name__ == "__main__":
    rows = {row.__name__: row for row in (sheets, filters, neighbors)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", default=list(rows), metavar="|".join(rows))
    parser.add_argument("--work", type=Path, help="Keep the indexes in this folder.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        for name in options.rows:
            rows[name](options.work or Path(temporary))
