import errno
import json
import os
import shutil
import sys
from pathlib import Path, PurePosixPath, PureWindowsPath

import pytest

from bagofcolors import BocError, Cleanup, Move, UsageError, undo_clean
from bagofcolors.cleaning import destination, moving
from bagofcolors.cleaning.journal import JOURNAL
from tests.cleaning.album import ORIGINALS, SPARES, indexed, moved, pictures, state, write
from tests.drawn import scene
from tests.indexing.helpers import BOC, bound_by_permissions, counts, new_index, picture

A_COPY, B_COPY = SPARES


def test_the_plan_touches_nothing(index, photos, tmp_path):
    before, names = state(photos), set(os.listdir(tmp_path))
    expected = [
        Move(str(photos / spare), str(photos / kept), len(picture(seed)))
        for spare, kept, seed in ((A_COPY, "a.png", 0), (B_COPY, "b.png", 1))
    ]
    plan = index.clean()
    assert sorted(plan.moves, key=lambda move: move.path) == expected and plan.skipped == []
    assert state(photos) == before and set(os.listdir(tmp_path)) == names
    assert indexed(index, photos) == set(before)


def test_there_and_back_keeps_bytes_times_folders_and_the_index(index, photos, any_aside):
    before = state(photos)
    cleanup = index.clean(any_aside)
    assert {move.moved_to for move in cleanup.moves} == {str(any_aside / "photos" / name) for name in SPARES}
    assert pictures(any_aside) == {f"photos/{name}": before[name] for name in SPARES}
    assert set(state(photos)) == indexed(index, photos) == set(ORIGINALS)
    assert counts(index.add()) == {"unchanged": 3} and index.clean(any_aside) == Cleanup()
    assert index.undo_clean(any_aside) == cleanup
    assert state(photos) == before and not (any_aside / "photos").exists()
    assert counts(index.add()) == {"unchanged": 5} and index.check() == []
    assert index.undo_clean(any_aside) == Cleanup()


def test_metadata_comes_back_with_its_own_file(index, photos, aside):
    write(photos / "old" / "a copy 2.png", picture(0))
    index.add()
    album, year = {"album": "Rome"}, {"year": "2019"}
    fields = {"a.png": album | year, "a copy.png": album, "a copy 2.png": year}
    index.annotate({item: fields.get(Path(item.path).name, {}) for item in index.items()})
    before = index.items()
    assert len(index.clean(aside).moves) == 3
    index.add()
    index.undo_clean(aside)
    assert index.items() == before and sum(len(item.metadata) for item in before) == 4


def test_the_choices_identical_prefer_and_only(index, photos, aside):
    original = scene(7, (640, 480))
    original.save(photos / "d.png")
    original.resize((400, 300)).save(photos / "d small.jpg", quality=85)
    index.add()
    assert moved(index.clean(), photos) == {*SPARES, "d small.jpg"}
    assert moved(index.clean(identical=True), photos) == set(SPARES)
    assert moved(index.clean(identical=True, prefer=photos / "old" / "trip"), photos) == {A_COPY, "b.png"}
    assert index.clean(aside, only=[]) == Cleanup() and not aside.exists()
    cleanup = index.clean(aside, only=[photos / A_COPY, photos / "b.png"])
    assert moved(cleanup, photos) == {A_COPY}
    assert [notice.path for notice in cleanup.skipped] == [str(photos / "b.png")]
    index.clean(aside)
    assert moved(index.undo_clean(aside, only=photos / B_COPY), photos) == {B_COPY}
    assert moved(index.undo_clean(aside), photos) == {A_COPY, "d small.jpg"}
    assert index.info().images == 7


def test_a_folder_inside_the_collection_is_not_indexed_again(index, photos):
    index.clean(photos / "spare")
    assert counts(index.add()) == {"unchanged": 3}
    index.undo_clean(photos / "spare")
    write(photos / "spare" / "new.png", picture(5))
    assert counts(index.add())["added"] == 1


@pytest.mark.parametrize("name", [".", "photos", "photos/old", "photos/new", "index.boc/x", "photos/a.png/x"])
def test_a_folder_that_would_hide_pictures_or_cannot_hold_them_is_refused(index, photos, tmp_path, name):
    write(photos / "new" / "not yet indexed.png", picture(5))
    before = state(photos)
    with pytest.raises(UsageError, match="in a new folder"):
        index.clean(tmp_path / name)
    assert state(photos) == before and not list(tmp_path.rglob(JOURNAL))


