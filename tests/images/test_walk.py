import os

import pytest

from bagofcolors.images import walk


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
        ("*.PNG", ["a.png", "b/c.jpg", "x/b/d.jpg"]),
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
    monkeypatch.setenv("HOME", str(tmp_path))
    assert {walk.absolute(path) for path in ("real/", "~/real", "link/..")} == {bytes(tmp_path / "real")}
    assert walk.absolute("link/../b") == bytes(tmp_path / "real" / "b")
    assert walk.is_under(b"/a/b", b"/") and not walk.is_under(b"/ab", b"/a")
