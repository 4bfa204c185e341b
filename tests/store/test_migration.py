"""Indexes of formats 1 and 2, written by the versions that released them."""

import hashlib
import os
import shutil
import signal
import sqlite3
import sys
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from bagofcolors import BocError, Index
from bagofcolors.containers import dates
from bagofcolors.store import schema
from tests.drawn import scene
from tests.indexing.helpers import FIXTURE, answers, bound_by_permissions, new_index, picture, put


@pytest.fixture
def old(tmp_path):
    return shutil.copytree(FIXTURE, tmp_path / "old")


@pytest.fixture(params=range(1, schema.FORMAT_VERSION))
def released(request, tmp_path):
    return shutil.copytree(FIXTURE.with_name(f"format_{request.param}"), tmp_path / "released")


def everything(db):
    with Index.open(db) as index:
        assert index.check() == []
        by_ids = [index.search(item, 3) for item in index.items() if item.id is not None]
        having = {name: count for name, count in index.info().channels.items() if count}
        return index.items(), answers(index, [3]), by_ids, having, index.info().roots, index.choices()


def version(db):
    with Index.open(db) as index:
        return index.info().format_version


def contents(db):
    return {path.name: hashlib.sha256(path.read_bytes()).digest() for path in db.rglob("*") if path.is_file()}


def definitions(db):
    with closing(sqlite3.connect(db / "catalog.sqlite")) as catalog:
        return {
            name: (sql or "").split() for name, sql in catalog.execute("SELECT name, sql FROM sqlite_master")
        }


def test_a_reader_changes_nothing_and_has_every_new_call(old):
    before = contents(old)
    with Index.open(old) as index:
        items = index.items()
        assert len(items) == 14 and index.items(after=items[5]) == items[6:]
        assert index.search(scene(3), where={"a": "b"}) == index.items(taken="2019") == []
        assert index.fields() == {} and index.info().channels == {"color": 14, "local": 14}
        assert [hit.id for hit in index.search(scene(20), within=["named"])] == ["named"]
    assert version(old) == 1 and contents(old) == before


@pytest.mark.slow
@pytest.mark.parametrize("access", ["pass", "os.access = lambda *_, **__: True"], ids=["posix", "windows"])
def test_it_opens_on_read_only_media(released, access):
    old, command = (
        released,
        f"import os, runpy; {access}; runpy.run_module('bagofcolors', run_name='__main__')",
    )
    parts = [old, *old.rglob("*")]
    for part in parts:
        part.chmod(0o555)
    try:
        done = bound_by_permissions(
            sys.executable, "-c", command, "search", "--colors", "red", "-k", 20, "--db", old
        )
    finally:
        for part in parts:
            part.chmod(0o755)
    assert done.stdout.count("/photos/") == 11 + version(old) and "id named" in done.stdout


def test_the_first_writer_migrates_it_whole_and_an_open_reader_follows(old, tmp_path):
    before, segments = everything(old), contents(old / "segments")
    with Index.open(old) as reader, Index.open(old) as writer:
        assert reader.items(where={"kind": "drawing"}) == []
        writer.annotate({})
        assert everything(old) == before and contents(old / "segments") == segments
        writer.annotate({"named": {"kind": "drawing"}})
        assert [item.id for item in reader.items(where={"kind": "drawing"})] == ["named"]
    new_index(tmp_path / "new").close()
    assert version(old) == schema.FORMAT_VERSION and definitions(old) == definitions(tmp_path / "new")


@pytest.mark.skipif(os.name == "nt", reason="the fixture has POSIX paths")
def test_ids_come_through_a_rewrite_of_their_segment_with_all_that_they_had(old):
    def described(index):
        options = [{"method": "color"}, {"method": "auto"}]
        hits = [index.search(scene(20).crop((20, 20, 220, 170)), 1, **one)[0] for one in options]
        return hits[0], hits[1].corners, [index.palette(item) for item in index.items() if item.id]

    with Index.open(old) as index:
        before = described(index)
        index.remove("/photos")
        index.add_images({seed: picture(seed) for seed in range(30, 36)})
        index.remove(ids=range(30, 36))
        assert set(contents(old / "segments")).isdisjoint(contents(FIXTURE / "segments"))
        assert described(index) == before and index.check() == []


def test_it_merges_into_a_new_index_and_is_left_alone(released, tmp_path):
    before = contents(released)
    with new_index(tmp_path / "new") as index:
        assert index.merge(released) == 13 + version(released)
    assert (
        everything(tmp_path / "new") == everything(released) and contents(released).items() >= before.items()
    )


def test_each_migration_is_its_released_schema(released):
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as blank:
        schema.migrate(blank, version(released))
        made = {
            name: (sql or "").split() for name, sql in blank.execute("SELECT name, sql FROM sqlite_master")
        }
    assert made == definitions(released)


def test_a_table_of_someone_elses_is_no_damage(db):
    with closing(sqlite3.connect(db / "catalog.sqlite", isolation_level=None)) as catalog:
        catalog.execute("CREATE TABLE mine (count INTEGER)")
        catalog.execute("INSERT INTO mine VALUES ('many')")
    with Index.open(db) as index:
        assert index.check() == []


