"""Timing things side by side."""

import os
import statistics
import time
from collections.abc import Callable
from pathlib import Path

DATA = Path(os.environ.get("BOC_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))


def medians(rounds: int, **contenders: Callable[[], object]) -> dict[str, float]:
    """Seconds for each contender, run in turn so that all meet the same machine. The first round warms up."""
    times = {name: [] for name in contenders}
    for _ in range(rounds + 1):
        for name, contender in contenders.items():
            start = time.perf_counter()
            contender()
            times[name].append(time.perf_counter() - start)
    return {name: statistics.median(values[1:]) for name, values in times.items()}