@pytest.mark.parametrize("name", ["only.png", "deep/er/letter.txt", ".hidden"])
@pytest.mark.parametrize("used_before", [False, True])
def test_a_folder_with_anything_of_the_users_is_refused(index, photos, aside, name, used_before):
    if used_before:
        index.clean(aside)
        index.undo_clean(aside)
    before, mine = state(photos), write(aside / name, b"mine")
    for call in (index.clean, index.set_aside):
        with pytest.raises(UsageError, match="is not empty"):
            call(aside)
    assert state(photos) == before
    mine.rename(aside / ".DS_Store")
    assert len(index.clean(aside).moves) == 2


def test_what_is_set_aside_can_be_listed(index, photos, aside):
    assert index.set_aside(aside) == [] and not aside.exists()
    aside.mkdir()
    assert index.undo_clean(aside) == Cleanup()
    moves = index.clean(aside).moves
    assert index.set_aside(aside) == moves
    os.unlink(moves[0].moved_to)
    assert index.set_aside(aside) == moves[1:]


@pytest.mark.parametrize("refreshed", [False, True])
def test_an_undo_waits_for_a_root_that_is_away(index, photos, aside, tmp_path, refreshed):
    before = state(photos)
    index.clean(aside)
    photos.rename(tmp_path / "away")
    if refreshed:
        index.add()
    for cleanup in (index.undo_clean(aside), undo_clean(aside)):
        assert cleanup.moves == [] and all("offline" in notice.reason for notice in cleanup.skipped)
    assert not photos.exists()
    index.add()
    assert index.info().offline == len(ORIGINALS)
    (tmp_path / "away").rename(photos)
    assert index.undo_clean(aside).skipped == [] and state(photos) == before


def test_a_journal_of_release_0_2_can_be_undone(index, photos, aside):
    before = state(photos)
    index.clean(aside)
    lines = [json.loads(line) for line in (aside / JOURNAL).read_text().splitlines()]
    keys = [
        "path",
        "aside",
        "kept",
        "bytes",
        "key",
        "attributes",
        "mount",
        "index",
        "root",
        "token",
        "missed",
    ]
    (aside / JOURNAL).write_text(
        "".join(json.dumps({key: line[key] for key in keys}) + "\n" for line in lines)
    )
    assert index.undo_clean(aside).skipped == [] and state(photos) == before


@pytest.mark.skipif(os.name != "posix", reason="there is no fcntl")
@pytest.mark.parametrize("supported", [True, False])
def test_macos_is_asked_to_empty_the_drives_cache(tmp_path, monkeypatch, supported):
    import fcntl

    def control(_file, command):
        calls.append(command)
        if not supported:
            raise OSError(errno.ENOTSUP, "not on this drive")

    calls = []
    with (tmp_path / "file").open("wb") as file, monkeypatch.context() as mac:
        mac.setattr(sys, "platform", "darwin")
        mac.setattr(fcntl, "F_FULLFSYNC", "full", raising=False)
        mac.setattr(fcntl, "fcntl", control)
        mac.setattr(os, "fsync", lambda _: calls.append("plain"))
        moving.flush(file)
    assert calls == (["full"] if supported else ["full", "plain"])


def test_a_folder_that_the_collection_links_to_is_refused(index, photos, tmp_path):
    (photos / "linked").symlink_to(write(tmp_path / "outside" / "deep" / "5.png", picture(5)).parent)
    index.add()
    with pytest.raises(UsageError, match="pictures of the collection"):
        index.clean(tmp_path / "outside")


def test_nothing_is_overwritten_in_either_direction(index, photos, any_aside):
    index.clean(any_aside, only=photos / B_COPY)
    in_the_way = write(any_aside / "photos" / A_COPY, b"mine")
    index.clean(any_aside)
    assert in_the_way.read_bytes() == b"mine"
    assert in_the_way.with_name("a copy (2).png").read_bytes() == picture(0)
    newcomer = write(photos / B_COPY, picture(1))  # even one with the same bytes
    cleanup = index.undo_clean(any_aside)
    assert moved(cleanup, photos) == {A_COPY} and "Another file has its name" in cleanup.skipped[0].reason
    assert in_the_way.read_bytes() == b"mine" and (any_aside / "photos" / B_COPY).exists()
    newcomer.unlink()
    assert moved(index.undo_clean(any_aside), photos) == {B_COPY}


def test_one_path_can_be_set_aside_twice(index, photos, any_aside):
    index.clean(any_aside)
    write(photos / A_COPY, picture(0))
    index.add()
    assert moved(index.clean(any_aside), photos) == {A_COPY} and len(pictures(any_aside)) == 3


