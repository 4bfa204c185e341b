"""Companions, whole folders, and emptying them."""

import os
import random
import shutil
from collections import defaultdict
from pathlib import Path

import pytest

from bagofcolors import UsageError
from bagofcolors.store import hashes
from tests.cleaning import archive
from tests.cleaning.album import moved, state, write
from tests.cleaning.archive import fill, video
from tests.indexing.helpers import counts, new_index

LIVE = {"a.png": 1, "a.mov": video(1), "a.png.json": b'{"caption": "Rose"}'}
SITE = {"index.html": b'<img src="img/a.png"><img src="img/b.png">', "img/a.png": 1, "img/b.png": 2}


@pytest.fixture
def root(tmp_path):
    return tmp_path / "all"


@pytest.fixture
def indexing(tmp_path, root):
    """Write the files of each named folder, and index them all."""
    with new_index(tmp_path / "db") as index:

        def add(**folders):
            for name, files in folders.items():
                fill(root / name, files)
            index.add(root)
            return index

        yield add


def listed(index, root, **options):
    def short(path):
        return Path(path).relative_to(root).as_posix()

    found = index.duplicate_folders(**options)
    return {short(one.path): (one.held, one.files, *map(short, one.holders)) for one in found}


def everything(folder):
    return state(folder), {path: path.stat().st_mode for path in folder.rglob("*") if path.is_dir()}


def test_an_archive_is_merged_and_put_back(indexing, root, any_aside):
    archive.build(root)
    (root / "Backup 2020/2020").chmod(0o700)
    index, before = indexing(), everything(root)
    assert listed(index, root) == {
        "Backup 2020": (8, 8, "Pictures"),
        "Old laptop": (3, 4, "Pictures"),
        "Takeout/Summer trip": (2, 2, "Takeout/Photos from 2021"),
    }
    folders = [one.path for one in index.duplicate_folders()]
    plan, done = index.clean(folders=folders), index.clean(any_aside, folders=folders)
    assert [move.path for move in plan.moves] == [move.path for move in done.moves]
    assert (plan.folders, plan.emptied) == (done.folders, done.emptied) and done.skipped == []
    assert [(one.going, one.staying) for one in done.folders] == [(8, 0), (3, 1), (2, 0)]
    assert set(state(root / "Old laptop")) == {"2021/letter.txt"}
    assert sorted(os.listdir(root)) == ["Old laptop", "Pictures", "Takeout"]
    assert all(before[0][f"Pictures/{name}"] == facts for name, facts in state(root / "Pictures").items())
    assert index.clean(any_aside, folders=folders).moves == [] and index.duplicate_folders() == []
    assert set(counts(index.add())) == {"unchanged", "ignored"}
    assert index.undo_clean(any_aside).emptied == done.emptied
    assert everything(root) == before and set(counts(index.add())) == {"unchanged", "ignored"}


def test_a_plain_clean_takes_videos_and_companions_and_no_documents(indexing, root, aside):
    others = {"clip.mp4": video(2), "letter.pdf": b"%PDF", "go.mod": b"module x"}
    index = indexing(main=LIVE | others, backup=LIVE | others)
    cleanup = index.clean(aside)
    assert moved(cleanup, root / "backup") == {*LIVE, "clip.mp4"} and cleanup.skipped == []
    assert all(Path(move.kept) == root / "main" / Path(move.path).name for move in cleanup.moves)


@pytest.mark.parametrize("folders", [(), ("backup",)])
@pytest.mark.parametrize(
    ("change", "goes"),
    [
        ({"a.mov": video(2)}, False),
        ({"a.png.json": b'{"caption": "Ted"}'}, False),
        ({"a.png.json": b'{"place": "Leeds", "caption": "Rose"}'}, True),
    ],
)
def test_a_photo_goes_only_if_the_kept_ones_companions_hold_its_own(indexing, root, folders, change, goes):
    index = indexing(main=LIVE | change, backup=LIVE)
    plan = index.clean(folders=[root / name for name in folders])
    assert moved(plan, root / "backup") == (set(LIVE) if goes else set())


