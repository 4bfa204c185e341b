import os
import tempfile
from pathlib import Path

import pytest

from tests.cleaning.album import fill
from tests.indexing.helpers import new_index


@pytest.fixture
def photos(tmp_path):
    return fill(tmp_path / "photos")


@pytest.fixture
def index(tmp_path, photos):
    with new_index(tmp_path / "index.boc") as opened:
        opened.add(photos)
        yield opened


@pytest.fixture
def aside(tmp_path):
    return tmp_path / "aside"


@pytest.fixture
def far_aside(tmp_path):
    """A folder on another file system, to which files must be copied."""
    if not os.access("/dev/shm", os.W_OK) or os.stat("/dev/shm").st_dev == tmp_path.stat().st_dev:
        pytest.skip("there is no second file system at /dev/shm")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        yield Path(folder).resolve() / "aside"


@pytest.fixture(params=["aside", "far_aside"])
def any_aside(request):
    return request.getfixturevalue(request.param)
