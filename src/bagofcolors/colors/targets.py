"""What a typed colour stands for, and how well each colour of a palette answers it."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np

from bagofcolors.colors.space import even, hue_lightness_chroma
from bagofcolors.core.arrays import Floats, Integers
from bagofcolors.features.lab import rgb_to_lab
from bagofcolors.features.palette import Palette

Rgb = tuple[int, int, int]
Span = tuple[float, float]

ANY_HUE = (0, 360)
TOLERANCE = 9.0  # in even Lab, the standard deviation of a shade's bell
NEXT_BEST = 0.98  # only the palette colour that a shade is counted as answers it in full
# How softly a family ends.
HUE_EDGE = 6.0
LIGHTNESS_EDGE = 5.0
CHROMA_EDGE = 0.2  # in the logarithm of CHROMA_FLOOR + chroma
CHROMA_FLOOR = 4.0


@dataclass(frozen=True)
class Shade:
    """One exact colour."""

    rgb: Rgb

    def affinity(self, palette: Palette) -> Floats:
        """For each palette colour, 0 to 1."""
        own = _label(self.rgb, palette)
        squares = ((even(palette.lab) - even(rgb_to_lab(self.rgb))) ** 2).sum(axis=1)
        # The distance to its own palette colour is the palette's error, not the picture's.
        affinity = NEXT_BEST * np.exp(-0.5 * np.maximum(squares - squares[own], 0) / TOLERANCE**2)
        affinity[own] = 1
        return np.asarray(affinity)


@dataclass(frozen=True)
class ColorFamily:
    """All the colours that go by one name."""

    hue: Span  # degrees, rising; a span across red starts below 0
    lightness: Span
    chroma: Span
    example: Rgb | None = None  # answers in full, however coarse the palette is around it

    @classmethod
    def around(cls, rgb: Rgb) -> Self:
        """For a name that is known by one example."""
        hue, lightness, chroma = map(float, hue_lightness_chroma(rgb))
        lightnesses = (lightness - 6, lightness + 6)
        if chroma < CHROMA_FLOOR:
            return cls(ANY_HUE, lightnesses, (0, 1.5 * CHROMA_FLOOR), rgb)
        return cls((hue - 8, hue + 8), lightnesses, (0.7 * chroma, 1.3 * chroma), rgb)

    def affinity(self, palette: Palette) -> Floats:
        """For each palette colour, how much of what it counts belongs to the family; the best gets 1."""
        labels, weights, coordinates = _samples(palette)
        affinity = np.bincount(labels, weights * self._membership(*coordinates), len(palette))
        affinity = affinity / affinity.max()
        if self.example:
            affinity[_label(self.example, palette)] = 1
        return np.asarray(affinity)

    def _membership(self, hue: Floats, lightness: Floats, chroma: Floats) -> Floats:
        first, last = self.hue
        turn = np.abs((hue - (first + last) / 2 + 180) % 360 - 180)
        least, most = np.log(np.add(self.chroma, CHROMA_FLOOR))
        squares = (
            (_beyond(turn, (0, (last - first) / 2)) / HUE_EDGE) ** 2
            + (_beyond(lightness, self.lightness) / LIGHTNESS_EDGE) ** 2
            + (_beyond(np.log(chroma + CHROMA_FLOOR), (least, most)) / CHROMA_EDGE) ** 2
        )
        # Relative to the nearest, so that a family that no screen can show still has members.
        return np.asarray(np.exp(-0.5 * (squares - squares.min())))


Target = Shade | ColorFamily


def _label(rgb: Rgb, palette: Palette) -> int:
    red, green, blue = rgb
    return int(palette.table[red >> 2, green >> 2, blue >> 2])


def _beyond(values: Floats, span: Span) -> Floats:
    return np.asarray(values - np.clip(values, *span))


@lru_cache(maxsize=4)
def _samples(palette: Palette) -> tuple[Integers, Floats, tuple[Floats, Floats, Floats]]:
    """RGB values with their palette colours, and the share of that colour's pixels that each stands for."""
    table = palette.table[::2, ::2, ::2]
    grid = np.indices(table.shape).reshape(3, -1).T * 8 + 1.5
    rgb = np.concatenate([grid, palette.rgb])
    labels = np.concatenate([table.ravel(), np.arange(len(palette))])
    # A palette colour lies where photos have pixels; the far corners of its cell are nearly empty.
    squares = ((rgb_to_lab(rgb) - palette.lab[labels]) ** 2).sum(axis=1)
    weights = 1 / (1 + squares / TOLERANCE**2) ** 2
    return labels, weights / np.bincount(labels, weights)[labels], hue_lightness_chroma(rgb)
