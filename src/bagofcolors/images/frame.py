"""What a reader is asked for, and what it hands back."""

import os
import sys
from dataclasses import dataclass

from PIL import Image

from bagofcolors.core.errors import ImageError
from bagofcolors.images import geometry
from bagofcolors.images.budget import MemoryBudget
from bagofcolors.images.geometry import Region, Size
from bagofcolors.images.hdr import CURVES
from bagofcolors.images.profiles import codes_in

MAX_PIXELS = 500_000_000
_BUDGET = MemoryBudget(1 << 30)
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_BUDGET.reset)


@dataclass
class Frame:
    """Decoded pixels, not yet cut, shrunk, turned or converted to sRGB."""

    image: Image.Image
    size: Size  # of the full-size picture, lying as `image` does
    extent: tuple[float, float]  # the same in pixels of `image`: less if the reader left out detail
    orientation: int = 1  # the EXIF turn that is still to be made
    profile: bytes | None = None
    raw: bool = False
    warning: str | None = None
    codes: tuple[int, int] = (0, 0)  # the primaries and the transfer curve, if named by number (ITU-T H.273)

    @property
    def hdr(self) -> tuple[int, int] | None:
        """Those two codes, from the container or the profile, if the curve is one of HDR."""
        return next((codes for codes in (self.codes, codes_in(self.profile)) if codes[1] in CURVES), None)


@dataclass
class Request:
    """One call of `decode`, and the memory that it holds."""

    area: int
    region: Region | None
    alone: bool = False  # wait until no other thread is decoding
    as_stored: bool = False  # take the numbers for sRGB, whatever the file says
    format: str | None = None  # of the file, once that is known
    needed: int = 0  # the largest estimate so far, in bytes
    _held: int = 0

    def admit(self, size: Size, bytes_per_pixel: float) -> None:
        """Refuse a picture that is too large, or wait for the memory. Readers call it before decoding."""
        width, height = size
        if width * height > MAX_PIXELS:
            raise ImageError(
                f"The picture is {width}×{height}, past the limit of {MAX_PIXELS // 10**6} megapixels."
            )
        self.release()  # two threads that each waited while holding a share could wait for ever
        wanted = int(width * height * bytes_per_pixel)
        self.needed = max(self.needed, wanted)
        self._held = _BUDGET.take(sys.maxsize if self.alone else wanted)

    def release(self) -> None:
        _BUDGET.give_back(self._held)
        self._held = 0

    def shrinkage(self, size: Size, orientation: int) -> float:
        """By what factor a reader may shrink each side without losing detail that is asked for."""
        _, _, w, h = geometry.clip(self.region, geometry.upright_size(size, orientation))
        width, height = geometry.fit((w, h), self.area)
        return min(w / width, h / height)
