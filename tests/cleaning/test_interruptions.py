"""A mishap just after each change to the disk."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.cleaning.album import ORIGINALS, SPARES, fill, indexed, pictures, state, write
from tests.indexing.helpers import REPOSITORY, new_index, picture

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not hasattr(os, "fork"), reason="each run is a fork")]
CODES = {"SIGKILL": {-9}, "SIGINT": {130}}
MISHAPS = ["SIGKILL", "SIGINT", "full disk", "no permission"]


@pytest.fixture(scope="module")
def attempt(tmp_path_factory):
    folder = tmp_path_factory.mktemp("warm-up")
    with new_index(folder / "db") as index:
        index.add(fill(folder / "photos"))
    warm_up = [
        ["clean", flag, str(folder / "aside"), "--db", str(folder / "db")] for flag in ("--to", "--undo")
    ]
    command = [sys.executable, "-m", "tests.cleaning.mishaps"]
    with subprocess.Popen(
        command, cwd=REPOSITORY, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:
        print(json.dumps(warm_up), file=process.stdin, flush=True)

        def ask(**trial):
            print(json.dumps(trial, default=str), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        yield ask


@pytest.mark.parametrize("flag", ["--to", "--undo"])
def test_no_mishap_at_any_moment_loses_a_file(attempt, index, photos, any_aside, flag):
    before, folders = state(photos), [photos, any_aside]

    def interrupt(mishap=None, moment=None):
        shutil.rmtree(any_aside, ignore_errors=True)
        if flag == "--undo":
            index.clean(any_aside)
        arguments = ["clean", flag, any_aside, "--db", index.path]
        outcome = attempt(arguments=arguments, folders=folders, mishap=mishap, moment=moment)
        for folder in folders:
            for below, _, _ in os.walk(folder):
                os.chmod(below, 0o755)
        return outcome

    def undo():
        if any_aside.exists():
            assert index.undo_clean(any_aside).skipped == []
        assert state(photos) == before and not pictures(any_aside)
        assert not any(name.endswith(".partial") for name in state(any_aside))
        assert indexed(index, photos) == set(before)

    calm = interrupt()
    assert calm["code"] == 0 and len(calm["changes"]) >= 2 * len(SPARES)
    undo()
    for number, moment in enumerate(calm["changes"]):
        for mishap in ("SIGKILL", MISHAPS[1 + number % 3]):
            outcome = interrupt(mishap, moment)
            assert outcome["code"] in CODES.get(mishap, {0, 1}), (mishap, moment, outcome)
            here, there = pictures(photos), pictures(any_aside)
            for name, facts in before.items():
                assert facts in (here.get(name), there.get(f"photos/{name}")), (mishap, moment, name)
            if number % 2:  # or else straight back
                assert index.clean(any_aside).skipped == []
                if flag == "--to":
                    assert set(state(photos)) == indexed(index, photos) == set(ORIGINALS)
                    assert set(pictures(any_aside)) == {f"photos/{name}" for name in SPARES}
            undo()
    assert index.check() == []


@pytest.mark.parametrize("flag", ["--to", "--undo"])
def test_no_kill_leaves_a_photo_apart_from_its_companions(attempt, tmp_path, any_aside, flag):
    photos, bundle = tmp_path / "photos", {"a.png": picture(0), "a.mov": b"motion", "a.xmp": b"notes"}
    backup = photos / "backup"
    for name, content in bundle.items():
        for folder in ("main/2019", "backup/2019"):
            write(photos / folder / name, content)
    write(backup / ".DS_Store", b"litter")
    before = state(photos)

    def interrupt(**mishap):
        shutil.rmtree(any_aside, ignore_errors=True)
        if flag == "--undo":
            index.clean(any_aside, folders=backup)
        arguments = ["clean", flag, any_aside, "--db", index.path, *([backup] if flag == "--to" else [])]
        return attempt(arguments=arguments, folders=[photos, any_aside], **mishap)

    def undo():
        assert not any_aside.exists() or index.undo_clean(any_aside).skipped == []
        assert state(photos) == before and indexed(index, photos) == set(pictures(photos))

    with new_index(tmp_path / "db") as index:
        index.add(photos)
        moments = interrupt()["changes"]
        assert len(moments) > len(bundle)
        undo()
        for moment in moments:
            for rerun in (False, True):
                assert interrupt(mishap="SIGKILL", moment=moment)["code"] == -9
                if rerun:
                    assert index.clean(any_aside, folders=backup).skipped == []
                    assert not backup.exists(), moment
                    assert {path.name for path in any_aside.rglob("a*")} == set(bundle), moment
                undo()
