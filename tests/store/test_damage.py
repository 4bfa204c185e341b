"""Files of an index that are cut off, changed or missing."""

import json
import os
import random
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from bagofcolors import DamagedError, Index
from bagofcolors.core.arrayfile import ArrayFile
from tests.indexing.helpers import (
    REPOSITORY,
    TINY_MODEL,
    answers,
    flip,
    new_index,
    picture,
    put,
    rewrite,
    segment_files,
)

HARMS = {
    "missing": lambda path: path.unlink(),
    "emptied": lambda path: rewrite(path, b""),
    "halved": lambda path: rewrite(path, path.read_bytes()[: path.stat().st_size // 2]),
    "a byte short": lambda path: rewrite(path, path.read_bytes()[:-1]),
    "header flipped": lambda path: flip(path, 8 * 40),
    "body flipped": lambda path: flip(path, 4 * path.stat().st_size),
}


def largest_segment(db, suffix=".segment"):
    return max(db.glob(f"segments/*{suffix}"), key=lambda path: path.stat().st_size)


def assert_named(boc, db, path, remedy):
    for command in (["search", "--colors", "red"], ["check"]):
        refused = boc(*command, "--db", db)
        assert refused.code == 1 and refused.out == ""
        assert str(path) in refused.err and remedy in refused.err


def assert_whole(sound, db):
    with Index.open(db) as index:
        assert index.check() == [] and answers(index, [0, 20]) == sound.answers


def survive(dbs):
    command = [sys.executable, "-m", "tests.store.survivor", *dbs]
    done = subprocess.run(command, cwd=REPOSITORY, capture_output=True, text=True)
    outcomes = [json.loads(line) for line in done.stdout.splitlines()]
    assert done.returncode == 0, f"{dbs[len(outcomes) :][:1]}\n{done.stderr}"
    return outcomes


@pytest.mark.parametrize("suffix", [".segment", ".color.layer", ".local.layer"])
@pytest.mark.parametrize("harm", HARMS)
def test_a_damaged_segment_is_named_and_repaired(sound, db, boc, harm, suffix):
    HARMS[harm](path := largest_segment(db, suffix))
    assert_named(boc, db, path, "`boc index` repairs it")
    repair = boc("index", "--db", db)
    assert repair.code == 0 and "damaged" in repair.err
    assert_whole(sound, db)


@pytest.mark.parametrize("harm", HARMS)
def test_a_damaged_model_is_named_and_restored(sound, db, boc, harm):
    HARMS[harm](db / "model")
    assert_named(boc, db, db / "model", "--model FILE")
    assert boc("index", "--db", db).code == 1  # the default model is another
    assert boc("index", "--db", db, "--model", TINY_MODEL).code == 0
    assert_whole(sound, db)


def test_the_default_model_is_restored_unasked(boc, tmp_path):
    boc("index", *put(tmp_path / "photos", [0]), "--features", "color")
    HARMS["halved"](tmp_path / "default.boc" / "model")
    assert [boc(command).code for command in ("check", "index", "check")] == [1, 0, 0]


@pytest.mark.parametrize("harm", ["missing", "emptied", "halved", "overwritten"])
def test_a_damaged_catalog_is_named_and_nothing_is_swept(sound, db, boc, harm):
    HARMS.get(harm, lambda path: rewrite(path, b"junk" * 5000))(db / "catalog.sqlite")
    segments = segment_files(db)
    assert_named(boc, db, db / "catalog.sqlite", "backup")
    assert boc("index", sound.paths[0], "--db", db).code == 1 and segment_files(db) == segments


def test_silent_damage_is_found_by_check_and_then_refused_and_repaired(sound, db, boc):
    path = largest_segment(db)
    flip(path, 4 * path.stat().st_size, keep_time=True)
    (verdict,) = boc("check", "--db", db, "--json").records
    assert not verdict["ok"] and path.name in verdict["problems"][0]
    assert_named(boc, db, path, "`boc index` repairs it")
    assert boc("index", "--db", db).code == 0
    assert_whole(sound, db)


def test_a_merge_gives_no_fresh_checksum_to_damage(sound, db):
    path = largest_segment(db)
    flip(path, 4 * path.stat().st_size, keep_time=True)
    with Index.open(db) as index:
        with pytest.raises(DamagedError, match=path.name):
            index.remove(sound.paths[1:8])
        index.add(sound.paths[1:8])
        index.add()
    assert_whole(sound, db)


def test_check_fails_until_every_photo_is_read_again(sound, db):
    largest_segment(db).unlink()
    with Index.open(db) as index:
        index.add(sound.paths[0])
        (problem,) = index.check()
        assert problem.startswith("14 file(s)") and len(index.search(picture(1))) == 2
        index.add()
    assert_whole(sound, db)


def test_ids_lost_with_a_segment_are_reported(tmp_path):
    with new_index(tmp_path / "db") as index:
        index.add_images({"a": picture(0), 2: picture(1)})
        shutil.rmtree(index.path / "segments")
        assert index.remove() == 0  # which must not repair, since it could not say what was lost
        assert {notice.id for notice in index.add().warnings} == {None, "a", 2}
        assert index.items() == index.check() == []


def test_a_copy_with_new_times_is_sound(sound, db):
    for path in segment_files(db):
        os.utime(path, (0, 0))
    assert_whole(sound, db)
    with Index.open(db) as index:
        assert not index.add().warnings


@pytest.mark.slow
def test_silent_flips_in_every_array_crash_nothing_and_fail_the_check(sound, tmp_path):
    chance, dbs = random.Random(0), []
    for original in segment_files(sound.db):
        arrays = ArrayFile(original).arrays
        first = next(iter(arrays.values()))
        start = original.read_bytes().index(first.tobytes()) - first.ctypes.data
        for name, array in arrays.items():
            if not array.size:
                continue
            dbs.append(shutil.copytree(sound.db, tmp_path / f"{len(dbs)} {name}"))
            # The highest bits do the most harm: they send an index farthest out of bounds.
            for element in chance.sample(range(array.size), min(array.size, 12)):
                last_byte = start + array.ctypes.data + (element + 1) * array.itemsize - 1
                flip(dbs[-1] / "segments" / original.name, 8 * last_byte + chance.choice([0, 7]), True)
    assert any("lists.starts" in db.name for db in dbs)
    for outcome in survive(dbs):
        assert "fails its checksum" in outcome["check"][0] and isinstance(outcome["add"], int), outcome


@pytest.mark.slow
def test_flips_in_the_catalog_are_harmless_or_fail_the_check(sound, tmp_path):
    chance, content = random.Random(0), (sound.db / "catalog.sqlite").read_bytes()
    used = [place for place, byte in enumerate(content) if byte]
    dbs = [shutil.copytree(sound.db, tmp_path / str(n)) for n in range(40)]
    for db in dbs:
        flip(db / "catalog.sqlite", 8 * chance.choice(used) + chance.randrange(8))
    outcomes = survive(dbs)
    assert any(outcome["check"] for outcome in outcomes)
    for outcome in outcomes:
        assert outcome["check"] or outcome["search"] == repr(sound.answers), outcome


@pytest.mark.parametrize(
    "change",
    [
        "files SET device = CAST(x'fe' AS TEXT)",
        "files SET inode = x'0102'",
        "files SET modified = 0.5",
        "files SET link = NULL",
        "segments SET modified = 'x'",
        "roots SET exclude = CAST(x'fe' AS TEXT)",
    ],
)
def test_a_value_that_changed_its_type_fails_the_check(db, boc, change):
    with closing(sqlite3.connect(db / "catalog.sqlite", isolation_level=None)) as connection:
        assert connection.execute(f"UPDATE {change}").rowcount
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    verdict = boc("check", "--db", db)
    assert verdict.code == 1 and str(db / "catalog.sqlite") in verdict.err
