"""The default search, as a user calls it."""

import gc

import numpy as np
import pytest
from PIL import Image, ImageOps

from bagofcolors import BocError, Index, UsageError
from bagofcolors.matching.measurements import Side
from bagofcolors.ranking.candidates import Inquiry
from benchmarks import edits
from tests.drawn import save_scenes, scene

SIZE = 640, 480


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos")
    save_scenes(folder / "even", range(0, 12, 2), size=SIZE)
    save_scenes(folder / "odd", range(1, 12, 2), size=SIZE)
    for name in ("red", "blue"):
        Image.new("RGB", SIZE, name).save(folder / f"{name}.png")
    return folder


@pytest.fixture(scope="module")
def index(folder, tmp_path_factory):
    with Index.open(tmp_path_factory.mktemp("index"), create=True) as index:
        index.add(folder)
        yield index


@pytest.mark.parametrize("kind", edits.search_edits(None))
def test_an_edit_finds_its_source_and_nothing_else_is_confirmed(index, folder, kind):
    query = edits.search_edits(scene(99, SIZE))[kind](scene(4, SIZE), np.random.default_rng(0))
    first, *others = index.search(query.data)
    assert (first.path, first.verified) == (str(folder / "even/4.png"), True)
    assert not any(hit.verified or hit.corners for hit in others)
    if query.corners is not None:
        np.testing.assert_allclose(first.corners, query.corners, atol=2)


def test_corners_follow_the_querys_own_corners(index):
    crop = scene(3, SIZE).crop((100, 50, 400, 300))
    top_left, top_right, bottom_right, bottom_left = (100, 50), (400, 50), (400, 300), (100, 300)
    mirrored, turned = (
        index.search(image)[0].corners for image in (ImageOps.mirror(crop), crop.rotate(90, expand=True))
    )
    np.testing.assert_allclose(mirrored, [top_right, top_left, bottom_left, bottom_right], atol=2)
    np.testing.assert_allclose(turned, [top_right, bottom_right, bottom_left, top_left], atol=2)


def test_a_region_is_searched_alone_and_clipped_to_the_image(index, folder):
    pair = Image.fromarray(np.hstack([scene(1, SIZE), scene(2, SIZE)]))
    first, second = index.search(pair, 2, region=(940, 200, 999, 999))
    assert (first.path, second.verified) == (str(folder / "even/2.png"), False)
    np.testing.assert_allclose(first.corners, [(300, 200), (640, 200), (640, 480), (300, 480)], atol=2)
    with pytest.raises(UsageError, match=r"1,?280"):
        index.search(pair, region=(2000, 0, 10, 10))


def test_every_kind_of_query_gives_the_same_hits(index, folder):
    path = folder / "odd/5.png"
    queries = path, str(path), path.read_bytes(), Image.open(path), np.asarray(Image.open(path))
    assert len({tuple(hit.path for hit in index.search(query, 5)) for query in queries}) == 1
    assert index.search(index.search(path)[0])[0].path == str(path)


@pytest.mark.parametrize("method", ["auto", "color", "local"])
def test_hits_come_best_first_whatever_k_is(index, folder, method):
    everything = index.search(scene(6, SIZE).crop((0, 0, 500, 400)), 500, method=method)
    assert len(everything) == 14
    assert everything[0].path == str(folder / "even/6.png")
    assert [hit.score for hit in everything] == sorted((hit.score for hit in everything), reverse=True)
    assert everything[0].verified == (method == "auto")
    assert index.search(scene(6, SIZE).crop((0, 0, 500, 400)), 3, method=method) == everything[:3]


@pytest.mark.parametrize("metric", ["l1", "l2", "chi2", "js", "intersection", "emd"])
@pytest.mark.parametrize("method", ["auto", "color"])
def test_each_metric_finds_a_shrunk_copy(index, folder, method, metric):
    assert index.search(scene(7, SIZE).reduce(3), 1, method=method, metric=metric)[0].path == str(
        folder / "odd/7.png"
    )


def test_a_search_leaves_nothing_to_the_collector_of_cycles(index, folder):
    """`boc` seldom runs it, so a server would grow by each search's pictures."""

    def alive():
        return sum(type(one) in (Side, Inquiry) for one in gc.get_objects())

    query = min(folder.glob("even/*"))
    assert index.search(query)[0].verified  # which imports and compiles, and so leaves cycles of its own
    gc.collect()
    gc.disable()
    try:
        before = alive()
        index.search(query)
        assert alive() == before
    finally:
        gc.enable()


def test_under_filters_before_the_cut(index, folder):
    hits = index.search(folder / "even/2.png", 6, under=folder / "odd")
    assert {hit.path for hit in hits} == set(map(str, (folder / "odd").iterdir()))
    with pytest.raises(BocError, match="no folder"):
        index.search(folder / "even/2.png", under=folder / "ev")


def test_with_no_keypoints_colour_decides(index, folder):
    (hit,) = index.search(Image.new("RGB", (50, 80), (3, 3, 250)), 1)
    assert (hit.path, hit.verified) == (str(folder / "blue.png"), False)
    assert index.search_colors("red", 1)[0].path == str(folder / "red.png")


def test_a_copy_comes_before_another_shot(tmp_path):
    image = scene(1, SIZE)
    view = image.transform(
        SIZE, Image.Transform.PERSPECTIVE, (0.9, 0.05, 10, 0, 0.95, 5, -1e-4, 5e-5), Image.Resampling.BICUBIC
    )
    with Index.open(tmp_path, create=True) as index:
        index.add_images([("view", view), ("thumbnail", image.resize((32, 24))), ("other", scene(2))])
        assert [(hit.id, hit.verified) for hit in index.search(image)] == [
            ("thumbnail", True),
            ("view", True),
            ("other", False),
        ]


def test_a_shared_watermark_confirms_nothing(tmp_path):
    with Index.open(tmp_path, create=True) as index:
        index.add_images((seed, edits.watermark(scene(seed, SIZE))) for seed in range(4))
        assert not any(hit.verified for hit in index.search(edits.watermark(scene(9, SIZE))))


def test_on_a_colour_only_index_auto_is_the_colour_search(tmp_path, folder):
    with Index.open(tmp_path, create=True, features="color") as index:
        index.add(folder)
        query = edits.crop(scene(3, SIZE), np.random.default_rng(0), 0.8).data
        assert index.search(query) == index.search(query, method="color")
        with pytest.raises(BocError, match="colour-only"):
            index.search(query, method="local")


def test_a_vanished_file_is_offline_and_gives_way_to_its_twin(tmp_path):
    for name in "ab":
        save_scenes(tmp_path / name, [1], size=SIZE)
    with Index.open(tmp_path / "index", create=True) as index:
        index.add(tmp_path / "a", tmp_path / "b")
        (tmp_path / "a").rename(tmp_path / "renamed")
        found = [(hit.path, hit.online) for hit in index.search(scene(1, SIZE))]
    assert found == [(str(tmp_path / "b/1.png"), True), (str(tmp_path / "a/1.png"), False)]


def test_an_item_does_not_take_the_place_of_its_groups_best_match(tmp_path):
    images = {"front": scene(1, SIZE), "detail": scene(1, SIZE).crop((0, 0, 400, 300)), "other": scene(2)}
    with Index.open(tmp_path, create=True) as index:
        index.add_images((name, image, {"sku": str(name == "other")}) for name, image in images.items())
        hits = index.search(index.search(images["front"])[0], group_by="sku")
    assert [(hit.id, hit.verified) for hit in hits] == [("detail", True), ("other", False)]
