"""What ties a file to its place. Only names and bytes count here, so no file is a real picture."""

import codecs
import os
import shutil
import subprocess

import pytest

from bagofcolors.files import mentions
from bagofcolors.files.places import UNDECIDED, Places


@pytest.fixture
def root(tmp_path):
    return tmp_path / "home" / "all"


def write(root, files):
    """A list of names stands for files with the same bytes."""
    for name, content in (files if isinstance(files, dict) else dict.fromkeys(files, "same")).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def ties(root, spare, kept, others=(), **options):
    write(root, [spare, kept])
    write(root, others)
    return " ".join(Places([bytes(root)], **options).ties(bytes(root / spare), bytes(root / kept)))


def order(root, *names):
    ranked, why = Places([bytes(root)]).order([bytes(root / name) for name in names])
    return os.fsdecode(os.path.relpath(ranked[0], bytes(root))).replace(os.sep, "/"), why


@pytest.mark.parametrize(
    ("text", "content"),
    [
        ("site/index.html", '<img src="img/Café 1.jpg">'),
        ("site/index.html", "<img src=/img/Caf%C3%A9%201.JPG?v=2>"),
        ("site/index.html", '<img src="https://example.org/cdn/Caf&eacute; 1.jpg">'),
        ("site/css/deep/a.css", "a { background: url(../../img/Café\\ 1.jpg) }"),
        ("site/notes/day.md", "See ![[Cafe\u0301 1.jpg]]."),
        ("site/list.json", '{"file": "img\\/Caf\\u00e9 1.jpg"}'),
        ("site/labels.csv", "name,label\r\nCafé 1.jpg,cat".encode("cp1252")),
        ("site/list.txt", "C:\\site\\img\\Café 1.jpg".encode("utf-16")),
        ("site/list.txt", "a list: Café 1.jpg".encode("utf-16-be")),
        ("site/list", codecs.BOM_UTF8 + "Café 1.jpg".encode()),
        ("site/img/.picasa.ini", "[Café 1.jpg]\nstar=yes"),
        ("site/img/.comments/Café 1.jpg.xml", "<x/>"),
        ("site/img/CaptureOne/Settings153/Café 1.jpg.cos", b"\0\0\1"),
        ("site/outlines/Café 1.txt", "0 0.5 0.5"),
    ],
)
def test_a_file_that_is_referred_to_stays_and_its_bare_twin_goes(root, text, content):
    spare, bare = "site/img/Café 1.jpg", "Downloads/x/Café 1.jpg"
    assert os.path.basename(text) in ties(root, spare, bare, {text: content})
    assert ties(root, bare, spare) == ""
    assert order(root, bare, spare)[0] == spare


