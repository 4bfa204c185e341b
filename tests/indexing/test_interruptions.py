"""Kills, Ctrl-C and a full disk, at seeded moments of every stage."""

import json
import os
import random
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from bagofcolors import Index
from bagofcolors.core.errors import NoIndexError
from tests.indexing.helpers import (
    REPOSITORY,
    TINY_MODEL,
    answers,
    cataloged_files,
    new_index,
    paths_in,
    picture,
    put,
    segment_files,
)

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="forks, and limits the size of files"),
]

STAGES = ["walk", "segment", "commit", "merge", "merge commit", "after merge", "between"]
QUERIES = [3, 30]


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    """An index that is behind its folder, and a program that tries to bring copies of it up to date."""
    home = tmp_path_factory.mktemp("interruptions")
    photos = home / "photos"
    old = put(photos, range(8))
    with new_index(home / "before") as index:
        index.add(photos)
    for path in old[:2]:
        path.unlink()
    old[2].write_bytes(picture(30))
    old[3].rename(photos / "moved.png")
    put(photos / "new", range(10, 28))
    with new_index(home / "whole") as whole:
        whole.add(photos)
        expected = answers(whole, QUERIES)
    with subprocess.Popen(
        [sys.executable, "-m", "tests.indexing.mishaps"],
        cwd=REPOSITORY,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as program:

        def ask(message):
            print(json.dumps(message), file=program.stdin, flush=True)
            return json.loads(program.stdout.readline())

        def attempt(db, anew=False, **trial):
            if not anew:
                shutil.copytree(home / "before", db)
            return SimpleNamespace(**ask({"db": str(db), **trial}))

        print(json.dumps([str(photos), "--model", str(TINY_MODEL)]), file=program.stdin)
        ask(str(home / "warm"))
        lines = attempt(home / "anew", anew=True).lines | attempt(home / "undisturbed").lines
        yield SimpleNamespace(
            photos=photos, kept=set(old[4:]), expected=expected, attempt=attempt, lines=lines
        )


def disturb(scene, db, mishap, stage, seed):
    chance = random.Random(f"{mishap} {stage} {seed}")
    # Threads make a stage's number of lines vary a little from run to run.
    line = chance.randint(
        1, scene.lines[stage] if stage in ("create", "walk") else scene.lines[stage] * 2 // 3
    )
    spare = chance.randint(1, 9000) if seed % 2 else 0
    outcome = scene.attempt(db, stage == "create", mishap=mishap, stage=stage, line=line, spare=spare)
    assert outcome.struck
    return outcome


def assert_recovers(scene, db, outcome, boc):
    assert boc("check", "--db", db).code == 0
    with Index.open(db) as index:
        assert scene.kept <= paths_in(index)
        assert len(paths_in(index) & set(scene.photos.rglob("*.png")) - scene.kept) >= outcome.committed
        assert Path(index.search(picture(5), 1)[0].path).name == "5.png"
    assert_finishes(scene, db)


def assert_finishes(scene, db):
    with new_index(db) as index:
        assert not index.add(scene.photos).warnings
        assert answers(index, QUERIES) == scene.expected and index.check() == []
        assert segment_files(db) == cataloged_files(db)
        assert not list(db.glob("*.partial"))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("stage", STAGES)
def test_sigkill(scene, tmp_path, boc, stage, seed):
    outcome = disturb(scene, tmp_path / "db", "SIGKILL", stage, seed)
    assert outcome.code == -signal.SIGKILL
    assert_recovers(scene, tmp_path / "db", outcome, boc)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("stage", STAGES)
def test_full_disk(scene, tmp_path, boc, stage, seed):
    outcome = disturb(scene, tmp_path / "db", "full disk", stage, seed)
    assert outcome.code == 1
    assert "space" in outcome.printed and outcome.printed.count("\n") == 1
    assert_recovers(scene, tmp_path / "db", outcome, boc)


@pytest.mark.parametrize("stage", STAGES)
def test_ctrl_c(scene, tmp_path, boc, stage):
    outcome = disturb(scene, tmp_path / "db", "SIGINT", stage, 0)
    assert outcome.code == 130 and "Traceback" not in outcome.printed
    assert_recovers(scene, tmp_path / "db", outcome, boc)


@pytest.mark.parametrize(("mishap", "seed"), [*(("SIGKILL", seed) for seed in range(4)), ("full disk", 0)])
def test_a_half_made_index_is_none_or_a_whole_one(scene, tmp_path, mishap, seed):
    assert disturb(scene, tmp_path / "db", mishap, "create", seed).code in (1, -signal.SIGKILL)
    try:
        with Index.open(tmp_path / "db") as index:
            assert index.check() == []
    except NoIndexError:
        pass
    assert_finishes(scene, tmp_path / "db")


@pytest.mark.parametrize("killed", [False, True])
def test_an_index_opens_while_the_disk_is_still_full(scene, tmp_path, killed):
    db = tmp_path / "db"
    committed = disturb(scene, db, "SIGKILL", "merge", 0).committed if killed else scene.attempt(db).committed
    program = f"""
import resource, bagofcolors
resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
with bagofcolors.Index.open({str(db)!r}) as index:
    print(index.info().images, index.check())
"""
    done = subprocess.run([sys.executable, "-B", "-c", program], capture_output=True, text=True)
    assert done.stderr == ""
    images, problems = done.stdout.split(maxsplit=1)
    assert int(images) >= committed + len(scene.kept) and problems == "[]\n"
