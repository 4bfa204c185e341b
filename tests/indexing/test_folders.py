"""What happens to folders between one run and the next."""

import json
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from bagofcolors import BocError, Index, UsageError
from tests.indexing.helpers import (
    BOC,
    TINY_MODEL,
    bound_by_permissions,
    counts,
    new_index,
    paths_in,
    picture,
    put,
    segment_files,
)


def test_nothing_changed_reads_no_file(index, photos, work):
    put(photos, range(3))
    (photos / "broken.jpg").write_bytes(b"junk")
    (photos / "notes.txt").write_text("words")
    assert counts(index.add(photos)) == {"added": 3, "skipped": 1, "ignored": 1}
    segments = segment_files(index.path)
    work["hashed"].clear()
    assert counts(index.add()) == {"unchanged": 3, "skipped": 1, "ignored": 1}
    assert not work["hashed"] and segment_files(index.path) == segments


def test_edited_is_read_again_and_deleted_is_dropped(index, photos):
    kept, edited, deleted, spoiled = put(photos, range(4))
    index.add(photos)
    edited.write_bytes(picture(9))
    deleted.unlink()
    spoiled.write_bytes(b"junk")
    assert counts(index.add()) == {"unchanged": 1, "updated": 1, "removed": 2, "skipped": 1}
    assert {hit.path for hit in index.search(picture(2))} == {str(kept), str(edited)}
    assert index.search(picture(9))[0].path == str(edited)
    spoiled.write_bytes(picture(3))
    assert counts(index.add()) == {"unchanged": 2, "added": 1}


def test_an_edit_that_keeps_size_and_time_is_seen(index, photos):
    path = photos / "a.png"
    path.write_bytes(picture(0).ljust(100_000, b"\0"))
    index.add(photos)
    status = path.stat()
    path.write_bytes(picture(1).ljust(100_000, b"\0"))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert counts(index.add()) == {"updated": 1}


def test_touched_moved_and_copied_files_are_not_extracted_again(index, photos, work):
    put(photos / "old", range(3))
    shutil.copy(photos / "old" / "0.png", photos / "twin.png")
    assert counts(index.add(photos)) == {"added": 4}
    (photos / "old").rename(photos / "new")
    shutil.copy(photos / "new" / "1.png", photos / "zz.png")
    os.utime(photos / "twin.png", (0, 0))
    assert counts(index.add()) == {"moved": 3, "added": 1, "unchanged": 1}
    assert len(work["decoded"]) == 3
    assert paths_in(index) == set(photos.rglob("*.png"))
    assert {hit.path for hit in index.search(picture(0), 2)} == {
        str(photos / "twin.png"),
        str(photos / "new" / "0.png"),
    }


def test_a_file_and_a_folder_may_swap_names(index, photos):
    (file,) = put(photos, [0])
    put(photos / "x.png", [1])
    index.add(photos, file, photos / "x.png")
    file.unlink()
    shutil.rmtree(photos / "x.png")
    (photos / "x.png").write_bytes(picture(2))
    inner = put(file, [3])
    index.add()
    assert paths_in(index) == {photos / "x.png", *inner}


@pytest.mark.parametrize("mount_point_stays", [False, True])
def test_an_unplugged_drive_is_kept_offline(index, photos, tmp_path, work, mount_point_stays):
    paths = put(photos, range(3))
    shutil.copy(paths[0], photos / "twin.png")
    index.add(photos)
    assert len(index.duplicates()) == 1
    photos.rename(tmp_path / "away")
    if mount_point_stays:
        photos.mkdir()
    for report in (index.add(), index.add(photos)):
        assert counts(report) == {}
        assert [(notice.path, "offline" in notice.reason) for notice in report.warnings] == [
            (str(photos), True)
        ]
    hit = index.search(picture(1))[0]
    assert (hit.path, hit.online) == (str(paths[1]), False)
    assert index.info().offline == 4 and index.duplicates() == []
    shutil.rmtree(photos, ignore_errors=True)  # Windows renames nothing onto a folder
    (tmp_path / "away").rename(photos)
    work["hashed"].clear()
    report = index.add()
    assert counts(report) == {"unchanged": 4} and not report.warnings and not work["hashed"]
    assert index.info().offline == 0


