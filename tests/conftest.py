import json
import os
from pathlib import Path
from types import SimpleNamespace

import pytest

from bagofcolors.images import thumbnails

DATA = Path(os.environ.get("BOC_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))


@pytest.fixture(scope="session")
def data():
    """The folder of real photos. They are other people's, so they are not in the repository."""
    if not DATA.is_dir():
        if os.environ.get("BOC_REQUIRE_DATA"):
            pytest.fail(f"BOC_REQUIRE_DATA is set, but {DATA} is missing")
        pytest.skip(f"the real photos are not at {DATA}; set BOC_TEST_DATA")
    return DATA


@pytest.fixture(autouse=True)
def no_user_folders(tmp_path, monkeypatch):
    """No test may touch the user's own index or thumbnails."""
    monkeypatch.setenv("BOC_DB", str(tmp_path / "default.boc"))
    monkeypatch.setattr(thumbnails, "cache_folder", lambda: tmp_path / "thumbnails")
    monkeypatch.setattr("bagofcolors.semantic.cache.cache_folder", lambda: tmp_path / "models")


@pytest.fixture
def boc(capsys):
    """Run a command in this process. The result has `code`, `out`, `err` and, for --json, `records`."""
    pytest.importorskip("typer", exc_type=ImportError)  # which Wine cannot load
    from bagofcolors.cli.app import run

    def call(*arguments):
        capsys.readouterr()
        code = run([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        records = [json.loads(line) for line in out.splitlines()] if "--json" in arguments else None
        return SimpleNamespace(code=code, out=out, err=err, records=records)

    return call


@pytest.fixture
def toy_channel(monkeypatch):
    """The name of a channel that is defined in the tests."""
    from bagofcolors.channels import registry
    from tests import toy

    monkeypatch.setitem(registry.REGISTRY, "quarters", toy.HOME)
    return "quarters"
