"""A channel from outside the package, through all that an index does."""

import os
import re
from pathlib import Path

import pytest

import bagofcolors
from bagofcolors import BocError, Index, UsageError
from bagofcolors.channels import registry
from bagofcolors.channels.local import LocalChannel
from bagofcolors.features import extraction
from tests.indexing.helpers import (
    answers,
    cataloged_files,
    counts,
    new_index,
    picture,
    put,
    segment_files,
    segments_of,
)


def toy_answers(index, **options):
    found = [index.search(picture(seed), 50, method="quarters", **options) for seed in (1, 7)]
    return [*found, *answers(index, [1, 7], **options)]


@pytest.fixture
def whole(tmp_path, photos, toy_channel):
    """An index that had the channel from the start."""
    put(photos / "a", range(20))
    put(photos / "b", range(20, 30))
    with new_index(tmp_path / "whole") as index:
        index.add_channel(toy_channel)
        index.add(photos)
        yield index


def test_it_is_indexed_searched_filtered_and_fused(whole, index, photos):
    assert whole.info().channels == {"color": 30, "local": 30, "preview": 30, "quarters": 30}
    hits = whole.search(picture(7), 30, method="quarters")
    assert Path(hits[0].path).name == "7.png" and hits[0].score == pytest.approx(1) and hits[-1].score < 0.9
    assert whole.search(hits[0], 30, method="quarters") == hits
    kept = [hit for hit in hits if Path(hit.path).parent.name == "b"][:4]
    assert whole.search(picture(7), 4, method="quarters", under=photos / "b") == kept
    index.add(photos)
    gains = {hit.path: hit.score for hit in whole.search(picture(40), 30)}
    assert all(gains[hit.path] > hit.score + 2 for hit in index.search(picture(40), 30))


def test_added_later_it_rewrites_nothing_and_answers_the_same(whole, index, photos, monkeypatch):
    index.add(photos)
    before = segment_files(index.path)
    with pytest.raises(BocError, match="index it with that channel"):
        index.search(picture(1), method="quarters")
    index.add_channel("quarters")
    assert index.info().channels["quarters"] == 0 and index.search(picture(1), method="quarters")[1:] == []
    with monkeypatch.context() as patch:
        patch.delattr(LocalChannel, "extract")
        patch.delattr(extraction, "find_features")
        patch.setattr(LocalChannel, "__abstractmethods__", frozenset())
        assert counts(index.add()) == {"unchanged": 30}
    assert set(before) < set(segment_files(index.path)) and len(segment_files(index.path)) <= len(before) + 3
    assert toy_answers(index) == toy_answers(whole) and index.check() == []


def test_an_interrupted_addition_is_resumed(whole, index, photos, work):
    def interrupt(stage, done, _total):
        if stage == "Adding channels" and done > 8:
            raise KeyboardInterrupt

    index.add(photos)
    index.add_channel("quarters")
    with pytest.raises(KeyboardInterrupt):
        index.add(workers=1, progress=interrupt)
    covered = index.info().channels["quarters"]
    assert 8 < covered < 30 and index.check() == []
    assert len(index.search(picture(40), 50, method="quarters")) == covered
    assert Path(index.search(picture(29), 50)[0].path).name == "29.png"
    assert len(index.search(picture(40), 50)) == 30
    work["decoded"].clear()
    index.add()
    assert len(work["decoded"]) == 30 - covered
    assert toy_answers(index) == toy_answers(whole)
    if os.name == "nt":  # where files that the earlier searches had mapped go only at the next write
        index.add()
    assert segment_files(index.path) == cataloged_files(index.path)


def test_ids_keep_their_gap_through_merges_until_they_are_given_again(index, photos, toy_channel):
    index.add_images({seed: picture(seed) for seed in range(3)})
    index.add_channel(toy_channel)
    index.add(put(photos, range(3, 12)))
    assert len(segments_of(index.path)) == 1 and index.info().channels["quarters"] == 9
    assert {hit.id for hit in index.search(picture(40), 20, method="quarters")} == {None}
    assert index.search(picture(1), 1)[0].id == 1
    assert counts(index.add_images({seed: picture(seed) for seed in range(3)})) == {"unchanged": 3}
    assert index.info().channels["quarters"] == 12 and index.check() == []
    hit = index.search(picture(2), 20, method="quarters", within=[0, 1])[0]
    assert hit.id in (0, 1) and hit.score < 1


def test_a_merge_brings_the_channel_and_fills_gaps_without_reading(whole, index, photos, work):
    index.add(photos / "a")
    work["decoded"].clear()
    assert index.merge(whole) == 10
    assert index.info().channels == whole.info().channels and index.check() == [] and not work["decoded"]
    assert toy_answers(index) == toy_answers(whole)


def test_a_damaged_layer_costs_only_its_channel(whole):
    whole.add_images({"mine": picture(33)})
    expected = toy_answers(whole)
    whole.close()  # Windows deletes no file that is mapped
    for path in whole.path.glob("segments/*.quarters.layer"):
        path.unlink()
    with Index.open(whole.path) as index:
        assert [notice.id for notice in index.add().warnings] == [None, "mine"]
        assert index.search(picture(33), 1)[0].id == "mine" and index.info().channels["quarters"] == 30
        index.add_images({"mine": picture(33)})
        assert toy_answers(index) == expected


def test_a_colour_only_index_gains_keypoints(tmp_path, photos, boc):
    put(photos, range(6))
    with new_index(tmp_path / "db", features="color") as index:
        index.add(photos)
        assert boc("index", "--db", index.path, "--features", "all").code == 0
        assert index.features == "all" and index.info().channels == {"color": 6, "local": 6, "preview": 6}
        assert Path(index.search(picture(4), 1, method="local")[0].path).name == "4.png"


def test_an_unknown_channel_is_refused(whole, index, monkeypatch):
    with pytest.raises(UsageError, match="one of color, local"):
        index.add_channel("smell")
    monkeypatch.delitem(registry.REGISTRY, "quarters")
    with pytest.raises(BocError, match=r"quarters.*upgrade"):
        whole.add()


def test_the_store_the_pipeline_and_the_cluster_name_no_channel():
    package, named = Path(bagofcolors.__file__).parent, "|".join(registry.REGISTRY)
    for path in (
        file for part in ("store", "indexing", "cluster") for file in (package / part).rglob("*.py")
    ):
        assert not re.search(rf"""["']({named})["'.]|channels\.({named})\b""", path.read_text("utf-8")), path
