"""Files that are odd, broken, cut off or no pictures at all."""

import os
import random
import struct
import sys
import warnings
import zlib

import imagecodecs
import numpy as np
import pytest
from PIL import Image

from bagofcolors.core.errors import ImageError, MissingExtraError, NotAnImageError
from bagofcolors.images.decode import decode
from tests.images import drawing
from tests.images.drawing import ALL, difference, dng, encode, exif, grainy, png_chunk, scene, tiff

KINDS = ["JPEG", "PNG", "WEBP", "GIF", "TIFF", "BMP", "AVIF", "HEIF", "JPEG2000", "PPM"]
TAKEN, TAKEN_MS = "2020:01:02 03:04:05", 1577934245000


@pytest.mark.parametrize(
    "name", ["a.png", "A.JPG", "a", "a.nef", "照片 '<b>\n\x1b[0m e\u0301.jpg", "\udcff.jpg"]
)
def test_content_decides_whatever_the_name(tmp_path, name):
    try:
        (tmp_path / name).write_bytes(encode(scene(), "JPEG"))
    except OSError:
        pytest.skip("this file system refuses the name")
    assert difference(decode(tmp_path / name, ALL).pixels, scene()) < 3


@pytest.mark.parametrize("kind", ["GIF", "PNG", "WEBP", "TIFF", "MPO", "AVIF"])
def test_first_frame_is_read(kind):
    red, blue = (Image.new("RGB", (32, 32), colour) for colour in ("red", "blue"))
    content = encode(red, kind, save_all=True, append_images=[blue])
    assert decode(content, 1).pixels[0, 0].tolist() == pytest.approx([255, 0, 0], abs=4)


@pytest.mark.parametrize(
    "content", [b"", b"<html>Not found</html>", b"%!PS-Adobe-3.0 EPSF-3.0\n", bytes(999)]
)
def test_no_picture(content):
    with pytest.raises(NotAnImageError):
        decode(content, ALL)


def test_paths_that_are_no_files(tmp_path):
    os.mkfifo(tmp_path / "pipe.jpg")
    (tmp_path / "loop.jpg").symlink_to("loop.jpg")
    reasons = {"gone.jpg": "not exist", "": "folder", "pipe.jpg": "pipe", "loop.jpg": "be read", "\0": "name"}
    for name, reason in reasons.items():
        with pytest.raises(ImageError, match=reason) as caught:
            decode(tmp_path / name, ALL)
        assert str(tmp_path) not in str(caught.value)


def test_unreadable_file(tmp_path):
    path = tmp_path / "secret.jpg"
    path.touch(mode=0)
    if os.access(path, os.R_OK):
        pytest.skip("this user can read anything")
    with pytest.raises(ImageError, match="Permission denied"):
        decode(path, ALL)