def migrate_in_a_child(db, prepare):
    if not (pid := os.fork()):
        code = 99
        try:
            prepare()
            with Index.open(db) as index:
                index.annotate({})
            code = 0
        except BocError:
            code = 1
        finally:
            os._exit(code)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
@pytest.mark.slow
def test_a_kill_before_any_statement_leaves_one_whole_format(released, tmp_path):
    old, first = released, version(released)

    def kill_at(count):
        def prepare():
            real, left = sqlite3.connect, iter(range(count, -1, -1))

            def connect(*arguments, **options):
                connection = real(*arguments, **options)
                connection.set_trace_callback(lambda _: next(left) or os.kill(os.getpid(), signal.SIGKILL))
                return connection

            sqlite3.connect = connect

        return prepare

    with Index.open(old) as index:
        before = index.items()
    for count in range(1000):
        db = shutil.copytree(old, tmp_path / str(count))
        code = migrate_in_a_child(db, kill_at(count))
        with Index.open(db) as index:
            assert index.check() == [] and index.items() == before
        if code == 0:
            break
        assert code == -signal.SIGKILL and version(db) in (first, schema.FORMAT_VERSION)
    assert count > len(schema.MIGRATIONS[-1].statements) and version(db) == schema.FORMAT_VERSION
    assert version(tmp_path / str(count - 1)) == schema.FORMAT_VERSION and version(tmp_path / "30") == first


@pytest.mark.skipif(sys.platform != "linux", reason="forks, and limits the size of files")
@pytest.mark.parametrize("room", [0, 100, 5000, 33000, 50000, 70000])
def test_a_full_disk_loses_nothing(released, room):
    import resource

    old, first, before = released, version(released), everything(released)
    assert migrate_in_a_child(old, lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))) == 1
    assert version(old) == first and everything(old) == before
    assert migrate_in_a_child(old, lambda: None) == 0 and everything(old) == before


def as_format_1_left_it(index):
    """Every content awaits a look at its header, as after the migration."""
    with index._folder.writing() as catalog, catalog.transaction():
        for entry in list(catalog.all_entries()):
            catalog.mark_unrevised(entry.digest, undated=True)


def test_missed_dates_are_read_from_headers_alone_and_once(tmp_path, monkeypatch):
    from bagofcolors.channels import protocol

    exif = Image.Exif()
    exif.get_ifd(0x8769)[0x9003] = "2019:06:30 12:00:01"
    scene(1).save(path := tmp_path / "dated.png", exif=exif.tobytes())
    with new_index(tmp_path / "db") as index, new_index(tmp_path / "merged") as merged:
        real = protocol.decode
        with monkeypatch.context() as patch:
            patch.setattr(protocol, "decode", lambda *given: replace(real(*given), captured=0))
            index.add(path)
        as_format_1_left_it(index)
        assert index.items()[0].taken is None
        monkeypatch.delattr(protocol, "decode")
        index.add()
        monkeypatch.delattr(dates, "read_captured")
        index.add()
        merged.merge(index)
        for one in (index, merged):
            assert [item.taken for item in one.items(taken="2019-06")] == ["2019-06-30T12:00:01"]


def test_a_file_that_format_2_misread_is_described_again_and_no_other(tmp_path, monkeypatch):
    from bagofcolors.channels import protocol
    from bagofcolors.images import revisions

    paths, real, read = put(tmp_path / "photos", range(3)), protocol.decode, []
    with new_index(tmp_path / "db") as index:
        index.add(paths)
        with index._folder.writing() as catalog, catalog.transaction():
            for entry in list(catalog.all_entries()):
                catalog.mark_unrevised(entry.digest, undated=False)
        monkeypatch.setattr(revisions, "may_differ_from_format_2", lambda path: path == bytes(paths[1]))
        monkeypatch.setattr(protocol, "decode", lambda one, *rest: read.append(one) or real(one, *rest))
        index.add()
        index.add()
        assert read == [str(paths[1])] and index.check() == [] and len(index.items()) == 3


def test_a_file_that_format_1_misread_is_described_again(tmp_path, monkeypatch):
    from bagofcolors.channels import protocol

    ink = np.full((180, 240, 4), 255, np.uint8)
    ink[..., 3] = np.where(np.asarray(scene(2).convert("L")) > 110, 255, 0)
    Image.fromarray(ink).save(tmp_path / "ink.png")
    scene(3).convert("RGBA").save(tmp_path / "screenshot.png")
    paths, real, read = [tmp_path / "ink.png", tmp_path / "screenshot.png"], protocol.decode, []

    def on_white(source, *rest):
        return real(Image.new("RGB", (240, 180), "white") if source == str(paths[0]) else source, *rest)

    with new_index(tmp_path / "db") as index, new_index(tmp_path / "fresh") as fresh:
        fresh.add(paths)
        monkeypatch.setattr(protocol, "decode", on_white)
        index.add(paths)
        as_format_1_left_it(index)
        monkeypatch.setattr(
            protocol, "decode", lambda source, *rest: read.append(source) or real(source, *rest)
        )
        index.add()
        index.add()
        assert read == [str(paths[0])] and index.check() == []
        assert index.search(paths[0], method="local") == fresh.search(paths[0], method="local")
        assert index.palette(index.items()[0]) == fresh.palette(fresh.items()[0])
