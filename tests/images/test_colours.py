"""Profiles, depths and transparency."""

import numpy as np
import pytest
from PIL import Image

from bagofcolors.core.errors import ImageError, UsageError
from bagofcolors.images.decode import decode
from tests.images import drawing
from tests.images.drawing import ALL, camera_exif, difference, encode, scene, tiff

pytestmark = pytest.mark.filterwarnings("error")
GREY = scene()[..., 0]


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF"])
@pytest.mark.parametrize(("primaries", "gamma"), [(drawing.DISPLAY_P3, None), (drawing.ADOBE_RGB, 2.2)])
def test_wide_gamut_goes_through_its_profile(kind, primaries, gamma):
    stored = drawing.in_gamut(scene(), primaries, gamma)
    assert difference(stored, scene()) > 8
    options = {} if kind == "TIFF" else {"quality": 98}
    content = encode(stored, kind, icc_profile=drawing.rgb_profile(primaries, gamma), **options)
    assert difference(decode(content, ALL).pixels, scene()) < 4


@pytest.mark.parametrize("kind", ["AVIF", "HEIF"])
def test_gamut_named_by_number(kind):
    content = encode(drawing.in_gamut(scene(), drawing.DISPLAY_P3), kind, quality=98)
    if b"colrnclx" not in content:
        pytest.skip("this version of the encoder names no gamut")
    start = content.index(b"colrnclx") + 8
    assert difference(decode(content[:start] + b"\0\x0c" + content[start + 2 :], ALL).pixels, scene()) < 4


def test_grey_goes_through_its_profile():
    stored = (drawing.linear(GREY) ** (1 / 1.5) * 255).round().astype(np.uint8)
    content = encode(stored, "PNG", icc_profile=drawing.grey_profile(1.5))
    assert difference(decode(content, ALL).pixels[..., 0], GREY) < 1


@pytest.mark.parametrize("kind", ["JPEG", "TIFF"])
def test_cmyk_with_and_without_a_profile(kind):
    cyan = Image.new("CMYK", (16, 16), (255, 0, 0, 0))
    assert decode(encode(cyan, kind), 1).pixels[0, 0].tolist() == pytest.approx([0, 255, 255], abs=2)
    content = encode(cyan, kind, icc_profile=drawing.grey_ink_profile())
    assert decode(content, 1).pixels[0, 0].tolist() == pytest.approx([119] * 3, abs=4)


def test_lab_is_shrunk_and_converted():
    lab = Image.fromarray(scene()).convert("LAB")
    assert difference(decode(encode(lab, "TIFF"), 600).pixels, decode(scene(), 600).pixels) < 3


@pytest.mark.parametrize(
    "profile",
    [
        b"junk",
        drawing.SRGB_PROFILE[:200],
        drawing.grey_profile(1),
        drawing.grey_ink_profile(),
        drawing.SRGB_PROFILE,
    ],
    ids=["junk", "cut off", "grey", "CMYK", "sRGB"],
)
def test_profile_that_is_unusable_or_srgb_changes_nothing(profile):
    assert np.array_equal(decode(encode(scene(), "PNG", icc_profile=profile), ALL).pixels, scene())


@pytest.mark.parametrize("pixels", [scene(), GREY], ids=["colour", "grey"])
@pytest.mark.parametrize(
    ("dtype", "white"),
    [
        ("u1", 255),
        ("u2", 65535),
        (">u2", 65535),
        ("u2", 4095),
        ("i4", 255),
        ("f4", 1),
        ("f4", 255),
        ("f8", 1),
    ],
)
def test_every_depth_gives_the_same_pixels(pixels, dtype, white):
    samples = (pixels * (white / 255)).astype(dtype)
    before = samples.copy()
    sources = [samples]
    if white != 4095 or pixels.ndim == 2:
        sources.append(tiff(samples, photometric="rgb" if pixels.ndim == 3 else "minisblack"))
    for source in sources:
        assert difference(decode(source, ALL).pixels, decode(pixels, ALL).pixels) < 1
    assert np.array_equal(samples, before)


@pytest.mark.parametrize("compression", [None, "zlib"])
@pytest.mark.parametrize(("dtype", "white"), [("u1", 255), ("u2", 65535)])
def test_tiff_stored_plane_by_plane(dtype, white, compression):
    planes = (scene() * (white / 255)).astype(dtype).transpose(2, 0, 1)
    content = tiff(planes, photometric="rgb", planarconfig="separate", compression=compression)
    assert difference(decode(content, ALL).pixels, scene()) < 1


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("compression", [None, "zlib"])
@pytest.mark.parametrize(("dtype", "white"), [("u2", 65535), ("u4", 2**32 - 1), ("f4", 1)])
def test_grey_tiff_in_either_byte_order(dtype, white, compression, order):
    content = tiff((GREY / 255 * white).astype(dtype), byteorder=order, compression=compression)
    assert difference(decode(content, ALL).pixels[..., 0], GREY) < 1


def test_deep_tiff_in_which_zero_is_white():
    content = tiff(65535 - GREY.astype(np.uint16) * 257, photometric="miniswhite")
    assert np.array_equal(decode(content, ALL).pixels[..., 0], GREY)


