"""Each use of a dependency beyond its public calls. If one fails after an upgrade, look at what it names."""

import io
import sys

import imagecodecs
import numpy as np
import pytest
from PIL import Image

from bagofcolors.images.decode import decode
from bagofcolors.images.readers import jpeg, jxl_header
from tests.images.drawing import ALL, encode, exif, scene, tiff


@pytest.mark.skipif(sys.platform == "win32", reason="imagecodecs links libjxl statically there")
def test_imagecodecs_jpegxl_module_leads_to_libjxl():
    header = jxl_header.read_header(bytes(imagecodecs.jpegxl_encode(scene().astype(np.uint16) * 257)))
    assert (header.size, header.bits, header.profile[36:40]) == ((96, 64), 16, b"acsp")


def test_pillows_jpeg_plugin_reads_through_load_read():
    image = jpeg.Jpeg(io.BytesIO(encode(scene(), "JPEG")[:-2]))
    image.load()
    assert image.cut_off


def test_pillows_jpeg_plugin_parses_exif_only_through_getexif(monkeypatch):
    content = encode(scene(), "JPEG", exif=exif(6))
    monkeypatch.setattr(Image.Exif, "load", lambda *_: pytest.fail("Pillow has parsed the EXIF"))
    assert decode(content, ALL).height == 96


def test_pillows_im_attribute_lets_a_tiff_pass_its_pixel_limit(monkeypatch):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 10)
    assert np.array_equal(decode(tiff(scene()), ALL).pixels, scene())


@pytest.mark.parametrize("order", "<>")
def test_pillows_tile_attribute_takes_the_depth_of_tiff_planes(order):
    planes = (scene().astype(np.uint16) * 256 + 7).transpose(2, 0, 1)
    content = tiff(planes, photometric="rgb", planarconfig="separate", byteorder=order)
    assert np.array_equal(decode(content, ALL).pixels, scene())
