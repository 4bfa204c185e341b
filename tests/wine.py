"""The pytest plugin of `make wine`. It skips what Wine or Windows cannot set up, and changes no result."""

import os
import subprocess
import sys

import pytest

# Wine 8 cannot load pydantic-core, which the command and the server import. The rest are not installed.
UNAVAILABLE = {
    *("typer", "fastapi", "uvicorn", "httpx", "playwright"),
    *("dask", "distributed"),
    *("huggingface_hub", "ml_dtypes", "onnx", "onnxruntime", "safetensors", "sentencepiece"),
    *("faiss", "matplotlib"),
}


def pytest_configure():
    sys.meta_path.insert(0, _SkipUnavailable)


class _SkipUnavailable:
    @staticmethod
    def find_spec(name, *_):
        if name in UNAVAILABLE:
            pytest.skip(f"{name} is not available under Wine", allow_module_level=True)


@pytest.fixture(autouse=True)
def skip_without_links_or_pipes(monkeypatch, tmp_path):  # pytest itself tries a link when it makes tmp_path
    symlink = os.symlink

    def checked_symlink(target, link, *arguments, **options):
        symlink(target, link, *arguments, **options)
        if not os.path.islink(link):
            pytest.skip("Wine only pretends to make symbolic links")

    monkeypatch.setattr(os, "symlink", checked_symlink)
    monkeypatch.setattr(
        os, "mkfifo", lambda *_: pytest.skip("Windows has no named pipes among its files"), raising=False
    )


@pytest.fixture(autouse=True)
def skip_the_command_in_another_process(monkeypatch):
    class Popen(subprocess.Popen):
        def __init__(self, command, *arguments, **options):
            if list(command[1:3]) == ["-m", "bagofcolors"]:
                pytest.skip("the command cannot be loaded under Wine")
            super().__init__(command, *arguments, **options)

    monkeypatch.setattr(subprocess, "Popen", Popen)
