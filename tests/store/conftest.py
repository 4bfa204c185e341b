import shutil
from types import SimpleNamespace

import pytest

from tests.indexing.helpers import answers, new_index, put


@pytest.fixture(scope="session")
def sound(tmp_path_factory):
    """A closed index with a large segment that has inverted lists and a dead row, and a small one."""
    home = tmp_path_factory.mktemp("sound")
    paths = put(home / "photos", range(16))
    with new_index(home / "db") as index:
        index.add(home / "photos", exclude="*.bak")
        index.remove(paths[-1])
        index.add(put(home / "more", [20]))
        return SimpleNamespace(db=index.path, paths=paths, answers=answers(index, [0, 20]))


@pytest.fixture
def db(sound, tmp_path):
    """A copy to spoil."""
    return shutil.copytree(sound.db, tmp_path / "db")
