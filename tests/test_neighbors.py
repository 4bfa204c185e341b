"""The graph of neighbours."""

import csv
import os

import pytest

from bagofcolors import Index
from bagofcolors.images import decode
from tests.drawn import scene
from tests.indexing.helpers import new_index, picture


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    """Six scenes in three views each."""
    home = tmp_path_factory.mktemp("neighbors")
    for seed in range(6):
        (folder := home / "photos" / str(seed)).mkdir(parents=True)
        for view in range(3):
            scene(seed, (480, 360)).crop((30 * view, 20 * view, 400 + 30 * view, 300)).save(
                folder / f"{view}.png"
            )
    os.link(home / "photos/0/0.png", home / "photos/0/link.png")
    with Index.open(home / "db", create=True) as index:
        index.add(home / "photos")
        yield index


def ends(pair):
    return frozenset((pair.first.path, pair.second.path))


def test_each_pair_of_a_search_comes_once_and_no_ordinary_photo_is_read(index, monkeypatch):
    monkeypatch.delattr(decode, "_attempt")  # which every caller of `decode` reaches
    pairs = list(index.neighbors(3))
    items = [item for item in index.items() if "link" not in item.path]
    expected = {frozenset((item.path, hit.path)) for item in items for hit in index.search(item, 4)[1:]}
    assert len(pairs) == len(expected) and set(map(ends, pairs)) == expected
    same_scene = [os.path.dirname(pair.first.path) == os.path.dirname(pair.second.path) for pair in pairs]
    assert [pair.verified for pair in pairs] == same_scene and sum(same_scene) == 18
    assert all(pair.inliers >= 8 for pair in pairs if pair.verified)


def test_the_formats(index, boc):
    records = boc("neighbors", "-k", 2, "--db", index.path, "--json").records
    assert len(records) == 18 and records[0].keys() == {
        "first",
        "second",
        "score",
        "verified",
        "inliers",
        "match",
    }
    listed = boc("neighbors", "-k", 2, "--format", "pairs", "--db", index.path)
    (root,) = index.info().roots
    assert root in listed.err
    assert [
        [os.path.join(root, *name.split("/")) for name in line.split(" ")] for line in listed.out.splitlines()
    ] == [[record["first"]["path"], record["second"]["path"]] for record in records]
    under = boc("neighbors", "--format", "pairs", "--under", os.path.join(root, "2"), "--db", index.path)
    assert {frozenset(line.split()) for line in under.out.splitlines()} == {
        frozenset((f"{a}.png", f"{b}.png")) for a, b in [(0, 1), (0, 2), (1, 2)]
    }


def test_names_stay_text(tmp_path, boc):
    names = ["=1+1", "@SUM(A1)", " -2", "+x", "two\nlines", "#first", "plain", -5]
    with new_index(tmp_path / "db") as index:
        index.add_images({name: picture(seed) for seed, name in enumerate(names)})
    header, *rows = csv.reader(boc("neighbors", "--format", "csv", "--db", index.path).out.splitlines())
    assert header == ["first", "second", "score", "verified", "inliers", "match"] and len(rows) == 28
    cells = {cell for row in rows for cell in row[:2]}
    assert cells == {"'=1+1", "'@SUM(A1)", "' -2", "'+x", "two\\nlines", "#first", "plain", "-5"}
    listed = boc("neighbors", "--format", "pairs", "--db", index.path)
    lines = listed.out.splitlines()
    assert len(lines) == 15 and "left out 13 pairs" in listed.err
    assert all(len(line.split()) == 2 and not line.startswith("#") for line in lines)


def test_an_image_that_is_removed_meanwhile_is_passed_over(tmp_path, monkeypatch):
    with new_index(tmp_path / "db") as index:
        index.add_images({seed: picture(seed) for seed in range(4)})
        listed = index.items
        monkeypatch.setattr(index, "items", lambda *a, **o: [listed(*a, **o), index.remove(ids=[2])][0])
        assert {frozenset((p.first.id, p.second.id)) for p in index.neighbors()} == set(
            map(frozenset, [(0, 1), (0, 3), (1, 3)])
        )