def test_a_bundle_moves_and_returns_whole_or_not_at_all(indexing, root, aside):
    def spoil_the_kept_video(stage, _done, _total):
        if stage == "Setting aside":
            write(root / "main/a.mov", video(9))

    index = indexing(main=LIVE, backup=LIVE)
    assert len(index.clean(aside, progress=spoil_the_kept_video).skipped) == len(LIVE)
    assert set(state(root / "backup")) == set(LIVE)
    indexing(main=LIVE)
    assert moved(index.clean(aside, only=root / "backup/a.mov"), root / "backup") == set(LIVE)
    newcomer = write(root / "backup/a.png.json", b"new")
    assert index.undo_clean(aside).moves == [] and set(state(root / "backup")) == {newcomer.name}
    newcomer.unlink()
    assert moved(index.undo_clean(aside, only=root / "backup/a.png"), root / "backup") == set(LIVE)


def test_a_raw_file_goes_with_its_jpeg(indexing, root):
    pair = {"a.png": 1, "a.cr2": b"raw data"}
    index = indexing(main=pair, backup=pair, other={"a.png": 1, "a.cr2": b"other data"})
    assert moved(index.clean(prefer=root / "main"), root) == {"backup/a.png", "backup/a.cr2"}


@pytest.mark.parametrize("folders", [(), ("two",)])
def test_a_persons_word_holds(indexing, root, aside, folders):
    folders = [root / name for name in folders]
    index = indexing(
        one={"a.png": 1, "a.xmp": b"one"}, two={"a.png": 1, "a.xmp": b"two", "list.txt": b"a.png"}
    )
    (group,) = index.duplicates(prefer=root / "one")
    assert index.clean(folders=folders).moves == []
    index.review(group.members, spare=group.members[1])
    assert moved(index.clean(aside, folders=folders), root) == {"two/a.png", "two/a.xmp"}
    index.undo_clean(aside)
    write(root / "two/list.txt", b"")
    write(root / "two/a.xmp", b"one")
    index.review(group.members, keep=group.members[1])
    assert not any("two" in name for name in moved(index.clean(folders=folders), root))


def test_of_two_folders_that_hold_each_other_one_is_offered(indexing, root):
    files = {"a.png": 1, "sub/b.png": 2}
    index = indexing(x=files, y=files, z=files)
    assert listed(index, root) == {"y": (2, 2, "x"), "z": (2, 2, "x")}
    assert listed(index, root, prefer=root / "z") == {"x": (2, 2, "z"), "y": (2, 2, "z")}
    assert index.clean(folders=[root / name for name in "xyz"]).moves == []


def test_the_smaller_tree_is_the_copy(indexing, root):
    index = indexing(
        main={"2019/a.png": 1, "2020/b.png": 2, "2021/c.png": 3, "2021/d.png": 4},
        disk={"2019/a.png": 1, "2020/b.png": 2, "note.txt": b"x"},
    )
    assert listed(index, root) == {"disk": (2, 3, "main")}


def test_references_block_a_folder_only_while_something_is_left_to_break(indexing, root):
    index = indexing(site=SITE, backup=SITE)
    assert index.clean().moves == [] and listed(index, root) == {"backup": (3, 3, "site")}
    assert index.clean(folders=root / "backup/img").moves == []
    assert moved(
        index.clean(folders=root / "backup", only=root / "backup/img/a.png"), root / "backup"
    ) == set(SITE)
    for change in ({"img/b.png": 3}, {"index.html": SITE["index.html"] + b"!"}):
        assert indexing(backup=SITE | change).clean(folders=root / "backup").moves == []


def test_a_working_tree_goes_whole_or_not_at_all(indexing, root):
    tree = {".hg/store/data": b"history", "a.png": 1, "main.py": b"print()"}
    index = indexing(work=tree, backup=tree)
    assert moved(index.clean(folders=root / "backup"), root / "backup") == set(tree)
    write(root / "backup/.hg/store/data", b"HISTORY")
    assert index.clean(folders=root / "backup").moves == []


