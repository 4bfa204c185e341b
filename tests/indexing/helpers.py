"""What the tests of indexing, the store and the cluster share."""

import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

from bagofcolors import Index, Model
from tests.drawn import scene
from tests.images.drawing import encode

REPOSITORY = Path(__file__).parents[2]
FIXTURE = REPOSITORY / "tests" / "fixtures" / "format_1"
TINY_MODEL = FIXTURE / "model"  # quick, and with so few words that small segments store inverted lists
BOC = [sys.executable, "-m", "bagofcolors"]


@cache
def tiny_model():
    return Model.load(TINY_MODEL)


def new_index(path, **options):
    return Index.open(path, create=True, model=tiny_model(), **options)


@cache
def picture(seed):
    """The content of a small PNG file."""
    return encode(scene(seed, (128, 96)), "PNG")


def put(folder, seeds):
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{seed}.png" for seed in seeds]
    for seed, path in zip(seeds, paths, strict=True):
        path.write_bytes(picture(seed))
    return paths


def counts(report):
    """Those that are not zero."""
    names = "added", "updated", "moved", "removed", "unchanged", "ignored"
    numbers = {name: getattr(report, name) for name in names} | {"skipped": len(report.skipped)}
    return {name: number for name, number in numbers.items() if number}


def paths_in(index):
    return {Path(item.path) for item in index.items() if item.path}


def answers(index, seeds, k=8, **options):
    """Hits with their scores and corners, by every method."""
    methods = ("auto", "color", "local") if index.features == "all" else ("color",)
    hits = [index.search(picture(seed), k, method=method, **options) for seed in seeds for method in methods]
    return [*hits, index.search_colors("red:2,navy:1", k, **options)]


def segment_files(db):
    """Segments' own files, and their layers."""
    return sorted((Path(db) / "segments").iterdir())


def segments_of(db):
    with Index.open(db) as index, index._folder.reading() as (_, snapshot):
        return [part.segment for part in snapshot.parts.values()]


def cataloged_files(db):
    return sorted(Path(db) / "segments" / file.name for one in segments_of(db) for file in one.record.files)


def flip(path, bit, keep_time=False):
    """In a new file, as a restored backup would be: this process may have the old one mapped."""
    status, content = path.stat(), bytearray(path.read_bytes())
    content[bit // 8] ^= 1 << bit % 8
    rewrite(path, content)
    if keep_time:
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def rewrite(path, content):
    path.unlink()
    path.write_bytes(content)


def bound_by_permissions(*command):
    """Run a command that may not ignore permissions, as root otherwise would."""
    if os.name == "nt":
        pytest.skip("needs POSIX permissions")
    prefix = []
    if os.geteuid() == 0:
        prefix = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"]
        if not shutil.which("setpriv") or subprocess.run([*prefix, "true"]).returncode:
            pytest.skip("root cannot be bound by permissions here")
    return subprocess.run([*prefix, *map(str, command)], capture_output=True, text=True, timeout=300)
