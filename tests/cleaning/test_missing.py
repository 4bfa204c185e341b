"""Is this card backed up?"""

import io
import os
import shutil
from pathlib import Path

import pytest
from PIL import Image

from bagofcolors import BocError, Index, UsageError
from bagofcolors.duplicates import audit
from tests.cleaning import archive
from tests.cleaning.album import state, write
from tests.cleaning.archive import fill, video
from tests.images.drawing import encode
from tests.indexing.helpers import flip, new_index

ROLL = {"a.png": 1, "a.mov": video(1), "a.xmp": b"notes", "b.png": 2, "c.mp4": video(2)}


@pytest.fixture
def card(tmp_path):
    return fill(tmp_path / "card", ROLL)


@pytest.fixture
def photos(tmp_path):
    return fill(tmp_path / "photos", ROLL)


def unheld(index, card):
    files = index.missing(card).files
    assert all(os.path.isfile(file.held_by) for file in files if file.status != "missing")
    return {Path(one.path).relative_to(card).as_posix(): one.status for one in files if one.status != "held"}


def test_a_true_copy_is_held_and_nothing_is_written(boc, index, photos, tmp_path):
    fill(archive.build(photos), {".config/deep/x": b"hidden", "empty": b"", "broken.jpg": b"no picture"})
    index.add()
    card = shutil.copytree(photos, tmp_path / "copy")
    fill(card, {"._a.png": b"\0\5\x16\7", ".fseventsd/0001": b"log", "$RECYCLE.BIN/S-1/$I1A2B3C.txt": b"\2"})
    before = state(card), index.items(), index.info().roots
    done = boc("missing", card, "--json", "--db", index.path)
    assert done.code == 0 and len(done.records) == len(state(card)) - 4
    assert all(Path(line["held_by"]).is_relative_to(photos) for line in done.records)
    assert "Passed over 4 system files" in boc("missing", card, "--db", index.path).out
    assert (state(card), index.items(), index.info().roots) == before


def test_what_the_collection_lacks_is_named(boc, index, card):
    lacking = {
        "d.mp4": video(3),
        ".hidden/e.png": 5,
        "letter.txt": b"Dear",
        "._diary.txt": b"Today",
        "empty": b"",
        ".Trashes/f.png": 6,
        ".Trashes/501/thesis.pdf": b"%PDF",
        "._Letter": b"\0\5\x16\7" + b"a resource fork" * 400,
    }
    fill(card, lacking | {"renamed.png": 2})
    assert unheld(index, card) == dict.fromkeys(lacking, "missing")
    done = boc("missing", card, "-0", "--db", index.path)
    assert done.code == 1 and done.out.split("\0")[:-1] == sorted(str(card / name) for name in lacking)
    assert boc("missing", card, "--format", "csv", "--db", index.path).out.count(",missing,") == len(lacking)


@pytest.mark.parametrize("companion", ["a.mov", "a.xmp"])
def test_a_photo_is_not_held_without_its_companions(index, card, photos, companion):
    (photos / companion).unlink()
    fill(photos, {"b.xmp": b"notes", "2010/a.xmp": b"notes", "2010/a.png": 7})
    index.add()
    found = unheld(index, card)
    assert (found["a.png"], found[companion]) == ("poorer", "missing") and "b.png" not in found
    assert not index.missing(card / "a.png").complete


@pytest.mark.parametrize("name", ["b.png", "c.mp4"])
@pytest.mark.parametrize("fate", ["deleted", "rotten", "a link to the card"])
def test_a_holder_must_be_really_there(index, card, photos, name, fate):
    if fate == "rotten":
        flip(photos / name, 8 * 500, keep_time=True)
    else:
        (photos / name).unlink()
    if fate == "a link to the card":
        (photos / name).symlink_to(card / name)
        index.add()
    assert unheld(index, card) == {name: "missing"}


def test_an_offline_holder_holds_nothing(index, card, photos, tmp_path):
    photos.rename(tmp_path / "unplugged")
    index.add()
    assert all(file.status == "missing" and "offline" in file.note for file in index.missing(card).files)


def test_a_card_that_is_indexed_does_not_hold_itself(tmp_path, card):
    fill(card / "again", ROLL)
    (tmp_path / "other name").symlink_to(card)
    with new_index(tmp_path / "db") as index:
        index.add(card)
        for path in (card, tmp_path / "other name", tmp_path, [card / "b.png", card / "again"]):
            assert {file.status for file in index.missing(path).files if "b.png" in file.path} == {"missing"}
        assert index.missing(card / "again").complete


def test_what_cannot_be_read_is_not_held(index, card, monkeypatch):
    def digest(path):
        if path == bytes(card / "c.mp4"):
            raise OSError(5, "Input/output error")
        return real(path)

    real = audit.file_digest
    monkeypatch.setattr(audit, "file_digest", digest)
    (card / "dangling").symlink_to("nowhere")
    (card / "elsewhere").symlink_to(card.parent)
    assert unheld(index, card) == dict.fromkeys(["c.mp4", "dangling", "elsewhere"], "missing")


def test_a_card_that_is_not_there_is_never_safe(index, tmp_path):
    with pytest.raises(UsageError, match="no file or folder"):
        index.missing(tmp_path / "typo")
    write(tmp_path / "mount point" / ".DS_Store", b"")
    with pytest.raises(BocError, match="is the drive connected"):
        index.missing(tmp_path / "mount point")


@pytest.mark.slow
def test_pictures_are_held_by_what_they_show(tmp_path):
    whole = Image.open(io.BytesIO(archive.original(3)))
    ours = {
        "1.jpg": archive.original(1),
        "2.jpg": archive.chat_copy(2),
        "3.jpg": encode(whole.crop((40, 30, 560, 420)), "JPEG"),
    }
    card = {"1.jpg": archive.chat_copy(1)} | {f"{seed}.jpg": archive.original(seed) for seed in (2, 3, 4)}
    with Index.open(tmp_path / "db", create=True) as index:
        index.add(fill(tmp_path / "ours", ours))
        found = unheld(index, fill(tmp_path / "card", card))
    assert found == {"2.jpg": "poorer", "3.jpg": "poorer", "4.jpg": "missing"}


def test_a_second_mount_of_one_of_the_cards_folders_holds_nothing(tmp_path, monkeypatch):
    from bagofcolors.duplicates import audit

    mounted, own = fill(tmp_path / "all/Import", {"a.png": 1}), fill(tmp_path / "card/DCIM", {"a.png": 1})
    with new_index(tmp_path / "db") as index:
        index.add(tmp_path / "all")
        assert index.missing(tmp_path / "card").complete
        identity = audit._identity
        monkeypatch.setattr(
            audit, "_identity", lambda path: identity(bytes(own) if path == bytes(mounted) else path)
        )
        assert not index.missing(tmp_path / "card").complete
