"""A file's pixels, decoded no larger and no more often than comparing needs."""

import threading
from collections import OrderedDict
from collections.abc import Callable
from typing import NamedTuple

from bagofcolors.images.decode import Picture, decode
from bagofcolors.images.inventory import Contents

KEPT_BYTES = 64 << 20  # by each decoder
SMALLEST_HALVING = 3  # JPEG decodes at a half, a quarter or an eighth of its size for less work


class Source(NamedTuple):
    path: str
    size: tuple[int, int]
    contents: Contents
    read: Callable[[float], Picture]  # with at least so many pixels

    @property
    def area(self) -> int:
        return self.size[0] * self.size[1]


class Decoder:
    """Keeps the pictures that were last used."""

    def __init__(self) -> None:
        self._kept: OrderedDict[tuple[str, int], Picture] = OrderedDict()
        self._bytes = 0
        self._lock = threading.Lock()

    def reader(self, path: str, size: tuple[int, int]) -> Callable[[float], Picture]:
        """A function that gives the file's picture with at least so many pixels, or with all that it has."""
        return lambda area: self._picture(path, size, area)

    def _picture(self, path: str, size: tuple[int, int], least: float) -> Picture:
        areas = [max((size[0] >> n) * (size[1] >> n), 1) for n in range(SMALLEST_HALVING + 1)]
        key = path, min((area for area in areas if area >= least), default=areas[0])
        picture = self._kept.get(key) or decode(*key)
        with self._lock:
            if self._kept.pop(key, None) is None:
                self._bytes += picture.pixels.nbytes
            self._kept[key] = picture
            while self._bytes > KEPT_BYTES:
                self._bytes -= self._kept.popitem(last=False)[1].pixels.nbytes
        return picture
