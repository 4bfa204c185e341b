"""A phone's HEIC is decoded tile by tile, and must look as if libheif had decoded it whole."""

import io
import random

import numpy as np
import pillow_heif
import pytest

from bagofcolors.core.errors import ImageError
from bagofcolors.images.decode import decode
from bagofcolors.images.readers import heif_tiles
from tests.images import drawing
from tests.images.drawing import ALL, as_stored, difference, encode, exif, grainy


def tiled(orientation=1, **options):
    """Of 3×2 or 2×3 tiles, the last of each row and column only partly used."""
    stored = as_stored(grainy(168, 104), orientation)
    file = io.BytesIO()
    picture = pillow_heif.from_bytes("RGB", stored.shape[1::-1], stored.tobytes())
    picture.save(file, tile_size=64, exif=exif(orientation), enc_params={"preset": "ultrafast"}, **options)
    return file.getvalue()


@pytest.fixture
def opened(monkeypatch):
    """The tiles that have been decoded on their own."""
    files, open_heif = [], pillow_heif.open_heif
    monkeypatch.setattr(
        pillow_heif, "open_heif", lambda file, **k: files.append(file) or open_heif(file, **k)
    )
    return files


def whole(*arguments):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(heif_tiles, "find_grid", lambda _: None)
        return decode(*arguments)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_turn_and_region(orientation, opened):
    content = tiled(orientation)
    picture = decode(content, ALL)
    assert len(opened) == 6 and (picture.width, picture.height) == (168, 104)
    assert np.array_equal(picture.pixels, whole(content, ALL).pixels)
    assert difference(picture.pixels, grainy(168, 104)) < 8
    assert np.array_equal(decode(content, ALL, (50, 30, 90, 50)).pixels, picture.pixels[30:80, 50:140])
    assert difference(decode(content, 400).pixels, whole(content, 400).pixels) < 1.5


@pytest.mark.parametrize(
    "options",
    [
        {"matrix_coefficients": 1, "full_range_flag": 0},
        {"matrix_coefficients": 0, "chroma": 444},
        {"color_primaries": 12},
        {"save_nclx_profile": False},
        {"icc_profile": drawing.rgb_profile(drawing.DISPLAY_P3)},
    ],
    ids=lambda options: next(iter(options)),
)
def test_colours(options, opened):
    content = tiled(**options)
    assert np.array_equal(decode(content, ALL).pixels, whole(content, ALL).pixels) and len(opened) == 6


def test_a_region_decodes_only_its_tiles(opened):
    decode(tiled(), ALL, (70, 10, 40, 80))
    assert len(opened) == 2


def test_an_embedded_copy_is_used_where_it_is_large_enough(opened):
    content = tiled(thumbnails=[84])
    small = decode(content, 2000)
    assert not opened and (small.width, small.height) == (168, 104)
    assert decode(content, 8000).pixels.shape == (70, 113, 3) and len(opened) == 6


def test_a_real_photo(data, opened):
    path = data / "formats" / "pillow_heif" / "arrow.heic"
    assert difference(decode(path, 307200).pixels, whole(path, 307200).pixels) < 1 and len(opened) == 48


def test_a_corrupt_table_gives_a_picture_or_an_image_error(monkeypatch):
    monkeypatch.setattr("bagofcolors.images.frame.MAX_PIXELS", 10**6)
    seed, rng, outcomes = tiled(6), random.Random(0), set()
    for _ in range(60):
        content = bytearray(seed)
        content[rng.randrange(32, seed.index(b"mdat"))] = rng.randrange(256)
        try:
            outcomes.add(decode(bytes(content), 500).pixels.ndim)
        except ImageError:
            outcomes.add(None)
    assert outcomes == {3, None}


def test_other_codecs_are_named():
    with pytest.raises(ImageError, match=r"not supported \(H\.266"):
        decode(encode(grainy(64, 64), "HEIF").replace(b"hvc1", b"vvc1"), ALL)
