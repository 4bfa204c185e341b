"""JPEG XL, with libjxl's help for its header and, as on Windows, without."""

import sys

import imagecodecs
import numpy as np
import pytest

from bagofcolors.core.errors import ImageError
from bagofcolors.images.decode import decode
from bagofcolors.images.readers import jxl
from tests.images import drawing
from tests.images.drawing import ALL, difference, encode, scene

LIGHT = drawing.linear(scene())  # imagecodecs marks deep samples as linear


@pytest.mark.parametrize("lossless", [True, False])
def test_jxl_with_and_without_its_header(monkeypatch, lossless):
    content = bytes(imagecodecs.jpegxl_encode(scene(), lossless=lossless))
    assert difference(decode(content, ALL).pixels, scene()) < 3
    with pytest.raises(ImageError):
        decode(content[: len(content) // 2], ALL)
    monkeypatch.setattr(jxl, "read_header", lambda *_: None)
    assert difference(decode(content, ALL).pixels, scene()) < 3


@pytest.mark.skipif(sys.platform == "win32", reason="libjxl is out of reach there")
@pytest.mark.parametrize(
    ("samples", "options"),
    [((LIGHT * 1023).round().astype(np.uint16), {"bitspersample": 10}), (LIGHT.astype(np.float32), {})],
    ids=["10 bits", "float"],
)
def test_jxl_of_any_depth(samples, options):
    content = bytes(imagecodecs.jpegxl_encode(samples, lossless=True, effort=1, **options))
    assert difference(decode(content, ALL).pixels, scene()) < 1


@pytest.mark.skipif(sys.platform == "win32", reason="libjxl is out of reach there")
@pytest.mark.parametrize(
    ("encoding", "expected"),
    [("2637", [193, 83, 51]), ("1e2d", [249, 151, 128])],
    ids=["P3", "linear BT.2020"],
)
def test_jxl_that_names_its_colour_space(encoding, expected):
    """The file is a flat 180, 90, 60, written by cjxl. The colours expected are libjxl's."""
    content = bytes.fromhex(f"ff0a414040{encoding}020802010060004b188b15c249c360be40040047db2c01") + bytes(8)
    assert decode(content, 1).pixels[0, 0].tolist() == pytest.approx(expected, abs=1)


def test_a_recompressed_jpeg_keeps_its_profile_without_the_jxl_header(monkeypatch):
    wide = drawing.in_gamut(scene(), drawing.DISPLAY_P3)
    original = encode(wide, "JPEG", quality=98, icc_profile=drawing.rgb_profile(drawing.DISPLAY_P3))
    content = bytes(imagecodecs.jpegxl_encode_jpeg(original))
    monkeypatch.setattr(jxl, "read_header", lambda *_: None)
    assert np.array_equal(decode(content, ALL).pixels, decode(original, ALL).pixels)