def test_offline_entries_go_when_their_content_turns_up(index, photos, tmp_path, work):
    put(photos, range(3))
    index.add(photos)
    photos.rename(tmp_path / "renamed")
    report = index.add(tmp_path / "renamed")
    assert counts(report) == {"moved": 3} and not report.warnings and len(work["decoded"]) == 3
    assert index.info().roots == (str(tmp_path / "renamed"),) and index.info().offline == 0


def test_offline_entries_go_when_removed(index, photos):
    put(photos, range(2))
    index.add(photos)
    shutil.rmtree(photos)
    index.add()
    assert index.remove(photos) == 2
    assert not index.add().warnings and not index.items() and not segment_files(index.path)


def test_unreadable_folders_and_files_are_reported_and_kept(index, photos, tmp_path):
    put(photos, [0])
    put(photos / "locked", [1])
    put(tmp_path / "drive", [2])
    index.add(photos, tmp_path / "drive")
    (secret,) = put(photos, [3])
    locked = [secret, photos / "locked", tmp_path / "drive"]
    for path in locked:
        path.chmod(0)
    try:
        done = bound_by_permissions(*BOC, "index", "--db", index.path, "--json")
    finally:
        for path in locked:
            path.chmod(0o700)
    report = json.loads(done.stdout)
    assert (done.returncode, report["removed"], report["unchanged"]) == (0, 0, 1)
    assert {Path(notice["path"]) for notice in report["skipped"]} == set(locked)
    assert all("Permission denied" in notice["reason"] for notice in report["skipped"])
    assert "offline" in done.stderr and index.info().offline == 2
    assert counts(index.add()) == {"unchanged": 3, "added": 1} and index.info().offline == 0


def test_loops_broken_links_and_pipes_are_reported(index, photos):
    put(photos / "z", [0])
    (photos / "loop").symlink_to(photos)
    (photos / "itself").symlink_to("itself")
    (photos / "broken.jpg").symlink_to("nowhere.jpg")
    os.mkfifo(photos / "pipe.jpg")
    report = index.add(photos)
    assert report.added == 1
    assert [Path(notice.path).name for notice in report.skipped] == [
        "broken.jpg",
        "itself",
        "loop",
        "pipe.jpg",
    ]
    assert counts(index.add(photos / "pipe.jpg")) == {"skipped": 1}


def test_links_to_one_file_are_not_duplicates(index, photos):
    target, _ = put(photos, [0, 1])
    (photos / "-soft.png").symlink_to(target)
    os.link(target, photos / "hard.png")
    index.add(photos)
    assert index.duplicates() == []
    assert [Path(hit.path).name for hit in index.search(picture(0))] == ["0.png", "1.png"]
    shutil.copy(target, photos / "copy.png")
    index.add()
    assert [group.paths for group in index.duplicates()] == [[str(target), str(photos / "copy.png")]]


def test_a_link_is_known_as_one_after_its_drive_gets_another_number(index, photos):
    (target,) = put(photos, [0])
    index.add(photos)
    with closing(sqlite3.connect(index.path / "catalog.sqlite", isolation_level=None)) as catalog:
        catalog.execute("UPDATE files SET device = device + 1")
    (photos / "link.png").symlink_to(target)
    assert counts(index.add()) == {"unchanged": 1, "added": 1}
    assert index.duplicates() == []


def test_a_linked_folder_on_an_unplugged_drive_is_kept(index, photos, tmp_path):
    put(photos, [0])
    put(tmp_path / "drive" / "album", [1])
    (photos / "album").symlink_to(tmp_path / "drive" / "album")
    assert index.add(photos).added == 2
    shutil.rmtree(tmp_path / "drive")
    assert counts(index.add()) == {"unchanged": 1, "skipped": 1} and index.info().offline == 1