@pytest.mark.parametrize("supported", [True, False])
def test_renaming_never_replaces(tmp_path, monkeypatch, supported):
    if not supported:
        monkeypatch.setattr(moving, "_rename_exclusively", lambda *_: errno.EINVAL)
    first, second = write(tmp_path / "first", b"1"), write(tmp_path / "second", b"2")
    with pytest.raises(FileExistsError):
        moving.rename(first, second)
    moving.rename(first, tmp_path / "third")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"second": b"2", "third": b"1"}


def test_undo_follows_a_renamed_folder_and_remakes_folders_and_times(index, photos, aside, tmp_path):
    before = state(photos)
    index.clean(aside)
    shutil.rmtree(photos / "old")
    shutil.copytree(aside, tmp_path / "copy", copy_function=shutil.copyfile)  # which loses times and modes
    index.undo_clean(tmp_path / "copy")
    assert state(photos) == before


def test_a_file_edited_while_aside_comes_back_as_it_is(index, photos, any_aside):
    index.clean(any_aside)
    edited = write(any_aside / "photos" / A_COPY, picture(9)).stat().st_mtime_ns
    index.undo_clean(any_aside)
    assert state(photos)[A_COPY][:2] == (picture(9), edited)
    assert index.search(picture(9), 1)[0].path == str(photos / A_COPY)


def test_a_missing_file_is_reported_once_and_still_taken_if_it_turns_up(index, photos, aside, tmp_path):
    index.clean(aside)
    away = (aside / "photos" / A_COPY).rename(tmp_path / "trash")
    assert [notice.path for notice in index.undo_clean(aside).skipped] == [str(photos / A_COPY)]
    assert index.undo_clean(aside) == Cleanup()
    write(aside / "photos" / A_COPY, away.read_bytes())
    assert moved(index.undo_clean(aside), photos) == {A_COPY}


def test_nothing_is_put_where_a_drive_should_be(index, photos, aside, tmp_path, monkeypatch):
    with monkeypatch.context() as mounted:
        mounted.setattr(os.path, "ismount", lambda path: Path(path) == photos)
        index.clean(aside)
    photos.rename(tmp_path / "unplugged")
    photos.mkdir()
    cleanup = index.undo_clean(aside)
    assert [notice.reason[:16] for notice in cleanup.skipped] == ["Its drive is not"] * 2
    assert os.listdir(photos) == []


def test_undo_restores_a_forgotten_root_but_not_a_removed_path(photos, aside, tmp_path):
    with new_index(tmp_path / "files.boc") as index:
        index.add(photos / "a.png", photos / "b.png", photos / A_COPY, (photos / B_COPY).parent)
        index.clean(aside)
        index.add()
        index.remove((photos / B_COPY).parent)
        assert moved(index.undo_clean(aside), photos) == set(SPARES)
        assert indexed(index, photos) == {"a.png", "b.png", A_COPY}
        assert counts(index.add()) == {"unchanged": 3}


@pytest.mark.parametrize("damage", [{"aside": "../index.boc/model"}, {"path": "here.png"}, {"token": 1}])
def test_a_damaged_line_of_the_journal_costs_only_its_own_file(index, photos, aside, damage):
    index.clean(aside)
    first, second = (aside / JOURNAL).read_text().splitlines()
    (aside / JOURNAL).write_text(f"{json.dumps(json.loads(first) | damage)}\n{second}\n{second[:50]}")
    for moves in (1, 0):
        cleanup = index.undo_clean(aside)
        assert len(cleanup.moves) == moves and "1 of its lines" in cleanup.skipped[0].reason
    assert len(pictures(aside)) == 1 and index.check() == []


def test_a_line_that_was_cut_short_does_not_spoil_the_next(index, photos, aside):
    index.clean(aside, only=photos / A_COPY)
    with (aside / JOURNAL).open("a") as journal:
        journal.write('{"path": "/cut sh')
    index.clean(aside)
    cleanup = index.undo_clean(aside)
    assert moved(cleanup, photos) == set(SPARES) and cleanup.skipped == []


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_any_name_survives(index, photos, any_aside):
    odd = write(photos / "old" / os.fsdecode(b'c copy \n"\x1b\xff\xe2\x80\xa8.png'), picture(2))
    index.add()
    before = state(photos)
    assert str(odd) in {move.path for move in index.clean(any_aside).moves}
    index.undo_clean(any_aside)
    assert state(photos) == before


