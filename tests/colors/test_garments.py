"""Names against real garments, most of which lie on a bed or a floor of another colour."""

import numpy as np
import pytest

from bagofcolors.colors.matching import ColorMatcher
from bagofcolors.colors.typed import parse_colors

# Model-labelled from contact sheets: garments of each colour, though not all of them.
GARMENTS = {
    "red": {0, 26, 59, 62, 76, 80, 97, 105, 137, 143, 154, 200, 202, 271},
    "blue": {6, 8, 60, 79, 94, 99, 120, 179, 207, 214, 222, 268, 283},
    "navy": {21, 28, 56, 90, 93, 102, 148, 149, 185, 191, 214, 262},
    "black": {16, 36, 46, 50, 63, 107, 123, 152, 161, 163, 166, 197, 226, 235, 293},
    "white": {4, 10, 32, 38, 106, 176, 199, 209, 216, 224, 232, 275, 295},
    "grey": {3, 13, 40, 66, 85, 98, 103, 124, 132, 196, 203, 254, 284},
}


@pytest.fixture(scope="module")
def garments(data, describe):
    paths = sorted((data / "clothes").glob("*.jpg"))
    return np.array([int(path.stem) for path in paths]), np.array([describe(p).subject_counts for p in paths])


@pytest.mark.parametrize("name", GARMENTS)
def test_a_name_finds_garments_of_that_colour(garments, model, name):
    numbers, counts = garments
    best = numbers[np.argsort(-ColorMatcher(parse_colors(name), model.palette)(counts))[:10]]
    assert len(GARMENTS[name].intersection(best)) >= 6
