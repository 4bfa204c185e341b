"""Real files from many encoders, in one index."""

from pathlib import Path

import pytest

from bagofcolors import Index

pytestmark = pytest.mark.slow

TWINS = [
    ("exif-orientation-examples", "Landscape_*"),
    ("exif-orientation-examples", "Portrait_*"),
    ("pillow", "g4_orientation_*"),
    ("pillow", "rot?mir?.avif"),
    ("pillow", "flower.*"),
    ("pillow", "flower2.*"),
    ("pillow", "transparent.*"),
    ("pillow", "tiff_16bit_RGB*"),
    ("pillow", "pil_sample_* tiff_strip_cmyk_jpeg.tif"),
    ("pillow", "16bit*"),
    ("pillow_heif", "RGB_8_*"),
    ("pillow_heif", "RGBA_8_*"),
    ("pillow_heif", "RGB_1?_*"),
    ("pillow_heif", "RGBA_1?_*"),
    ("avif-sample-images", "fox.*yuv???.avif fox.*odd*"),
    ("libavif", "abc*"),
    ("jxl-conformance", "alpha_nonpremultiplied.*"),
    ("jxl-conformance", "bench_oriented_brg.*"),
    ("jxl-conformance", "cmyk_layers.*"),
    ("jxl-conformance", "grayscale.*"),
    ("jxl-conformance", "lz77_flower.*"),
]


@pytest.fixture(scope="module")
def indexed(data, tmp_path_factory):
    for extra in ("rawpy", "imagecodecs"):
        pytest.importorskip(extra)
    samples = (data / "formats").resolve()
    with Index.open(tmp_path_factory.mktemp("samples"), create=True) as index:
        report = index.add(samples)
        yield samples, index, report, {Path(item.path): item for item in index.items()}


def test_every_sample_is_indexed(indexed):
    samples, index, report, items = indexed
    assert items.keys() == {path for path in samples.glob("*/*") if path.stem not in ("LICENSE", "README")}
    assert report.skipped == report.warnings == index.check() == []


@pytest.mark.parametrize("method", ["auto", "color"])
@pytest.mark.parametrize(("folder", "patterns"), TWINS)
def test_twins_find_each_other_first(indexed, folder, patterns, method):
    samples, index, _, items = indexed
    if (folder, method) == ("pillow_heif", "color"):  # the 8-bit ramp is the deep one turned: equal in colour
        patterns = patterns.split("_")[0] + "_*"
    twins = {path for pattern in patterns.split() for path in (samples / folder).glob(pattern)}
    assert len(twins) > 1
    for path in twins:
        assert {Path(hit.path) for hit in index.search(items[path], len(twins), method=method)} == twins, path


@pytest.mark.parametrize("method", ["auto", "color"])
def test_the_grey_ramp_finds_its_twin_among_its_equals(indexed, method):
    """A dozen other samples are even ramps from black to white too."""
    samples, index, _, items = indexed
    twins = sorted(samples.glob("pillow_heif/L_8_*"))
    for path, twin in (twins, twins[::-1]):
        scores = {Path(hit.path): hit.score for hit in index.search(items[path], 40, method=method)}
        assert scores[twin] >= 0.98 * scores[path]


@pytest.mark.parametrize("method", ["auto", "color"])
def test_interlaced_pngs_score_as_well_as_anything(indexed, method):
    """Many of these files share one picture, so a twin can only be asked to tie for the first place."""
    samples, index, _, items = indexed
    for path in [*samples.glob("pngsuite/basi*"), *samples.glob("pngsuite/s??i*")]:
        twin = path.with_name(f"{path.name[:3]}n{path.name[4:]}")
        scores = {Path(hit.path): hit.score for hit in index.search(items[path], 40, method=method)}
        del scores[path]
        assert scores[twin] == pytest.approx(max(scores.values()), rel=1e-5), path
