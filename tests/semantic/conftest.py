import pytest

from bagofcolors.semantic import cache, encoder
from tests.semantic.tiny import make_siglip


@pytest.fixture
def models(tmp_path, monkeypatch):
    """An empty cache of prepared models, in a process that has loaded none."""
    monkeypatch.setattr(cache, "cache_folder", lambda: tmp_path / "models")
    encoder.loaded.forget()
    return tmp_path / "models"


@pytest.fixture
def tiny(tmp_path, models):
    return make_siglip(tmp_path / "tiny")
