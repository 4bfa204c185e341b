"""Snapshots, recycle bins, cloud placeholders, and drives that are mounted below a root."""

import os
import shutil
import stat
from types import SimpleNamespace

import pytest

from bagofcolors.files import walk
from bagofcolors.files.transient import transience, transience_now
from bagofcolors.indexing.mounts import offline_folder
from bagofcolors.store.tables.paths import UNDER, path_parameters
from tests.indexing.helpers import counts, paths_in, put

SNAPSHOTS = ["#snapshot", "@Recently-Snapshot", "~snapshot", ".zfs", "@GMT-2024.03.01-04.00.00"]
BINS = ["#recycle", "@Recycle", "$Recycle.Bin", "RECYCLER", ".Trash-1000"]


@pytest.mark.parametrize(
    ("folder", "kind"),
    [(name, "snapshot") for name in SNAPSHOTS]
    + [(name, "recycle bin") for name in [*BINS, ".local/share/Trash"]]
    + [(name, None) for name in ("Snapshots", "snapshot of 2019", "Recycled", "trash")],
)
def test_a_path_says_whether_its_file_expires(tmp_path, folder, kind):
    assert transience(bytes(tmp_path / folder / "2019" / "a.jpg")) == kind


def test_they_are_counted_and_leave_an_older_index(index, photos, monkeypatch):
    live = put(photos, [0])
    for name in SNAPSHOTS + BINS:
        put(photos / name, [0])
    with monkeypatch.context() as patch:
        patch.setattr(walk, "transient_kind", lambda _name: None)
        assert index.add(photos).added == 9
    report = index.add()
    assert report.left_out == {"snapshot": 5, "recycle bin": 5} and paths_in(index) == {*live}


@pytest.mark.skipif(os.name == "nt", reason="makes links")
def test_a_link_does_not_hide_a_snapshot(index, photos, tmp_path):
    (old,) = put(tmp_path / "#snapshot" / "monday", [0])
    (photos / "monday").symlink_to(old.parent)
    assert index.add(photos).left_out == {"snapshot": 1} and not index.items()
    assert transience_now(bytes(photos / "monday" / "0.png")) == "snapshot"


@pytest.mark.parametrize("flags", [{"st_file_attributes": 0x400020}, {"st_flags": 0x40000000}])
def test_a_placeholder_is_never_opened_and_keeps_its_fields(index, photos, monkeypatch, work, flags):
    local, evicted = put(photos, [0, 1])
    (photos / ".2.png.icloud").touch()
    index.add(photos)
    index.annotate({index.items()[1]: {"album": "first"}})
    real, dataless = walk.status_of, SimpleNamespace(st_mode=stat.S_IFREG, **flags)
    work["hashed"].clear()
    with monkeypatch.context() as patch:
        patch.setattr(walk, "status_of", lambda one: dataless if one.path == bytes(evicted) else real(one))
        assert index.add().left_out == {"cloud placeholder": 2}
    assert paths_in(index) == {local} and not work["hashed"]
    assert transience(bytes(evicted), dataless) == "cloud placeholder"
    index.add()
    assert index.items()[1].metadata == {"album": "first"}


@pytest.fixture
def drive(photos, tmp_path, monkeypatch):
    """A folder below the root that is on another device while it holds the drive's own mark."""
    mount, away = photos / "media" / "disk", tmp_path / "away"
    put(photos, [0])
    put(mount, [1])
    put(mount / "2019", [2])
    (mount / ".drive").touch()
    monkeypatch.setattr(
        walk, "_device", lambda one: walk.is_under(one, bytes(mount)) and (mount / ".drive").exists()
    )

    def plug():
        shutil.rmtree(mount, ignore_errors=True)
        away.rename(mount)

    return SimpleNamespace(mount=mount, unplug=lambda: mount.rename(away), plug=plug)


def offline_above(index, path):
    with index._folder.catalog() as catalog:
        return offline_folder(catalog, bytes(path))


@pytest.mark.parametrize("left", ["nothing", "an empty folder", "a stray file"])
def test_an_unplugged_mount_is_offline_and_keeps_its_fields(index, photos, drive, work, left):
    index.add(photos)
    index.annotate({item: {"album": "first"} for item in index.items()})
    before = index.items()
    drive.unplug()
    if left != "nothing":
        drive.mount.mkdir()
    if left == "a stray file":
        (drive.mount / "not mounted.txt").touch()
    assert offline_above(index, drive.mount / "2019" / "new.png") == bytes(drive.mount)
    for _ in range(2):
        report = index.add()
        assert report.removed == 0 and [notice.path for notice in report.warnings] == [str(drive.mount)]
        assert [item.online for item in index.items(where={"album": "first"})] == [True, False, False]
    drive.plug()
    work["hashed"].clear()
    assert counts(index.add()) == {"unchanged": 3} and index.items() == before and not work["hashed"]
    assert offline_above(index, drive.mount / "1.png") is None


def test_deleting_on_a_mount_drops_and_so_does_deleting_where_one_used_to_be(index, photos, drive):
    index.add(photos)
    shutil.rmtree(drive.mount / "2019")
    assert index.add().removed == 1
    (drive.mount / ".drive").unlink()  # its files were copied to the root's own drive
    assert not index.add().warnings
    (drive.mount / "1.png").unlink()
    assert index.add().removed == 1 and index.info().offline == 0


@pytest.mark.parametrize(("renumbered", "offline"), [("disk", 2), ("", 0)])
def test_an_older_index_tells_a_drive_that_is_away_by_its_files_device(index, photos, renumbered, offline):
    """If the whole root has another number, a folder that has gone was only deleted."""
    put(photos, [0])
    put(photos / "disk", [1])
    put(photos / "disk" / "2019", [2])
    index.add(photos)
    with index._folder.writing() as catalog, catalog.transaction():
        catalog.run(
            f"UPDATE files SET device = device + 1 WHERE {UNDER}", path_parameters(bytes(photos / renumbered))
        )
        catalog.run("INSERT INTO meta VALUES ('mounts unknown', 1)")
    shutil.rmtree(photos / "disk")
    assert index.add().removed == 2 - offline and index.info().offline == offline
