"""Several users of one index."""

import json
import os
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest

from bagofcolors import BusyError, Index
from bagofcolors.store import locks
from tests.indexing.helpers import (
    BOC,
    TINY_MODEL,
    answers,
    bound_by_permissions,
    new_index,
    paths_in,
    picture,
    put,
    segment_files,
)


@contextmanager
def writer_at_work(index):
    entered, go_on = threading.Event(), threading.Event()

    def images():
        entered.set()
        go_on.wait()
        yield "late", picture(9)

    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(index.add_images, images())
        entered.wait()
        try:
            yield
        finally:
            go_on.set()
        writing.result()


def test_a_second_writer_is_told_and_a_reader_is_not_held_up(index, photos, boc, monkeypatch):
    (path,) = put(photos, [0])
    index.add(photos)
    monkeypatch.setattr(locks, "WRITER_PATIENCE", 0.1)
    with writer_at_work(index):
        refused = boc("index", "--db", index.path)
        assert refused.code == 1 and "Another process is writing" in refused.err
        with pytest.raises(BusyError):
            index.remove(path)
        assert boc("search", path, "--db", index.path).code == boc("check", "--db", index.path).code == 0
    assert index.remove(path) == 1


@pytest.mark.slow
def test_two_writers_make_one_index_while_a_reader_sees_whole_snapshots(tmp_path):
    db, paths = tmp_path / "db", [*put(tmp_path / "a", range(60)), *put(tmp_path / "b", range(50, 110))]
    commands = [
        [*BOC, "index", tmp_path / name, "--db", db, "--model", TINY_MODEL, "--json"] for name in "ab"
    ]
    writers = [
        subprocess.Popen(one, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) for one in commands
    ]
    seen = set()
    while any(writer.poll() is None for writer in writers):
        if not any(db.glob("segments/*.segment")):
            time.sleep(0.01)
            continue
        with Index.open(db) as reader:
            found = {Path(hit.path) for hit in reader.search_colors("red", 1000)}
            assert seen <= found <= paths_in(reader) and reader.check() == []
            seen = found
    for writer, command in zip(writers, commands, strict=True):
        out, err = writer.communicate()
        if writer.returncode:  # on a slow machine, its patience may run out
            assert "Another process is writing" in err
            out = subprocess.check_output(command)
        assert json.loads(out)["added"] == 60
    with Index.open(db) as index, new_index(tmp_path / "fresh") as fresh:
        fresh.add(paths)
        assert answers(index, [0, 55]) == answers(fresh, [0, 55])


def test_a_snapshot_outlives_the_merge_of_its_segments(index, photos):
    put(photos, range(3))
    index.add(photos)
    old = segment_files(index.path)
    with Index.open(index.path) as reader, reader._folder.reading() as (catalog, snapshot):
        index.remove(photos)
        assert os.name == "nt" or not any(path.exists() for path in old)  # Windows keeps a mapped file
        digests = {entry.digest for entry in catalog.all_entries()}
        assert len(digests) == 3 and digests == {snapshot.digest(place) for place in snapshot.refs()}


@pytest.mark.parametrize("look", [Index.items, Index.check])
def test_a_segment_merged_away_just_before_it_is_opened_is_no_damage(index, photos, monkeypatch, look):
    paths = put(photos, range(3))
    index.add(photos)
    with Index.open(index.path) as reader:
        real, interruptions = reader._folder.open_segment, [paths[0]]

        def open_late(*arguments, **options):
            if interruptions:
                index.remove(interruptions.pop())
            return real(*arguments, **options)

        monkeypatch.setattr(reader._folder, "open_segment", open_late)
        assert look(reader) == look(index) and not interruptions


@pytest.mark.slow
def test_a_read_only_index_is_searched_but_not_written(tmp_path, photos):
    db, (path, _) = tmp_path / "db", put(photos, [0, 1])
    with new_index(db) as index:
        index.add(photos)
    parts = [db, *db.rglob("*")]
    for part in parts:
        part.chmod(0o555)
    try:
        commands = ["search", path, "--json", "--method", "color"], ["check"], ["index"]
        search, check, write = (bound_by_permissions(*BOC, *command, "--db", db) for command in commands)
    finally:
        for part in parts:
            part.chmod(0o755)
    assert json.loads(search.stdout)["hits"][0]["path"] == str(path) and check.returncode == 0
    assert write.returncode == 1 and "permissions" in write.stderr and write.stderr.count("\n") == 1
    assert {db, *db.rglob("*")} == set(parts)


def test_a_reader_who_may_not_write_sees_later_commits(tmp_path, monkeypatch):
    def add(seed):
        with monkeypatch.context() as owner:
            owner.setattr(os, "access", access)
            with new_index(tmp_path / "db") as index:
                index.add_images({seed: picture(seed)})

    access = os.access
    add(0)
    monkeypatch.setattr(os, "access", lambda _path, mode: mode != os.W_OK)
    with Index.open(tmp_path / "db") as reader:
        assert len(reader.items()) == 1
        add(1)
        assert len(reader.items()) == 2
