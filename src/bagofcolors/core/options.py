"""The choices that a user can make, each with its default. Light enough for `boc --help` to import."""

import numbers
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from bagofcolors.core.errors import UsageError

Channels = Literal["all", "color"]
Method = Literal["auto", "color", "local", "similar"]
Metric = Literal["l1", "l2", "chi2", "js", "intersection", "emd"]
Protocol = Literal["holidays", "ukb", "folders"]
PaletteKind = Literal["lab", "rgb", "grid"]
Descriptor = Literal["sift", "opponent"]
Idf = Literal["none", "first", "last"]
Norm = Literal["l1", "l2"]


def require_choice(name: str, value: object, choices: Any) -> None:
    if value not in get_args(choices):
        raise UsageError(f"{name} must be one of {', '.join(get_args(choices))}, not {value!r}.")


def require_range(name: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise UsageError(f"{name} must be between {low:,} and {high:,}, not {value}.")


def whole_number(name: str, value: object, least: int | None = None) -> int:
    """As a plain integer, and no larger than any index, so that SQLite can take it."""
    if not isinstance(value, numbers.Integral) or (least is not None and int(value) < least):
        bound = "" if least is None else f", at least {least}"
        raise UsageError(f"{name} must be a whole number{bound}, not {value!r}.")
    return min(int(value), 1 << 40)


@dataclass(frozen=True, kw_only=True)
class Weighting:
    """How colour counts become a signature. The index keeps the counts, so a search may choose."""

    power: float = 0.5  # 1 is the plain histogram; a root keeps large areas from deciding alone
    clip: bool = True  # at 1/√colours, after normalising
    idf: Idf = "first"  # the model's idf, applied before the power law or after clipping
    norm: Norm = "l1"

    def __post_init__(self) -> None:
        require_range("power", self.power, 0.01, 1)
        require_choice("idf", self.idf, Idf)
        require_choice("norm", self.norm, Norm)


@dataclass(frozen=True, kw_only=True)
class Voting:
    """How matching keypoints vote. With 64, 1, False and False this is a plain tf-idf bag of words."""

    hamming: int = 24  # most differing bits in a match; at 64 the bits are ignored
    assignments: int = 3  # words that a query keypoint may visit
    burstiness: bool = True  # damp a keypoint that matches one image many times
    geometry: bool = True  # count only votes that agree on turn and scale

    def __post_init__(self) -> None:
        require_range("hamming", self.hamming, 0, 64)
        require_range("assignments", self.assignments, 1, 10)


@dataclass(frozen=True, kw_only=True)
class Settings:
    """What a model fixes about extraction. Indexes compare only if these, and the matrices, are equal."""

    colors: int = 256
    palette: PaletteKind = "lab"  # learned in Lab or in RGB, or a regular grid in Lab
    gamut: float = 0.1  # share of random colours added in learning, for rare vivid ones; the paper's is 0
    stretch: bool = True  # stretch brightness first, which forgives exposure
    weighting: Weighting = field(default_factory=Weighting)  # the one that searches fastest
    words: int = 16384  # 0 makes a colour-only model
    color_bits: int = 16  # of the 64 in a local signature; the rest are the descriptor's
    descriptor: Descriptor = "sift"  # "opponent" is colour SIFT
    area: int = 640 * 480  # pixels in which keypoints are sought
    keypoints: int = 1000  # kept for an image, at 28 bytes each
    contrast: float = 0.004  # low, so that a crop of a smooth part still has keypoints

    def __post_init__(self) -> None:
        require_range("colors", self.colors, 8, 4096)
        require_choice("palette", self.palette, PaletteKind)
        require_range("gamut", self.gamut, 0, 1)
        require_range("words", self.words, 0, 1 << 22)
        require_range("color_bits", self.color_bits, 0, min(64, self.colors))
        require_choice("descriptor", self.descriptor, Descriptor)
        require_range("area", self.area, 128 * 128, 2048 * 2048)
        require_range("keypoints", self.keypoints, 1, 10_000)
        require_range("contrast", self.contrast, 0, 1)
        if self.words % 2:
            raise UsageError(f"words must be even, since each word has a mirror image, not {self.words}.")
        if self.palette == "grid" and round(self.colors ** (1 / 3)) ** 3 != self.colors:
            raise UsageError(f"A grid palette needs a cube of colors, such as 64 or 512, not {self.colors}.")
