"""Two of the manual's jobs, run as they are written."""

import csv
import re
import shlex
import shutil
from pathlib import Path

import pytest

from tests.drawn import scene

JOBS = Path(__file__).parents[2] / "docs/jobs.md"
SIZE = 400, 300


@pytest.fixture
def job(boc, tmp_path, monkeypatch):
    """Run a section's commands and then its program, and return the program's variables."""
    monkeypatch.chdir(tmp_path)

    def run(title):
        section = JOBS.read_text("utf-8").split(f"## {title}\n")[1].split("\n## ")[0]
        commands, program = (
            "".join(re.findall(f"```{kind}\n(.*?)```", section, re.S)) for kind in ("sh", "python")
        )
        for line in commands.splitlines():
            command, _, output = line.partition(" > ")
            result = boc(*shlex.split(command)[1:])
            assert result.code == 0, result.err
            if output:
                Path(output).write_text(result.out, "utf-8")
        exec(program, variables := {})
        return variables

    return run


def save(path, image, quality=92):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    image.save(path, quality=quality)


def test_exports_lead_back_to_their_originals(job):
    for seed in range(4):
        save(f"archive/{seed}/IMG_0001.jpg", scene(seed, SIZE))
    for seed in (1, 3, 9):
        save(f"exports/{seed}.webp", scene(seed, SIZE).crop((20, 10, 390, 280)).resize((296, 216)), 70)
    job("From web exports back to their originals")
    copies = {path.name: path.read_bytes() for path in Path("originals").iterdir()}
    first, second = (Path(f"archive/{seed}/IMG_0001.jpg").read_bytes() for seed in (1, 3))
    assert copies == {"IMG_0001.jpg": first, "IMG_0001-2.jpg": second}
    rows = csv.DictReader(Path("originals.csv").read_text("utf-8").splitlines())
    assert [(Path(row["query"]).stem, Path(row["copied_to"]).name, row["match"]) for row in rows] == [
        ("1", "IMG_0001.jpg", "copy"),
        ("3", "IMG_0001-2.jpg", "copy"),
        ("9", "", ""),
    ]


def test_an_audit_finds_leaks_and_conflicting_labels(job):
    seeds = {"train/cat/a": 0, "train/cat/b": 1, "train/dog/c": 2, "test/cat/d": 3, "test/dog/e": 4}
    for name, seed in seeds.items():
        save(f"dataset/{name}.jpg", scene(seed, SIZE))
    save("dataset/test/cat/leaked.jpg", scene(0, SIZE).resize((300, 225)), 70)
    shutil.copy("dataset/train/cat/b.jpg", "dataset/train/dog/relabelled.jpg")
    found = job("Leaks and conflicting labels in a data set")

    def names(table):
        return [sorted(Path(path).stem for path in pair) for pair in table[["first", "second"]].to_numpy()]

    assert (names(found["leaks"]), names(found["conflicts"])) == ([["a", "leaked"]], [["b", "relabelled"]])
