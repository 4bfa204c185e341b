"""Timing things side by side."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

BOC = [sys.executable, "-m", "bagofcolors"]
DATA = Path(os.environ.get("BOC_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))


def medians(rounds: int, warm_up: bool = True, **contenders: Callable[[], object]) -> dict[str, float]:
    """Seconds for each contender, run in turn so that all meet the same machine."""
    times = {name: [] for name in contenders}
    for _ in range(rounds + warm_up):
        for name, contender in contenders.items():
            start = time.perf_counter()
            contender()
            times[name].append(time.perf_counter() - start)
    return {name: statistics.median(values[warm_up:]) for name, values in times.items()}


def run(python: str, *arguments: object) -> str:
    """What an interpreter prints. Another install's does not see this checkout's PYTHONPATH."""
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONPATH" or python == sys.executable}
    command = [python, *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, env=environment).stdout


def peak_memory(*arguments):
    """Of `boc`'s largest process, in MiB. By way of a small one, since a child starts as its parent."""
    program = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    peak = int(subprocess.check_output([sys.executable, "-c", program, *BOC, *arguments]))
    return peak / (1 << 20 if sys.platform == "darwin" else 1 << 10)


def report(work: str, ours: float, peer: str, theirs: float, faster: bool = False) -> None:
    ratio = f"{theirs / ours:.2f}× as fast" if faster else f"{ours / theirs:.2f}× its time"
    ours_text, theirs_text = (f"{t:.2f} s" if t >= 0.3 else f"{1000 * t:.1f} ms" for t in (ours, theirs))
    print(f"| {work} | {ours_text} | {peer} | {theirs_text} | {ratio} |", flush=True)
