import pytest
from PIL import Image

from bagofcolors.images.revisions import may_differ_from_format_1
from tests.images.drawing import camera_exif, encode, scene


@pytest.fixture
def differs(tmp_path):
    def call(content):
        (tmp_path / "file").write_bytes(content)
        return may_differ_from_format_1(tmp_path / "file")

    return call


@pytest.mark.parametrize("kind", ["PNG", "WEBP", "TIFF", "AVIF", "HEIF"])
def test_transparency(differs, kind):
    assert differs(encode(Image.new("RGBA", (32, 32), (255, 255, 255, 99)), kind))
    assert not differs(encode(scene(), kind))


def test_a_transparent_colour(differs):
    assert differs(encode(scene(), "PNG", transparency=(0, 0, 0)))


def test_adobe_rgb(differs):
    assert differs(encode(scene(), "JPEG", exif=camera_exif(65535, "R03")))
    assert not differs(encode(scene(), "JPEG", exif=camera_exif(1, "R98")))
