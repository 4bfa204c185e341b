"""Odd files, from the folder to the hit."""

import json
import math
import os
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageCms

from bagofcolors import Index
from bagofcolors.channels import protocol
from bagofcolors.images.failures import TransientImageError
from bagofcolors.indexing import tasks
from tests.drawn import save_scenes, scene
from tests.images import drawing
from tests.images.drawing import encode
from tests.indexing.helpers import TINY_MODEL, counts, paths_in, picture, put

PLAIN = np.asarray(scene(0))
NAMES = [
    "a b",
    'it\'s "so"',
    "<b>[red]",
    "two\nlines",
    "\x1b[31mred",
    "照片",
    "cafe\u0301",
    "caf\udce9",
    "-k",
    "%41?",
]


def variants():
    """The one picture, stored in every way."""
    image = Image.fromarray(PLAIN)
    files = {
        f"a.{kind.lower()}": encode(image, kind) for kind in ("JPEG", "WebP", "GIF", "TIFF", "BMP", "AVIF")
    }
    files["a.heic"] = encode(image, "HEIF")
    files["progressive.jpg"] = encode(image, "JPEG", progressive=True)
    for name, kind in (("stereo.mpo", "MPO"), ("moving.gif", "GIF"), ("pages.tif", "TIFF")):
        files[name] = encode(image, kind, save_all=True, append_images=[scene(1)])
    for turn in range(1, 9):
        files[f"turn{turn}.jpg"] = encode(drawing.as_stored(PLAIN, turn), "JPEG", exif=drawing.exif(turn))
    files["broken-exif.jpg"] = encode(image, "JPEG", exif=b"Exif\0\0II*\0\xff\xff\xff\xff")
    for name, gamut in (("p3.png", (drawing.DISPLAY_P3,)), ("adobe.png", (drawing.ADOBE_RGB, 2.2))):
        files[name] = encode(drawing.in_gamut(PLAIN, *gamut), "PNG", icc_profile=drawing.rgb_profile(*gamut))
    files["unfit.png"] = encode(image, "PNG", icc_profile=drawing.grey_profile(1.0))
    files["cmyk.jpg"] = encode(image.convert("CMYK"), "JPEG")
    to_lab = ImageCms.createProfile("sRGB"), ImageCms.createProfile("LAB")
    files["lab.tif"] = encode(ImageCms.profileToProfile(image, *to_lab, outputMode="LAB"), "TIFF")
    files["deep.tif"] = drawing.tiff(PLAIN.astype(np.uint16) * 257, photometric="rgb")
    files["float.tif"] = drawing.tiff(PLAIN.astype(np.float32) / 255, photometric="rgb")
    files["palette.png"] = encode(image.quantize(), "PNG")
    for quality, name in enumerate(("really-a-jpeg.png", "UPPER.JPG", "no-extension"), 80):
        files[name] = encode(image, "JPEG", quality=quality)
    files["cut.jpg"] = files["a.jpeg"][:-100]
    return files


def test_every_variant_finds_its_plain_twin_first(tmp_path, photos):
    plain, *_ = save_scenes(tmp_path / "plain", range(12))
    files = variants()
    for name, content in files.items():
        (photos / name).write_bytes(content)
    with Index.open(tmp_path / "index.boc", create=True) as index:
        report = index.add(photos, plain.parent)
        assert counts(report) == {"added": len(files) + 12}
        assert [Path(notice.path).name for notice in report.warnings] == ["cut.jpg"]
        for item in index.items():
            if (name := Path(item.path).name) in files:
                assert (item.width, item.height) == (240, 180), name
                assert index.search(item, 1, method="color", under=plain.parent)[0].path == str(plain), name
                hit = index.search(item, 1, under=plain.parent)[0]
                assert (hit.path, hit.verified) == (str(plain), True), name
                assert np.allclose(hit.corners, [(0, 0), (240, 0), (240, 180), (0, 180)], atol=8), name


def test_grey_depths_and_hidden_colours(index, photos):
    grey = np.asarray(scene(0).convert("L"))
    alpha = np.broadcast_to(np.where(np.arange(240) < 80, 255, 0).astype(np.uint8), (180, 240))
    junk = np.where(alpha[..., None], PLAIN, scene(1))
    twins = {
        "grey": [encode(grey, "PNG"), encode(grey.astype(np.uint16) * 257, "PNG"), drawing.tiff(grey / 255)],
        "bits": [encode(grey > 90, "PNG"), encode((grey > 90).astype(np.uint8) * 255, "BMP")],
        "alpha": [encode(np.dstack([pixels, alpha]), "PNG") for pixels in (PLAIN, junk)],
    }
    save_scenes(photos, [1, 2])
    Image.new("L", (240, 180), 255).save(photos / "white.png")
    for group, contents in twins.items():
        for number, content in enumerate(contents):
            (photos / f"{group}.{number}").write_bytes(content)
    assert counts(index.add(photos)) == {"added": 10}
    for group, contents in twins.items():
        for method in ("auto", "color"):
            hits = index.search(contents[-1], len(contents), method=method)
            assert {Path(hit.path).stem for hit in hits} == {group}


