import errno
import os
import shutil
from pathlib import Path

import pytest

from bagofcolors import BocError, copy_files


def write(path, content):
    path.parent.mkdir(exist_ok=True)
    path.write_text(content)
    return path


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def test_every_file_arrives_once_and_nothing_is_overwritten(tmp_path):
    theirs = write(tmp_path / "out/a.jpg", "theirs")
    names = {"1/a.jpg": "one", "2/a.jpg": "two", "3/a.jpg": "two", "3/a-2.jpg": "numbered"}
    files = [write(tmp_path / name, content) for name, content in names.items()]
    os.utime(files[0], (1e9, 1e9))
    copies = copy_files([*files, files[0]], theirs.parent)
    expected = {
        "a.jpg": "theirs",
        "a-2.jpg": "one",
        "a-3.jpg": "two",
        "a-4.jpg": "two",
        "a-2-2.jpg": "numbered",
    }
    assert contents(theirs.parent) == expected
    assert os.stat(copies[str(files[0])]).st_mtime == 1e9
    copy_files(reversed(files), theirs.parent)
    assert contents(theirs.parent) == expected


@pytest.mark.skipif(os.name == "nt", reason="links and long names need settings there")
def test_links_are_not_written_through_and_long_names_still_fit(tmp_path):
    name = "é" * 125 + ".jpeg"
    source = write(tmp_path / "in" / name, "photo")
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / name).symlink_to(tmp_path / "elsewhere")
    (copy,) = copy_files([source], tmp_path / "out").values()
    assert copy.endswith("é-2.jpeg") and Path(copy).read_text() == "photo"
    assert not (tmp_path / "elsewhere").exists()


def test_a_full_disk_leaves_no_part_of_a_file(tmp_path, monkeypatch):
    def half(_, target):
        Path(target).write_text("ph")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(shutil, "copyfile", half)
    (error,) = copy_files([write(tmp_path / "a.jpg", "photo")], tmp_path / "out").values()
    assert isinstance(error, BocError) and "No space" in str(error)
    assert os.listdir(tmp_path / "out") == []
