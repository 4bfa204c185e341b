"""Merging segments."""

import numpy as np
import pytest

from bagofcolors import Index
from bagofcolors.channels import keypoints
from bagofcolors.channels.keypoints import LIST_ARRAYS
from bagofcolors.store import layer, merging
from bagofcolors.store.merging import Extent
from tests.indexing.helpers import answers, new_index, picture, segments_of

IMAGES = {seed: picture(seed) for seed in range(24)} | {"blank": np.zeros((50, 50, 3), np.uint8)}


@pytest.fixture(scope="module")
def unmerged(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch, new_index(tmp_path_factory.mktemp("unmerged")) as index:
        for policy in ("while_adding", "at_rest"):
            patch.setattr(merging, policy, lambda _extents: [])
        index.add_images(IMAGES)
        index.remove(ids=range(0, 24, 3))
    return index.path


@pytest.mark.parametrize("postings_at_once", [keypoints.CHUNK_POSTINGS, 100, 1])
def test_stored_lists_answer_exactly_as_unmerged_segments(unmerged, tmp_path, monkeypatch, postings_at_once):
    monkeypatch.setattr(keypoints, "CHUNK_POSTINGS", postings_at_once)
    monkeypatch.setattr(layer, "CHUNK_ROWS", 3)
    with Index.open(unmerged) as many, new_index(tmp_path / "db") as one:
        one.merge(many)
        ((merged,),) = (segment.layers["local"] for segment in segments_of(one.path))
        pieces = [segment.layers["local"][0] for segment in segments_of(unmerged)]
        assert len(pieces) > 5 and not any(LIST_ARRAYS[0] in piece.arrays for piece in pieces)
        assert LIST_ARRAYS[0] in merged.arrays and len(merged) == 17
        assert answers(one, [0, 1, 22], 30) == answers(many, [0, 1, 22], 30)
    arrays = {name: array for name, array in merged.arrays.items() if name not in LIST_ARRAYS}
    without = layer.Layer(layer.Packed(arrays, merged.meta), merged.rows)
    assert all(map(np.array_equal, keypoints.inverted_file(merged), keypoints.inverted_file(without)))


def test_a_colour_only_index_merges_too(tmp_path):
    with new_index(tmp_path / "db", features="color") as index:
        index.add_images(IMAGES)
        index.remove(ids=range(12))
        (segment,) = segments_of(index.path)
        assert len(segment) == 13 and list(segment.layers) == ["color"]
        assert index.search(picture(20), 1)[0].id == 20


@pytest.mark.parametrize(("policy", "batches"), [(merging.while_adding, 3000), (merging.at_rest, 1000)])
def test_segments_stay_few_and_bounded_and_are_seldom_rewritten(policy, batches):
    batch, sizes, written = 1 << 20, {}, 0
    for number in range(batches):
        sizes[str(number)] = batch
        while names := policy([Extent(name, 1, 0, size) for name, size in sizes.items()]):
            assert len(names) > 1
            sizes[names[0]] = sum(sizes.pop(name) for name in names)
            written += sizes[names[0]]
        assert len(sizes) <= 30 and max(sizes.values()) <= merging.MOST_BYTES
    assert written <= 12 * batches * batch


def test_a_segment_is_rewritten_once_it_is_much_dead():
    assert merging.at_rest([Extent("a", 100, 25, 1000)]) == []
    assert merging.at_rest([Extent("a", 100, 26, 1000)]) == ["a"]
