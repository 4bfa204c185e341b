"""A folder with spare copies, and ways to see what became of it."""

import os
from pathlib import Path

from tests.indexing.helpers import picture

# Each spare file is deeper and later in the alphabet than its original, and has a copy's name.
ORIGINALS = {"a.png": 0, "b.png": 1, "c.png": 2}
SPARES = {"old/a copy.png": 0, "old/trip/b copy.png": 1}
LONG_AGO = 1_234_567_890_123_456_700


def fill(photos):
    for number, (name, seed) in enumerate((ORIGINALS | SPARES).items()):
        write(photos / name, picture(seed)).chmod(0o640)
        os.utime(photos / name, ns=(LONG_AGO, LONG_AGO + number * 10**9))
    return photos


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def state(folder):
    """Every file, hidden ones too, with its bytes, time and mode."""
    files = (path for path in folder.rglob("*") if path.is_file())
    return {
        path.relative_to(folder).as_posix(): (path.read_bytes(), path.stat().st_mtime_ns, path.stat().st_mode)
        for path in files
    }


def pictures(folder):
    return {name: facts for name, facts in state(folder).items() if name.endswith(".png")}


def moved(cleanup, photos):
    return {Path(move.path).relative_to(photos).as_posix() for move in cleanup.moves}


def indexed(index, photos):
    return {Path(item.path).relative_to(photos).as_posix() for item in index.items()}
