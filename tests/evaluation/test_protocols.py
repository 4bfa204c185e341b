"""Scores of rankings that were worked out on paper."""

import pytest

from bagofcolors import BocError
from bagofcolors.evaluation.protocols import average_precision, read_photo_set
from tests.drawn import save_scenes, scene


def lay_out(folder, names):
    for name in names:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).touch()
    return [str(folder / name) for name in names]


@pytest.mark.parametrize(
    ("relevant", "total", "expected"),
    [
        ([True, True, False], 2, 1),
        ([False, True], 1, (0 + 1 / 2) / 2),
        ([True, False, True], 2, (1 + (1 / 2 + 2 / 3) / 2) / 2),
        ([False, False, True, True], 3, ((0 + 1 / 3) / 2 + (1 / 3 + 2 / 4) / 2) / 3),
        ([False], 1, 0),
    ],
)
def test_average_precision(relevant, total, expected):
    assert average_precision(relevant, total) == pytest.approx(expected)


def test_holidays_as_distributed_takes_the_query_out_of_its_ranking(tmp_path):
    names = (
        "jpg/100000.jpg",
        "jpg/100001.jpg",
        "jpg/100002.jpg",
        "jpg/100100.jpg",
        "jpg/100101.jpg",
        "holidays_images.dat",
    )
    query, first, second, other, _, _ = lay_out(tmp_path, names)
    photos = read_photo_set(tmp_path, "holidays")
    assert photos.queries == [query, other]
    assert photos.score(query, [first, query, "a distractor", second, other]) == pytest.approx(100 * 19 / 24)


def test_ukb_as_distributed_counts_the_group_among_four(tmp_path):
    paths = lay_out(tmp_path, [f"full/ukbench{number:05}.jpg" for number in range(8)])
    photos = read_photo_set(tmp_path, "ukb")
    assert photos.queries == paths
    assert photos.score(paths[4], [paths[n] for n in (4, 3, 7, 5, 6)]) == 3


def test_a_set_with_other_names_is_refused(tmp_path):
    lay_out(tmp_path, ["a.jpg", "b.jpg"])
    with pytest.raises(BocError, match="ukbench00000"):
        read_photo_set(tmp_path, "ukb")


def test_the_command_scores_folders_with_distractors(tmp_path, boc):
    for seed in (1, 2):
        save_scenes(tmp_path / "set" / str(seed), [seed])
        scene(seed).rotate(20).save(tmp_path / "set" / str(seed) / "turned.png")
    arguments = "eval", tmp_path / "set", "--protocol", "folders", "--json"
    assert boc(*arguments).records == [{"protocol": "folders", "method": "auto", "queries": 4, "score": 100}]
    save_scenes(tmp_path / "rivals", [1], ".bmp")
    assert boc(*arguments, "--distractors", tmp_path / "rivals").records[0]["score"] < 100