def test_clutter_is_left_out_and_other_files_are_counted(photos):
    (wanted,) = put(photos, [0])
    for name in (".hidden", "@eaDir"):
        put(photos / name, [1])
    (photos / "._0.png").write_bytes(picture(2))
    (photos / "clip.mp4").write_bytes(b"\0\0\0\x18ftypmp42\0\0\0\0mp42isom")
    (photos / "clip.THM").write_bytes(picture(3))
    (photos / "0.xmp").write_text("<x/>")
    (photos / "letter.pdf").write_text("%PDF-1.4")
    with new_index(photos / "index") as index:
        put(index.path / "thumbnails", [4])
        assert counts(index.add(photos)) == {"added": 1, "ignored": 4}
        assert paths_in(index) == {wanted}
        assert counts(index.add(photos / ".hidden")) == {"added": 1}
        assert counts(index.add()) == {"unchanged": 2, "ignored": 4}


def test_zero_or_one_image(index, photos):
    assert counts(index.add(photos)) == {}
    for method in ("auto", "color", "local"):
        assert index.search(picture(0), method=method) == []
    assert index.search_colors("red") == index.duplicates() == index.check() == []
    put(photos, [0])
    index.add()
    for method in ("auto", "color", "local"):
        assert len(index.search(picture(0), 1000, method=method)) == 1
    assert len(index.search_colors("red", 1000)) == 1 and index.duplicates() == []


def test_nested_and_repeated_roots_count_each_file_once(index, photos):
    outer, inner = put(photos, [0]), put(photos / "inner", [1, 2])
    assert counts(index.add(photos, f"{photos}/inner/../", photos / "inner", inner[0])) == {"added": 3}
    assert counts(index.add(photos)) == counts(index.add()) == {"unchanged": 3}
    inner[0].unlink()
    assert counts(index.add(photos / "inner")) == {"unchanged": 1, "removed": 1}
    assert paths_in(index) == {*outer, inner[1]}


def test_index_with_no_path_refreshes_the_known_folders(boc, photos, tmp_path):
    refused = boc("index")
    assert refused.code == 1 and "boc index FOLDER" in refused.err
    put(photos, [0])
    put(tmp_path / "more", [1])
    assert boc("index", photos, tmp_path / "more", "--model", TINY_MODEL).out == "2 added.\n"
    put(tmp_path / "more", [2])
    (report,) = boc("index", "--json").records
    assert (report["added"], report["unchanged"], report["skipped"]) == (1, 2, [])
    assert boc("info", "--json").records[0]["images"] == 3


def test_an_empty_list_is_not_a_request_for_all(index, photos):
    index.add(photos)
    put(photos, [0])
    assert counts(index.add([])) == {}


def test_a_mistyped_path_changes_nothing(boc, index, photos, tmp_path):
    refused = boc("index", tmp_path / "typo")
    assert refused.code == 1 and "typo" in refused.err and not (tmp_path / "default.boc").exists()
    with pytest.raises(BocError, match="typo"):
        index.add(photos, tmp_path / "typo")
    for change in (index.add, index.remove):
        with pytest.raises(UsageError):
            change("")
    assert index.info().roots == ()


def test_exclusions_are_remembered_and_replaced(boc, photos, tmp_path):
    kept, shots = put(photos, [0, 1]), put(photos / "a" / "Screenshots", [2])
    boc("index", photos, "--exclude", "*/Screenshots", "--model", TINY_MODEL)
    with Index.open() as index:
        assert counts(index.add()) == {"unchanged": 2}
        assert counts(index.add(exclude="1.*")) == {"unchanged": 1, "removed": 1}
        assert paths_in(index) == {kept[0]}
        assert counts(index.add(photos)) == {"unchanged": 1}
        (warning,) = index.add(photos, exclude=["0.png"]).warnings
        assert paths_in(index) == {kept[1], *shots} and "'*/Screenshots', '1.*'" in warning.reason
        assert f"{photos} (excluding 0.png)" in boc("info").out
        assert boc("index", "--clear-excludes").code == 0
        assert paths_in(index) == {*kept, *shots} and index.info().excluded == {}


