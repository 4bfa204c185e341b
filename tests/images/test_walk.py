import ntpath
import os
import time
import unicodedata
from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from bagofcolors.files import walk


def make(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


def walked(root, **options):
    """The files and the problems, by their paths from the root."""
    listings = list(walk.walk(bytes(root), **options))
    files = [os.path.join(one.folder, name) for one in listings for name in one.files]
    problems = [path for one in listings for path, _ in one.problems]
    return [
        sorted(os.path.relpath(os.fsdecode(path), root).replace(os.sep, "/") for path in paths)
        for paths in (files, problems)
    ]


def test_clutter_is_left_out(tmp_path):
    make(tmp_path, "a", "b/c", "._a", ".git/d", "b/@eaDir/e", "$RECYCLE.BIN/f", "own/g")
    assert walked(tmp_path, skip={bytes(tmp_path / "own")}) == [["a", "b/c"], []]


@pytest.mark.parametrize(
    ("glob", "left"),
    [
        ("*.png", ["b/c.jpg", "x/b/d.jpg"]),
        ("b", ["a.png"]),
        ("b/", ["a.png"]),
        ("x/b", ["a.png", "b/c.jpg"]),
        ("./x", ["a.png", "b/c.jpg"]),
        ("{root}/b", ["a.png", "x/b/d.jpg"]),
        ("*.PNG", ["b/c.jpg", "x/b/d.jpg"] if os.name == "nt" else ["a.png", "b/c.jpg", "x/b/d.jpg"]),
        ("[", ["a.png", "b/c.jpg", "x/b/d.jpg"]),
    ],
)
def test_a_glob_matches_the_name_or_either_path(tmp_path, glob, left):
    make(tmp_path, "a.png", "b/c.jpg", "x/b/d.jpg")
    assert walked(tmp_path, exclude=[glob.format(root=tmp_path)])[0] == left


def test_linked_folders_are_walked_once(tmp_path):
    make(tmp_path, "root/own/a", "outside/b", "kept-out/deep/c")
    links = {
        "root/again": "root/own",
        "root/first": "outside",
        "root/second": "outside",
        "root/private": "kept-out/deep",
        "root/up": ".",
        "outside/back": "root",
        "outside/round": "outside",
    }
    for link, target in links.items():
        (tmp_path / link).symlink_to(tmp_path / target)
    files, problems = walked(tmp_path / "root", skip={bytes(tmp_path / "kept-out")})
    assert (files, problems) == (["first/b", "own/a"], ["first/back", "first/round", "up"])


def test_a_broken_link_is_unreachable_only_if_its_drive_may_be_unplugged(tmp_path):
    make(tmp_path, "a")
    (tmp_path / "deleted").symlink_to(tmp_path / "b")
    (tmp_path / "unplugged").symlink_to(tmp_path / "drive" / "b")
    (listing,) = walk.walk(bytes(tmp_path))
    assert len(listing.problems) == 2 and listing.unreachable == [bytes(tmp_path / "unplugged")]


def test_a_file_is_listed_alone_and_a_missing_root_is_unreachable(tmp_path):
    make(tmp_path, "a", "b")
    assert [list(one.files) for one in walk.walk(bytes(tmp_path / "a"))] == [[b"a"]]
    assert [one.unreachable for one in walk.walk(bytes(tmp_path / "c"))] == [[bytes(tmp_path / "c")]]


def test_a_path_has_one_spelling(tmp_path, monkeypatch):
    make(tmp_path, "real/deep/a")
    (tmp_path / "link").symlink_to(tmp_path / "real" / "deep")
    (tmp_path / "real" / "b").symlink_to("deep/a")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("USERPROFILE" if os.name == "nt" else "HOME", str(tmp_path))
    assert {walk.absolute(path) for path in ("real/", "~/real", "link/..")} == {bytes(tmp_path / "real")}
    assert walk.absolute("link/../b") == bytes(tmp_path / "real" / "b")
    assert walk.is_under(b"/a/b", b"/") and not walk.is_under(b"/ab", b"/a")


class WindowsEntry:
    """As Windows lists it: no inode or change time, and a junction is a folder with a tag, not a link."""

    def __init__(self, entry):
        self._entry, self.name, self.path = entry, entry.name, entry.path

    def is_symlink(self):
        return False

    def stat(self, follow_symlinks=True):
        status = self._entry.stat()
        tag = 0xA0000003 if self._entry.is_symlink() and not follow_symlinks else 0
        kept = {name: getattr(status, name) for name in ("st_mode", "st_size", "st_mtime_ns")}
        return SimpleNamespace(**kept, st_ino=0, st_dev=0, st_ctime_ns=0, st_reparse_tag=tag)


def test_one_file_is_never_two_on_windows(tmp_path, monkeypatch):
    make(tmp_path, "own/a", "own/other")
    (tmp_path / "own" / "b").hardlink_to(tmp_path / "own" / "a")
    (tmp_path / "junction").symlink_to(tmp_path / "own")
    scandir = os.scandir
    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", lambda path: nullcontext(list(map(WindowsEntry, scandir(path)))))
        _, own = walk.walk(bytes(tmp_path))
    assert own.files[b"a"].inode == own.files[b"b"].inode != own.files[b"other"].inode
    assert own.files[b"a"] == walk.examine(bytes(tmp_path / "own" / "a"))


def test_an_edit_that_restores_size_and_time_is_noticed(tmp_path):
    (path := tmp_path / "a").write_bytes(b"old")
    before = walk.examine(bytes(path))
    time.sleep(0.03)  # longer than a tick of the file system's clock
    path.write_bytes(b"new")
    os.utime(path, ns=(before.modified, before.modified))
    after = walk.examine(bytes(path))
    assert after[:2] == before[:2] and after.changed != before.changed


@pytest.mark.parametrize(
    "glob", ["*/Screenshots", r"*\screenshots", r".\2020\Screenshots" + "\\", "c:/Photos/2*/S*"]
)
def test_globs_on_windows_take_either_slash_and_either_case(monkeypatch, glob):
    monkeypatch.setattr(walk, "os", SimpleNamespace(path=ntpath, fsdecode=os.fsdecode))
    excluded = walk._matcher(rb"C:\Photos", [glob])
    assert excluded(rb"C:\Photos\2020\Screenshots") and not excluded(rb"C:\Photos\2020\Trip")


def test_where_case_and_the_form_of_accents_are_ignored_a_path_is_spelled_as_listed(tmp_path, monkeypatch):
    make(tmp_path, "Pictures/Cafe\u0301/IMG_1.JPG")
    listed = bytes(tmp_path / "Pictures" / "Cafe\u0301" / "IMG_1.JPG")

    def key(path):
        return unicodedata.normalize("NFD", os.fsdecode(path)).lower()

    known = set(map(key, walk.lineage(listed)))
    monkeypatch.setattr(os.path, "lexists", lambda path: key(path) in known)  # as on macOS
    typed = tmp_path / "pictures" / "CAF\u00c9" / "img_1.jpg"
    assert walk.absolute(typed) == listed and walk.spellings(typed) >= {listed, bytes(typed)}
    assert walk.absolute(tmp_path / "pictures" / "Gone") == bytes(tmp_path / "Pictures" / "Gone")


def test_where_case_matters_it_is_kept(tmp_path):
    make(tmp_path, "a/x", "A/x", "b/x")
    if (tmp_path / "B").exists():
        pytest.skip("this file system ignores case")
    assert [walk.absolute(tmp_path / name) for name in "aAB"] == [bytes(tmp_path / name) for name in "aAB"]
