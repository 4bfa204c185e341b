"""What the speed targets are measured against, each as a process that imports only what it needs."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

KEYPOINTS = 1000  # as many as the default model keeps


def each_photo(work) -> None:
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(work, sorted(map(str, Path(sys.argv[2]).glob("*.jpg")))))


def sift() -> None:
    import cv2

    def describe(path: str) -> None:
        cv2.SIFT_create(KEYPOINTS).detectAndCompute(cv2.imread(path, cv2.IMREAD_GRAYSCALE), None)

    cv2.setNumThreads(1)
    each_photo(describe)


def decode() -> None:
    from PIL import Image

    def eighth(path: str) -> None:
        with Image.open(path) as image:
            image.draft("RGB", (image.width // 8, image.height // 8))
            image.load()

    each_photo(eighth)


def total(values):
    result = 0.0
    for value in values:
        result += value
    return result


def kernel() -> None:
    import cv2
    import numba
    import numpy as np

    numba.njit(total, cache=True, nogil=True)(np.ones(cv2.CV_32F))


if __name__ == "__main__":
    {"sift": sift, "decode": decode, "kernel": kernel}[sys.argv[1]]()
