"""Files that are no pictures: their digests, and the dates that they give to pictures."""

import json
import os
import shutil

import pytest
from PIL import Image

from bagofcolors import BocError
from bagofcolors.files import dates
from bagofcolors.store import hashes
from tests.drawn import scene
from tests.indexing.helpers import new_index, picture, put


def others(index):
    with index._folder.catalog() as catalog:
        return {os.path.basename(one.path): one for one in catalog.other_files()}


def test_a_file_is_hashed_once_and_again_when_it_changes(index, photos, monkeypatch):
    (clip := photos / "clip.mp4").write_bytes(b"one")
    index.add(photos)
    revision, read, real = index.revision, [], hashes.file_digest
    monkeypatch.setattr(hashes, "file_digest", lambda path: read.append(path) or real(path))

    def digest():
        return hashes.current_digests(index._folder, [bytes(clip), bytes(photos / "gone")])[bytes(clip)][0]

    assert others(index)[b"clip.mp4"].digest is None
    assert digest() == digest() == others(index)[b"clip.mp4"].digest == real(clip)
    assert len(read) == 1 and index.revision == revision
    clip.write_bytes(b"other")
    index.add()
    assert others(index)[b"clip.mp4"].digest is None
    with index._folder.writing():  # another writer does not hold it up
        assert digest() == real(clip)


def test_a_drive_of_videos_is_kept_offline_until_they_turn_up(index, photos):
    (photos / "clip.mp4").write_bytes(b"one")
    index.add(photos)
    moved = photos.rename(photos.with_name("moved"))
    assert "1 video(s)" in index.add().warnings[0].reason and not others(index)[b"clip.mp4"].online
    assert not index.add(moved).warnings and index.info().roots == (str(moved),)
    index.remove(moved / "clip.mp4")
    assert others(index) == {}


def takeout(path, seconds):
    path.write_text(json.dumps({"photoTakenTime": {"timestamp": str(seconds)}}))


def dated(index, **options):
    return {os.path.basename(one.path): (one.taken, one.taken_from) for one in index.items(**options)}


def test_a_date_follows_its_sidecar_and_nothing_else_is_read_again(index, photos, monkeypatch):
    for name, seed in (("IMG-20210704-WA0001.png", 0), ("IMG-20220101-WA0002.png", 1)):
        (photos / name).write_bytes(picture(seed))
    name, sidecar = "IMG-20210704-WA0001.png", photos / "IMG-20210704-WA0001.png.json"
    index.add(photos)
    asked, real = [], dates.outside_date
    monkeypatch.setattr(dates, "outside_date", lambda path, own: asked.append(path) or real(path, own))
    for change, expected in (
        (lambda: None, ("2021-07-04T00:00:00", "name")),
        (lambda: takeout(sidecar, 10**9), ("2001-09-09T01:46:40", "sidecar")),
        (lambda: takeout(sidecar, 86_400), ("1970-01-02T00:00:00", "sidecar")),
        (sidecar.unlink, ("2021-07-04T00:00:00", "name")),
    ):
        change()
        index.add()
        assert dated(index)[name] == expected
    assert asked == [bytes(photos / name)] * 3
    (photos / name).rename(photos / "plain.png")
    index.add()
    assert dated(index)["plain.png"] == (None, None)


@pytest.fixture
def years(index, photos):
    """Three identical files with different dates, and one whose own date contradicts its name."""
    (plain,) = put(photos / "a", [0])
    (photos / "b").mkdir()
    for name in ("a/2021-07-04.png", "b/2015-01-02.png"):
        shutil.copy(plain, photos / name)
    exif = Image.Exif()
    exif.get_ifd(0x8769)[0x9003] = "2019:06:30 12:00:01"
    scene(1).save(photos / "2021-07-05.jpg", exif=exif.tobytes())
    index.add(photos)
    return index


@pytest.mark.parametrize(
    ("taken", "names"),
    [
        (2021, {"2021-07-04.png"}),
        (2019, {"2021-07-05.jpg"}),
        (["2015", "2019-06"], {"2015-01-02.png", "2021-07-05.jpg"}),
        ("..2000", set()),
    ],
)
def test_filters_go_by_each_path_s_own_date(years, tmp_path, taken, names):
    with new_index(tmp_path / "merged") as merged:
        merged.merge(years)
        for index in (years, merged):
            assert set(dated(index, taken=taken)) == names
            assert {os.path.basename(hit.path) for hit in index.search_colors("red", taken=taken)} == names


def test_an_outside_date_does_not_part_copies(years):
    assert [len(group.members) for group in years.duplicates()] == [3]


def test_a_listing_by_date_has_the_oldest_first_and_the_undated_last(years, photos):
    every = ["2015-01-02.png", "2021-07-05.jpg", "2021-07-04.png", "0.png"]
    assert list(dated(years, order="taken")) == every
    assert list(dated(years, order="taken", offset=1, limit=2)) == every[1:3]
    assert list(dated(years, order="taken", under=[photos / "a", photos / "b"])) == [every[0], *every[2:]]
    for call in (
        lambda **one: years.items(order="taken", **one),
        lambda **one: years.search_colors("red", **one),
    ):
        with pytest.raises(BocError, match=r"no folder .*typo"):
            call(under=[photos / "a", photos / "typo"])
