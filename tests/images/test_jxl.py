"""JPEG XL, with libjxl's help for its header and, as on Windows, without."""

import imagecodecs
import numpy as np
import pytest

from bagofcolors.core.errors import ImageError
from bagofcolors.images.decode import decode
from bagofcolors.images.readers import jxl
from tests.images import drawing
from tests.images.drawing import ALL, difference, encode, scene


@pytest.mark.parametrize("lossless", [True, False])
def test_jxl_with_and_without_its_header(monkeypatch, lossless):
    content = bytes(imagecodecs.jpegxl_encode(scene(), lossless=lossless))
    assert difference(decode(content, ALL).pixels, scene()) < 3
    with pytest.raises(ImageError):
        decode(content[: len(content) // 2], ALL)
    monkeypatch.setattr(jxl, "read_header", lambda *_: None)
    assert difference(decode(content, ALL).pixels, scene()) < 3


@pytest.mark.parametrize("lossless", [True, False])
@pytest.mark.parametrize(
    ("samples", "options"),
    [
        (scene(96, 64).astype(np.uint16) * 4, {"bitspersample": 10, "usecontainer": True}),
        (scene(301, 40).astype(np.float32) / 255, {}),
        (np.dstack([scene(), scene()[..., 0]]).astype(np.uint16) * 257, {}),
        (scene(64, 64)[..., 0].copy(), {}),
    ],
    ids=["10 bits", "float", "alpha", "grey"],
)
def test_our_reading_of_a_jxl_header_agrees_with_libjxls(monkeypatch, samples, options, lossless):
    content = bytes(imagecodecs.jpegxl_encode(samples, lossless=lossless, effort=1, **options))
    if not (header := jxl.read_header(content)):
        pytest.skip("libjxl is out of reach")
    expected, ours = decode(content, ALL), jxl.parse_header(content)
    assert (ours.size, ours.bits) == (header.size, header.bits)
    monkeypatch.setattr(jxl, "read_header", lambda *_: None)
    assert difference(decode(content, ALL).pixels, expected.pixels) < 1


@pytest.mark.parametrize("with_libjxl", [True, False])
@pytest.mark.parametrize(
    ("encoding", "expected"),
    [("2637", [193, 83, 51]), ("1e2d", [249, 151, 128])],
    ids=["P3", "linear BT.2020"],
)
def test_jxl_that_names_its_colour_space(monkeypatch, encoding, expected, with_libjxl):
    """The file is a flat 180, 90, 60, written by cjxl. The colours expected are libjxl's."""
    content = bytes.fromhex(f"ff0a414040{encoding}020802010060004b188b15c249c360be40040047db2c01") + bytes(8)
    if not with_libjxl:
        monkeypatch.setattr(jxl, "read_header", lambda *_: None)
    assert decode(content, 1).pixels[0, 0].tolist() == pytest.approx(expected, abs=1)


def test_a_recompressed_jpeg_keeps_its_profile_without_the_jxl_header(monkeypatch):
    wide = drawing.in_gamut(scene(), drawing.DISPLAY_P3)
    original = encode(wide, "JPEG", quality=98, icc_profile=drawing.rgb_profile(drawing.DISPLAY_P3))
    content = bytes(imagecodecs.jpegxl_encode_jpeg(original))
    monkeypatch.setattr(jxl, "read_header", lambda *_: None)
    assert np.array_equal(decode(content, ALL).pixels, decode(original, ALL).pixels)
