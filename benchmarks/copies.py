"""Finding copies, beside pHash: python -m benchmarks.copies [PART...]

`originals` needs the large photographs of `benchmarks.small_things`, in the folder that `--large` names.
"""

import argparse
import itertools
import shutil
import tempfile
from collections import defaultdict
from functools import partial
from pathlib import Path
from statistics import fmean

import imagehash
import numpy as np
from PIL import Image
from PIL.ExifTags import IFD, Base

from bagofcolors import Index
from bagofcolors.core.threads import in_order
from benchmarks import edits, pages
from benchmarks.small_things import large_photos, rgb
from benchmarks.timing import DATA

MESSENGER_SIDE = 1600
PHASH_BITS = 10  # the usual threshold for calling two hashes the same picture
# The kinds of copy that hold nothing of their own, and so may be removable.
RESAVED = {"resized", "recompressed", "64 pixels", "128 pixels, quality 50", "32 pixels"}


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
            path = folder / f"{source.stem} ({kinds.index(kind) + 1}).jpg"  # a telling name would keep it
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


def documents(scratch: Path, count: int, seed: int) -> None:
    """Documents and screens of a few layouts, each with a copy at two thirds of the size and quality 70."""
    folder, random = (scratch / f"documents {seed}").resolve(), np.random.default_rng(seed)
    if not folder.exists():
        folder.mkdir()
        for number, (layout, draw) in zip(range(count), itertools.cycle(pages.LAYOUTS.items())):
            page = draw(random)
            page.save(folder / f"{layout} {number}.{'png' if page.mode == 'RGB' else 'jpg'}", quality=88)
            (folder / f"{layout} {number} (1).jpg").write_bytes(edits.jpeg(edits.scaled(page, 2 / 3), 70))
    with Index.open(scratch / f"documents {seed}.boc", create=True) as index:
        index.add(folder)
        groups = index.duplicates()
    names = [[Path(path).stem.removesuffix(" (1)") for path in group.paths] for group in groups]
    print("| Layout | Documents | Copies found | Removable | Mixed groups |\n|---|---|---|---|---|")
    for layout in pages.LAYOUTS:
        own = [
            (group, found) for group, found in zip(groups, names, strict=True) if found[0].startswith(layout)
        ]
        right = [group for group, found in own if len(set(found)) == 1]
        spare = sum(group.members[1].removable and " (1)." in group.paths[1] for group in right)
        made = len(list(folder.glob(f"{layout} * (1).jpg")))
        print(f"| {layout} | {made} | {len(right)} | {spare} | {len(own) - len(right)} |")


def originals(scratch: Path, _count: int, seed: int, large: Path | None = None) -> None:
    """Camera files, each with a twin, a messenger's copy and one edit that is as large or larger."""
    if not large:
        raise SystemExit("`originals` needs --large.")
    folder, random = (scratch / f"originals {seed}").resolve(), np.random.default_rng(seed)
    if not folder.exists():
        folder.mkdir()
        others = sorted((DATA / "train").glob("*.jpg"))
        photos = (photo for photo in map(rgb, large_photos(large)) if max(photo.size) > MESSENGER_SIDE)
        for number, photo in enumerate(photos):
            write_family(folder, number, photo, rgb(random.choice(others)))
    with Index.open(scratch / f"originals {seed}.boc", create=True) as index:
        index.add(folder)
        groups = index.duplicates()
    members = {member.path: member for group in groups for member in group.members}
    print("| File | Made | In a group | First | Removable |\n|---|---|---|---|---|")
    for kind in ("original", "original (1)", "messenger", *edits.LARGE_EDITS):
        paths = list(map(str, folder.glob(f"*[0-9] {kind}.jpg")))
        found = [members[path] for path in paths if path in members]
        first, spare = sum(m.relation == "best" for m in found), sum(m.removable for m in found)
        print(f"| {kind} | {len(paths)} | {len(found)} | {first} | {spare} |")


def write_family(folder: Path, number: int, photo: Image.Image, other: Image.Image) -> None:
    """Every other edit keeps the camera's metadata, as most editors do."""
    exif = Image.Exif()
    exif[Base.Make], exif[Base.Model] = "Example", "One"
    exif[IFD.Exif] = {Base.DateTimeOriginal: f"2021:05:06 {number // 60:02}:{number % 60:02}:00"}
    path = folder / f"{number} original.jpg"
    photo.save(path, quality=93, exif=exif)
    shutil.copy(path, folder / f"{number} original (1).jpg")
    photo = Image.open(path)
    edits.scaled(photo, MESSENGER_SIDE / max(photo.size)).save(folder / f"{number} messenger.jpg", quality=75)
    turn, which = divmod(number, len(edits.LARGE_EDITS))
    kind, edit = list(edits.LARGE_EDITS.items())[which]
    edit(photo, other).save(folder / f"{number} {kind}.jpg", quality=95, exif=exif if turn % 2 else b"")


PARTS = {part.__name__: part for part in (copies, documents, originals)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; by default all")
    parser.add_argument("--count", type=int, default=400, help="source pictures")
    parser.add_argument("--seed", type=int, default=2011, help="of the sources and their edits")
    parser.add_argument("--keep", type=Path, help="a folder in which the files and indexes stay")
    parser.add_argument("--large", type=Path)
    arguments = parser.parse_args()
    parts = PARTS | {"originals": partial(originals, large=arguments.large)}
    with tempfile.TemporaryDirectory() as temporary:
        scratch = arguments.keep or Path(temporary)
        scratch.mkdir(parents=True, exist_ok=True)
        for name in arguments.parts or PARTS:
            parts[name](scratch, arguments.count, arguments.seed)
            print(flush=True)


if __name__ == "__main__":
    main()
