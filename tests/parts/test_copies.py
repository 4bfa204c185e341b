"""A video is grouped with its copies and with nothing else, and only its very bytes are ever spare."""

import shutil

import pytest
from PIL import ImageDraw, ImageOps

from bagofcolors import Index
from tests.drawn import scene
from tests.films import RATE, shots, stroll, write_film, write_pdf

pytestmark = pytest.mark.slow


def groups_in(folder, tmp_path):
    index = Index.open(tmp_path / "a.boc", create=True)
    index.add([folder], videos=True, documents=True)
    return index.duplicates()


def by_name(group):
    return {member.path.rpartition("/")[2]: member for member in group.members}


def stamped(frame):
    frame = frame.copy()
    ImageDraw.Draw(frame).rectangle((250, 20, 300, 50), "white")
    return frame


def test_copies_of_every_kind_gather_behind_the_original(tmp_path):
    frames = list(stroll(1, 9))
    write_film(tmp_path / "original.mp4", frames)
    shutil.copy(tmp_path / "original.mp4", tmp_path / "original copy.mp4")
    write_film(tmp_path / "trimmed.mkv", frames[33:74])
    write_film(tmp_path / "stamped.mp4", map(stamped, frames), options={"crf": "15"})
    write_film(tmp_path / "grey.avi", (frame.convert("L").convert("RGB") for frame in frames), codec="mpeg4")
    write_film(tmp_path / "barred.mp4", (ImageOps.pad(frame, (426, 240)) for frame in frames[10:]))
    write_film(tmp_path / "turned.mp4", (frame.rotate(90, expand=True) for frame in frames[:60]))
    write_film(tmp_path / "other take.mp4", stroll(1, 9, take=1))
    (group,) = groups_in(tmp_path, tmp_path)
    members = by_name(group)
    assert next(iter(members)) == "original.mp4"
    assert group.why.startswith("It is the longest, is in colour and has no part stamped")
    assert members.keys() == {path.name for path in tmp_path.glob("*.*")} - {"other take.mp4", "a.boc"}
    assert [name for name, member in members.items() if member.removable] == ["original copy.mp4"]


def test_between_two_encodings_nothing_tells(tmp_path):
    frames = list(stroll(1, 3))
    write_film(tmp_path / "a.mp4", frames)
    write_film(tmp_path / "b.mp4", [frame.resize((480, 360)) for frame in frames for _ in range(3)], 3 * RATE)
    (group,) = groups_in(tmp_path, tmp_path)
    assert group.why == "Nothing tells which came first; this one is the largest."
    assert [(one.relation, one.removable) for one in group.members] == [("best", False), ("resaved", False)]


def test_a_piece_of_a_long_slide_show_is_found_in_it(tmp_path):
    frames = list(shots(*((seed, 4 + seed % 3) for seed in range(12))))
    write_film(tmp_path / "whole.mp4", frames)
    write_film(tmp_path / "piece.mp4", frames[217:480])
    (group,) = groups_in(tmp_path, tmp_path)
    assert list(by_name(group)) == ["whole.mp4", "piece.mp4"]


def test_what_merely_shares_a_room_an_opening_or_a_picture_is_no_copy(tmp_path):
    pytest.importorskip("pypdfium2")
    opening, frames = list(stroll(1, 4)), list(stroll(5, 4))
    for take in range(2):
        write_film(tmp_path / f"take{take}.mp4", stroll(2, 3, take, shake=0))
        write_film(tmp_path / f"episode{take}.mp4", [*opening, *stroll(3 + take, 4), *opening[::-1]])
        write_film(tmp_path / f"empty room{take}.mp4", shots((6, 3 + take)))
    write_film(tmp_path / "forwards.mp4", frames)
    write_film(tmp_path / "backwards.mp4", frames[::-1])
    scene(6).save(tmp_path / "still.png")
    write_pdf(tmp_path / "page.pdf", [scene(6)])
    assert groups_in(tmp_path, tmp_path) == []


def test_the_real_chairs_are_one_group_and_the_takes_none(data, tmp_path):
    (group,) = groups_in(data / "videos", tmp_path)
    members = list(by_name(group))
    assert members[0] == "chair-orig-22-sd-bar.mp4"
    assert sorted(members) == sorted(path.name for path in (data / "videos").glob("chair-*"))
