"""Opening indexes: an old one, a newer one, another model's."""

import json
import math
import os
import shutil
import sqlite3
import struct
import zlib
from contextlib import closing

import numpy as np
import pytest

from bagofcolors import BocError, Index, Model
from bagofcolors.store.schema import FORMAT_VERSION
from tests.drawn import save_scenes, scene
from tests.fixtures.make_index import relocate
from tests.indexing.helpers import FIXTURE, REPOSITORY, picture, segment_files


def photo(name):
    return os.path.join("/photos", name)


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_an_index_of_every_format_opens_searches_and_grows(tmp_path, version):
    with Index.open(shutil.copytree(FIXTURE.with_name(f"format_{version}"), tmp_path / "db")) as index:
        info = index.info()
        assert (info.format_version, info.images, info.roots) == (
            version,
            14 if version == 1 else 15,
            ("/photos",),
        )
        assert index.fields() == ({} if version == 1 else {"album": {"first": 2}, "sku": {"007": 1}})
        assert index.check() == []
        for method in ("auto", "color", "local"):
            assert index.search(scene(3), 1, method=method)[0].path == photo("3.png")
        hit = index.search(scene(5).crop((30, 20, 210, 160)), 1)[0]
        assert (hit.path, hit.width, hit.height, hit.verified) == (photo("5.png"), 240, 180, True)
        assert np.allclose(hit.corners, [(30, 20), (210, 20), (210, 160), (30, 160)], atol=5)
        assert [index.search(scene(seed), 1)[0].id for seed in (20, 21)] == ["named", 21]
        assert photo("11.png") not in [hit.path for hit in index.search(scene(11), 20)]
        twins = [photo("0.png"), photo("copy.png")]  # a review chose the second, and parted two others
        assert [group.paths for group in index.duplicates()] == [twins if version == 1 else twins[::-1]]
        assert index.add_images({seed: picture(seed) for seed in range(30, 40)}).added == 10
        assert index.search(scene(3), 1)[0].path == photo("3.png") and index.check() == []


@pytest.mark.skipif(os.name == "nt", reason="the fixtures have POSIX paths")
@pytest.mark.parametrize("version", range(2, FORMAT_VERSION + 1))
def test_a_folder_that_was_set_aside_is_undone_and_the_index_is_brought_up_to_date(tmp_path, version):
    db = shutil.copytree(FIXTURE.with_name(f"format_{version}"), tmp_path / "index")
    aside = shutil.copytree(FIXTURE.with_name(f"format_{version}_aside"), tmp_path / "aside")
    relocate(db, aside, "", str(tmp_path))
    paths = save_scenes(tmp_path / "photos", range(12))
    for path, name in zip(paths, ("copy.png", "parted.png"), strict=False):
        shutil.copy(path, path.with_name(name))
    with Index.open(db) as index:
        assert [move.path for move in index.undo_clean(aside).moves] == [str(paths[0].with_name("spare.png"))]
        assert index.add().added == 0 and index.fields()["album"] == {"first": 3}
        info = index.info()
        assert (info.format_version, info.images, info.offline) == (FORMAT_VERSION, 16, 0)
        assert info.channels["fine"] == 16 and info.channels["preview"] == (14 if version == 2 else 16)
        assert info.excluded == {str(tmp_path / "photos"): ("*.bak",)} and index.check() == []


def test_new_indexes_are_written_in_the_format_of_the_newest_fixture(db, tmp_path):
    def form(folder):
        with closing(sqlite3.connect(folder / "catalog.sqlite")) as catalog:
            schema = {
                name: (sql or "").split()
                for name, sql in catalog.execute("SELECT name, sql FROM sqlite_master")
            }
        files = [folder / "model", *segment_files(folder)]
        arrays = (read_arrays(path) for path in files if ".fine." not in path.name)
        return schema, {(name, array.dtype, array.ndim) for one in arrays for name, array in one.items()}

    assert form(db) == form(
        shutil.copytree(FIXTURE.with_name(f"format_{FORMAT_VERSION}"), tmp_path / "newest")
    )


def read_arrays(path):
    """As docs/format.md describes it, with none of the package's code."""
    content = path.read_bytes()
    magic, length, checksum = struct.unpack_from("<8sII", content)
    assert (magic, checksum) == (b"BOCARRS\n", zlib.crc32(content[16 : 16 + length]))
    arrays, end = {}, 16 + length
    for name, (dtype, shape) in json.loads(content[16:end])["arrays"].items():
        start = -(-end // 64) * 64
        arrays[name] = np.frombuffer(content, dtype, math.prod(shape), start).reshape(shape)
        end = start + arrays[name].nbytes
    assert content[end:] == struct.pack("<I", zlib.crc32(content[:end]))
    return arrays


def test_the_manual_names_every_array_and_table(db):
    manual = (REPOSITORY / "docs" / "format.md").read_text("utf-8")
    names = [name for path in (db / "model", *segment_files(db)) for name in read_arrays(path)]
    with closing(sqlite3.connect(db / "catalog.sqlite")) as catalog:
        tables = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
        names += [name for (name,) in catalog.execute(tables)]
    assert [name for name in names if f"`{name}`" not in manual] == []


@pytest.mark.parametrize("command", ["info", "check", "index"])
def test_a_newer_format_is_refused_and_left_alone(db, boc, command):
    with closing(sqlite3.connect(db / "catalog.sqlite")) as catalog:
        catalog.execute(f"PRAGMA user_version = {FORMAT_VERSION + 1}")
    before = (db / "catalog.sqlite").read_bytes()
    refused = boc(command, "--db", db)
    assert refused.code == 1 and f"version {FORMAT_VERSION + 1}" in refused.err and "upgrade" in refused.err
    assert (db / "catalog.sqlite").read_bytes() == before


def test_another_model_or_other_features_are_refused(db, boc):
    default = Model.load()
    with pytest.raises(BocError, match=f"not {default.id}; leave out --model"):
        Index.open(db, model=default)
    with pytest.raises(BocError, match="--features color"):
        Index.open(db, features="color")
    default.save(db / "model")
    refused = boc("search", "--colors", "red", "--db", db)
    assert refused.code == 1 and str(db / "model") in refused.err


def test_a_new_index_overwrites_nobody_s_file(tmp_path):
    (tmp_path / "model").write_text("mine")
    for path in (tmp_path, tmp_path / "model"):
        with pytest.raises(BocError, match="model"):
            Index.open(path, create=True)
    assert [path.read_text("utf-8") for path in tmp_path.iterdir()] == ["mine"]
