"""Pairs are kept as rows, corrected clocks are seen through, and two indexes are compared as search would."""

import gc
import shutil
import sqlite3
import weakref
from contextlib import closing
from pathlib import Path

import pytest
from PIL import Image

from bagofcolors import Index
from bagofcolors.core import processes, threads
from bagofcolors.duplicates import cache, candidates, comparisons, kept_pairs, pairs, pictures
from benchmarks import edits
from tests.drawn import save_scenes, scene
from tests.duplicates.making import exif, photo


@pytest.fixture
def searched(monkeypatch):
    numbers, search = [], pairs.PairSearch._search
    monkeypatch.setattr(pairs.PairSearch, "_search", lambda *a: numbers.append(a[1]) or search(*a))
    return numbers


def from_scratch(index):
    (index.path / cache.FILE).unlink()
    return index.duplicates()


def test_a_change_costs_a_few_searches_and_gives_the_groups_of_a_run_from_scratch(
    photos, index, searched, monkeypatch
):
    monkeypatch.setattr(candidates, "MOST_CANDIDATES", 4)
    paths = save_scenes(photos, range(40))
    source = scene(99, (640, 480))
    source.crop((200, 150, 480, 360)).save(photos / "crop.png")
    index.add(photos)
    assert index.duplicates() == [] and len(searched) == 41
    for change, groups in (
        (lambda: None, 0),
        (lambda: source.save(photos / "source.png"), 1),
        (lambda: Image.open(paths[3]).save(photos / "resaved.jpg", quality=90), 2),
        ((photos / "source.png").unlink, 1),
    ):
        change()
        index.add()
        searched.clear()
        found = index.duplicates()
        assert len(found) == groups and len(searched) <= 10
        assert found == from_scratch(index)


@pytest.fixture
def helped(monkeypatch):
    """Work waits for a helper, and only what it fails at is done here. Gives the names of what it did."""
    done, call = [], processes.Helper.call

    def noting(helper, work):
        result = call(helper, work)
        done.append(work.func.__name__)
        return result

    def start(helpers, _preparation):
        helpers._idle[:] = helpers._idle or helpers._stack.enter_context(processes.helpers_for_cores(1))

    def help_from_now():
        monkeypatch.setattr(processes, "cores", lambda: 2)
        monkeypatch.setattr(threads, "cores", lambda: 1)
        monkeypatch.setattr(processes.Helper, "call", noting)
        monkeypatch.setattr(processes.Helpers, "start", start)
        monkeypatch.setattr(kept_pairs, "MANY", 1)
        return done

    return help_from_now


def save_copies(photos):
    for path in save_scenes(photos, range(5))[:3]:
        edits.scaled(Image.open(path), 0.8).save(photos / f"small {path.stem}.jpg", quality=80)


def test_a_further_process_finds_the_same(photos, index, helped, searched):
    save_copies(photos)
    index.add(photos)
    alone = index.duplicates()
    done = helped()
    searched.clear()
    assert from_scratch(index) == alone and len(alone) == 3
    assert set(done) == {"found", "_compared"} and not searched


def test_a_further_process_does_not_search_an_index_that_has_changed(photos, index, helped, monkeypatch):
    save_copies(photos)
    index.add(photos)
    alone, before = index.duplicates(), index._collection(())
    index.add_images([("later", scene(50))])
    monkeypatch.setattr(Index, "_collection", lambda *_: before)
    done = helped()
    assert from_scratch(index) == alone
    assert "found" not in done


def test_pictures_that_share_only_a_watermark_are_not_opened(photos, index, monkeypatch):
    for path in save_scenes(photos, range(6), size=(480, 360)):
        image = Image.open(path).convert("RGB")
        image.paste(scene(77, (480, 360)).crop((0, 0, 130, 90)), (340, 260))
        image.save(path)
    index.add(photos)
    opened = []
    monkeypatch.setattr(comparisons, "_compared", lambda *a: opened.append(a))
    assert index.duplicates() == [] and opened == []


def test_decoded_pictures_go_without_the_collector_of_cycles(photos, index, monkeypatch):
    save_copies(photos)
    index.add(photos)
    decoded, decode = [], pictures.decode

    def noting(*arguments, **more):
        picture = decode(*arguments, **more)
        decoded.append(weakref.ref(picture.pixels))
        return picture

    index.duplicates()  # which imports and compiles, and so leaves cycles of its own
    monkeypatch.setattr(pictures, "decode", noting)
    gc.disable()
    try:
        assert len(from_scratch(index)) == 3
        assert decoded and all(one() is None for one in decoded)
    finally:
        gc.enable()


