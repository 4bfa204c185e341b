"""Merging an archive, the search for references, and checking a card.

python -m benchmarks.archive [merging] [references] [card]
"""

import argparse
import hashlib
import json
import os
import random
import shutil
import tempfile
import time
from pathlib import Path

from PIL import Image
from PIL.ExifTags import IFD, Base

from bagofcolors import Index
from bagofcolors.files.places import Places
from benchmarks.timing import DATA, medians, report


def write(path: Path, content: bytes) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def contents(folder: Path) -> dict[Path, bytes]:
    return {path: hashlib.sha256(path.read_bytes()).digest() for path in folder.rglob("*") if path.is_file()}


def write_archive(root: Path, count: int) -> tuple[int, list[list[Path]]]:
    """Return the redundant bytes, and each photo that has companions together with them."""
    chance, redundant, bundles = random.Random(0), 0, []
    for n, source in enumerate(sorted((DATA / "ukb").glob("*.jpg"))[::4][:count]):
        year, exif, photo = str(2018 + 4 * n // count), Image.Exif(), Image.open(source)
        exif[Base.Make], exif[Base.Model] = "Example", "One"
        exif[IFD.Exif] = {Base.DateTimeOriginal: f"{year}:05:06 {n // 60:02}:{n % 60:02}:00"}
        files = [write(root / "Pictures" / year / f"IMG_{n:04}.JPG", b"")]
        photo.save(files[0], quality=95, exif=exif)
        if n % 3 == 0:
            files.append(
                write(files[0].with_suffix(".MOV"), b"\0\0\0\x14ftypqt  " + chance.randbytes(200_000))
            )
        if n % 5 == 0:
            files.append(write(files[0].with_suffix(".AAE"), f"<plist>{n}</plist>".encode()))
        bundles.append(files)
        clips = (
            [write(files[0].with_name(f"MVI_{n:04}.MP4"), chance.randbytes(900_000))] if n % 10 == 1 else []
        )
        copies = []
        for backup, years in (("Backup 2019", ("2018", "2019")), ("Old laptop/Photos", ("2019", "2020"))):
            if year in years:
                bundles.append([write(root / backup / year / one.name, one.read_bytes()) for one in files])
                copies += bundles[-1] + [
                    write(root / backup / year / one.name, one.read_bytes()) for one in clips
                ]
        if n % 4 == 1:
            copies.append(write(root / "WhatsApp Images" / f"IMG-{year}0506-WA{n:04}.jpg", b""))
            photo.resize((480, 360), Image.Resampling.LANCZOS).save(copies[-1], quality=75)
        if year == "2021" and len(files) == 1:
            sidecar = json.dumps({"title": files[0].name, "description": f"Caption {n}"}).encode()
            for album in ("Photos from 2021", "Summer trip")[: 1 + n % 2]:
                copies.append(write(root / "Takeout" / album / files[0].name, files[0].read_bytes()))
                bundles.append([copies[-1], write(Path(f"{copies[-1]}.supplemental-metadata.json"), sidecar)])
            redundant += len(sidecar) * (n % 2)
        redundant += sum(path.stat().st_size for path in copies)
    return redundant, bundles


def merging(scratch: Path) -> None:
    root = scratch / "archive"
    redundant, bundles = write_archive(root, 60)
    before = contents(root)
    with Index.open(scratch / "archive.boc", create=True) as index:
        index.add(root)
        pure = [folder.path for folder in index.duplicate_folders() if not folder.left]
        print("Wholly held:", ", ".join(os.path.relpath(path, root) for path in pure))
        for name, steps in (("clean", [()]), ("clean FOLDER..., then clean", [pure, ()])):
            moves = [
                move for folders in steps for move in index.clean(scratch / "aside", folders=folders).moves
            ]
            parted = sum(len({path.exists() for path in bundle}) > 1 for bundle in bundles)
            left = sum(map(os.path.exists, pure))
            index.undo_clean(scratch / "aside")
            share = sum(move.bytes for move in moves) / redundant
            print(f"{name}: {share:.1%} of the redundant bytes; {left} of those folders left;", end=" ")
            print(f"{parted} photos parted from a companion; undo exact: {contents(root) == before}")


def references(scratch: Path, files: int = 100_000, sample: int = 1000) -> None:
    """A first `duplicates` is timed on a sample and scaled up in proportion, which flatters it."""
    root, pairs = scratch / "tree", []
    for n in range(files * 4 // 5):
        folder = root / "Pictures" / str(2000 + n // 4000) / f"Trip {n // 200}"
        path = write(folder / f"IMG_{n:05}.jpg", b"x")
        if n % 8 == 0:
            pairs.append(
                [bytes(path), bytes(write(root / "Backup" / path.relative_to(root / "Pictures"), b"x"))]
            )
        elif n % 8 == 1 and n % 200 != 1:
            write(path.with_suffix(".xmp"), b"<xmp/>" * 500)
        elif n % 200 == 1:
            write(
                folder / "index.html",
                "".join(f'<img src="IMG_{n + k:05}.jpg">\n' for k in range(100)).encode(),
            )
        if n % 8000 == 2:
            os.truncate(write(folder / "disk.img", b""), 1 << 30)
    start = time.perf_counter()
    places = Places([bytes(root)])
    for pair in pairs:
        places.ties(*reversed(places.order(pair)[0]))
    ours = time.perf_counter() - start
    photos = sorted((DATA / "train").glob("*.jpg"))[: sample * 9 // 10]
    for n, path in enumerate(photos + photos[::9]):
        write(scratch / "sample" / f"IMG_{n:05}.jpg", path.read_bytes())
    with Index.open(scratch / "sample.boc", create=True) as index:
        index.add(scratch / "sample")
        first = medians(1, warm_up=False, first=index.duplicates)["first"]
    report(
        f"Ties of {len(pairs):,} among {files:,} files",
        ours,
        "A first `duplicates`, scaled",
        first * files / sample,
    )


def card(scratch: Path) -> None:
    chance = random.Random(0)
    for n, source in enumerate(sorted((DATA / "ukb").glob("*.jpg"))[:100]):  # padded to a camera's size
        write(scratch / "card" / f"IMG_{n:04}.JPG", source.read_bytes() + chance.randbytes(3 << 20))
        if n % 20 == 0:
            write(scratch / "card" / f"MVI_{n:04}.MP4", chance.randbytes(40 << 20))
    shutil.copytree(scratch / "card", scratch / "held")
    with Index.open(scratch / "card.boc", create=True) as index:
        index.add(scratch / "held")
        assert index.missing(scratch / "card").complete
        times = medians(
            3,
            ours=lambda: index.missing(scratch / "card"),
            hashing=lambda: [contents(scratch / side) for side in ("card", "held")],
        )
    report("`missing`, all held", times["ours"], "SHA-256 of both sides", times["hashing"])


def main() -> None:
    parts = {part.__name__: part for part in (merging, references, card)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="|".join(parts))
    for name in parser.parse_args().parts or parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](Path(scratch).resolve())


if __name__ == "__main__":
    main()
