"""What shows through a transparent ground."""

import numpy as np
import pytest
from PIL import Image, ImageDraw

from bagofcolors import Index
from bagofcolors.images.decode import decode
from tests.images.drawing import ALL, difference, encode


def doodle(ink, seed=0, stroke=8):
    rng, alpha = np.random.default_rng(seed), Image.new("L", (400, 400))
    pen = ImageDraw.Draw(alpha)
    pen.line(rng.integers(40, 360, 16).tolist(), 255, stroke)
    for centre in rng.integers(110, 290, (3, 2)).tolist():
        pen.circle(centre, int(rng.integers(30, 90)), outline=255, width=stroke)
    image = Image.new("RGB", alpha.size, ink)
    image.putalpha(alpha)
    return image


def ground(image, area=ALL):
    picture = decode(image, area)
    (level,) = np.unique(picture.pixels[picture.alpha == 0])
    return level


@pytest.mark.parametrize("area", [ALL, 16384, 2000])
@pytest.mark.parametrize("stroke", [1, 8])
@pytest.mark.parametrize(
    ("ink", "expected"),
    [("white", 0), ("#f4f4f4", 0), ("ivory", 0), ("black", 255), ("silver", 255), ("gold", 255)],
)
def test_only_ink_that_would_vanish_gets_a_black_ground(ink, expected, stroke, area):
    assert ground(doodle(ink, stroke=stroke), area) == expected


def test_white_ink_is_the_negative_of_black_ink():
    black = decode(doodle("black"), ALL).pixels
    for white in (doodle("white"), doodle("white").convert("LA"), encode(doodle("white"), "GIF")):
        assert difference(decode(white, ALL).pixels, 255 - black) < 1


def test_a_white_logo_with_a_coloured_dot_shows_whole_and_so_do_its_regions():
    logo = doodle("white")
    ImageDraw.Draw(logo).circle((20, 20), 15, "red")
    assert ground(logo) == 0
    assert np.array_equal(decode(logo, ALL, (0, 0, 36, 36)).pixels, decode(logo, ALL).pixels[:36, :36])


def test_a_white_window_with_a_clear_margin_stays_like_its_flattened_copy():
    window = Image.new("RGBA", (400, 400))
    pen = ImageDraw.Draw(window)
    pen.rounded_rectangle((20, 20, 380, 380), 12, "white")
    for top in range(40, 360, 20):
        pen.text((40, top), "The quick brown fox jumps over the lazy dog", "black", font_size=15)
    assert ground(window) == ground(window, 16384) == 255


@pytest.mark.slow
def test_a_smaller_copy_of_a_white_drawing_finds_it(tmp_path):
    with Index.open(tmp_path / "index", create=True) as index:
        index.add_images((seed, doodle("white", seed)) for seed in range(4))
        assert [index.search(doodle("white", seed).resize((250, 250)))[0].id for seed in range(4)] == [
            0,
            1,
            2,
            3,
        ]