def test_no_verdict_outlives_a_change_of_the_code(photos, index, searched, monkeypatch, tmp_path):
    package = tmp_path / "package"
    shutil.copytree(Path(cache.__file__).parent, package / "duplicates")
    checksum = cache.rules_checksum.__wrapped__
    monkeypatch.setattr(cache, "rules_checksum", lambda: checksum(package))
    save_scenes(photos, range(3))
    index.add(photos)
    index.duplicates()
    with closing(sqlite3.connect(index.path / cache.FILE)) as kept, kept:
        kept.execute("INSERT INTO kept VALUES ('verdict', x'00', 'true', 0)")
    with open(package / "duplicates" / "removable.py", "a") as rules:
        rules.write("MARGIN = 2\n")
    index.duplicates()
    with closing(sqlite3.connect(index.path / cache.FILE)) as kept:
        assert kept.execute("SELECT * FROM kept WHERE kind = 'verdict'").fetchall() == []
    assert len(searched) == 6


@pytest.mark.parametrize("size", [1, 0.75])
def test_the_same_pixels_under_a_corrected_time_are_grouped_and_both_stay(photos, found, size):
    photo().save(photos / "a.jpg", quality=92, exif=exif("2021:07:04 10:15:30"))
    copy = photo() if size == 1 else edits.scaled(Image.open(photos / "a.jpg"), size)
    copy.save(photos / "b.jpg", quality=92, exif=exif("2021:07:04 12:15:30"))
    (group,) = found()
    assert sorted(relation for _, relation in group) == ["best", "resaved"]


def test_identical_videos_are_grouped_and_only_sizes_that_recur_are_read(photos, index, found, monkeypatch):
    from bagofcolors.store import hashes

    read, digest = [], hashes.file_digest
    monkeypatch.setattr(hashes, "file_digest", lambda path: read.append(path) or digest(path))
    for name, content in {"a.mov": b"one", "a (1).mov": b"one", "b.mov": b"two", "c.mp4": b"longer"}.items():
        (photos / name).write_bytes(content * 1000)
    assert found() == found() == [[("a.mov", "best"), ("a (1).mov", "identical!")]]
    assert len(read) == 3


def page_with(image):
    page = Image.new("RGB", (800, 1000), "white")
    page.paste(edits.scaled(image, 200 / image.width), (420, 300))
    page.paste(scene(7, (300, 200)), (60, 640))
    return page


REPEATS = {
    "turned": lambda image: (image, image.rotate(12, Image.Resampling.BICUBIC)),
    "overlapping crops": lambda image: (image.crop((0, 0, 380, 400)), image.crop((130, 100, 512, 512))),
    "on a page": lambda image: (image, page_with(image)),
}


@pytest.mark.parametrize("kind", REPEATS)
@pytest.mark.parametrize("swapped", [False, True])
def test_against_lists_what_a_search_verifies_as_a_copy(tmp_path, kind, swapped):
    pair = REPEATS[kind](photo("astronaut"))
    indexes = []
    for number, image in enumerate(pair[:: -1 if swapped else 1]):
        save_scenes(tmp_path / f"{number}", [10 + number, 20 + number])
        image.save(tmp_path / f"{number}" / "it.jpg", quality=90)
        indexes.append(Index.open(tmp_path / f"{number}.boc", create=True))
        indexes[-1].add(tmp_path / f"{number}")
    with indexes[0] as ours, indexes[1] as theirs:
        (repeat,) = ours.duplicates_against(theirs)
    assert [Path(one.path).name for one in (repeat, *repeat.matches)] == ["it.jpg", "it.jpg"]


def test_against_lists_other_views_only_when_asked(tmp_path, data):
    for number in range(2):
        with Index.open(tmp_path / f"{number}", create=True) as index:
            index.add(data / "ukb" / f"ukbench0000{number}.jpg")
    with Index.open(tmp_path / "0") as ours:
        assert ours.duplicates_against(tmp_path / "1") == []
        (repeat,) = ours.duplicates_against(tmp_path / "1", similar=True)
    assert [match.kind for match in repeat.matches] == ["similar"]
