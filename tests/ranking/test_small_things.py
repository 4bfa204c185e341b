"""Small parts of large pictures, and photos on pages."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps

from bagofcolors import Index, Model
from bagofcolors.channels.fine import FineChannel
from bagofcolors.features import extraction
from bagofcolors.features.places import scales_of
from bagofcolors.images.decode import decode
from bagofcolors.matching import layout
from bagofcolors.matching.templates import find_crop
from bagofcolors.ranking import candidates
from benchmarks import edits, lookalikes
from tests.drawn import save_scenes, scene

BOX = 1010, 530, 1202, 674  # 1% of the large picture


def corners_of(left, top, right, bottom):
    return [(left, top), (right, top), (right, bottom), (left, bottom)]


@pytest.fixture(scope="module")
def large():
    """Detailed all over, so that the default budget leaves any small part few keypoints."""
    return edits.mosaic([scene(100 + n) for n in range(64)], 8, (240, 180))


@pytest.fixture(scope="module")
def folder(tmp_path_factory, large):
    folder = tmp_path_factory.mktemp("photos")
    save_scenes(folder, range(12), size=(400, 300))
    large.save(folder / "large.jpg", quality=90)
    return folder


@pytest.fixture(scope="module")
def index(folder, tmp_path_factory):
    with Index.open(tmp_path_factory.mktemp("index"), create=True) as index:
        index.add(folder)
        yield index


@pytest.fixture
def files_read(monkeypatch):
    paths = []
    monkeypatch.setattr(candidates, "decode", lambda path, *rest: paths.append(path) or decode(path, *rest))
    return paths


@pytest.mark.slow
def test_a_small_crop_is_confirmed_against_the_file(index, large, files_read):
    first, second = index.search(large.crop(BOX), 2)
    assert (Path(first.path).name, first.verified, second.verified) == ("large.jpg", True, False)
    np.testing.assert_allclose(first.corners, corners_of(*BOX), atol=3)
    assert first.path in files_read


def test_a_mirrored_small_crop_has_its_corners_swapped(index, large):
    (hit,) = index.search(ImageOps.mirror(large.crop((900, 500, 1290, 790))), 1)
    np.testing.assert_allclose(hit.corners, corners_of(1290, 500, 900, 790), atol=4)


@pytest.mark.slow
def test_an_ordinary_query_reads_no_file(index, large, files_read):
    assert index.search(large.reduce(2), 1)[0].verified
    assert not index.search(scene(50, (1200, 900)), 1)[0].verified
    assert files_read == []


@pytest.mark.parametrize("mishap", ["changed", "deleted"])
def test_a_file_that_is_not_as_indexed_is_not_read(tmp_path, large, files_read, mishap):
    large.save(path := tmp_path / "large.bmp")
    with Index.open(tmp_path / "index", create=True) as index:
        index.add(path)
        ImageOps.flip(large).save(path) if mishap == "changed" else path.unlink()
        assert len(index.search(large.crop(BOX))) == 1
    assert files_read == []


@pytest.mark.slow
def test_fine_features_need_no_file(tmp_path, large):
    page, boxes = lookalikes.page([scene(n, (400, 300)) for n in range(3)], np.random.default_rng(0))
    with Index.open(tmp_path, create=True) as index:
        index.add_channel("fine")
        index.add_images({"large": large, "page": page, "small": scene(40)})
        for query, name, corners in (
            (large.crop(BOX), "large", corners_of(*BOX)),
            (scene(1, (400, 300)).resize((1600, 1200)), "page", boxes[1]),
        ):
            first, second = index.search(query, 2)
            assert (first.id, first.verified, second.verified) == (name, True, False)
            assert first.inliers >= 8
            np.testing.assert_allclose(first.corners, corners, atol=5)
        assert index.check() == []


def test_fine_scales_are_not_clipped_and_small_pictures_have_none(large):
    model = Model.load()
    channel = FineChannel(model, FineChannel.prepare(model, None, print))
    fine, none = (
        channel.extract(extraction.prepare(decode(image, channel.area), model.settings))
        for image in (large, scene(1, (640, 480)))
    )
    assert len(fine.words) > 4000
    assert scales_of(fine.places).min() > 0
    assert len(none.words) == 0


def test_a_vocabulary_is_the_same_under_any_budget():
    model = Model.load()
    thrifty, shuffled = Model.load(), Model.load()
    thrifty._recorded |= {"area": 200_000, "keypoints": 300}
    shuffled.arrays["centres"] = model.arrays["centres"][::-1].copy()
    assert thrifty.id != model.id
    assert thrifty.vocabulary_id == model.vocabulary_id != shuffled.vocabulary_id


def test_a_page_finds_each_of_its_photos(index):
    page, boxes = lookalikes.page([scene(n, (400, 300)) for n in (2, 5, 7)], np.random.default_rng(1))
    hits = {Path(hit.path).stem: hit for hit in index.search(edits.jpeg(page, 80)) if hit.verified}
    assert hits.keys() == {"2", "5", "7"}
    # The page's own corners, in the photo's pixels.
    expected = (np.array(corners_of(0, 0, 1920, 1080)) - boxes[1][0]) * 400 / 300
    np.testing.assert_allclose(hits["5"].corners, expected, atol=15)


def test_a_collage_without_gutters_finds_each_of_its_photos(index):
    seeds = [*range(200, 213), 3, *range(213, 223), 8]
    collage = edits.mosaic([scene(seed, (400, 300)) for seed in seeds], 5, (320, 240))
    assert {Path(hit.path).stem for hit in index.search(collage) if hit.verified} == {"3", "8"}


def test_photos_do_not_look_like_pages(data):
    paths = sorted((data / "ukb").glob("*.jpg"))[::10]
    assert sum(layout.looks_like_page(decode(path, 640 * 480).pixels) for path in paths) <= 5


def test_pixels_place_a_crop_only_where_it_is():
    picture, other = (np.asarray(scene(seed, (800, 600))) for seed in (1, 2))
    crop = np.asarray(Image.fromarray(picture[210:300, 400:520]).resize((300, 225)))
    matrix = find_crop(crop, picture, 1.0)
    np.testing.assert_allclose(matrix, [[0.15, 0, 0.5], [0, 0.15, 0.35], [0, 0, 1]], atol=0.003)
    assert find_crop(crop, other, 1.0) is None
    assert find_crop(np.zeros_like(crop), np.zeros_like(picture), 0.15) is None
