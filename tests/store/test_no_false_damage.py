"""Wrong arguments and unkind surroundings, none of which is damage."""

import errno
import os
import shutil
import sqlite3
import stat
from pathlib import PureWindowsPath

import numpy as np
import pytest

from bagofcolors import BocError, DamagedError, Index, UsageError
from bagofcolors.store import database
from tests.indexing.helpers import BOC, REPOSITORY, bound_by_permissions, new_index, picture


def test_items_takes_any_integer_and_refuses_the_rest(db):
    with Index.open(db) as index:
        everything = index.items()
        assert index.items(np.int64(2), np.int64(3)) == everything[2:5]
        assert index.items(0, 10**30) == index.items(-1, -1) == everything
        for offset, limit in [(None, None), (1.5, None), (0, "3")]:
            with pytest.raises(UsageError, match="whole number"):
                index.items(offset, limit)


def test_a_refused_request_is_not_damage(db):
    with Index.open(db) as index, pytest.raises(BocError, match="refused a request") as raised:  # noqa: SIM117
        with index._folder.catalog() as catalog:
            catalog.run("SELECT a_function_of_a_later_sqlite()")
    assert not isinstance(raised.value, DamagedError)


def test_too_old_an_sqlite_is_named(db, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 22, 0))
    with pytest.raises(BocError, match=r"SQLite 3\.22\.0.*3\.24\.0 or later") as raised:
        Index.open(db)
    assert not isinstance(raised.value, DamagedError)


def test_no_statement_needs_sqlite_3_35():
    source = "".join(path.read_text("utf-8") for path in (REPOSITORY / "src").rglob("*.py"))
    assert [
        words for words in ("ON CONFLICT DO", "RETURNING", "DROP COLUMN", "MATERIALIZED") if words in source
    ] == []


@pytest.mark.parametrize(
    ("path", "address"),
    [
        (r"\\nas\photos\my index\catalog.sqlite", "file:////nas/photos/my%20index/catalog.sqlite"),
        (r"C:\50%#\catalog.sqlite", "file:///C:/50%25%23/catalog.sqlite"),
    ],
)
def test_a_windows_path_becomes_an_address_with_no_host(path, address):
    assert database.address(PureWindowsPath(path)) == address


def test_a_read_only_copy_with_a_log_but_no_shared_memory_has_all_its_commits(tmp_path):
    with new_index(tmp_path / "db") as index:
        index.add_images({"logged": picture(0)})
        copy = shutil.copytree(index.path, tmp_path / "copy", ignore=shutil.ignore_patterns("*-shm"))
    assert (copy / "catalog.sqlite-wal").stat().st_size
    for part in (parts := [copy, *copy.rglob("*")]):
        part.chmod(0o555)
    try:
        done = bound_by_permissions(*BOC, "info", "--json", "--db", copy)
    finally:
        for part in parts:
            part.chmod(0o755)
    assert '"images": 1' in done.stdout, done.stderr


def test_a_drive_that_cannot_sync_a_folder_is_usable(tmp_path, monkeypatch):
    def fsync(descriptor):
        if stat.S_ISDIR(os.fstat(descriptor).st_mode):
            raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(os, "fsync", fsync)
    with new_index(tmp_path / "db") as index:
        assert index.add_images({1: picture(1)}).added == 1


def test_another_indexs_item_was_never_in_this_one(db, tmp_path):
    with Index.open(db) as index, new_index(tmp_path / "other") as other:
        other.add_images({1: picture(99)})
        with pytest.raises(BocError, match="is not in this index"):
            index.search(other.items()[0])


@pytest.mark.parametrize("exclude", [[None], None, [b"*.png"], 5])
def test_a_wrong_glob_is_refused_and_not_stored(sound, db, exclude):
    with Index.open(db) as index:
        with pytest.raises(UsageError, match="globs"):
            index.add(sound.paths[0].parent, exclude=exclude)
        assert index.add().unchanged == 16
