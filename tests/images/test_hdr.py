"""HDR pictures look as their ordinary exports do, in every format that can say that it is HDR."""

import io
import struct
import sys

import imagecodecs
import numpy as np
import pillow_heif
import pytest

from bagofcolors.images.decode import decode
from bagofcolors.images.hdr import tone_map
from bagofcolors.images.inspection import read_contents
from bagofcolors.images.revisions import may_differ_from_format_1, may_differ_from_format_2
from tests.images import drawing
from tests.images.drawing import ALL, difference, encode, png_chunk, scene

PQ, HLG = 16, 18
SCENE = (40 + scene() * 0.7).astype(np.uint8)  # below the highlights, which are compressed
TO_BT2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]])


def signal(light, curve):
    """BT.2100's curves, from light in which paper white is 1."""
    if curve == PQ:
        power = (light * 203 / 10_000) ** (2610 / 16384)
        coded = ((3424 / 4096 + 2413 / 128 * power) / (1 + 2392 / 128 * power)) ** (2523 / 32)
    else:
        light = light * 0.265
        bright = 0.17883277 * np.log(np.maximum(12 * light - 0.28466892, 1e-9)) + 0.55991073
        coded = np.where(light <= 1 / 12, np.sqrt(3 * light), bright)
    return (coded * 65535).round().astype(np.uint16)


def written(kind, curve):
    samples = signal(drawing.linear(SCENE) @ TO_BT2020.T, curve)
    codes, shallow = bytes([9, curve, 0, 1]), (samples / 257).round().astype(np.uint8)
    if kind == "HEIF":
        file = io.BytesIO()
        pillow_heif.from_bytes("RGB;16", (96, 64), samples.tobytes()).save(
            file,
            quality=95,
            chroma=444,
            color_primaries=9,
            transfer_characteristics=curve,
            matrix_coefficients=9,
        )
        return file.getvalue()
    if kind == "AVIF":
        return bytes(
            imagecodecs.avif_encode(samples >> 6, 100, bitspersample=10, primaries=9, transfer=curve)
        )
    if kind == "cICP":
        plain = bytes(imagecodecs.png_encode(samples))
        return plain[:33] + png_chunk(b"cICP", codes) + plain[33:]
    profile = drawing.SRGB_PROFILE[:128] + struct.pack(">I4sII4s4x", 1, b"cicp", 144, 12, b"cicp") + codes
    return encode(
        shallow, kind, icc_profile=profile, **{"quality": 100, "keep_rgb": True} if kind == "JPEG" else {}
    )


@pytest.mark.parametrize("curve", [PQ, HLG])
@pytest.mark.parametrize("kind", ["HEIF", "AVIF", "cICP", "PNG", "TIFF", "JPEG"])
def test_hdr_is_tone_mapped_and_older_indexes_describe_it_again(tmp_path, kind, curve):
    (path := tmp_path / "file").write_bytes(written(kind, curve))
    assert difference(decode(path, ALL).pixels, SCENE) < 2
    assert read_contents(path).hdr
    assert may_differ_from_format_2(path) and may_differ_from_format_1(path, looks_blank=False)


@pytest.mark.skipif(sys.platform == "win32", reason="libjxl is out of reach there")
@pytest.mark.parametrize(("curve", "encoding"), [(PQ, "478f381c0000000002"), (HLG, "6720d0630000000008")])
def test_jpeg_xl(tmp_path, curve, encoding):
    """The file is a flat 120, 100, 80, written by ffmpeg."""
    content = f"ff0a41041090{encoding}080201005c004b188b15c2414319be40040087eff4"
    (path := tmp_path / "file").write_bytes(bytes.fromhex(content) + bytes(8))
    assert np.array_equal(decode(path, 1).pixels, tone_map(np.uint8([[[120, 100, 80]]]), curve))
    assert may_differ_from_format_2(path)


@pytest.mark.parametrize("kind", ["HEIF", "AVIF", "PNG", "TIFF", "JPEG", "WEBP"])
def test_other_files_are_not_described_again(tmp_path, kind):
    (path := tmp_path / "file").write_bytes(encode(scene(), kind, icc_profile=drawing.SRGB_PROFILE))
    assert not may_differ_from_format_2(path)


def test_highlights_keep_their_order_and_their_hue():
    greys = tone_map(signal(np.array([0, 0.18, 1, 1.5, 4, 49])[None, :, None] * np.ones(3), PQ), PQ)[0, :, 0]
    assert greys.tolist() == sorted(set(greys)) and greys[[0, 1, -1]].tolist() == [0, 118, 255]
    lamp = tone_map(signal(np.array([[[10, 2.16, 0]]]) @ TO_BT2020.T, PQ), PQ)
    assert lamp[0, 0].tolist() == pytest.approx([255, 128, 0], abs=3)
