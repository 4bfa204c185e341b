"""Finding the same thing, and confirming nothing else: python -m benchmarks.robustness [PART...]

These sets were all fitted on. To leave one out, run `python -m benchmarks.fit_verifier --without SET --write`
first, and restore the weights afterwards.
"""

import argparse
import csv
import io
import itertools
import tempfile
from collections import defaultdict
from functools import partial
from pathlib import Path

import imagehash
import numpy as np
from PIL import Image

from bagofcolors import Index
from bagofcolors.core.threads import in_order
from bagofcolors.evaluation.protocols import PhotoSet, read_photo_set
from benchmarks import edits, lookalikes
from benchmarks.copies import copies
from benchmarks.fit_verifier import photos_of, subjects_of
from benchmarks.timing import DATA


def photos(*folders: str) -> list[Path]:
    return [path for folder in folders for path in sorted((DATA / folder).resolve().glob("*.jpg"))]


def rgb(source: Path | bytes) -> Image.Image:
    return Image.open(io.BytesIO(source) if isinstance(source, bytes) else source).convert("RGB")


def phash(source: Path | bytes) -> np.uint64:
    return np.uint64(int(str(imagehash.phash(rgb(source))), 16))


def scenes(scratch: Path, _count: int, _seed: int) -> None:
    print("| Set | Figure | Value |\n|---|---|---|")
    figures = "Score", "Other views verified, %", "Queries with another subject verified in their top 10, %"
    figures += ("Other views called copies, %",)
    for name in ("holidays", "ukb"):
        photo_set = read_photo_set(DATA / name, name)
        with Index.open(scratch / name, create=True) as index:
            index.add(DATA / name)
            table = np.array(list(in_order(partial(_score, index, photo_set), photo_set.queries)))
        for figure, mean in zip(figures, table.mean(axis=0), strict=True):
            print(f"| {name} | {figure} | {mean:.3f} |")


def _score(index: Index, photo_set: PhotoSet, query: str) -> tuple[float, ...]:
    hits, group = index.search(query, max(photo_set.depth, 10)), photo_set.groups[query]
    same = [photo_set.groups[hit.path] == group for hit in hits[:10] if hit.verified and hit.path != query]
    views = 100 * sum(same) / (photo_set.sizes[group] - 1)
    shots = [hit for hit in hits[:10] if hit.key != hits[0].key and photo_set.groups[hit.path] == group]
    copies = 100 * sum(hit.match == "copy" for hit in shots) / (photo_set.sizes[group] - 1)
    return photo_set.score(query, [hit.path for hit in hits]), views, 100 * (not all(same)), copies


def series(scratch: Path, _count: int, _seed: int) -> None:
    """Covers among UKB, and snapshots of cartons against their catalogue."""
    print("| Queries | Right one first | Its other pictures verified | Another verified |\n|---|---|---|---|")
    for name in ("covers", "cartons"):
        queries, paths = photos_of(name)
        subjects = subjects_of(name, queries + paths)
        sets = (
            {name: queries, "ukb": paths[len(queries) :]}
            if name == "covers"
            else {name: sorted({*queries} - {*paths})}
        )
        with Index.open(scratch / name, create=True) as index:
            index.add(paths)
            for kind, own in sets.items():
                rows = []
                for query, hits in zip(own, in_order(index.search, own), strict=True):
                    found = [
                        (subjects[Path(h.path)] == subjects[query], h.verified)
                        for h in hits
                        if Path(h.path) != query
                    ]
                    views = found.count((True, True)) / (1 if name == "cartons" else 3)
                    rows.append((found[0][0], views, (False, True) in found))
                print(f"| {kind} | {' | '.join(f'{share:.1%}' for share in np.mean(rows, axis=0))} |")


def collection(scratch: Path) -> Index:
    """Holidays and UKB together: each source has other shots of its scene to be confused with."""
    index = Index.open(scratch / "collection", create=True)
    index.add(DATA / "holidays", DATA / "ukb")
    return index


