"""What happens to the files between the verdict and the move."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from bagofcolors.cleaning import checks, moving
from bagofcolors.files import transient
from tests.cleaning.album import SPARES, indexed, moved, pictures, state, write
from tests.indexing.helpers import new_index, picture

A_COPY, B_COPY = SPARES


def edit_unnoticeably(path):
    before, content = path.stat(), path.read_bytes()
    path.write_bytes(content[:-1] + b"!")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def relink(path, target, link):
    path.unlink()
    link(target, path)


CHANGES = {
    "spare edited": (lambda spare, kept: edit_unnoticeably(spare), "has changed"),
    "kept edited": (lambda spare, kept: edit_unnoticeably(kept), "has changed"),
    "kept deleted": (lambda spare, kept: kept.unlink(), "cannot be read"),
    "kept a link": (lambda spare, kept: relink(kept, spare, os.symlink), "only a link"),
    "spare a link": (lambda spare, kept: relink(spare, kept, os.symlink), "only a link"),
    "one file": (lambda spare, kept: relink(kept, spare, os.link), "one file under two names"),
    "hard link": (lambda spare, kept: os.link(spare, spare.with_name("also.png")), "hard link"),
    "sidecar": (lambda spare, kept: spare.with_suffix(".xmp").touch(), "sidecar"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_after_the_verdict_stops_that_move(index, photos, aside, change):
    make_change, reason = CHANGES[change]

    def meddle(stage, done, _total):
        if (stage, done) == ("Setting aside", 0):
            make_change(photos / A_COPY, photos / "a.png")

    cleanup = index.clean(aside, progress=meddle)
    assert moved(cleanup, photos) == {B_COPY} and (photos / A_COPY).exists()
    assert [(notice.path, reason in notice.reason) for notice in cleanup.skipped] == [
        (str(photos / A_COPY), True)
    ]
    # The plan agrees. Beside a copy that has a sidecar now, it is the bare twin that gives way.
    assert moved(index.clean(), photos) == ({"a.png"} if change == "sidecar" else set())


def test_a_file_to_keep_that_has_become_a_cloud_placeholder_keeps_nothing(index, photos, aside, monkeypatch):
    def evict(stage, _done, _total):
        if stage == "Setting aside":
            inode = (photos / "a.png").stat().st_ino
            monkeypatch.setattr(transient, "is_dataless", lambda status: status.st_ino == inode)

    cleanup = index.clean(aside, progress=evict)
    assert moved(cleanup, photos) == {B_COPY} and "cloud placeholder" in cleanup.skipped[0].reason


def test_a_file_that_a_link_in_the_collection_leads_to_stays(index, photos, aside):
    (photos / "favourite.png").symlink_to(photos / A_COPY)
    index.add()
    assert moved(index.clean(aside), photos) == {B_COPY} and (photos / "favourite.png").exists()


@pytest.mark.parametrize("noticed", [True, False])
def test_two_paths_to_one_folder(tmp_path, any_aside, monkeypatch, noticed):
    """Two mounts of a network drive may share no number and no path, so only the move can tell."""
    photos = tmp_path / "photos"
    kept, spare = (write(photos / folder / "a.png", picture(0)) for folder in ("a", "b"))

    def join_folders(stage, done, _total):
        if (stage, done) == ("Setting aside", 0):
            spare.unlink()
            spare.parent.rmdir()
            spare.parent.symlink_to(kept.parent)

    if not noticed:
        monkeypatch.setattr(checks, "is_one_file", lambda *_: False)
    with new_index(tmp_path / "db") as index:
        index.add(photos)
        cleanup = index.clean(any_aside, prefer=kept.parent, progress=join_folders)
    assert cleanup.moves == [] and ("one file" if noticed else "put back") in cleanup.skipped[0].reason
    assert kept.read_bytes() == picture(0) and not pictures(any_aside)


def test_an_edit_during_the_copy_is_not_lost(index, photos, far_aside, monkeypatch):
    def copy_and_edit(source, target):
        copy(source, target)
        source.write_bytes(b"newer")

    copy = moving._copy
    monkeypatch.setattr(moving, "_copy", copy_and_edit)
    assert index.clean(far_aside).moves == [] and not pictures(far_aside)
    assert (photos / A_COPY).read_bytes() == b"newer"


def test_a_link_in_the_folder_does_not_lead_files_astray(index, photos, aside):
    write(aside / ".boc-set-aside", b"")
    (aside / "photos").symlink_to(photos)
    before = state(photos)
    assert len(index.clean(aside).skipped) == 2 and state(photos) == before


@pytest.mark.parametrize("indexes", [1, 2])
def test_two_cleans_that_prefer_each_others_spares_leave_a_copy(
    index, photos, tmp_path, monkeypatch, indexes
):
    """With one index both have their verdicts first; with two, both even pass their last checks first."""
    together = threading.Barrier(2, timeout=60)

    def in_step(function):
        def call(*arguments, **options):
            result = function(*arguments, **options)
            together.wait()
            return result

        return call

    if indexes == 1:
        monkeypatch.setattr(type(index), "_plan", in_step(type(index)._plan))
    else:
        move = moving.move

        def move_in_step(source, *rest):
            if source.is_relative_to(photos):
                together.wait()
                in_step(move)(source, *rest)
            else:
                move(source, *rest)

        monkeypatch.setattr(moving, "move", move_in_step)
    with new_index(index.path if indexes == 1 else tmp_path / "other.boc") as other:
        other.add(photos)
        with ThreadPoolExecutor(2) as pool:
            runs = [
                pool.submit(index.clean, tmp_path / "one", only=photos / A_COPY),
                pool.submit(other.clean, tmp_path / "two", only=photos / "a.png", prefer=photos / "old"),
            ]
        assert sum(len(run.result().moves) for run in runs) <= 1
    assert picture(0) in [content for content, *_ in state(photos).values()]
    assert indexes == 2 or indexed(index, photos) == set(state(photos))


@pytest.mark.skipif(not os.path.exists("/proc/locks"), reason="only Linux lists the locks")
def test_an_index_beside_the_pictures_keeps_its_locks(index, photos, tmp_path):
    """Without them, another process would take the index for closed and delete its log of changes."""

    def locked_files():
        rows = (line.split() for line in Path("/proc/locks").read_text().splitlines())
        held = {int(row[5].split(":")[-1]) for row in rows if row[4] == str(os.getpid())}
        return {path.name for path in Path(index.path).glob("catalog*") if path.stat().st_ino in held}

    before = locked_files()
    write(photos / "same size", bytes((Path(index.path) / "catalog.sqlite-shm").stat().st_size))
    index.add()
    assert index.clean().moves and not index.missing(tmp_path).complete
    index.clean(folders=tmp_path)
    assert before and locked_files() == before