@pytest.mark.parametrize(
    "others",
    [
        {"old/notes.txt": "IMG_11.jpg, my_IMG_1.jpg and IMG_1.jpgx"},
        {"old/data.bin": b"\0\1\2\0\0 IMG_1.jpg"},
        {"list.txt": "new/IMG_1.jpg"},
        {"third/.picasa.ini": "[IMG_1.jpg]", "third/IMG_1.jpg": "another"},
        {"third/IMG_1.xmp": "", "third/IMG_1.jpg": "another"},
        {"third/IMG_1.jpg(1).json": '{"title": "IMG_1.jpg"}', "third/IMG_1(1).jpg": "another"},
        {"old/._IMG_1.jpg": b"\0\5\x16\7com.apple.quarantine"},
        {"clips/IMG_1.mov": ""},
        {".bash_history": "open IMG_1.jpg"},
        {"plan.json": '{"path": "/old/IMG_1.jpg", "kept": "/new/IMG_1.jpg"}'},
        {"a/b/c/d/far.txt": "IMG_1.jpg"},
        {"old/big.log": "nothing\n" * (mentions.BLOCK // 4) + "IMG_1.jpg"},
    ],
    ids=lambda others: next(iter(others)),
)
def test_what_is_about_another_file_is_no_tie(root, others):
    assert ties(root, "old/IMG_1.jpg", "new/IMG_1.jpg", others) == ""


def test_a_long_list_of_pictures_is_read_on_and_one_too_long_keeps_all(root, monkeypatch):
    monkeypatch.setattr(mentions, "BLOCK", 1000)
    rows = "".join(f"other{n}.jpg,cat\n" for n in range(500))
    assert "refers" in ties(root, "a/x.jpg", "b/y.jpg", {"labels.csv": rows + "x.jpg,dog"})
    assert "too long" in ties(root, "a/x.jpg", "b/y.jpg", {"labels.csv": rows * 4})


def test_an_absolute_path_means_that_file_and_no_nearer_one(root):
    assert "list.txt" in ties(root, "a/x/p.jpg", "b/x/p.jpg", {"b/list.txt": str(root / "a/x/p.jpg")})
    assert ties(root, "b/x/p.jpg", "a/x/p.jpg") == ""


def test_a_page_just_above_the_indexed_folder_counts(root):
    assert "index.html" in ties(root, "a.jpg", "b.jpg", {"../index.html": "all/a.jpg"})


def test_what_cannot_be_read_is_a_tie(root, monkeypatch):
    def refuse(*_):
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr(mentions, "open_regular", refuse)
    assert "cannot be read" in ties(root, "a/x.jpg", "b/x.jpg", ["a/notes.txt"])
    monkeypatch.setattr(os, "scandir", refuse)
    assert "cannot be listed" in " ".join(Places([]).ties(bytes(root / "a/x.jpg"), bytes(root / "b/x.jpg")))


LONG = "Screenshot_20210704-101530_Some Application Name.jpg"


@pytest.mark.parametrize(
    ("name", "companion"),
    [
        ("a.jpg", "A.XMP"),
        ("IMG_3(1).jpg", "IMG_3.jpg(1).json"),
        ("a.jpg", "a.jpg.pp3"),
        ("a.jpg", "a.CR2"),
        ("a.nef", "a.jpg"),
        ("a.mp4", "a.srt"),
        ("IMG_1.HEIC", "IMG_1_HEVC.MOV"),
        ("IMG_1.HEIC", "IMG_O1.AAE"),
        ("PXL_1.MP.jpg", "PXL_1.MP"),
        ("IMG_2(1).jpg", "IMG_2.jpg.supplemental-metadata(1).json"),
        (LONG, LONG[:46] + ".json"),
    ],
)
def test_a_companion_ties_a_file_unless_the_kept_one_has_the_same(root, name, companion):
    ours, theirs = f"z/{name}", f"b/{name}"
    assert companion in ties(root, ours, theirs, {f"z/{companion}": "one"})
    assert ties(root, theirs, ours) == ""
    assert order(root, theirs, ours)[0] == ours
    assert companion in ties(root, ours, theirs, {f"b/{companion}": "two"})
    assert ties(root, ours, theirs, {f"b/{companion}": "one"}) == ""


def test_a_companion_cannot_hold_itself_and_a_document_never_goes_along(root):
    assert "a.mov" in ties(root, "a.jpg", "a.heic", ["a.mov"])
    assert "b.docx" in ties(root, "x/b.jpg", "y/b.jpg", ["x/b.docx", "y/b.docx"])


@pytest.mark.parametrize(
    ("spare", "kept", "others", "said"),
    [
        ("site/a.jpg", "a.jpg", ["site/.hg/x"], "version control"),
        ("Paint.app/Contents/a.png", "a.png", [], "Paint.app"),
        ("res/drawable-hdpi/a.png", "res/drawable-xhdpi/a.png", [], "program"),
        ("f/frame_2.jpg", "f/frame_1.jpg", ["f/frame_3.jpg"], "numbered run"),
        ("one/002.png", "two/017.png", ["one/001.png", "one/003.png"], "numbered run"),
        ("set/test/images/x.jpg", "set/train/images/y.jpg", [], "data set"),
        ("masks/a.png", "masks/b.png", ["images/c.jpg"], "data set"),
        ("scan01.jpg", "scan01 Rose.jpg", ["scan02.jpg"], "numbered run"),
        ("b.jpg", "a.jpg", {"._b.jpg": b"\0\5\x16\7com.apple.metadata:_kMDItemUserTags"}, "a tag"),
        ("tex/figures/plot.png", "plot.png", {"tex/a.tex": r"\includegraphics{figures/plot}"}, "a.tex"),
        ("tex/figures/plot.png", "plot.png", {"tex/a.tex": "The plot shows other/plot."}, ""),
        ("set/x/0a1b2c3d.jpg", "set/x/9f8e7d6c.jpg", {"set/a.csv": "0a1b2c3d,1"}, "a.csv"),
        ("old/IMG_0001.jpg", "new/IMG_0001.jpg", {"new/best.txt": "IMG_0001"}, ""),
        ("far/img/a.jpg", "site/a.jpg", {"site/a.html": "https://example.org/img/a.jpg"}, "a.html"),
        ("DVD/VIDEO_TS/menu.vob", "menu.vob", [], "program"),
        ("shop/10871.jpg", "shop/10045.jpg", [], "name says"),
        ("Rose age 5.jpg", "Rose age 3.jpg", [], "name says"),
        ("Jo.jpg", "Al.jpg", [], "name says"),
        ("hero-320w.jpg", "hero-640w.jpg", [], ""),
        ("Beach (2).jpg", "Beach (1).jpg", [], ""),
        ("IMG_0002.jpg", "IMG_0001.jpg", [], ""),
        ("digits/6/a.png", "digits/0/b.png", ["digits/6/c.png", "digits/0/d.png"], "both 6 and 0"),
        ("2019/11/a.png", "2019/10/b.png", ["2019/11/c.png", "2019/10/d.png"], ""),
        ("sea lion/a.png", "02.Seal/b.png", ["sea lion/c.png", "02.Seal/d.png"], "filed under"),
        ("12/4/4.png", "12/3/4.png", [], "of its own"),
        ("dogs/7.jpg", "cats/3.jpg", ["dogs/1.jpg", "cats/5.jpg"], "both dogs and cats"),
        ("Two/cover.jpg", "One 1/cover.jpg", [], "of its own"),
        ("Chapter 2/credits.jpg", "Chapter 1/credits.jpg", [], "of its own"),
        ("scan1 Grandma Rose.jpg", "scan1.jpg", [], "name says"),
        ("x Grandma.jpg", "x original.jpg", [], "name says"),
        ("奶奶.jpg", "IMG_1.jpg", [], "name says"),
        ("scan 1962.jpg", "IMG_1962.jpg", [], ""),
        ("scan 1962.jpg", "IMG_1.jpg", [], "name says"),
        ("boot-1002.jpg", "boot-1001.jpg", [], "name says"),
        ("one/001 (1).jpg", "one/001.jpg", ["one/002.jpg", "one/003.jpg"], ""),
        ("Backup/IMG_0002.JPG", "Roll/IMG_0002.JPG", ["Backup/IMG_0001.JPG", "Backup/IMG_0003.JPG"], ""),
        ("Summer trip/IMG_1.jpg", "Photos from 2021/IMG_1.jpg", [], ""),
    ],
)
def test_places_and_names_that_mean_something(root, spare, kept, others, said):
    found = ties(root, spare, kept, others)
    assert said in found and bool(found) == bool(said)


@pytest.mark.parametrize(
    "name",
    [
        "IMG-20210704-WA0003.jpg",
        "WhatsApp Image 2021-07-04 at 10.15.30 (2).jpeg",
        "photo_2021-07-04_10-15-30.jpg",
        "signal-2021-07-04-101530_002.jpeg",
        "received_1234567890123456.jpeg",
        "FB_IMG_1625393730123.jpg",
        "2021-07-04 10.15.30.jpg",
        "3F2504E0-4F89-11D3-9A0C-0305E82C3301.jpg",
        "d41d8cd98f00b204e9800998ecf8427e.jpg",
        "Beach - Copy (2).jpg",
        "beach-800x600.jpg",
        "Beach (Ann's conflicted copy 2021-07-04).jpg",
        "Beach のコピー.jpg",
        "DSC_0042_small.jpg",
    ],
)
def test_a_name_that_a_program_gave_says_nothing(root, name, monkeypatch):
    monkeypatch.setattr("bagofcolors.files.places.read_captured", lambda _: 1)  # the camera dated it
    assert ties(root, name, "Beach.jpg") == ""


def test_a_run_goes_only_if_the_other_folder_has_all_of_it(root):
    frames = {f"frame_{n}.png": "x" * n for n in range(1, 5)}
    write(root, {f"{folder}/{name}": content for name, content in frames.items() for folder in "ab"})
    pair = bytes(root / "a/frame_1.png"), bytes(root / "b/frame_1.png")
    assert Places([bytes(root)]).ties(*pair) == ()
    write(root, {"b/frame_4.png": "another ending"})
    assert "numbered run" in Places([bytes(root)]).ties(*pair)[0]


@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
def test_a_home_folder_in_git_ties_only_the_folders_that_git_follows(root):
    write(root, ["config/wallpaper.jpg"])
    for command in ("init -q", "add ."):
        subprocess.run(["git", *command.split()], cwd=root, check=True)
    assert "version control" in ties(root, "config/wallpaper.jpg", "Pictures/wallpaper.jpg")
    assert ties(root, "Pictures/wallpaper.jpg", "config/wallpaper.jpg") == ""


def test_a_comment_in_an_extended_attribute_ties_a_file(root):
    write(root, ["a.jpg", "b.jpg"])
    try:
        os.setxattr(root / "b.jpg", "user.xdg.comment", b"Grandma")
        os.setxattr(root / "a.jpg", "user.xdg.origin.url", b"https://example.org")
    except (AttributeError, OSError):
        pytest.skip("there are no extended attributes here")
    assert "user.xdg.comment" in ties(root, "b.jpg", "a.jpg") and ties(root, "a.jpg", "b.jpg") == ""
    assert order(root, "a.jpg", "b.jpg")[0] == "b.jpg"


@pytest.mark.parametrize(
    ("first", "second", "times", "why"),
    [
        ("z/scan1 Rose.jpg", "z/scan1.jpg", (1.7e9, 1.2e9), "name says"),
        ("z/a.jpg", "z/a (1).jpg", (1.7e9, 1.2e9), "not that of a copy"),
        ("z/a.jpg", "Backup/a.jpg", (1.7e9, 1.2e9), "backup"),
        ("z/a.jpg", "for the trip/a.jpg", (1.2e9, 1.7e9), "oldest"),
        ("z/a.jpg", "AppData/Temp/a.jpg", (1.7e9, 1.2e9), "temporary"),
        ("z/a.jpg", "Downloads/a.jpg", (1.2e9, 1.2e9), "downloads"),
        ("z/a.jpg", "b/a.jpg", (1.2e9, 0), "oldest"),
        ("Summer trip/a.jpg", "Photos from 2021/a.jpg", (1.2e9 + 1, 1.2e9), "folder's name"),
        ("z/a.jpg", "A.photoslibrary/originals/a.jpg", (1.7e9, 1.2e9), "another program"),
        ("a/a.jpg", "b/a.jpg", (1.2e9 + 1, 1.2e9), UNDECIDED),
    ],
)
def test_the_order_of_equal_files_and_the_reason_that_decided(root, first, second, times, why, monkeypatch):
    monkeypatch.setattr("bagofcolors.files.places.read_captured", lambda _: 1)  # the camera dated it
    write(root, [first, second])
    for name, time in zip((first, second), times, strict=True):
        os.utime(root / name, (time, time))
    assert order(root, first, second) == order(root, second, first)
    assert order(root, first, second)[0] == first and why in order(root, first, second)[1]


def test_where_nothing_else_decides_the_larger_collection_keeps_its_file(root):
    write(root, ["Laptop/2019/a.jpg", "Pictures/2019/a.jpg", "Pictures/2020/b.jpg"])
    assert order(root, "Laptop/2019/a.jpg", "Pictures/2019/a.jpg") == (
        "Pictures/2019/a.jpg",
        "It is in the larger collection.",
    )


@pytest.mark.parametrize(
    ("spare", "kept"),
    [
        ("t/shirt-S.jpg", "t/shirt-M.jpg"),
        ("t/shirt-XL.jpg", "t/shirt-M.jpg"),
        ("t/4006381333948.jpg", "t/4006381333931.jpg"),
        ("t/B5678.jpg", "t/A1234.jpg"),
        ("SKU-4712/1.jpg", "SKU-4711/1.jpg"),
        ("Claim 1042/IMG_1.jpg", "Claim 1041/IMG_1.jpg"),
    ],
)
def test_a_code_in_a_name_or_a_folder_tells_things_apart(root, spare, kept):
    assert ties(root, spare, kept) and ties(root, kept, spare)


@pytest.mark.parametrize(
    ("spare", "kept"),
    [
        ("t/shirt small.jpg", "t/shirt large.jpg"),
        ("t/1625393730.jpg", "t/1625393799.jpg"),
        ("101MSDCF/DSC1.jpg", "100MSDCF/DSC1.jpg"),
        ("Phone dump 20200101/IMG_1.jpg", "Phone dump 20190704/IMG_1.jpg"),
        ("t/DSC1234.jpg", "t/IMG5678.jpg"),
        ("Summer trip 2020/IMG_1.jpg", "Summer trip 2019/IMG_1.jpg"),
    ],
)
def test_versions_clocks_cameras_and_years_are_no_codes(root, spare, kept):
    assert ties(root, spare, kept) == ""


@pytest.mark.parametrize("folder", ["App/Cache", "Trash", "Recently Deleted", "To delete"])
def test_no_file_gives_way_to_one_in_a_folder_that_gets_cleared(root, folder):
    assert "temporary" in ties(root, "Wedding/IMG_1.jpg", f"{folder}/IMG_1.jpg")
    assert ties(root, f"{folder}/IMG_1.jpg", "Wedding/IMG_1.jpg") == ""


def test_the_name_with_the_only_date_stays(root):
    dated = "z/IMG-20190704-WA0001.jpg"
    assert "only date" in ties(root, dated, "a/image.jpg")
    assert order(root, "a/image.jpg", dated) == (dated, "Its name has the picture's only date.")


@pytest.mark.skipif(os.name == "nt", reason="makes a link")
def test_a_link_to_its_folder_ties_a_file(root):
    write(root, ["Albums/x.txt", "Backup/a.jpg"])
    (root / "Albums/Wedding").symlink_to("../Backup")
    (root / "Albums/All").symlink_to("..")
    assert "Wedding is a link" in ties(root, "Backup/a.jpg", "Pictures/a.jpg")
    assert ties(root, "Pictures/a.jpg", "Backup/a.jpg") == ""


def test_the_day_of_a_sync_conflict_is_not_the_pictures(root):
    assert ties(root, "Beach (Ann's conflicted copy 2021-07-04).jpg", "Beach.jpg") == ""


def test_the_only_old_time_outweighs_the_name_of_its_folder(root):
    write(root, ["Old backup/a.jpg", "Pictures/a.jpg"])
    assert order(root, "Old backup/a.jpg", "Pictures/a.jpg")[0] == "Pictures/a.jpg"
    os.utime(root / "Old backup/a.jpg", (1.1e9, 1.1e9))
    assert order(root, "Old backup/a.jpg", "Pictures/a.jpg")[0] == "Old backup/a.jpg"


def test_a_comment_that_a_file_server_keeps_beside_a_file_ties_it(root):
    stream = {"old/@eaDir/a.jpg@SynoEAStream": b"\0\5\x16\7com.apple.metadata:kMDItemFinderComment"}
    assert "comment" in ties(root, "old/a.jpg", "new/a.jpg", stream)
