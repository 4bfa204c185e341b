"""A first search, on the freely licensed photos that come with scikit-image. Run it with `make demo`."""

import importlib.util
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from PIL import Image, ImageOps

SAMPLES = Path(importlib.util.find_spec("skimage").origin).parent / "data"
PHOTOS = """astronaut.png brick.png camera.png chelsea.png coffee.png coins.png grass.png gravel.png
hubble_deep_field.jpg ihc.png moon.png motorcycle_left.png retina.jpg rocket.jpg""".split()  # noqa: SIM905
HERE = Path("build/demo")


def boc(purpose: str, *arguments: str) -> None:
    print(f"\n# {purpose}\n$ boc {shlex.join(arguments)}", flush=True)
    subprocess.run(
        [sys.executable, "-m", "bagofcolors", *arguments, "--db", "photos.boc"], cwd=HERE, check=True
    )


def main() -> None:
    shutil.rmtree(HERE, ignore_errors=True)
    (HERE / "photos").mkdir(parents=True)
    for name in PHOTOS:
        shutil.copy(SAMPLES / name, HERE / "photos")
    shutil.copy(SAMPLES / "motorcycle_right.png", HERE)
    Image.open(SAMPLES / "astronaut.png").crop((120, 200, 330, 440)).rotate(90, expand=True).save(
        HERE / "crop.jpg"
    )
    ImageOps.mirror(Image.open(SAMPLES / "coffee.png").reduce(2)).save(HERE / "photos/coffee_small.jpg")

    boc("Index the photos. The very first run also compiles the kernels, once.", "index", "photos")
    queries = "motorcycle_right.png", "crop.jpg"
    boc(
        "Look for another view of the motorcycle, and for a turned crop.",
        "search",
        *queries,
        "-k",
        "3",
        "--html",
        "hits.html",
    )
    boc("Search by colour.", "search", "--colors", "navy", "-k", "3")
    boc("Find the shrunk, mirrored copy.", "duplicates")
    print(f"\nOpen {HERE / 'hits.html'} to see the matches outlined.")


if __name__ == "__main__":
    main()
