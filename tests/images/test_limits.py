"""Huge files, many threads, and the host program's settings."""

import struct
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image, ImageFile

from bagofcolors.core.errors import ImageError, UsageError
from bagofcolors.images import decode as decoding
from bagofcolors.images import frame
from bagofcolors.images.budget import MemoryBudget
from bagofcolors.images.decode import decode
from bagofcolors.images.quiet import quiet
from tests.images import drawing
from tests.images.drawing import ALL, encode, png_chunk, scene


@pytest.mark.filterwarnings("error")
def test_200_megapixel_photo():
    picture = decode(encode(Image.new("L", (16320, 12240), 77), "JPEG"), 307200)
    assert (picture.width, picture.height, picture.pixels.shape) == (16320, 12240, (480, 640, 3))
    assert (picture.pixels == 77).all()


def test_past_the_limit_is_refused_from_the_header():
    png = encode(scene(), "PNG")
    png = png[:8] + png_chunk(b"IHDR", struct.pack(">II", 30000, 20000) + png[24:29]) + png[33:]
    bmp = encode(scene(), "BMP")
    bmp = bmp[:18] + struct.pack("<II", 30000, 20000) + bmp[26:]
    tiff = encode(scene(), "TIFF")
    for tag, old, new in ((256, 96, 30000), (257, 64, 20000)):
        tiff = tiff.replace(struct.pack("<HHII", tag, 4, 1, old), struct.pack("<HHII", tag, 4, 1, new))
    array = np.broadcast_to(np.uint8(0), (20000, 30000))
    for source in (drawing.jpeg_claiming(30000, 20000), png, bmp, tiff, array):
        with pytest.raises(ImageError, match=r"30000×20000.*500 megapixels"):
            decode(source, 100)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "BMP", "GIF", "AVIF", "HEIF"])
def test_pillows_own_limit_is_neither_obeyed_nor_changed(monkeypatch, kind):
    content = encode(scene(), kind)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 10)
    assert decode(content, ALL, (1, 1, 50, 40)).pixels.shape == (40, 50, 3)
    assert (Image.MAX_IMAGE_PIXELS, ImageFile.LOAD_TRUNCATED_IMAGES) == (10, False)


def test_only_the_decoding_thread_is_silenced():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        with quiet():
            warnings.warn("decoder", stacklevel=1)
            thread = threading.Thread(target=warnings.warn, args=["other thread"])
            thread.start()
            thread.join()
        warnings.warn("afterwards", stacklevel=1)
    assert [str(warning.message) for warning in caught] == ["other thread", "afterwards"]


@pytest.mark.parametrize(("budget", "at_once"), [(1000, 1), (96 * 64 * 30, 2)])
def test_threads_share_one_budget(monkeypatch, budget, at_once):
    monkeypatch.setattr(frame, "_BUDGET", MemoryBudget(budget))
    render, inside, counts = decoding.render, [], []

    def slow_render(*arguments):
        inside.append(None)
        counts.append(len(inside))
        time.sleep(0.01)
        inside.pop()
        return render(*arguments)

    monkeypatch.setattr(decoding, "render", slow_render)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(decode, [encode(scene(), "PNG")] * 16, [100] * 16))
    assert max(counts) == at_once


def test_failures_give_their_memory_back(monkeypatch):
    budget = MemoryBudget(1000)
    monkeypatch.setattr(frame, "_BUDGET", budget)
    content = encode(scene(), "PNG")
    with pytest.raises(ImageError):
        decode(content[:200], 100)
    with pytest.raises(UsageError):
        decode(content, 100, (999, 0, 1, 1))
    assert budget._free == 1000


def test_threads_get_the_same_pixels():
    profile = drawing.rgb_profile(drawing.DISPLAY_P3)
    files = [encode(drawing.grainy(), kind, icc_profile=profile) for kind in ("JPEG", "PNG", "TIFF", "WEBP")]
    expected = [decode(content, 20000).pixels for content in files]
    with ThreadPoolExecutor(8) as pool:
        for number, picture in enumerate(pool.map(decode, files * 10, [20000] * 40)):
            assert np.array_equal(picture.pixels, expected[number % 4])
