"""Finding copies, beside pHash: python -m benchmarks.copies [PART...]"""

import argparse
import itertools
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import fmean

import imagehash
import numpy as np
from PIL import Image

from bagofcolors import Index
from bagofcolors.threads import in_order
from benchmarks import edits
from benchmarks.timing import DATA

PHASH_BITS = 10  # the usual threshold for calling two hashes the same picture
# The kinds of copy that hold nothing of their own, and so may be removable.
RESAVED = {"resized", "recompressed", "64 pixels", "128 pixels, quality 50", "64×64, squashed", "32 pixels"}


def phash(path: str) -> np.uint64:
    return np.uint64(int(str(imagehash.phash(Image.open(path).convert("RGB"))), 16))


def copies(scratch: Path, count: int, seed: int) -> None:
    """Edits of Holidays and UKB, where each source has other shots of its scene to be confused with."""
    originals = [
        path for name in ("holidays", "ukb") for path in sorted((DATA / name).resolve().glob("*.jpg"))
    ]
    folder = (scratch / f"copies {seed}").resolve()
    folder.mkdir(exist_ok=True)
    random, kinds, made = np.random.default_rng(seed), list(edits.COPY_EDITS), {}
    for number, source in enumerate(originals[n] for n in random.permutation(len(originals))[:count]):
        for kind in (kinds[(2 * number + step) % len(kinds)] for step in (0, 1)):
            path = folder / f"{number} {kind}.jpg"
            path.write_bytes(edits.COPY_EDITS[kind](Image.open(source).convert("RGB"), random).data)
            made[str(path)] = kind, str(source)
    with Index.open(scratch / f"copies {seed}.boc", create=True) as index:
        index.add(DATA / "holidays", DATA / "ukb", folder)
        keys = {item.path: item.key for item in index.items()}
        groups = index.duplicates()
    picture = {path: keys[made[path][1] if path in made else path] for path in keys}
    paths = list(keys)
    hashes = np.array(list(in_order(phash, paths)))
    near = np.argwhere(np.triu(np.bitwise_count(hashes[:, None] ^ hashes) <= PHASH_BITS, 1))
    pairs = {
        "ours": {frozenset(pair) for group in groups for pair in itertools.combinations(group.paths, 2)},
        "pHash": {frozenset((paths[a], paths[b])) for a, b in near},
    }
    views = [str(path) for path in originals if path.parent.name == "ukb"]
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

    resaved = {path for path, (kind, _) in made.items() if kind in RESAVED}
    removable = [
        (member, group.members[0]) for group in groups for member in group.members if member.removable
    ]
    right = [
        member.path
        for member, first in removable
        if member.key == first.key or (member.path in resaved and picture[member.path] == first.key)
    ]
    print(f"\nGroups that an original leads: {sum(g.paths[0] not in made for g in groups)} of {len(groups)}")
    print(f"Resized or recompressed copies that are removable: {len(resaved & {*right})} of {len(resaved)}")
    print(f"Files that are wrongly removable: {len(removable) - len(right)}")


PARTS = {part.__name__: part for part in (copies,)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; by default all")
    parser.add_argument("--count", type=int, default=400, help="source pictures")
    parser.add_argument("--seed", type=int, default=2011, help="of the sources and their edits")
    parser.add_argument("--keep", type=Path, help="a folder in which the files and indexes stay")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.parts or PARTS:
            PARTS[name](arguments.keep or Path(scratch), arguments.count, arguments.seed)
            print(flush=True)


if __name__ == "__main__":
    main()
