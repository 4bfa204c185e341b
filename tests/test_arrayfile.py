import os

import numpy as np
import pytest

from bagofcolors import DamagedError
from bagofcolors.core import arrayfile
from bagofcolors.core.arrayfile import ArrayFile

ARRAYS = {
    "turned": np.arange(6, dtype=np.uint16).reshape(2, 3).T,
    "empty": np.empty((0, 4), np.uint64),
    "halves": np.array([0.5, -1], np.float16),
    "empty last": np.empty(0, np.uint32),
}


@pytest.fixture
def path(tmp_path):
    arrayfile.write(tmp_path / "file", {"note": "é"}, ARRAYS)
    return tmp_path / "file"


def test_arrays_come_back_aligned_and_read_only(path):
    file = ArrayFile(path)
    file.verify()
    file.release()
    assert file.meta == {"note": "é"} and list(file.arrays) == list(ARRAYS)
    for name, array in file.arrays.items():
        assert array.dtype == ARRAYS[name].dtype and np.array_equal(array, ARRAYS[name])
        assert not array.flags.writeable and (not array.size or array.ctypes.data % 64 == 0)


def test_rows_may_be_appended_in_turn_and_the_rest_is_zero(path):
    with arrayfile.writing(path, {}, {"a": ("u4", (4,)), "b": ("u1", (2,))}) as append:
        for number in (1, 2):
            append("a", np.array([number]))
            append("b", np.array([number + 5]))
    assert {name: a.tolist() for name, a in ArrayFile(path).arrays.items()} == {
        "a": [1, 2, 0, 0],
        "b": [6, 7],
    }


def test_a_failed_write_leaves_the_old_file_and_nothing_else(path):
    before = path.read_bytes()
    with pytest.raises(KeyboardInterrupt), arrayfile.writing(path, {}, {"a": ("u4", (4,))}):
        raise KeyboardInterrupt
    assert list(path.parent.iterdir()) == [path] and path.read_bytes() == before


def test_any_other_length_is_refused_on_opening(path):
    content = path.read_bytes()
    for length in [*range(len(content)), len(content) + 1]:
        path.write_bytes((content + b"\0")[:length])
        with pytest.raises(DamagedError, match=path.name):
            ArrayFile(path)


def test_a_flipped_bit_in_any_byte_is_found(path):
    content = path.read_bytes()
    for place in range(len(content)):
        damaged = bytearray(content)
        damaged[place] ^= 1 << place % 8
        path.write_bytes(damaged)
        with pytest.raises(DamagedError, match=path.name):
            ArrayFile(path).verify()


@pytest.mark.skipif(os.name == "nt", reason="Windows deletes no file that is mapped")
def test_a_deleted_file_can_still_be_verified(path):
    file = ArrayFile(path)
    path.unlink()
    file.verify()
