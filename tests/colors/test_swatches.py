import numpy as np
import pytest
from PIL import ImageColor

from bagofcolors.colors.swatches import main_colors, picture_colors
from bagofcolors.core.results import Swatch
from bagofcolors.features import extraction


@pytest.fixture
def colors(model):
    def find(source, subject=False, most=6):
        return picture_colors(extraction.read(source, model, False), model.palette, subject, most)

    return find


@pytest.mark.parametrize("subject", [False, True])
def test_a_flat_picture_is_its_colour(colors, stripes, subject):
    assert colors(stripes(("#c0392b", 100)), subject) == [Swatch("#c0392b", 1.0)]
    assert colors(np.uint8([[[1, 2, 3]]]), subject) == [Swatch("#010203", 1.0)]


def test_flat_parts_keep_their_colours_and_shares(colors, stripes):
    picture = stripes(("#8000ff", 15), ("#c0392b", 60), ("#00c0ff", 25))
    found = colors(picture)
    assert [swatch.hex for swatch in found] == ["#c0392b", "#00c0ff", "#8000ff"]
    assert [swatch.share for swatch in found] == pytest.approx([0.6, 0.25, 0.15], abs=0.02)


def test_colours_beyond_the_limit_swell_no_other(colors, stripes):
    found = colors(stripes(("red", 60), ("blue", 30), ("lime", 10)), most=2)
    assert [swatch.share for swatch in found] == pytest.approx([0.6, 0.3], abs=0.02)


def test_near_shades_are_merged(colors, stripes, describe, model):
    picture = stripes(("#707070", 35), ("#7c7c7c", 35), ("#2060d0", 30))
    for found in colors(picture), main_colors(describe(picture).true_counts, model.palette):
        assert [swatch.share for swatch in found] == pytest.approx([0.7, 0.3], abs=0.02)
        assert ImageColor.getrgb(found[0].hex) == pytest.approx((118, 118, 118), abs=15)


@pytest.mark.parametrize("subject", [False, True])
def test_invisible_pixels_count_for_nothing(colors, subject):
    picture = np.full((200, 300, 4), (0, 255, 0, 0), np.uint8)
    picture[50:150, 100:200] = 192, 57, 43, 255
    [only] = colors(picture, subject)
    assert only.hex == "#c0392b"
    assert only.share > 0.97


def test_the_subject_leaves_out_the_backdrop(colors, stripes):
    picture = stripes(("white", 100))
    picture[60:140, 100:200] = 192, 57, 43
    assert colors(picture)[0].hex == "#ffffff"
    assert colors(picture, subject=True)[0].hex == "#c0392b"


def test_no_counts_no_colours(model):
    assert main_colors(np.zeros(len(model.palette), np.uint16), model.palette) == []