def test_a_folder_named_inside_a_root_keeps_its_exclusions(index, tmp_path):
    photos = tmp_path / "photos [old]"
    kept = put(photos / "a", [0])
    hidden = [put(photos / "a" / name, [seed])[0] for seed, name in enumerate(("private", "tmp"), 1)]
    index.add(photos, exclude=["a/private/*", "tmp"])
    index.add(photos / "a")
    assert paths_in(index) == {*kept}
    index.add(photos / "a" / "private")  # named itself, so it is wanted
    assert paths_in(index) == {*kept, hidden[0]}


def test_the_summary_says_what_was_passed_over_and_done(boc, photos):
    put(photos, [0, 1])
    put(photos / "#snapshot" / "monday", [0])
    for name in ("a.mp4", "b.MOV", "0.xmp", "letter.pdf", "notes.txt"):
        (photos / name).write_text("x")
    rest = "passed over 1 document, 1 other file, 1 sidecar and 2 videos; left out 1 snapshot.\n"
    assert boc("index", photos, "--model", TINY_MODEL, "--features", "color").out == f"2 added; {rest}"
    gained = "2 images gained the local channel; 2 images gained the preview channel"
    assert boc("index", "--features", "all").out == f"2 unchanged; {gained}; {rest}"


def test_a_refresh_with_nothing_to_do_leaves_the_revision(index, photos):
    put(photos, [0])
    (photos / "notes.txt").touch()
    empty = index.revision
    index.add(photos)
    filled = index.revision
    index.add(photos)
    assert empty != filled == index.revision and index.channels == ("color", "local", "preview")


def test_a_removed_path_stays_out_until_it_is_named(boc, index, photos):
    file, other = put(photos, [0, 1])
    put(photos / "private", [2, 3])
    index.add(photos)
    removal = boc(
        "remove", photos / "private", photos / "private" / "2.png", file, "--db", index.path, "--json"
    )
    assert removal.records == [{"removed": 3}] and file.exists()
    assert counts(index.add()) == counts(index.add(photos)) == {"unchanged": 1}
    assert [hit.path for hit in index.search(picture(2))] == [str(other)]
    assert counts(index.add(photos / "private", file)) == {"added": 2}
    assert counts(index.add(photos / "private" / "2.png")) == {"added": 1}
    assert counts(index.add()) == {"unchanged": 4}


def test_a_removed_root_stays_out_of_a_folder_above_it(index, photos):
    kept = put(photos, [0])
    put(photos / "private", [1])
    index.add(photos / "private")
    index.remove(photos / "private")
    index.add(photos)
    assert paths_in(index) == set(kept)


def test_the_name_of_a_deleted_file_may_be_used_again(index, photos):
    file, _ = put(photos, [0, 1])
    index.add(photos)
    file.unlink()
    assert index.remove(file) == 1
    file.write_bytes(picture(2))
    assert index.add().added == 1


def test_removing_an_unknown_path_removes_nothing(index, photos, tmp_path):
    put(photos, [0])
    index.add(photos)
    with pytest.raises(BocError, match="nothing at"):
        index.remove(photos, tmp_path / "elsewhere")
    assert len(index.items()) == 1


def test_search_under_a_folder(index, photos):
    put(photos / "a", [0])
    wanted = put(photos / "ab", [0, 1])
    index.add(photos)
    assert [Path(hit.path) for hit in index.search(picture(0), under=photos / "ab")] == wanted
    assert len(index.search(picture(0), under=photos / "a")) == 1