@pytest.mark.parametrize(
    "files",
    [
        {".secret": b"only here"},
        {"Grandma Rose.png": 1},
        {"call the bank.txt": b""},
        {"#snapshot/a.png": 1},
        {"notes/a.png.xml": b"<x/>"},
    ],
    ids=lambda files: next(iter(files)),
)
def test_a_folder_with_anything_of_its_own_is_not_emptied(indexing, root, aside, files):
    index = indexing(main={"a.png": 1, "empty.txt": b"", "b.xml": b"<x/>"}, backup={"a.png": 1})
    fill(root / "backup", files)
    index.clean(aside, folders=root / "backup")
    assert set(files) <= set(state(root / "backup"))


def test_a_holder_that_is_gone_or_a_link_holds_nothing(indexing, root):
    files = {"a.png": 1, "b.mp4": video(1)}
    index = indexing(main=files, backup=files)
    for name in files:
        (root / "main" / name).unlink()
    assert index.clean(folders=root / "backup").moves == [] == index.duplicate_folders()
    for name in files:
        (root / "main" / name).symlink_to(root / "backup" / name)
    assert indexing().clean(folders=root / "backup").moves == [] == index.clean(folders=root / "main").moves


def test_a_root_that_was_emptied_comes_back(tmp_path, root, aside):
    with new_index(tmp_path / "db") as index:
        index.add(fill(root / "main", LIVE), fill(root / "backup", LIVE))
        before = state(root)
        assert index.clean(aside, folders=root / "backup").emptied == [str(root / "backup")]
        index.add()
        assert (
            index.undo_clean(aside).skipped == [] and state(root) == before and len(index.info().roots) == 2
        )


@pytest.mark.slow
def test_a_folder_of_reduced_copies_is_held_but_does_not_hold(indexing, root):
    index = indexing(
        main={"IMG_1.jpg": archive.original(1)}, chat={"IMG-20210704-WA0001.jpg": archive.chat_copy(1)}
    )
    assert listed(index, root) == {"chat": (1, 1, "main")}
    assert (
        index.clean(folders=root / "main").moves
        == []
        == index.clean(folders=root / "chat", identical=True).moves
    )


def test_a_folder_that_cannot_be_meant_is_refused(indexing, root, tmp_path):
    index = indexing(main=LIVE)
    shutil.copytree(root, tmp_path / "outside")
    for options in (
        {"folders": root / "typo"},
        {"folders": tmp_path / "outside"},
        {"folders": root, "prefer": root / "main"},
    ):
        with pytest.raises(UsageError):
            index.clean(**options)


def test_the_commands(boc, indexing, root):
    archive.build(root)
    db = "--db", indexing().path
    first = boc("duplicates", "--folders", "--json", *db).records[0]
    assert (first["path"], first["files"], first["held"]) == (str(root / "Backup 2020"), 8, 8)
    assert first["holders"] == [str(root / "Pictures")] and first["bytes"] == first["held_bytes"]
    assert "letter.txt: No file elsewhere holds it." in boc("duplicates", "--folders", *db).out
    wholly = boc("duplicates", "--folders", "-0", *db).out
    assert wholly == f"{root / 'Backup 2020'}\0{root / 'Takeout/Summer trip'}\0"
    plan = boc("clean", root / "Old laptop", *db).out.splitlines()
    assert (
        plan[0] == str(root / "Old laptop") and "Going: 3 files" in plan[1] and "Staying: 1 file" in plan[2]
    )
    removable = [
        m["path"]
        for group in boc("duplicates", "--json", *db).records
        for m in group["members"]
        if m["removable"]
    ]
    assert removable and boc("duplicates", "--format", "paths", *db).out.splitlines() == removable
    assert boc("duplicates", "--format", "csv", *db).out.count(",true,") == len(removable)


def test_every_index_to_compare_against_counts(boc, tmp_path):
    for name, seeds in {"ours": (1, 2, 3), "a": (1,), "b": (2,), "c": (4,)}.items():
        with new_index(tmp_path / f"{name}.boc") as index:
            index.add(fill(tmp_path / name, {f"{seed}.png": seed for seed in seeds}))

    def against(*names):
        others = (part for name in names for part in ("--against", tmp_path / f"{name}.boc"))
        return boc("duplicates", "--db", tmp_path / "ours.boc", *others).out

    assert "2 of 3 images repeated" in against("a", "b", "c")
    assert against("c") == f"No duplicates of 3 images in {tmp_path / 'c.boc'} (1 image).\n"
    (tmp_path / "a/1.png").unlink()
    assert "1 of 3 images repeated" in against("a", "b")