def test_bad_files_are_skipped_and_shift_no_result(index, photos):
    good = put(photos, range(0, 24, 2))
    jpeg = encode(drawing.grainy(), "JPEG")
    bad = [
        b"",
        b"<html>",
        picture(50)[:300],
        jpeg[: len(jpeg) // 5],
        drawing.jpeg_claiming(30_000, 30_000),
        b"",
    ]
    for number, content in enumerate(bad):
        (photos / f"{4 * number + 1}.jpg").write_bytes(content)
    for report in (index.add(photos, workers=1), index.add()):
        reasons = {Path(notice.path).name: notice.reason for notice in report.skipped}
        assert len(reasons) == len(bad) and all(reasons.values())
        assert "empty" in reasons["1.jpg"] and "empty" in reasons["21.jpg"] and "500" in reasons["17.jpg"]
    assert paths_in(index) == set(good)
    for path in good:  # as pixels, so that the file's hash cannot give the answer away
        assert index.search(np.asarray(Image.open(path)), 1)[0].path == str(path)


def test_tiny_long_flat_and_huge_pictures(index, photos):
    put(photos, [0])
    Image.new("RGB", (1, 1), "red").save(photos / "dot.png")
    Image.new("RGB", (300, 200), "black").save(photos / "flat.png")
    Image.linear_gradient("L").save(photos / "smooth.png")
    scene(1).convert("L").resize((40_000, 800), Image.Resampling.NEAREST).save(photos / "strip.jpg")
    Image.new("L", (16_320, 12_240), 128).save(photos / "200-megapixels.jpg")
    assert counts(index.add(photos)) == {"added": 6}
    assert {(1, 1), (40_000, 800), (16_320, 12_240)} < {(item.width, item.height) for item in index.items()}
    for item in index.items():
        for method in ("auto", "color", "local"):
            hits = index.search(item, method=method)
            assert hits[0].path == item.path and all(math.isfinite(hit.score) for hit in hits)


def test_a_file_that_needs_an_extra_names_it_and_is_read_once_it_is_there(index, photos, monkeypatch):
    imagecodecs = pytest.importorskip("imagecodecs")
    pytest.importorskip("rawpy")
    (photos / "a.dng").write_bytes(drawing.dng((1200, 800)))
    (photos / "b.jxl").write_bytes(imagecodecs.jpegxl_encode(PLAIN))
    with monkeypatch.context() as without:
        for name in ("rawpy", "imagecodecs"):
            without.setitem(sys.modules, name, None)
        raw, jxl = index.add(photos).skipped
    assert "bagofcolors[raw]" in raw.reason and "bagofcolors[jxl]" in jxl.reason
    assert counts(index.add()) == {"added": 2}
    assert [item.width for item in index.items()] == [1200, 240]


def test_a_passing_failure_is_tried_again_and_spares_a_twin(index, photos, monkeypatch):
    first, twin = photos / "a.png", photos / "b.png"
    first.write_bytes(picture(0))
    twin.write_bytes(picture(0))
    put(photos, range(1, 3))
    real = protocol.decode

    def read(source, *rest):
        if source == str(first):
            raise TransientImageError("Not now.")
        return real(source, *rest)

    monkeypatch.setattr(protocol, "decode", read)
    assert counts(index.add(photos, workers=1)) == {"added": 3, "skipped": 1}
    assert counts(index.add()) == {"added": 1, "unchanged": 3}


def test_a_file_that_changes_while_it_is_read_is_not_stored_under_its_old_hash(index, photos, monkeypatch):
    (path,) = put(photos, [0])
    real = protocol.decode
    with monkeypatch.context() as patch:
        patch.setattr(protocol, "decode", lambda *given: path.write_bytes(picture(1)) and real(*given))
        assert "changed" in index.add(photos).skipped[0].reason
    assert counts(index.add()) == {"added": 1}


def test_slow_files_are_committed_one_by_one(index, photos, monkeypatch):
    put(photos, range(14))
    monkeypatch.setattr(tasks, "TASK_SECONDS", -1)
    committed = [0]
    index.add(photos, workers=1, progress=lambda _stage, _done, _total: committed.append(len(index.items())))
    assert committed[-1] == 14 and max(np.diff(committed)) == 1


def test_odd_names_are_kept_exactly_and_shown_as_text(boc, tmp_path):
    root, db = tmp_path / "".join(NAMES), tmp_path / "".join(NAMES[::-1])
    root.mkdir()
    for seed, name in enumerate(NAMES):
        (root / f"{name}.png").write_bytes(picture(seed))
        (root / f"{name}.jpg").write_bytes(b"junk")
    indexed = boc("index", root, "--db", db, "--model", TINY_MODEL, "--json")
    assert {notice["path"] for notice in indexed.records[0]["skipped"]} == set(map(str, root.glob("*.jpg")))
    found = boc("search", root / f"{NAMES[7]}.png", "--db", db, "-k", 20, "--json")
    assert found.out.isascii() and found.out.count("\n") == 1
    hits = json.loads(found.out)["hits"]
    assert {os.fsencode(hit["path"]) for hit in hits} == set(map(os.fsencode, root.glob("*.png")))
    shown = [boc(*command, "--db", db) for command in (["index"], ["info"], ["search", hits[0]["path"]])]
    assert shown[0].err.count("\n") == len(NAMES)
    for result in shown:
        text = result.out + result.err
        assert result.code == 0 and "\x1b" not in text
        assert all(part in text for part in ("two\\nlines", "\\x1b[31m", "caf\\xe9", "照片", "<b>[red]"))
    assert boc("remove", hits[0]["path"], "--db", db, "--json").records == [{"removed": 1}]