@pytest.mark.parametrize(
    ("kind", "roots", "path", "expected"),
    [
        (PurePosixPath, ["/home/u/Pictures"], "/home/u/Pictures/x/a.jpg", "Pictures/x/a.jpg"),
        (
            PurePosixPath,
            ["/home/u/Pictures", "/home/v/Pictures"],
            "/home/v/Pictures/a.jpg",
            "v/Pictures/a.jpg",
        ),
        (PurePosixPath, ["/"], "/x/a.jpg", "x/a.jpg"),
        (PureWindowsPath, [r"C:\Users\u\Pictures"], r"C:\Users\u\Pictures\a.jpg", "Pictures/a.jpg"),
        (PureWindowsPath, ["D:\\"], r"D:\x\a.jpg", "x/a.jpg"),
        (PureWindowsPath, [r"C:\x", r"D:\x"], r"D:\x\a.jpg", "D/x/a.jpg"),
        (PureWindowsPath, [r"C:\x", r"\\nas\photos"], r"\\nas\photos\a.jpg", "nas/photos/a.jpg"),
        (PureWindowsPath, [r"C:\x", r"\\?\E:\x"], r"\\?\E:\x\a.jpg", "E/x/a.jpg"),
    ],
)
def test_the_folders_are_mirrored(kind, roots, path, expected):
    assert destination.mirrored(kind(path), destination.shared_depth(map(kind, roots))) == PurePosixPath(
        expected
    )


def test_the_command(boc, index, photos, aside):
    db = "--db", index.path
    plan = boc("clean", "--json", *db).records
    assert [list(line) for line in plan] == [["path", "kept", "bytes", "moved_to"]] * 2
    assert plan[0]["moved_to"] is None and "Nothing was moved" in boc("clean", *db).out
    done = boc("clean", "--to", aside, "--json", *db)
    assert done.code == 0 and all(os.path.isfile(line["moved_to"]) for line in done.records)
    newcomer = write(photos / A_COPY, b"new")
    partly = boc("clean", "--undo", aside, *db)
    assert partly.code == 1 and "Put back 1 file" in partly.out and partly.err.count("\n") == 1
    newcomer.unlink()
    without_index = boc("clean", "--undo", aside)
    assert without_index.code == 0 and "no index was updated" in without_index.err
    assert newcomer.read_bytes() == picture(0)


@pytest.mark.parametrize(
    ("arguments", "code"), [(["--to", "x", "--undo", "x"], 2), (["--to", ""], 2), (["--undo", "photos"], 1)]
)
def test_a_mistake_gets_one_sentence(boc, index, tmp_path, monkeypatch, arguments, code):
    monkeypatch.chdir(tmp_path)
    done = boc("clean", *arguments, "--db", index.path)
    assert (done.code, done.out, done.err.count("\n")) == (code, "", 1)


def test_a_full_disk_ends_the_run_and_the_moves_so_far_are_listed(boc, index, photos, far_aside, monkeypatch):
    def copy(source, target):
        if pictures(far_aside):
            target.write(b"half")
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        target.write(source.read())

    monkeypatch.setattr(shutil, "copyfileobj", copy)
    done = boc("clean", "--to", far_aside, "--json", "--db", index.path)
    assert done.code == 1 and len(done.records) == 1 and "No space left" in done.err
    assert indexed(index, photos) == set(state(photos)) and len(state(photos)) == 4
    assert not list(far_aside.rglob("*.partial"))
    with pytest.raises(BocError, match="No space left"):
        index.clean(far_aside)


def test_a_copy_that_differs_is_not_trusted(index, photos, far_aside, monkeypatch):
    monkeypatch.setattr(shutil, "copyfileobj", lambda source, target: target.write(source.read()[:-1]))
    before, cleanup = state(photos), index.clean(far_aside)
    assert len(cleanup.skipped) == 2 and state(photos) == before and not pictures(far_aside)


@pytest.mark.skipif(os.name != "posix", reason="a folder's mode means nothing here")
def test_a_folder_that_may_not_be_changed_keeps_its_file(index, photos, far_aside):
    (photos / "old").chmod(0o555)
    done = bound_by_permissions(*BOC, "clean", "--to", far_aside, "--db", index.path)
    (photos / "old").chmod(0o755)
    assert done.returncode == 0 and "Permission denied" in done.stderr
    assert set(pictures(far_aside)) == {f"photos/{B_COPY}"}
    assert indexed(index, photos) == set(state(photos)) == {*ORIGINALS, A_COPY}
