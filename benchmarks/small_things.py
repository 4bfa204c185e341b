"""Small crops of large photos, and photos on pages: python -m benchmarks.small_things LARGE [PART...]

LARGE is a folder into which Debian's `mate-backgrounds` and `plasma-workspace-wallpapers` were unpacked.
Holidays' photos are the distractors. A query succeeds if its answer is first and verified.
"""

import argparse
import shutil
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

import numpy as np
from PIL import Image

from bagofcolors import Index
from bagofcolors.core.threads import in_order
from benchmarks import edits, lookalikes
from benchmarks.timing import DATA

WALLPAPERS = ["BytheWater", "ColdRipple", "ColorfulCups", "DarkestHour", "EveningGlow", "FallenLeaf"]
WALLPAPERS += ["Grey", "Kite", "OneStandsOut", "Path", "summer_1am"]
PLAIN = 3.0  # grey levels between neighbouring cells at 64×64; a crop with less is sky, wall or blur
DRAWS = 30  # for each crop wanted; a photo that is nearly all blur gives fewer
PAGES = 20


def large_photos(folder: Path) -> list[Path]:
    """The photographs among those packages' drawings."""
    patterns = ["mate/nature/*.jpg", "mate/abstract/Elephants_5640x3172.jpg"]
    patterns += [f"{name}/contents/images/2560x1600.jpg" for name in WALLPAPERS]
    return [path for pattern in patterns for path in sorted(folder.resolve().rglob(pattern))]


def rgb(path: Path) -> Image.Image:
    return Image.open(path).convert("RGB")


def detailed_crops(image: Image.Image, random: np.random.Generator, share: float, count: int) -> list:
    grey, (width, height) = image.convert("L"), (round(side * share**0.5) for side in image.size)
    crops = []
    for _ in range(DRAWS * count):
        x, y = int(random.integers(image.width - width + 1)), int(random.integers(image.height - height + 1))
        box = x, y, x + width, y + height
        cells = np.asarray(grey.resize((64, 64), Image.Resampling.BOX, box), float)
        if fmean(np.abs(np.diff(cells, axis=axis)).mean() for axis in (0, 1)) >= PLAIN:
            corners = np.array([[x, y], [x + width, y], [x + width, y + height], [x, y + height]])
            crops.append(edits.Edited(edits.jpeg(image.crop(box)), corners))
        if len(crops) == count:
            break
    return crops


class Bench:
    def __init__(self, scratch: Path, large: list[Path], count: int, seed: int) -> None:
        self.scratch, self.large, self.count, self.seed = scratch, large, count, seed
        self.shown = [*large, *sorted((DATA / "train").resolve().glob("*.jpg"))[1400:]][: 3 * PAGES]

    def index(self, name: str, fine: bool, paths: list[Path]) -> Index:
        index = Index.open(self.scratch / f"{name} {fine}", create=True)
        if fine:
            index.add_channel("fine")
        index.add(DATA / "holidays", paths)
        return index

    def pages(self) -> Iterator[tuple[Path, list[Path], list[np.ndarray]]]:
        """Each page's file, its three photos, and their corners on it."""
        random = np.random.default_rng(self.seed)
        for number, chosen in enumerate(random.permutation(len(self.shown)).reshape(-1, 3)):
            photos, path = [self.shown[n] for n in chosen], self.scratch / f"page {self.seed} {number}.png"
            page, corners = lookalikes.page(list(map(rgb, photos)), random)
            if not path.exists():
                page.save(path, compress_level=1)
            yield path, photos, corners

    def crops(self, fine: bool) -> None:
        with self.index("photos", fine, self.shown) as index:
            for share in (0.25, 0.1, 0.04, 0.02, 0.01)[2 * fine :]:

                def attempt(number: int, share: float = share) -> list[tuple[bool, bool]]:
                    path, random = self.large[number], np.random.default_rng([self.seed, number])
                    crops = detailed_crops(rgb(path), random, share, self.count)
                    return [_outcome(index, crop.data, path, crop.corners) for crop in crops]

                outcomes = [one for own in in_order(attempt, range(len(self.large))) for one in own]
                _print(f"A crop of {share:.0%}", fine, outcomes)

    def page_to_photo(self, fine: bool) -> None:
        """A photo counts if it is verified, and among the first three."""
        with self.index("photos", fine, self.shown) as index:
            outcomes = []
            for page, photos, _ in self.pages():
                verified = {Path(hit.path) for hit in index.search(page, 3) if hit.verified}
                outcomes += [(photo in verified, None) for photo in photos]
            _print("A page finds its photos", fine, outcomes)

    def photo_to_page(self, fine: bool) -> None:
        pages = list(self.pages())
        with self.index(f"pages {self.seed}", fine, [page for page, _, _ in pages]) as index:
            asked = [(*both, page) for page, *rest in pages for both in zip(*rest, strict=True)]
            outcomes = in_order(lambda one: _outcome(index, one[0], one[2], one[1]), asked)
            _print("A photo finds its page", fine, list(outcomes))

    def cost(self, fine: bool) -> None:
        """Of the large photos alone, in processor time; the least of three rounds."""
        times, folder = [], self.scratch / "cost"
        for _ in range(3):
            shutil.rmtree(folder, ignore_errors=True)
            with Index.open(folder, create=True) as index:
                if fine:
                    index.add_channel("fine")
                empty, start = index.info().bytes, time.process_time()
                index.add(self.large)
                times.append((time.process_time() - start) / len(self.large))
                size = (index.info().bytes - empty) / len(self.large)
        print(
            f"| Indexing a large photo | {_name(fine)} | {1000 * min(times):.0f} ms | {size / 1024:.0f} KiB |"
        )


def _outcome(index: Index, query: Path | bytes, answer: Path, corners: np.ndarray) -> tuple[bool, bool]:
    """Whether the answer is first and verified; and whether the corners are within 3% of their diagonal."""
    (hit,) = index.search(query, 1)
    if not (hit.verified and Path(hit.path) == answer):
        return False, False
    return True, np.linalg.norm(hit.corners - corners, axis=1).max() <= 0.03 * np.hypot(
        *np.ptp(corners, axis=0)
    )


def _name(fine: bool) -> str:
    return "`--fine`" if fine else "default"


def _print(task: str, fine: bool, outcomes: list[tuple]) -> None:
    placed = [right for found, right in outcomes if found and right is not None]
    share, corners = fmean(found for found, _ in outcomes), f"{fmean(placed):.1%}" if placed else ""
    print(f"| {task} | {_name(fine)} | {share:.1%} of {len(outcomes)} | {corners} |", flush=True)


PARTS = "crops", "page_to_photo", "photo_to_page", "cost"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("large", type=Path)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; by default all")
    parser.add_argument("--count", type=int, default=6, help="crops of each size from each photo")
    parser.add_argument("--seed", type=int, default=2011)
    parser.add_argument("--keep", type=Path, help="a folder that keeps the indexes between runs")
    arguments = parser.parse_args()
    if not (large := large_photos(arguments.large)):
        parser.error(f"{arguments.large} holds neither package's photographs")
    print("| Query | Index | First and verified | Corners within 3% |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench((arguments.keep or Path(scratch)).resolve(), large, arguments.count, arguments.seed)
        bench.scratch.mkdir(exist_ok=True)
        for part in arguments.parts or PARTS:
            for fine in (False, True):
                getattr(bench, part)(fine)


if __name__ == "__main__":
    main()
