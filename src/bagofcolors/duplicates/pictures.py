"""A file's pixels, decoded no larger and no more often than comparing needs."""

import threading
from collections import OrderedDict
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import NamedTuple

import numpy as np

from bagofcolors.containers.contents import Contents
from bagofcolors.core.arrays import Bytes, Floats
from bagofcolors.images.decode import Picture, decode
from bagofcolors.images.quiet import quiet
from bagofcolors.images.readers.jpeg import Jpeg

KEPT_BYTES = 64 << 20  # by each decoder


class RecentPictures:
    """Keeps the pictures that were last used."""

    def __init__(self) -> None:
        self._kept: OrderedDict[tuple[str, int, bool], Picture] = OrderedDict()
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Callable[[], "RecentPictures"], tuple[()]]:
        return _of_this_process, ()

    def __call__(self, path: str, area: int, as_stored: bool) -> Picture:
        key = path, area, as_stored
        picture = self._kept.get(key) or decode(path, area, as_stored=as_stored)
        with self._lock:
            self._kept[key] = picture
            self._kept.move_to_end(key)
            while sum(kept.pixels.nbytes for kept in self._kept.values()) > KEPT_BYTES:
                self._kept.popitem(last=False)
        return picture


@cache
def _of_this_process() -> RecentPictures:
    return RecentPictures()


class PictureFile(NamedTuple):
    path: str
    size: tuple[int, int]  # upright
    contents: Contents
    decoder: RecentPictures
    as_stored: bool = False  # its colour profile is not applied

    @property
    def area(self) -> int:
        return self.size[0] * self.size[1]

    def read(self, least: float) -> Picture:
        """With at least so many pixels. JPEG decodes at a half, a quarter or an eighth cheaply."""
        areas = [max((self.size[0] >> n) * (self.size[1] >> n), 1) for n in range(4)]
        return self.decoder(
            self.path, min((a for a in areas if a >= least), default=areas[0]), self.as_stored
        )

    def planes(self, upright: Bytes) -> Bytes:
        """Its Y, Cb and Cr as they are stored. A JPEG's own have not been through RGB, which clips them."""
        import cv2

        pixels = self.turned_as_stored(upright)
        if self.contents.steps:
            with suppress(OSError), open(self.path, "rb") as file, quiet():
                image = Jpeg(file)
                if image.draft("YCbCr", None) and image.size == pixels.shape[1::-1]:
                    return np.asarray(image.convert("YCbCr"))
        return np.ascontiguousarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2YCrCb)[..., [0, 2, 1]])

    def turned_as_stored(self, upright: Bytes) -> Bytes:
        turn = self.contents.orientation if self.contents.steps else 1
        pixels = upright.swapaxes(0, 1) if turn >= 5 else upright
        down, across = -1 if turn in (3, 4, 6, 7) else 1, -1 if turn in (2, 3, 7, 8) else 1
        return np.ascontiguousarray(pixels[::down, ::across])


def read_pair(
    coarse: PictureFile, fine: PictureFile, transform: Floats, area: float
) -> tuple[Picture, Picture]:
    """The finer at 1.5 times the other's side, so that its shrinking by the decoder does not show."""
    ours = coarse.read(area)
    # Two files of one size are shrunk alike, so that they stay equal where they were.
    alike = coarse.size == fine.size and round(zoom(transform), 1) == 1
    return ours, fine.read(area if alike else 1.5**2 * ours.pixels.size / 3 / zoom(transform))


def is_finer(first: PictureFile, second: PictureFile, transform: Floats) -> bool:
    return first.area > second.area * round(zoom(transform), 9)


def zoom(transform: Floats) -> float:
    """The first picture's area, as a share of the second's."""
    return float(abs(np.linalg.det(transform[:2, :2])))
