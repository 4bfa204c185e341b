import numpy as np
import pytest
from skimage.color import rgb2lab

from bagofcolors import UsageError, color_histogram, learn_palette
from bagofcolors.features.palette import block_colors

PLANTED = (255, 255, 255)
EIGHT = np.array([(r, g, b) for r in (30, 220) for g in (30, 220) for b in (30, 220)], np.uint8)


def all_different():
    """256×256, so that no resizing mixes the pixels; a pixel's red and green are its row and column."""
    rows, columns = np.mgrid[:256, :256]
    return np.stack([rows, columns, np.zeros_like(rows)], axis=-1).astype(np.uint8)


def modes(image, seed=0):
    return block_colors(image, np.random.default_rng(seed))


def test_a_colour_that_occurs_five_times_is_its_blocks_colour():
    image = all_different()
    for n in range(5):
        image[3 * n :: 16, n::16] = PLANTED
    assert (modes(image) == PLANTED).all()


def test_four_times_is_too_few_and_a_random_pixel_of_the_block_is_taken():
    image = all_different()
    for n in range(4):
        image[3 * n :: 16, n::16] = PLANTED
    chosen = modes(image)
    others = np.flatnonzero((chosen != PLANTED).any(axis=1))
    assert len(chosen) == 256 and len(others) > 240
    assert (chosen[others, 0] // 16 * 16 + chosen[others, 1] // 16 == others).all()
    assert len(np.unique(chosen[others, :2] % 16, axis=0)) > 100
    assert (chosen != modes(image, seed=1)).any()


def test_the_most_frequent_exact_colour_wins():
    image = all_different()
    image[0, :6], image[1, :5], image[2, :5] = (9, 9, 9), (200, 0, 1), (200, 0, 2)
    assert modes(image)[0].tolist() == [9, 9, 9]


@pytest.mark.parametrize("kind", ["lab", "rgb"])
def test_learning_finds_the_colours_that_the_photos_have(kind):
    random = np.random.default_rng(0)
    images = [np.full((20, 30, 3), color) for color in EIGHT]
    images = [(image + random.integers(-2, 3, image.shape)).astype(np.uint8) for image in images]
    palette = learn_palette(images, 32, kind)
    assert len(palette) == 32
    for color in EIGHT:
        counts = color_histogram(np.full((4, 4, 3), color), palette, stretch=False)
        assert counts.max() == 16
        assert np.abs(palette.rgb[counts.argmax()].astype(int) - color).max() <= 6


@pytest.mark.parametrize("kind", ["lab", "rgb", "grid"])
def test_the_table_gives_the_nearest_colour_in_the_palettes_own_space(kind):
    random = np.random.default_rng(0)
    palette = learn_palette([random.integers(0, 256, (256, 256, 3), np.uint8)], 64, kind)
    cells = random.integers(0, 64, (500, 3))
    rgb = cells * 4 + 1.5
    points, centres = (rgb, palette.rgb) if kind == "rgb" else (rgb2lab(rgb / 255), palette.lab)
    distances = np.linalg.norm(points[:, None] - centres, axis=2)
    chosen = distances[np.arange(500), palette.table[tuple(cells.T)]]
    assert (chosen - distances.min(axis=1)).max() < (2 if kind == "rgb" else 0.05)  # `rgb` is rounded


@pytest.mark.parametrize("side", [4, 8])
def test_a_grid_is_regular_in_lab_and_needs_no_photos(side):
    lab = learn_palette([], side**3, "grid").lab
    assert len(np.unique(lab, axis=0)) == side**3
    for axis, extent in enumerate([100, 256, 256]):
        np.testing.assert_allclose(np.diff(np.unique(lab[:, axis])), [extent / side] * (side - 1))


def test_the_seed_decides_the_palette():
    first, again, other = (learn_palette([all_different()], 16, seed=seed).lab for seed in (1, 1, 2))
    assert (first == again).all() and (first != other).any()


@pytest.mark.parametrize(
    ("images", "colors", "kind", "message"),
    [
        ([], 256, "grid", "cube"),
        ([all_different()], 16, "hsv", "lab, rgb, grid"),
        ([all_different()], 0, "lab", "between 8"),
        ([all_different()], 512, "lab", "at least 2 photos"),
        ([np.zeros((9, 9), np.uint8)], 16, "lab", "uint8 array"),
        ([np.zeros((9, 9, 3))], 16, "lab", "uint8 array"),
    ],
)
def test_what_cannot_be_learned_is_refused(images, colors, kind, message):
    with pytest.raises(UsageError, match=message):
        learn_palette(images, colors, kind)
