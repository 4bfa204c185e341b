"""Typed colours in the everyday words that a model of text knows: "#c0392b,#fff" is "red and white"."""

import re
from functools import lru_cache

import numpy as np

from bagofcolors.colors.names import FAMILIES
from bagofcolors.colors.targets import Target
from bagofcolors.colors.typed import ColorRequest, parse_colors
from bagofcolors.core.arrays import Floats
from bagofcolors.features.palette import Palette

MOST_WORDS = 3
LEAST_SHARE = 0.3  # of the largest share; words cannot say that there is only a little of a colour


def color_words(request: ColorRequest, palette: Palette) -> str:
    terms = sorted(parse_colors(request), key=lambda term: -term.share)[:MOST_WORDS]
    words = [_name(term.target, palette) for term in terms if term.share >= LEAST_SHARE * terms[0].share]
    return " and ".join(dict.fromkeys(words))


def _name(target: Target, palette: Palette) -> str:
    """The family that both holds the colour's best match and overlaps most with all of its matches."""
    own, families = target.affinity(palette), _affinities(palette)
    overlaps = families @ own / (np.linalg.norm(families, axis=1) * np.linalg.norm(own))
    name = list(FAMILIES)[int(np.argmax(overlaps + families[:, np.argmax(own)]))]
    return re.sub("^(dark|light)", r"\1 ", name)


@lru_cache(maxsize=4)
def _affinities(palette: Palette) -> Floats:
    return np.array([family.affinity(palette) for family in FAMILIES.values()])