@pytest.mark.parametrize("area", [ALL, 1000])
@pytest.mark.parametrize(
    ("mode", "options"),
    [
        ("RGB", {}),
        ("L", {}),
        ("CMYK", {}),
        ("RGB", {"restart_marker_rows": 1}),
        ("RGB", {"progressive": True}),
    ],
)
def test_cut_off_jpeg(mode, options, area):
    content = encode(Image.fromarray(grainy()).convert(mode), "JPEG", quality=90, **options)
    whole = decode(content, area)
    assert whole.warning is None
    for missing in (2, 100, len(content) // 4):
        picture = decode(content[:-missing], area)
        assert "cut off" in picture.warning
        half = len(whole.pixels) // 2
        assert difference(picture.pixels[:half], whole.pixels[:half]) < 5
    for kept in (3, 100, len(content) // 10):
        with pytest.raises(ImageError, match="cut off"):
            decode(content[:kept], area)


def test_progressive_jpeg_cut_anywhere_in_its_last_half():
    content = encode(grainy(64, 48), "JPEG", quality=90, progressive=True)
    for kept in range(len(content) * 6 // 10, len(content), 3):
        assert decode(content[:kept], ALL).warning, kept


def test_jpeg_that_ends_in_zeros_is_cut_off():
    content = encode(grainy(), "JPEG", quality=90)
    assert decode(content[:-500] + bytes(500), ALL).warning
    with pytest.raises(ImageError, match="most of the picture"):
        decode(content[: len(content) // 4].ljust(len(content), b"\0"), ALL)


def test_tiff_with_xmp_stored_as_text():
    assert np.array_equal(decode(tiff(scene(), extratags=[(700, "s", 0, "<x/>")]), ALL).pixels, scene())


def test_bytes_after_a_jpeg_are_ignored():
    assert decode(encode(scene(), "JPEG") + b"\0\0\0\x18ftypmp42" * 99, ALL).warning is None


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_rows": 1}], ids=str)
def test_jpeg_with_a_trailer_in_place_of_its_end_marker(options):
    content, rng = encode(grainy(), "JPEG", **options), random.Random(0)
    trailers = [b"\0\0SEFT", b"\xff\x8c\1\2SEFT", b"\xff\xda\0\3?", b"\xff\xe1\x40\0", content]
    for trailer in trailers + [rng.randbytes(3000) for _ in range(20)]:
        assert np.array_equal(decode(content[:-2] + trailer, ALL).pixels, decode(content, ALL).pixels)


def test_a_trailer_does_not_pass_off_a_mostly_missing_jpeg():
    content = encode(grainy(), "JPEG", quality=90)
    with pytest.raises(ImageError, match="most of the picture"):
        decode(content[: len(content) // 4] + b"\xff\x8c\1\2SEFT", ALL)


def test_lossless_jpeg_is_shrunk_after_decoding():
    content = bytes(imagecodecs.jpeg8_encode(scene(), lossless=True))
    assert np.array_equal(decode(content, 100).pixels, decode(scene(), 100).pixels)


@pytest.mark.parametrize("kind", KINDS[1:])
def test_other_cut_off_files_are_refused(kind):
    content = encode(grainy(), kind)
    for share in (0.1, 0.5, 0.9):
        with pytest.raises(ImageError, match="cut off"):
            decode(content[: int(len(content) * share)], ALL)


@pytest.mark.parametrize(
    "chunk",
    [
        png_chunk(b"tEXt", b"Comment\0text")[:-1] + b"?",
        png_chunk(b"zTXt", b"Comment\0\0" + zlib.compress(bytes(2**21))),
        png_chunk(b"iCCP", b"Profile\0\7junk"),
    ],
    ids=["checksum", "oversized", "profile"],
)
def test_png_with_broken_metadata(chunk):
    content = encode(scene(), "PNG")
    assert np.array_equal(decode(content[:33] + chunk + content[33:], ALL).pixels, scene())


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "AVIF", "HEIF"])
def test_unreadable_exif_is_ignored(kind):
    content = encode(scene(), kind, exif=exif(1, TAKEN))
    if kind == "PNG":
        content = encode(scene(), kind, exif=b"junk")
    assert difference(decode(content.replace(b"MM\0*", b"junk"), ALL).pixels, scene()) < 5


def test_orientation_survives_broken_tags_around_it():
    entries = [(271, 2, 999, 2**31), (274, 4, 1, 6), (282, 1, 1, 0), (296, 3, 1, 2), (34665, 4, 1, 2**32 - 1)]
    table = b"".join(struct.pack("<HHII", *entry) for entry in entries)
    content = encode(drawing.as_stored(scene(), 6), "JPEG", exif=b"Exif\0\0II*\0\x08\0\0\0\x63\0" + table)
    assert difference(decode(content, ALL).pixels, scene()) < 3


@pytest.mark.parametrize("orientation", [1, 3, 6, 8])
def test_raw_is_read_through_a_large_preview(orientation):
    picture = decode(dng((1050, 700), orientation), 600)
    upright = np.rot90(decode(scene(), 600).pixels, {1: 0, 3: 2, 6: 3, 8: 1}[orientation])
    assert difference(picture.pixels, upright) < 4
    assert (picture.width, picture.height) == ((800, 1200) if orientation > 4 else (1200, 800))
    assert picture.raw and picture.captured == TAKEN_MS


def test_raw_preview_is_cut_by_full_size_pixels_and_not_enlarged():
    picture = decode(dng((1050, 700)), ALL, (600, 400, 600, 400))
    assert difference(picture.pixels, scene(1050, 700)[350:, 525:]) < 3


def test_raw_is_never_read_through_a_tiny_thumbnail():
    picture = decode(dng((160, 120), 6), 600)
    assert picture.raw and (picture.width, picture.height, picture.pixels.shape) == (800, 1200, (30, 20, 3))
    assert (picture.pixels.argmax(axis=2) == 1).all()


def test_raw_with_a_preview_that_rawpy_cannot_hand_over_is_developed(monkeypatch):
    import rawpy

    class WithH265Preview(rawpy.RawPy):
        def extract_thumb(self):
            raise NotImplementedError("thumb type: 4")

    def imread(file):
        raw = WithH265Preview()
        raw.open_buffer(file)
        return raw

    monkeypatch.setattr(rawpy, "imread", imread)
    picture = decode(dng((1050, 700)), 600)
    assert picture.raw and (picture.pixels.argmax(axis=2) == 1).all()


def test_tiff_from_a_camera_is_not_raw():
    assert not decode(tiff(scene(), extratags=[(271, "s", 0, "Maker")]), ALL).raw


def test_missing_extras_are_named(monkeypatch):
    files = [
        ("raw", dng((160, 120))),
        ("raw", b"FUJIFILMCCD-RAW "),
        ("jxl", imagecodecs.jpegxl_encode(scene())),
    ]
    monkeypatch.setitem(sys.modules, "rawpy", None)
    monkeypatch.setitem(sys.modules, "imagecodecs", None)
    for extra, content in files:
        with pytest.raises(MissingExtraError, match=rf"bagofcolors\[{extra}\]"):
            decode(bytes(content), ALL)


def fuzz_seed(kind):
    if kind == "DNG":
        return dng((48, 32), size=(96, 64))
    if kind == "JXL":
        return bytes(imagecodecs.jpegxl_encode(scene()))
    if kind == "float TIFF":
        return tiff(scene(24, 16).astype(np.float32), photometric="rgb")
    return encode(
        scene(48, 32), kind, exif=exif(6, TAKEN), icc_profile=drawing.rgb_profile(drawing.ADOBE_RGB)
    )


@pytest.mark.parametrize("kind", [*KINDS, "DNG", "JXL", "float TIFF"])
def test_corrupt_files_give_a_picture_or_an_image_error_and_no_warning(kind, monkeypatch):
    monkeypatch.setattr("bagofcolors.images.frame.MAX_PIXELS", 10**6)  # keeps a corrupted size quick
    seed, rng = fuzz_seed(kind), random.Random(kind)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for _ in range(100):
            content = bytearray(seed)
            for _ in range(rng.choice([1, 2, 8])):
                content[rng.randrange(min(rng.choice([64, 400, ALL]), len(seed)))] = rng.randrange(256)
            try:
                picture = decode(bytes(content[: rng.choice([ALL, ALL, rng.randrange(len(seed))])]), 500)
            except ImageError as error:
                assert str(error).endswith(".") and "\n" not in str(error)
            else:
                assert 0 < picture.pixels.size <= 3 * 500
    assert not caught
