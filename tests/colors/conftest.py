import numpy as np
import pytest
from PIL import Image

from bagofcolors.features import extraction
from bagofcolors.features.model import Model


@pytest.fixture(scope="session")
def model():
    return Model.load()


@pytest.fixture(scope="session")
def stripes():
    """Draws upright stripes from pairs of a colour and its percentage."""

    def draw(*parts):
        columns = [Image.new("RGB", (3 * percent, 200), color) for color, percent in parts]
        return np.concatenate(columns, axis=1)

    return draw


@pytest.fixture(scope="session")
def describe(model):
    return lambda source: extraction.describe(extraction.read(source, model, False), model, False)
