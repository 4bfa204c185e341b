"""How long a phone's HEIC takes to decode, beside the time that it takes to describe.

    python -m benchmarks.decoding [PHOTO] [--baseline PYTHON]

`--baseline` names the interpreter of another install, such as the last release. It is measured in turn with
this one, and its time to describe is then the yardstick for both.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
from pathlib import Path

from benchmarks.timing import DATA

ROUNDS = 3
# Uses only what every version has. Decoding plus describing is what `local_signature` does with a file.
MEASURE = """
import json, statistics, sys, time
import bagofcolors
from bagofcolors.images.decode import decode

def measure(work):
    times = []
    for _ in range(6):
        wall, cpu = time.perf_counter(), time.process_time()
        work()
        times.append((time.perf_counter() - wall, time.process_time() - cpu))
    return [statistics.median(column) for column in zip(*times[1:])]

model = bagofcolors.Model.load()
pixels = decode(sys.argv[1], model.settings.area).pixels
describing = measure(lambda: bagofcolors.local_signature(pixels, model))
print(json.dumps(describing + measure(lambda: decode(sys.argv[1], model.settings.area))))
"""


def measure(python: str, photo: Path) -> list[float]:
    """Seconds to describe and to decode: each on the clock, and then of CPU time."""
    environment = dict(os.environ)
    if python != sys.executable:
        environment.pop("PYTHONPATH", None)
    return json.loads(subprocess.check_output([python, "-c", MEASURE, photo], env=environment))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("photo", nargs="?", type=Path, default=DATA / "formats/pillow_heif/arrow.heic")
    parser.add_argument("--baseline", metavar="PYTHON")
    arguments = parser.parse_args()
    pythons = {"this version": sys.executable}
    if arguments.baseline:
        pythons["baseline"] = arguments.baseline
    rounds = [
        {name: measure(python, arguments.photo) for name, python in pythons.items()} for _ in range(ROUNDS)
    ]
    times = {
        name: [statistics.median(column) for column in zip(*(one[name] for one in rounds), strict=True)]
        for name in pythons
    }
    yardstick, yardstick_cpu, _, _ = times.get("baseline", times["this version"])
    print(f"Describing takes {1000 * yardstick:.1f} ms.\n")
    print("| Decoding | On the clock | × describing | CPU time | × describing |\n|---|---|---|---|---|")
    for name, (_, _, wall, cpu) in times.items():
        ratios = f"{wall / yardstick:.1f}×", f"{cpu / yardstick_cpu:.1f}×"
        print(f"| {name} | {1000 * wall:.0f} ms | {ratios[0]} | {1000 * cpu:.0f} ms | {ratios[1]} |")


if __name__ == "__main__":
    main()
