import pytest

from bagofcolors.channels import protocol
from bagofcolors.indexing import tasks
from tests.indexing.helpers import new_index


@pytest.fixture
def index(tmp_path):
    with new_index(tmp_path / "index.boc") as opened:
        yield opened


@pytest.fixture
def photos(tmp_path):
    (tmp_path / "photos").mkdir()
    return tmp_path / "photos"


@pytest.fixture
def work(monkeypatch):
    """The items that indexing has opened to hash, and the sources that it has decoded."""
    log = {"hashed": [], "decoded": []}

    def watch(module, name, entries):
        real = getattr(module, name)
        monkeypatch.setattr(module, name, lambda first, *rest: entries.append(first) or real(first, *rest))

    watch(tasks, "_digest", log["hashed"])
    watch(protocol, "decode", log["decoded"])
    return log