def find_sources(index: Index, sources: list[Path], seed: int) -> None:
    indexed = [Path(item.path) for item in index.items()]
    hashes = np.array(list(in_order(phash, indexed)))
    keys, backdrops = {Path(item.path): item.key for item in index.items()}, photos("train")

    def attempt(number: int) -> dict:
        random, source, outcomes = np.random.default_rng([seed, number]), sources[number], {}
        image = rgb(source)
        for kind, edit in edits.search_edits(rgb(backdrops[random.integers(len(backdrops))])).items():
            query = edit(image, random)
            (hit,) = index.search(query.data, 1)
            right = hit.key == keys[source]
            nearest = indexed[np.bitwise_count(hashes ^ phash(query.data)).argmin()]
            placed = np.nan
            if right and hit.verified and query.corners is not None:
                placed = np.linalg.norm(hit.corners - query.corners, axis=1).max() <= 0.03 * np.hypot(
                    *image.size
                )
            outcomes[kind] = right, keys[nearest] == keys[source], right and hit.verified, placed
        return outcomes

    results = list(in_order(attempt, range(len(sources))))
    print(
        f"| {len(sources)} sources among {len(indexed):,} | Rank 1 | pHash | Verified | "
        "Corners within 3% |\n|---|---|---|---|---|"
    )
    for kind in results[0]:
        table = np.array([outcomes[kind] for outcomes in results], float)
        placed = table[~np.isnan(table[:, 3]), 3]
        shares = [f"{share:.1%}" for share in table[:, :3].mean(axis=0)]
        print(f"| {kind} | {' | '.join(shares)} | {f'{placed.mean():.1%}' if len(placed) else ''} |")


def edited(scratch: Path, count: int, seed: int) -> None:
    everything = photos("holidays", "ukb")
    with collection(scratch) as index:
        find_sources(
            index,
            [everything[n] for n in np.random.default_rng(seed).permutation(len(everything))[:count]],
            seed,
        )


def absent(scratch: Path, count: int, _seed: int) -> None:
    def confirmed(index: Index, queries: list[Path]) -> str:
        def others(path: Path) -> bool:
            return any(hit.verified and hit.path != str(path) for hit in index.search(path))

        return f"{sum(in_order(others, queries))} of {len(queries)}"

    with collection(scratch) as index:
        print(f"Unrelated photos with a verified hit: {confirmed(index, photos('train')[: 2 * count])}")
    marked = scratch / "marked"
    marked.mkdir(exist_ok=True)
    for path in photos("train")[-count // 2 :]:
        edits.watermark(rgb(path)).save(marked / path.name, quality=90)
    for name, folder in (
        ("Garments on shared backdrops", DATA / "clothes"),
        ("Photos with one watermark", marked),
    ):
        with Index.open(scratch / f"{folder.name}.boc", create=True) as index:
            index.add(folder)
            found = confirmed(index, sorted(folder.resolve().glob("*.jpg")))
            print(f"{name}: {found} verify another")


def garments(scratch: Path, _count: int, _seed: int) -> None:
    """Look-alikes on shared backdrops. The listed pairs are model-labelled; any other pair is different."""
    folder = (DATA / "garments").resolve()
    listed = defaultdict(set)
    for row in csv.DictReader((folder / "pairs.csv").read_text().splitlines()):
        pair = str(folder / row["first"]), str(folder / row["second"])
        listed[row["garment"]] |= {pair, pair[::-1]}
    with Index.open(scratch / "garments", create=True) as index:
        index.add(folder)
        paths = [item.path for item in index.items()]
        hits = zip(paths, in_order(index.search, paths), strict=True)
        pairs = {(path, hit.path) for path, own in hits for hit in own if hit.verified and hit.path != path}
    misled = {query for query, _ in pairs - listed["same"] - listed["unsure"]}
    print(f"Queries that verify another garment: {len(misled)} of {len(paths)}")
    print(f"Same pairs verified, each way: {len(pairs & listed['same'])} of {len(listed['same'])}")


def templates(scratch: Path, count: int, seed: int) -> None:
    """Documents and screens, five to a template. Each is sought by a smaller copy of it."""
    folder, random = (scratch / "forms").resolve(), np.random.default_rng(seed)
    folder.mkdir(exist_ok=True)
    queries = {}
    for template, contents in itertools.product(range(seed, seed + count // 20), range(5)):
        image, path = lookalikes.form(template, contents), folder / f"{template} {contents}.jpg"
        (lookalikes.scanned(image, random) if template % 2 else image).save(path, quality=90)
        queries[str(path)] = edits.jpeg(edits.scaled(image, 0.7), 75)
    with Index.open(scratch / "forms.boc", create=True) as index:
        index.add(folder)
        found = list(zip(queries, in_order(index.search, queries.values()), strict=True))
    first = sum(hits[0].verified and hits[0].path == path for path, hits in found)
    misled = sum(any(hit.verified and hit.path != path for hit in hits) for path, hits in found)
    print(f"Of {len(found)} documents, {first} are first and verified; {misled} verify another")


PARTS = {part.__name__: part for part in (scenes, series, edited, absent, garments, templates, copies)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; by default all")
    parser.add_argument("--count", type=int, default=400, help="source photos")
    parser.add_argument("--seed", type=int, default=2011, help="of the sources and their edits")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the indexes between runs")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        scratch = (arguments.keep or Path(temporary)).resolve()
        scratch.mkdir(exist_ok=True)
        for name in arguments.parts or PARTS:
            PARTS[name](scratch, arguments.count, arguments.seed)
            print(flush=True)


if __name__ == "__main__":
    main()
