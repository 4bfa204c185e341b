"""Real files from many encoders."""

import numpy as np
import pytest

from bagofcolors.containers.formats import HEAD_BYTES, looks_like_image, named_like_image
from bagofcolors.core.errors import ImageError
from bagofcolors.images.decode import decode
from tests.images.drawing import ALL, difference

AREA = 16384


@pytest.fixture
def samples(data):
    return data / "formats"


@pytest.mark.filterwarnings("error")
def test_every_sample_is_recognised_and_decoded(samples):
    paths = [path for path in samples.glob("*/*") if path.stem not in ("LICENSE", "README")]
    assert len(paths) > 250
    for path in paths:
        assert named_like_image(path.name), path
        assert looks_like_image(path.read_bytes()[:HEAD_BYTES]), path
        picture = decode(path, AREA)
        height, width, channels = picture.pixels.shape
        assert (channels, picture.pixels.dtype) == (3, np.uint8), path
        assert picture.pixels.flags.c_contiguous and picture.pixels.flags.writeable, path
        assert 0 < width * height <= AREA, path
        assert picture.alpha is None or picture.alpha.shape == (height, width), path
        assert picture.box == (0, 0, picture.width, picture.height), path
        assert (picture.raw, picture.warning) == (path.suffix == ".dng", None), path


@pytest.mark.parametrize(
    ("folder", "patterns", "tolerance"),
    [
        ("exif-orientation-examples", "Landscape_*", 3),
        ("exif-orientation-examples", "Portrait_*", 3),
        ("pillow", "g4_orientation_*", 3),
        ("pillow", "rot?mir?.avif", 7),
        ("pillow", "flower.*", 3),
        ("pillow", "flower2.*", 4),
        ("pillow", "transparent.*", 2),
        ("pillow", "tiff_16bit_RGB*", 1),
        ("pillow", "pil_sample_* tiff_strip_cmyk_jpeg.tif", 6),
        ("pillow", "16bit*", 1),
        ("pillow_heif", "L_8_*", 2),
        ("pillow_heif", "LA_8_*", 2),
        ("pillow_heif", "RGB_8_*", 2),
        ("pillow_heif", "RGBA_8_*", 2),
        ("pillow_heif", "RGB_1?_*", 2),
        ("pillow_heif", "RGBA_1?_*", 2),
        ("avif-sample-images", "fox.*yuv???.avif fox.*odd*", 3),
        ("jxl-conformance", "alpha_nonpremultiplied.*", 1),
        ("jxl-conformance", "bench_oriented_brg.*", 2),
        ("jxl-conformance", "grayscale.*", 2),
        ("jxl-conformance", "lz77_flower.*", 1),
        ("jxl-conformance", "cmyk_layers.*", 10),  # its black ink is lost
        ("pngsuite", "tb?n2c* tb?n3p* tp1*", 1),
        ("pngsuite", "tb?n0g*", 4),
    ],
)
def test_twins_look_alike(samples, folder, patterns, tolerance):
    paths = [path for pattern in patterns.split() for path in sorted((samples / folder).glob(pattern))]
    first, *others = (decode(path, AREA) for path in paths)
    assert others
    for path, other in zip(paths[1:], others, strict=True):
        assert difference(first.pixels, other.pixels) < tolerance, path
        assert (first.alpha is None) == (other.alpha is None), path


def test_interlaced_pngs_equal_their_twins(samples):
    for path in [*samples.glob("pngsuite/basi*"), *samples.glob("pngsuite/s??i*")]:
        twin = path.with_name(f"{path.name[:3]}n{path.name[4:]}")
        assert np.array_equal(decode(path, ALL).pixels, decode(twin, ALL).pixels), path


def test_transparent_pngs_have_alpha(samples):
    for pattern in ("tb*", "tm3*", "tp1*", "bas?4a*", "bas?6a*"):
        for path in samples.glob(f"pngsuite/{pattern}"):
            assert decode(path, ALL).alpha.min() == 0, path


def test_avif_is_turned_with_its_alpha(samples):
    plain = decode(samples / "libavif/abc.png", ALL)
    turned = decode(samples / "libavif/abc_color_irot_alpha_irot.avif", ALL)
    assert difference(np.rot90(plain.pixels), turned.pixels) < 2
    assert difference(np.rot90(plain.alpha), turned.alpha) < 2


def test_phone_heic_is_upright_at_any_size(samples):
    small, large = (decode(samples / "pillow_heif/arrow.heic", area) for area in (AREA, 307200))
    assert (small.width, small.height) == (large.width, large.height) == (3024, 4032)
    assert small.captured == large.captured == 1533048727557
    assert difference(small.pixels, decode(large.pixels, AREA).pixels) < 4


@pytest.mark.parametrize("name", ["pngsuite/basn0g16.png", "pillow/16bit.cropped.tif", "pillow_heif/L_1*"])
def test_deep_grey_shows_its_content(samples, name):
    for path in samples.glob(name):
        pixels = decode(path, ALL).pixels
        assert pixels.std() > 15 and 40 < pixels.mean() < 215, path


def test_profile_makes_twelve_oclock_red(samples):
    path = samples / "avif-sample-images/red-at-12-oclock-with-color-profile.png"
    red, _, blue = decode(path, AREA, (350, 0, 100, 300)).pixels.mean((0, 1))
    assert red > blue + 20


def test_animation_gives_its_first_frame(samples):
    assert decode(samples / "libavif/colors-animated-8bpc.avif", ALL).pixels.max() < 5


def test_raw_with_no_preview_is_developed(samples):
    small, large = (decode(samples / "tinydng/colorchart.dng", area) for area in (AREA, ALL))
    assert (small.width, small.height) == (1734, 1156)
    assert large.pixels.shape == (1156, 1734, 3)
    assert difference(small.pixels, decode(large.pixels, AREA).pixels) < 5


@pytest.mark.parametrize("name", ["pillow_heif/arrow.heic", "tinydng/colorchart.dng"])
def test_cut_off_samples_are_refused(samples, name):
    content = (samples / name).read_bytes()
    with pytest.raises(ImageError):
        decode(content[: len(content) // 3], AREA)
