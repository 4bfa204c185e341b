"""The frames of videos and the pages of documents, as rows of their files' contents."""

import shutil
from random import Random

import pytest
from PIL import Image

from bagofcolors.indexing import spans
from bagofcolors.store import merging
from bagofcolors.store.tables.segments import SegmentTables
from tests.drawn import scene
from tests.indexing.helpers import counts, flip, new_index, paths_in, put, segment_files

pytest.importorskip("av")
pytest.importorskip("pypdfium2")

from tests.films import shots, write_film, write_pdf

SHOTS = [(seed, 9) for seed in range(1, 6)]  # three spans


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("media")
    write_film(folder / "film.mp4", shots(*SHOTS, rate=2), rate=2, options={"g": "4"})
    write_pdf(folder / "report.pdf", [scene(seed) for seed in range(10, 20)])
    return folder


@pytest.fixture
def film(made, photos):
    return shutil.copy(made / "film.mp4", photos / "film.mp4")


def positions(index, **options):
    """Of the rows that a search would consider."""
    from bagofcolors.facade.filtering import make_filter
    from bagofcolors.store.filters import Selection

    with index._folder.reading() as (catalog, snapshot):
        selected = snapshot.select(Selection(catalog, make_filter(**options)))
        parts = (one.segment.part(row) for one in selected for row in one.allowed.nonzero()[0])
        return sorted(part.position for part in parts if part)


def has_every_shot(index):
    return {int(time // 9) for time in positions(index)} == set(range(len(SHOTS)))


def test_each_flag_is_remembered_and_opens_files_that_were_passed_over(index, photos, film, made):
    pictures = put(photos, [0])
    report = shutil.copy(made / "report.pdf", photos)
    assert counts(index.add(photos)) == {"added": 1, "ignored": 2}
    added = index.add(documents=True)
    assert counts(added) == {"added": 1, "unchanged": 1, "ignored": 1} and added.pages == 10
    assert positions(index) == list(range(1, 11))
    assert [item.pages for item in index.items(under=report)] == [10]
    index.remove(report)
    assert index.add(videos=True).frames == len(positions(index)) and has_every_shot(index)
    assert index.items(under=film)[0].duration == pytest.approx(45, abs=1)
    assert index.add().frames == 0 and index.info().media == ("document", "video")
    assert paths_in(index) == {*pictures, film} and index.check() == []


def test_an_animation_stays_a_picture_and_gains_its_other_frames(index, photos):
    first, *rest = [scene(seed) for seed in range(3)]
    first.save(photos / "loop.gif", save_all=True, append_images=rest, duration=1000)
    index.add(photos)
    before = index.items()
    index.add(videos=True)
    assert index.items() == before and positions(index) == [1, 2] and index.check() == []


def test_parts_follow_their_file_through_filters_moves_and_merges(index, photos, film, tmp_path):
    put(photos, [0])
    index.add(photos, videos=True)
    every = positions(index)
    index.annotate({index.items(under=film)[0]: {"trip": "Lisbon"}})
    (photos / "sub").mkdir()
    film.rename(photos / "sub" / "VID_20210704_101530.mp4")
    moved = index.add()
    assert counts(moved) == {"moved": 1, "unchanged": 1} and moved.frames == 0
    with new_index(tmp_path / "other") as other:
        other.merge(index)
        assert other.items() == index.items() and other.add().frames == 0
        for one in (index, other):
            for passing in ({"under": photos / "sub"}, {"where": {"trip": "Lisbon"}}, {"taken": 2021}):
                assert positions(one, **passing) == every
            assert positions(one, taken=2020) == positions(one, under=photos / "0.png") == []
            assert one.check() == []


def test_a_file_that_goes_and_comes_back_has_all_its_parts(index, photos, film, made):
    put(photos, range(30, 60))
    index.add(photos, videos=True)
    every = positions(index)
    for leave in (lambda: (film.unlink(), index.add()), lambda: index.remove(film)):
        leave()
        assert positions(index) == [] and index.check() == []
        index.add(shutil.copy(made / "film.mp4", film))
        assert positions(index) == every and index.check() == []


@pytest.mark.parametrize("commits", [1, 2, 3])
def test_an_interrupted_file_goes_on_where_it_stopped(index, photos, film, monkeypatch, commits):
    add, describe, left, described = (
        SegmentTables.add_segment,
        spans.describe_span,
        iter(range(commits, -1, -1)),
        [],
    )

    def add_or_stop(catalog, written):
        if not next(left):
            raise KeyboardInterrupt
        add(catalog, written)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(SegmentTables, "add_segment", add_or_stop)
        index.add(photos, videos=True, workers=1)
    assert index.check() == [] and len(index.items()) == 1
    monkeypatch.setattr(spans, "describe_span", lambda *given: described.append(given[3]) or describe(*given))
    index.add(workers=1)
    assert described == list(range(commits - 1, 3)) and has_every_shot(index) and index.check() == []


def test_a_later_channel_and_a_repair_reach_every_part(index, photos, film, toy_channel):
    index.add(photos, videos=True)
    every = positions(index)
    index.add_channel(toy_channel)
    assert index.add().gained == {toy_channel: 1} and index.info().channels[toy_channel] == 1
    flip(next(path for path in segment_files(index.path) if path.suffix == ".segment"), 4000)
    index.add()
    assert positions(index) == every and index.check() == []


def test_a_file_that_cannot_be_decoded_is_skipped_and_still_known(index, photos, film):
    (photos / "broken.mp4").write_bytes(b"no film at all")
    assert counts(index.add(photos, videos=True)) == {"added": 1, "skipped": 1}
    with index._folder.catalog() as catalog:
        assert len(list(catalog.other_files())) == 2 and list(catalog.all_entries()) == []


def test_every_page_of_a_scan_has_the_date_of_its_file(index, photos):
    first, *rest = [scene(seed) for seed in range(3)]
    for page in rest:
        page.encoderinfo = {"tiffinfo": {}}
    first.save(
        photos / "scan.tif", save_all=True, append_images=rest, tiffinfo={0x9003: "2019:06:30 12:00:01"}
    )
    index.add(photos, documents=True)
    assert index.items()[0].taken and positions(index, taken=2019) == [2, 3]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_any_history_leaves_each_file_with_just_its_own_pages(tmp_path, photos, seed, monkeypatch):
    monkeypatch.setattr(merging, "FAN_IN", 3)
    random, pages = Random(seed), {}
    (photos / "keeps the folder from looking unplugged").touch()
    with new_index(tmp_path / "db", features="color") as index:
        index.add_channel("preview")
        for step in range(25):
            path, action = photos / f"{random.randrange(8)}.tif", random.randrange(5)
            if action < 3 or path not in pages:
                count = pages[path] = random.choice([1, 2, 3, 9, 10, 17])
                first, *rest = [Image.new("RGB", (32, 32), (count, page, 0)) for page in range(count)]
                first.save(path, save_all=True, append_images=rest)
            else:
                if action == 3:
                    index.remove(path)
                del pages[path]
                path.unlink()
            index.add(photos, *pages, documents=step > 5)
            expected = [page for count in set(pages.values()) for page in range(2, count + 1)]
            assert positions(index) == (sorted(expected) if step > 5 else []) and index.check() == []
