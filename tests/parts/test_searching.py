"""Every kind of search finds frames and pages, and gives each file once."""

import numpy as np
import pytest
from PIL import Image

from bagofcolors import Index
from bagofcolors.channels.color import ColorChannel
from bagofcolors.channels.protocol import Query
from bagofcolors.features.extraction import describe, read
from bagofcolors.scoring.shortlist import Question, score_batch
from bagofcolors.search import crowding
from tests.drawn import save_scenes, scene
from tests.films import RATE, shots, stroll, write_film, write_pdf

pytest.importorskip("pypdfium2")
pytestmark = pytest.mark.slow
SIZE = 320, 240


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("parts")
    save_scenes(folder, range(100, 106))
    write_film(folder / "stroll.mp4", stroll(1, 12))
    for take in range(3):
        write_film(folder / f"take{take}.mp4", stroll(2, 3, take, shake=0))
    red = Image.new("RGB", SIZE, "red")
    write_film(folder / "slides.mkv", [*shots((10, 21), (11, 1), (12, 2), size=SIZE), *[red] * RATE])
    pages = [Image.new("RGB", (480, 640), "white") for _ in range(10)]
    for seed, page in enumerate(pages, 21):
        page.paste(scene(seed, SIZE), (100, 300))
    write_pdf(folder / "report.pdf", pages)
    scene(40).save(folder / "moving.gif", save_all=True, append_images=[scene(41)], duration=200)
    scene(50).save(folder / "fax.tif", save_all=True, append_images=[scene(51)])
    return folder


@pytest.fixture(scope="module")
def index(folder, tmp_path_factory):
    index = Index.open(tmp_path_factory.mktemp("index") / "a.boc", create=True)
    assert not index.add([folder], videos=True, documents=True).skipped
    return index


@pytest.mark.parametrize("number", [3, 37, 71, 118])
def test_a_cropped_still_finds_its_frame_and_its_place(index, folder, number):
    still = list(stroll(1, 12))[number].crop((40, 30, 296, 222))
    first, *others = index.search(still, k=30)
    assert (first.path, first.match, first.page) == (str(folder / "stroll.mp4"), "copy", None)
    assert first.time == pytest.approx(number / RATE, abs=0.11)
    assert np.abs(np.subtract(first.corners, [(40, 30), (296, 30), (296, 222), (40, 222)])).max() < 6
    assert len({first.path, *(hit.path for hit in others)}) == 1 + len(others) == len(index.items())


@pytest.mark.parametrize("take", range(3))
def test_a_still_tells_its_take_from_the_others(index, folder, take):
    (hit,) = index.search(list(stroll(2, 3, take, shake=0))[17], k=1)
    assert (hit.path, hit.time) == (str(folder / f"take{take}.mp4"), pytest.approx(1.7, abs=0.11))


@pytest.mark.parametrize("method", ["auto", "color", "local"])
def test_a_slide_of_one_second_is_found_by_any_method(index, folder, method):
    (hit,) = index.search(scene(11, SIZE), k=1, method=method)
    assert hit.path == str(folder / "slides.mkv") and 21 <= hit.time < 22


def test_typed_colours_find_a_frame(index, folder):
    (hit,) = index.search(colors="red", k=1)
    assert hit.path == str(folder / "slides.mkv") and hit.time >= 24


@pytest.mark.parametrize(
    ("seed", "name", "time", "page"),
    [
        (40, "moving.gif", 0, None),
        (41, "moving.gif", 0.2, None),
        (50, "fax.tif", None, 1),
        (51, "fax.tif", None, 2),
        (100, "100.png", None, None),
    ],
)
def test_a_hit_says_where_in_its_file_it_is(index, folder, seed, name, time, page):
    (hit,) = index.search(scene(seed), k=1)
    assert (hit.path, hit.verified, hit.time, hit.page) == (str(folder / name), True, time, page)


def test_a_photo_is_outlined_on_its_page(index, folder):
    (hit,) = index.search(scene(29, SIZE), k=1)
    assert (hit.path, hit.page, hit.time, hit.width) == (str(folder / "report.pdf"), 9, None, 960)
    assert np.abs(np.subtract(hit.corners, [(200, 600), (840, 600), (840, 1080), (200, 1080)])).max() < 12


def test_a_hit_as_a_query_stands_for_its_own_part(index):
    (hit,) = index.search(scene(29, SIZE), k=1)
    assert index.search(hit, k=1)[0].page == 9
    assert index.search(hit, k=1, region=(200, 600, 640, 480))[0].page == 9


def test_a_video_that_has_gone_is_found_at_its_stored_frame(tmp_path):
    film, index = (
        write_film(tmp_path / "a.mp4", shots((1, 3), (2, 3))),
        Index.open(tmp_path / "a.boc", create=True),
    )
    index.add([film], videos=True)
    film.unlink()
    (hit,) = index.search(scene(2))
    assert hit.verified and not hit.online and 3 <= hit.time < 4


def test_long_documents_leave_room_for_everything_else(tmp_path):
    """Each has more pages like the query than a short list has places."""
    query, index = scene(1, (96, 72)), Index.open(tmp_path / "a.boc", create=True, features="color")
    for number in range(3):
        write_pdf(tmp_path / f"{number}.pdf", [query] * (40 + number))
    save_scenes(tmp_path, range(2, 9))
    index.add([tmp_path], documents=True)
    hits = index.search(query, k=10)
    assert (
        len({hit.path for hit in hits}) == 10
        and [hit.page is not None for hit in hits] == [True] * 3 + [False] * 7
    )
    with index._folder.reading() as (_, snapshot):
        description = describe(read(query, snapshot.model, False), snapshot.model, False)
        question = Question(
            15, tuple(ColorChannel(snapshot.model, {}).probes(Query(description=description), snapshot))
        )
        (listed,) = crowding.uncrowded(score_batch, snapshot)([*snapshot.parts.values()], [question])
    assert sorted(np.unique(listed.keys, return_counts=True)[1]) == [1, 1, 1, *[crowding.PLACES] * 3]
