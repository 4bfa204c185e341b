"""Finding the source of an edit, and finding copies, beside pHash: python -m benchmarks.robustness [PART...]

Settings were chosen on the even-numbered groups of Holidays and UKB, so scores are also given by half.
"""

import argparse
import io
import itertools
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import fmean

import imagehash
import numpy as np
from PIL import Image

from bagofcolors import Index
from bagofcolors.evaluation.protocols import read_photo_set
from bagofcolors.evaluation.run import score_queries
from bagofcolors.threads import in_order
from benchmarks import edits
from benchmarks.timing import DATA

PHASH_BITS = 10  # the usual threshold for calling two hashes the same picture


def photos(*folders: str) -> list[Path]:
    return [path for folder in folders for path in sorted((DATA / folder).resolve().glob("*.jpg"))]


def rgb(source: Path | bytes) -> Image.Image:
    return Image.open(io.BytesIO(source) if isinstance(source, bytes) else source).convert("RGB")


def phash(source: Path | bytes) -> np.uint64:
    return np.uint64(int(str(imagehash.phash(rgb(source))), 16))


def scenes(scratch: Path, _count: int, _seed: int) -> None:
    print("| Set | All | Even groups | Odd groups |\n|---|---|---|---|")
    for name in ("holidays", "ukb"):
        photo_set = read_photo_set(DATA / name, name)
        with Index.open(scratch / name, create=True) as index:
            index.add(DATA / name)
            scores = score_queries(index, photo_set)
        odd = np.array([int(photo_set.groups[query]) % 2 for query in photo_set.queries], bool)
        halves = np.mean(scores, where=~odd), np.mean(scores, where=odd)
        print(f"| {name} | {fmean(scores):.3f} | {halves[0]:.3f} | {halves[1]:.3f} |")


def collection(scratch: Path, name: str = "collection") -> Index:
    """Holidays and UKB together: each source has other shots of its scene to be confused with."""
    index = Index.open(scratch / name, create=True)
    index.add(DATA / "holidays", DATA / "ukb")
    return index


def find_sources(index: Index, sources: list[Path], seed: int, kinds: list[str] | None = None) -> None:
    indexed = [Path(item.path) for item in index.items()]
    hashes = np.array(list(in_order(phash, indexed)))
    keys, backdrops = {Path(item.path): item.key for item in index.items()}, photos("train")

    def attempt(number: int) -> dict:
        random, source, outcomes = np.random.default_rng([seed, number]), sources[number], {}
        image = rgb(source)
        for kind, edit in edits.search_edits(rgb(backdrops[random.integers(len(backdrops))])).items():
            if kinds and kind not in kinds:
                continue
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


def large(scratch: Path, _count: int, seed: int) -> None:
    """Originals of 2,400×1,800, each tiled from 25 photos that are not in the collection."""
    tiles, folder = photos("train"), scratch / "originals"
    folder.mkdir()
    for number in range(len(tiles) // 25):
        mosaic = edits.mosaic([rgb(path) for path in tiles[25 * number :][:25]], 5, (480, 360))
        mosaic.save(folder / f"{number}.jpg", quality=90)
    with collection(scratch, "large") as index:
        index.add(folder)
        find_sources(index, sorted(folder.resolve().iterdir()) * 3, seed, ["crop 25%", "crop 10%"])


def absent(scratch: Path, count: int, _seed: int) -> None:
    def confirmed(index: Index, queries: list[Path]) -> str:
        def others(path: Path) -> bool:
            return any(hit.verified and hit.path != str(path) for hit in index.search(path))

        return f"{sum(in_order(others, queries))} of {len(queries)}"

    with collection(scratch) as index:
        print(f"Unrelated photos with a verified hit: {confirmed(index, photos('train')[: 2 * count])}")
    marked = scratch / "marked"
    marked.mkdir()
    for path in photos("train")[-count // 2 :]:
        edits.watermark(rgb(path)).save(marked / path.name, quality=90)
    for name, folder in (
        ("Garments on shared backdrops", DATA / "clothes"),
        ("Photos with one watermark", marked),
    ):
        with Index.open(scratch / f"{folder.name}.boc", create=True) as index:
            index.add(folder)
            found = confirmed(index, sorted(folder.resolve().glob("*.jpg")))
            print(f"{name}: {found} verify another; {len(index.duplicates())} duplicate groups")


def copies(scratch: Path, count: int, seed: int) -> None:
    originals, folder = photos("holidays", "ukb"), (scratch / "copies").resolve()
    folder.mkdir()
    random, kinds, made = np.random.default_rng(seed), list(edits.COPY_EDITS), {}
    for number, source in enumerate(originals[n] for n in random.permutation(len(originals))[:count]):
        for kind in (kinds[(2 * number + step) % len(kinds)] for step in (0, 1)):
            path = folder / f"{number} {kind}.jpg"
            path.write_bytes(edits.COPY_EDITS[kind](rgb(source), random).data)
            made[str(path)] = kind, str(source)
    with collection(scratch, "with copies") as index:
        index.add(folder)
        keys = {item.path: item.key for item in index.items()}
        groups = [group.paths for group in index.duplicates()]
    picture = {path: keys[made[path][1] if path in made else path] for path in keys}
    paths = list(keys)
    hashes = np.array(list(in_order(phash, map(Path, paths))))
    near = np.argwhere(np.triu(np.bitwise_count(hashes[:, None] ^ hashes) <= PHASH_BITS, 1))
    pairs = {
        "ours": {frozenset(pair) for group in groups for pair in itertools.combinations(group, 2)},
        "pHash": {frozenset((paths[a], paths[b])) for a, b in near},
    }
    views = list(map(str, photos("ukb")))
    same_object = [
        frozenset(pair)
        for n in range(0, len(views), 4)
        for pair in itertools.combinations(views[n : n + 4], 2)
    ]
    table = defaultdict(list)
    for called in pairs.values():
        for kind in [*kinds, "all"]:
            found = [
                frozenset((path, source)) in called
                for path, (own, source) in made.items()
                if kind in (own, "all")
            ]
            table[f"Recall, {kind}"].append(fmean(found))
        table["Pair precision"].append(fmean(len({picture[path] for path in pair}) == 1 for pair in called))
        table["UKB's same-object pairs called copies"].append(fmean(pair in called for pair in same_object))
    print(f"| {len(made)} copies among {len(originals):,} | Ours | pHash |\n|---|---|---|")
    for name, shares in table.items():
        print(f"| {name} | {' | '.join(f'{share:.1%}' for share in shares)} |")


PARTS = {part.__name__: part for part in (scenes, edited, large, absent, copies)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; by default all")
    parser.add_argument("--count", type=int, default=400, help="source photos")
    parser.add_argument("--seed", type=int, default=2011, help="of the sources and their edits")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.parts or PARTS:
            PARTS[name](Path(scratch), arguments.count, arguments.seed)
            print(flush=True)


if __name__ == "__main__":
    main()
