"""Sizes, orientations and regions."""

import io
import math

import numpy as np
import pytest
from PIL import Image, ImageOps

from bagofcolors.core.errors import UsageError
from bagofcolors.images.decode import decode
from tests.images.drawing import ALL, as_stored, difference, encode, exif, grainy, scene, tiff

ORIENTATIONS = range(1, 9)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF"])
def test_every_orientation_is_applied_once(kind):
    for orientation in ORIENTATIONS:
        content = encode(as_stored(scene(), orientation), kind, exif=exif(orientation))
        picture = decode(content, ALL)
        assert (picture.width, picture.height) == (96, 64)
        assert difference(picture.pixels, scene()) < 5, orientation


@pytest.mark.parametrize("dtype", [np.uint16, np.float32])
def test_deep_tiff_is_turned_once(dtype):
    for orientation in ORIENTATIONS:
        samples = as_stored(scene(), orientation).astype(dtype) * 257
        content = tiff(samples, photometric="rgb", extratags=[(274, "H", 1, orientation)])
        assert difference(decode(content, ALL).pixels, scene()) < 1, orientation


@pytest.mark.parametrize("kind", ["JPEG", "TIFF"])
def test_pillow_image_is_turned_once_and_left_alone(kind):
    content = encode(as_stored(scene(), 6), kind, exif=exif(6))
    image, untouched = Image.open(io.BytesIO(content)), Image.open(io.BytesIO(content))
    decode(image, 100)
    assert image.tobytes() == untouched.tobytes() and image.info == untouched.info
    for source in (image, ImageOps.exif_transpose(image)):
        assert difference(decode(source, ALL).pixels, scene()) < 5


@pytest.mark.parametrize("orientation", ORIENTATIONS)
def test_region_is_in_upright_pixels(orientation):
    upright = grainy(96, 64)
    picture = decode(
        encode(as_stored(upright, orientation), "PNG", exif=exif(orientation)), 600, (10, 5, 30, 20)
    )
    assert (picture.width, picture.height, picture.box) == (96, 64, (10, 5, 30, 20))
    assert np.array_equal(picture.pixels, upright[5:25, 10:40])


@pytest.mark.parametrize("orientation", ORIENTATIONS)
def test_region_of_a_jpeg_decoded_at_a_smaller_scale(orientation):
    upright = scene(803, 605)
    content = encode(as_stored(upright, orientation), "JPEG", exif=exif(orientation), quality=95)
    expected = decode(upright[301:, 403:], 1200).pixels
    assert difference(decode(content, 1200, (403, 301, 400, 304)).pixels, expected) < 2


def test_small_region_of_a_jpeg_keeps_every_pixel():
    content = encode(grainy(), "JPEG")
    whole = np.asarray(Image.open(io.BytesIO(content)))
    assert np.array_equal(decode(content, 400, (7, 9, 20, 20)).pixels, whole[9:29, 7:27])


@pytest.mark.parametrize(
    ("region", "box"),
    [
        ((-10, -10, 30, 20), (0, 0, 20, 10)),
        ((90, 60, 1e9, 50), (90, 60, 6, 4)),
        ((1.5, 2.5, 1, 0.1), (1, 2, 2, 1)),
    ],
)
def test_region_is_clipped(region, box):
    picture = decode(scene(), ALL, region)
    assert picture.box == box and picture.pixels.shape == (box[3], box[2], 3)


@pytest.mark.parametrize(
    "region", [(96, 0, 5, 5), (-5, 0, 5, 5), (1.5, 1, 0, 5), (9, 9, -5, 5), (math.nan, 0, 5, 5)]
)
def test_region_that_covers_nothing_gives_the_size(region):
    for source in (scene(), encode(as_stored(scene(), 6), "JPEG", exif=exif(6))):
        with pytest.raises(UsageError, match="96×64"):
            decode(source, ALL, region)


def test_image_within_the_area_is_not_resampled():
    assert np.array_equal(decode(grainy(96, 64), 96 * 64).pixels, grainy(96, 64))


@pytest.mark.parametrize("mode", ["1", "P", "L", "RGB"])
def test_shrinking_averages(mode):
    stripes = Image.fromarray(np.tile(np.array([0, 255], np.uint8), (300, 150))).convert(mode)
    assert np.abs(decode(stripes, 1000).pixels - 127.5).max() < 16


@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
@pytest.mark.parametrize(
    ("size", "shape"),
    [((1, 1), (1, 1)), ((40_000, 800), (18, 905)), ((60_000, 1), (1, 16384)), ((2, 60_000), (16384, 1))],
)
def test_extreme_shapes(kind, size, shape):
    picture = decode(encode(Image.new("L", size, 77), kind, compress_level=1), 16384)
    assert (picture.width, picture.height) == size
    assert picture.pixels.shape == (*shape, 3) and (picture.pixels == 77).all()
