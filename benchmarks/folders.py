"""Memory while indexing, and the time of a refresh: python -m benchmarks.folders

Ten times as many photos may raise peak memory by half. A refresh of unchanged files may take 2.5
times as long as walking and stat-ing them.
"""

import argparse
import inspect
import io
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image

from bagofcolors import Index
from benchmarks.timing import BOC, DATA, medians, peak_memory

FILES_IN_A_FOLDER = 200


def make_photos(folder, count):
    """The real photos over and over. Bytes after each one's end make it new content, to be described."""
    sources = sorted(DATA.glob("holidays/*.jpg"))
    if not sources:
        sys.exit(f"There are no photos in {DATA / 'holidays'}; set BOC_TEST_DATA.")
    for number, path in enumerate(_paths(folder, count)):
        path.write_bytes(sources[number % len(sources)].read_bytes() + b"%d" % number)


def _paths(folder, count):
    for number in range(count):
        album = folder / f"album {number // FILES_IN_A_FOLDER}"
        if not number % FILES_IN_A_FOLDER:
            album.mkdir(parents=True)
        yield album / f"IMG_{number:06}.jpg"


def measure_memory(work, photos):
    peaks = []
    for name, count in (("warm-up", 60), ("few", photos), ("many", 10 * photos)):  # the first may compile
        make_photos(work / name, count)
        peaks.append(peak_memory("index", work / name, "--db", work / f"{name}.boc"))
    _, few, many = peaks
    print(f"Peak memory: {few:.0f} MiB for {photos:,} photos, {many:.0f} MiB for {10 * photos:,}: ", end="")
    print(f"{many / few:.2f}×", flush=True)


def walk_and_stat(root):
    for folder, _, names in os.walk(root):
        for name in names:
            os.stat(os.path.join(folder, name))


def measure_refresh(work, files):
    """A refresh opens no file, so tiny ones with few different contents cost it what photos would."""
    root, db, tiny = work / "unchanged", work / "unchanged.boc", io.BytesIO()
    Image.new("RGB", (16, 16), "teal").save(tiny, "JPEG")
    for number, path in enumerate(_paths(root, files)):
        path.write_bytes(tiny.getvalue() + b"%d" % (number % 1000))
    with Index.open(db, create=True) as index:
        index.add(root)

    def refresh():
        with Index.open(db) as index:
            assert index.add().unchanged == files

    def process(*command):
        return lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL)

    walker = f"import os\n{inspect.getsource(walk_and_stat)}\nwalk_and_stat({str(root)!r})"
    for how, ours, plain in (
        ("in this process", refresh, lambda: walk_and_stat(str(root))),
        ("as whole processes", process(*BOC, "index", "--db", db), process(sys.executable, "-c", walker)),
    ):
        seconds = medians(5, refresh=ours, walk=plain)
        print(
            f"{files:,} unchanged files, {how}: refresh {seconds['refresh']:.2f} s, walk and stat "
            f"{seconds['walk']:.2f} s: {seconds['refresh'] / seconds['walk']:.2f}×"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=int, default=600, help="the smaller collection; 0 skips this part")
    parser.add_argument("--files", type=int, default=100_000, help="to refresh; 0 skips this part")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        if arguments.photos:
            measure_memory(Path(work), arguments.photos)
        if arguments.files:
            measure_refresh(Path(work), arguments.files)


if __name__ == "__main__":
    main()
