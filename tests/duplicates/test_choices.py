"""What a person decides in a review holds, and no group or chain of groups loses all that holds a picture."""

import random
import shutil
from pathlib import Path

import pytest

from bagofcolors import UsageError
from tests.drawn import scene
from tests.duplicates.making import exif, grainy, photo


def twins(photos, *names, seed=1):
    for name in names:
        (photos / name).parent.mkdir(exist_ok=True)
        scene(seed, (320, 240)).save(photos / name)


def member(groups, name):
    return next((one, group.members) for group in groups for one in group.members if one.path.endswith(name))


def decide(index, name, choice, similar=False):
    one, members = member(index.duplicates(similar=similar), name)
    index.review(members, **{choice: one})


def removable(index):
    return sorted(Path(move.path).name for move in index.clean().moves)


@pytest.fixture
def burst(photos, index):
    for name, left in (("a.jpg", 0), ("b.jpg", 10), ("c.jpg", 20)):
        view = grainy(photo("coffee").crop((left, 0, left + 480, 400)), left)
        view.save(photos / name, quality=90, exif=exif(f"2021:03:04 05:06:{left:02}"))
    shutil.copy(photos / "a.jpg", photos / "a (1).jpg")
    index.add(photos)


def test_not_a_copy_keeps_an_identical_file_and_leaves_the_rest_as_it_was(photos, index, found):
    twins(photos, "a.png", "a (1).png", "a (2).png")
    scene(1, (320, 240)).crop((40, 30, 300, 220)).save(photos / "crop.png")
    (before,) = found()
    decide(index, "a (1).png", "not_copy")
    assert found() == [[one for one in before if one[0] != "a (1).png"]]
    assert removable(index) == ["a (2).png"]
    (decision,) = index.choices()
    assert (Path(decision.path).name, decision.choice) == ("a (1).png", "not_copy")
    index.review(None, not_copy=decision, forget=True)
    assert found() == [before] and index.choices() == []


def test_a_later_keep_leads_and_the_earlier_one_stays(photos, index, found):
    twins(photos, "a.png", "a (1).png", "a (2).png")
    found()
    decide(index, "a (1).png", "keep")
    decide(index, "a (2).png", "keep")
    assert found() == [[("a (2).png", "best"), ("a (1).png", "identical"), ("a.png", "identical!")]]


def test_a_keep_among_similar_shots_takes_back_no_keep_among_copies(index, burst):
    decide(index, "a (1).jpg", "keep")
    decide(index, "b.jpg", "keep", similar=True)
    assert removable(index) == ["a.jpg"]
    assert index.duplicates(similar=True)[0].paths[0].endswith("b.jpg")


def test_choices_follow_a_renamed_folder(photos, index, found):
    twins(photos, "one/a.png", "two/a (1).png", "two/a (2).png")
    found()
    decide(index, "a (1).png", "keep")
    decide(index, "a (2).png", "not_copy")
    (photos / "two").rename(photos / "three")
    assert found() == [[("three/a (1).png", "best"), ("one/a.png", "identical!")]]


def test_a_similar_shot_can_be_marked_spare_but_not_the_last(index, burst):
    decide(index, "b.jpg", "spare", similar=True)
    decide(index, "a.jpg", "spare", similar=True)
    (group,) = index.duplicates(similar=True)
    assert group.paths[0].endswith("c.jpg") or group.paths[0].endswith("a (1).jpg")
    assert removable(index) == ["a.jpg", "b.jpg"]
    decide(index, "a (1).jpg", "spare", similar=True)
    with pytest.raises(UsageError, match="last file"):
        decide(index, "c.jpg", "spare", similar=True)
    assert removable(index) == ["a (1).jpg", "a.jpg", "b.jpg"]


def test_a_mark_of_spare_lapses_with_what_it_gave_way_to(photos, index, found):
    whole = scene(1, (480, 360))
    whole.save(photos / "whole.png")
    whole.crop((40, 30, 420, 320)).save(photos / "crop.png")
    found()
    decide(index, "crop.png", "spare")
    assert removable(index) == ["crop.png"]
    (photos / "whole.png").unlink()
    whole.crop((100, 80, 380, 300)).save(photos / "less.png")
    assert len(found()) == 1 and removable(index) == []


def test_the_twin_of_a_crop_gives_way_to_that_crop(photos, index, found):
    whole = scene(1, (480, 360))
    whole.save(photos / "whole.png")
    for name in ("crop.png", "crop (1).png"):
        whole.crop((40, 30, 420, 320)).save(photos / name)
    assert found() == [[("whole.png", "best"), ("crop.png", "cropped"), ("crop (1).png", "cropped!")]]
    (move,) = index.clean().moves
    assert move.kept == str(photos / "crop.png")


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_whatever_is_decided_something_holds_each_picture(photos, index, burst, seed):
    photo("coffee").crop((0, 0, 480, 400)).reduce(2).save(photos / "a small.jpg")
    twins(photos, "x.png", "x (1).png", "x (2).png")
    index.add()
    chance = random.Random(seed)
    for _ in range(25):
        groups = index.duplicates() + index.duplicates(similar=True)
        if not groups:
            break
        group = chance.choice(groups)
        choice = chance.choice(["spare", "spare", "spare", "keep", "not_copy"])
        try:
            index.review(group.members, **{choice: chance.choice(group.members)})
        except UsageError as error:
            assert "last file" in str(error)
        moves = index.clean().moves
        going = {move.path for move in moves}
        assert going.isdisjoint(move.kept for move in moves)
        assert going.isdisjoint(one.path for one in index.choices() if one.choice != "spare")
