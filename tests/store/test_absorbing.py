"""`boc merge`."""

import shutil

import pytest

from bagofcolors import Index
from bagofcolors.channels import protocol
from tests.indexing.helpers import answers, counts, new_index, paths_in, picture, put


@pytest.fixture
def ours(tmp_path):
    with new_index(tmp_path / "ours") as index:
        yield index


@pytest.fixture
def theirs(tmp_path):
    with new_index(tmp_path / "theirs") as index:
        yield index


@pytest.mark.slow
def test_merged_indexes_answer_as_one_and_read_no_photo(ours, theirs, tmp_path, boc, monkeypatch):
    paths = put(tmp_path / "a", range(5)) + put(tmp_path / "b", range(3, 9))
    ours.add(tmp_path / "a")
    ours.add_images({"both": picture(10)})
    theirs.add(tmp_path / "b", paths[0])
    theirs.add_images({"both": picture(11), 7: picture(12)})
    with monkeypatch.context() as patch:
        patch.delattr(protocol, "decode")
        assert boc("merge", theirs.path, "--db", ours.path, "--json").records == [{"added": 8}]
        assert ours.merge(theirs) == ours.merge(ours) == 0
        assert counts(ours.add()) == {"unchanged": 11}
    shutil.rmtree(theirs.path)
    with new_index(tmp_path / "fresh") as fresh:
        fresh.add(paths)
        fresh.add_images({"both": picture(11), 7: picture(12)})
        assert answers(ours, [4, 11]) == answers(fresh, [4, 11]) and ours.check() == []


def test_merge_makes_the_index_if_there_is_none(sound, boc):
    assert boc("merge", sound.db).out == "Took in 16 images.\n"
    with Index.open() as index:
        assert counts(index.add()) == {"unchanged": 16}
        assert answers(index, [0, 20]) == sound.answers


def test_removals_outlast_a_merge_unless_the_other_index_names_the_path(ours, theirs, tmp_path):
    kept, private, named, dropped = put(tmp_path / "photos", range(4))
    ours.add(tmp_path / "photos")
    ours.remove(private, named)
    theirs.add(tmp_path / "photos", named)
    theirs.remove(dropped)
    assert ours.merge(theirs) == 1
    ours.add()
    assert paths_in(ours) == {kept, named, dropped}


@pytest.mark.parametrize(("options", "cause"), [({}, "model"), ({"features": "color"}, "colour-only")])
def test_an_unlike_index_is_refused_before_anything_is_taken(sound, ours, tmp_path, boc, options, cause):
    unlike = new_index(tmp_path / "x", **options) if options else Index.open(tmp_path / "x", create=True)
    unlike.close()
    refused = boc("merge", sound.db, unlike.path, "--db", ours.path)
    assert refused.code == 1 and cause in refused.err and str(unlike.path) in refused.err
    assert ours.items() == []


def test_a_missing_index_is_named(ours, tmp_path, boc):
    refused = boc("merge", tmp_path / "typo", "--db", ours.path)
    assert refused.code == 1 and "typo" in refused.err