def test_a_video_is_read_only_if_its_size_recurs_and_only_once(indexing, root, monkeypatch):
    index = indexing(
        main={"a.mp4": video(1), "b.mp4": video(2, 500)}, backup={"a.mp4": video(1), "c.mp4": video(3, 7)}
    )
    read, digest = [], hashes.file_digest
    monkeypatch.setattr(hashes, "file_digest", lambda path: read.append(path) or digest(path))
    for _ in range(2):
        assert listed(index, root) == {"backup": (1, 2, "main")}
    assert sorted(read) == [bytes(root / name / "a.mp4") for name in ("backup", "main")]


def test_a_folder_that_a_link_leads_to_does_not_hold_itself(tmp_path, root):
    fill(root, {"backup/a.png": 1, "backup/a (1).png": 1, "main/b.png": 2})
    (root / "main/link").symlink_to(root / "backup")
    with new_index(tmp_path / "db") as index:
        index.add(root / "main")
        index.add(root / "backup")
        assert index.clean(folders=root / "backup").moves == []


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(6))
def test_no_cleaning_of_a_random_tree_loses_a_content_or_parts_a_photo(indexing, root, aside, seed):
    chance, files = random.Random(seed), {}
    for folder in ("a", "a/x", "b", "b/x", "c"):
        for n in chance.sample(range(4), 3):
            files[f"{folder}/IMG_{n}.png"] = n
            for extension in chance.sample(["mov", "xmp", "cr2"], chance.choice([0, 0, 1, 2])):
                files[f"{folder}/IMG_{n}.{extension}"] = f"{n} {extension} {chance.random() < 0.2}".encode()
    fill(root, files)
    index, before = indexing(), state(root)

    def things(now):
        by_stem = defaultdict(set)
        for name, (content, *_) in now.items():
            by_stem[name.rpartition(".")[0]].add(content)
        return by_stem

    offered = [folder.path for folder in index.duplicate_folders()]
    for folders in (offered, [root / "b"], []):
        plan = index.clean(folders=folders)
        assert moved(index.clean(aside, folders=folders), root) == moved(plan, root)
        old, new = things(before), things(state(root))
        assert all(new[stem] == old[stem] for stem in new) and (folders or len(new) < len(old))
        assert all(any(thing <= other for other in new.values()) for thing in old.values())
        assert not aside.exists() or index.undo_clean(aside).skipped == []
        assert state(root) == before


def test_a_document_that_stays_keeps_those_that_it_needs(indexing, root):
    held = {
        "a.png": 1,
        "site/css/style.css": b"body {}",
        "thesis/chapter.tex": b"Once",
        "maps/roads.shp": b"\0shapes",
        "maps/rivers.shp": b"\0rivers",
    }
    own = {
        "site/index.html": b'<link href="css/style.css">',
        "thesis/main.tex": rb"\input{chapter}",
        "maps/roads.dbf": b"\0names",
    }
    index = indexing(Pictures=held, Backup=held | own)
    assert sorted(Path(move.path).name for move in index.clean(folders=root / "Backup").moves) == [
        "a.png",
        "rivers.shp",
    ]


def test_neither_a_cache_nor_a_file_marked_spare_holds_anything(indexing, root):
    index = indexing(Wedding={"a.png": 1, "b.png": 2}, Cache={"a.png": 1}, Old={"b.png": 2})
    group = next(group for group in index.duplicates() if str(root / "Old/b.png") in group.paths)
    index.review(group.members, spare=next(one for one in group.members if "Old" in Path(one.path).parts))
    assert index.clean(folders=root / "Wedding").moves == []
    assert [file.status for file in index.missing(root / "Wedding/a.png").files] == ["missing"]