def test_deep_region_keeps_the_levels_of_the_whole():
    assert np.array_equal(
        decode(GREY.astype(np.uint16) * 257, ALL, (0, 0, 5, 5)).pixels[..., 0], GREY[:5, :5]
    )


def test_floats_that_are_bright_or_not_numbers():
    samples = np.array([[0, 1, 4, np.nan, np.inf, -np.inf]], np.float32)
    assert decode(samples, ALL).pixels[0, :, 0].tolist() == [0, 64, 255, 0, 255, 0]
    assert not decode(np.full((2, 2), np.nan), ALL).pixels.any()


@pytest.mark.parametrize(
    ("mode", "kind"), [("P", "PNG"), ("P", "GIF"), ("1", "PNG"), ("1", "TIFF"), ("RGB", "BMP")]
)
def test_plain_modes(mode, kind):
    image = Image.fromarray(scene()).convert(mode)
    assert np.array_equal(decode(encode(image, kind), ALL).pixels, np.asarray(image.convert("RGB")))


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
def test_adobe_rgb_that_only_exif_marks(kind):
    assert decode(
        encode(Image.new("RGB", (8, 8), "#a63c2f"), kind, exif=camera_exif(65535, "R03"), quality=100), 1
    ).pixels[0, 0].tolist() == pytest.approx([0xC0, 0x39, 0x2B], abs=2)


def test_exif_marks_adobe_rgb_only_where_nothing_else_is_said():
    wide, marked = drawing.in_gamut(scene(), drawing.ADOBE_RGB, 563 / 256), camera_exif(65535, "R03")
    assert difference(decode(encode(wide, "PNG", exif=marked), ALL).pixels, scene()) < 1
    for options in (
        {"exif": camera_exif(65535, "R98")},
        {"exif": camera_exif(1, "R03")},
        {"exif": marked, "icc_profile": drawing.SRGB_PROFILE},
    ):
        assert np.array_equal(decode(encode(scene(), "PNG", **options), ALL).pixels, scene())


@pytest.mark.parametrize("mode", Image.MODES)
def test_every_pillow_mode(mode):
    assert decode(Image.new(mode, (20, 10)), 50).pixels.shape == (5, 10, 3)


@pytest.mark.parametrize("area", [ALL, 2000, 100])
def test_invisible_colours_count_for_nothing(area):
    clean = np.dstack([scene(), np.where(GREY > 100, 255, 0).astype(np.uint8)])
    junk = clean.copy()
    junk[GREY <= 100, :3] = (255, 0, 255)
    expected = decode(clean, area)
    assert (expected.pixels[:, 0] == 255).all() and not expected.alpha[:, 0].any()
    assert (expected.alpha[:, -1] == 255).all()
    deep = junk.astype(np.uint16) * 257
    for source in (encode(junk, "PNG"), encode(junk, "WEBP", lossless=True, exact=True), deep, junk / 255):
        picture = decode(source, area)
        assert np.array_equal(picture.pixels, expected.pixels)
        assert np.array_equal(picture.alpha, expected.alpha)


def test_alpha_is_none_when_all_is_opaque():
    assert decode(Image.fromarray(scene()).convert("RGBA"), 1000).alpha is None


def test_wholly_transparent_picture_is_white():
    picture = decode(Image.new("RGBA", (9, 9), (255, 0, 0, 0)), 20)
    assert (picture.pixels == 255).all() and not picture.alpha.any()


def test_array_views_are_read_and_not_shared():
    array = scene()
    assert np.array_equal(decode(array[::-1, ::2, ::-1], ALL).pixels, array[::-1, ::2, ::-1])
    assert not np.shares_memory(decode(array, ALL).pixels, array)


@pytest.mark.parametrize("array", [np.zeros(5), np.zeros((0, 4, 3)), np.zeros((3, 8, 8)), np.array([["a"]])])
def test_array_that_is_no_picture(array):
    with pytest.raises(ImageError, match="shape"):
        decode(array, ALL)


def test_arguments_that_make_no_sense():
    with pytest.raises(UsageError, match="not int"):
        decode(3, ALL)
    with pytest.raises(UsageError, match="area"):
        decode(scene(), 0)
    for region in ((1, 2, 3), "1234", (1, 2, 3, None)):
        with pytest.raises(UsageError, match="four numbers"):
            decode(scene(), ALL, region)
    assert decode(scene(), ALL, np.array([1, 2, 3, 4], np.float32)).box == (1, 2, 3, 4)


def test_signed_tiff_is_stretched_over_its_range():
    content = tiff(GREY.astype(np.int16) * 10 - 1000, byteorder=">", compression="zlib")
    assert np.array_equal(decode(content, ALL).pixels[..., 0], GREY)


def test_float_planes_are_refused_and_not_shuffled():
    planes = scene().astype(np.float32).transpose(2, 0, 1)
    with pytest.raises(ImageError, match="plane by plane"):
        decode(tiff(planes, photometric="rgb", planarconfig="separate"), ALL)
