"""A file's pixels, decoded no larger and no more often than comparing needs."""

import threading
from collections import OrderedDict
from typing import NamedTuple

import numpy as np

from bagofcolors.containers.contents import Contents
from bagofcolors.core.arrays import Bytes
from bagofcolors.images.decode import Picture, decode
from bagofcolors.images.quiet import quiet
from bagofcolors.images.readers.jpeg import Jpeg

KEPT_BYTES = 64 << 20  # by each decoder


class Decoder:
    """Keeps the pictures that were last used."""

    def __init__(self) -> None:
        self._kept: OrderedDict[tuple[str, int, bool], Picture] = OrderedDict()
        self._lock = threading.Lock()

    def __call__(self, path: str, area: int, as_stored: bool) -> Picture:
        key = path, area, as_stored
        picture = self._kept.get(key) or decode(path, area, as_stored=as_stored)
        with self._lock:
            self._kept[key] = picture
            self._kept.move_to_end(key)
            while sum(kept.pixels.nbytes for kept in self._kept.values()) > KEPT_BYTES:
                self._kept.popitem(last=False)
        return picture


class PictureFile(NamedTuple):
    path: str
    size: tuple[int, int]  # upright
    contents: Contents
    decoder: Decoder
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
        if not self.contents.steps:
            import cv2

            return np.ascontiguousarray(cv2.cvtColor(upright, cv2.COLOR_RGB2YCrCb)[..., [0, 2, 1]])
        with open(self.path, "rb") as file, quiet():
            image = Jpeg(file)
            image.draft("YCbCr", None)
            return np.asarray(image.convert("YCbCr"))

    def turned_as_stored(self, upright: Bytes) -> Bytes:
        turn = self.contents.orientation if self.contents.steps else 1
        pixels = upright.swapaxes(0, 1) if turn >= 5 else upright
        down, across = -1 if turn in (3, 4, 6, 7) else 1, -1 if turn in (2, 3, 7, 8) else 1
        return np.ascontiguousarray(pixels[::down, ::across])
