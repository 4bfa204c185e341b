"""The real client, against a stand-in for the hub on this machine."""

import hashlib
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from unittest.mock import Mock

import numpy as np
import pytest
from huggingface_hub import constants

from bagofcolors.semantic import cache
from bagofcolors.semantic.cache import choose
from bagofcolors.semantic.source import ModelError, ModelSource, checksums, digest_of

NAME, COMMIT = "someone/tiny", "c0ffee" * 6 + "c0de"


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        name, _, rest = self.path[1:].partition("/resolve/")
        revision, _, file = rest.partition("/")
        self.server.asked.append((self.command, revision, file))
        path = self.server.folder / file
        missing = "RepoNotFound" if name != NAME else None if path.is_file() else "EntryNotFound"
        body = b"" if missing else path.read_bytes()
        self.send_response(404 if missing else 200)
        self.send_header("X-Error-Code", missing or "")
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("ETag", f'"{hashlib.sha256(body).hexdigest()}"')
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        return body[:-4] + bytes(4) if file == self.server.garbled else body

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tiny, tmp_path, monkeypatch):
    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.folder, server.asked, server.garbled = tiny, [], None
    address = f"http://127.0.0.1:{server.server_port}"
    monkeypatch.setattr(constants, "ENDPOINT", address)
    monkeypatch.setattr(
        constants, "HUGGINGFACE_CO_URL_TEMPLATE", address + "/{repo_id}/resolve/{revision}/{filename}"
    )
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
    monkeypatch.setattr(cache, "DEFAULT", ModelSource(NAME, COMMIT, digest_of(checksums(tiny))))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    server.stop = lambda: (server.shutdown(), server.server_close())
    yield server
    server.stop()


@pytest.fixture(params=["pinned", "named"])
def choice(request, hub, monkeypatch):
    if request.param == "named":
        monkeypatch.setattr(cache, "DEFAULT", ModelSource("someone/else", COMMIT, "0"))
        return NAME
    return None


def test_the_size_is_said_first_and_progress_follows(hub, choice, tiny, caplog):
    (tiny / "modeling.py").write_text("raise SystemExit")
    steps = []
    source = choose(choice, lambda stage, *_: steps.append((stage, caplog.text)))
    assert source == (NAME, COMMIT, digest_of(checksums(tiny)))
    assert steps[0][0].startswith("Downloading") and f"{NAME}, 1 MB" in steps[0][1]
    assert steps[-1][0].startswith("Preparing")
    assert {revision for method, revision, _ in hub.asked if method == "GET"} == {COMMIT}
    assert "modeling.py" not in {file for *_, file in hub.asked}


def test_either_cache_is_enough_to_work_offline(hub, choice, models, tmp_path):
    source = choose(choice)
    hub.stop()
    shutil.rmtree(cache.prepared(source, []))
    assert choose(choice) == source
    shutil.rmtree(tmp_path / "hub")
    assert choose(choice) == source


def test_no_network_gets_one_sentence(hub, choice):
    hub.stop()
    with pytest.raises(ModelError, match=r"^The model someone/tiny cannot be downloaded; check the network"):
        choose(choice)


def test_a_damaged_download_is_refused_and_then_fetched_anew(hub, choice, models):
    hub.garbled = "model.safetensors"
    with pytest.raises(ModelError, match="download of someone/tiny is damaged"):
        choose(choice)
    assert not any(path.is_dir() for path in models.iterdir())
    hub.garbled = None
    assert choose(choice).revision == COMMIT


def test_a_blob_that_is_shared_under_its_xet_hash_is_sound(hub, choice, tmp_path):
    source = choose(choice)
    hub.stop()
    blob = next((tmp_path / "hub").glob("*/snapshots/*/model.safetensors")).resolve()
    blob.symlink_to(shared := blob.rename(tmp_path / ("ab" * 32)))
    shutil.rmtree(prepared := cache.prepared(source, []))
    assert choose(choice) == source
    shared.write_bytes(shared.read_bytes()[:-4] + bytes(4))
    shutil.rmtree(prepared)
    with pytest.raises(ModelError, match="damaged in the cache"):
        choose(choice)


@pytest.mark.parametrize("xet", [False, True])
def test_progress_counts_each_byte_once(hub, tiny, monkeypatch, xet):
    """With Xet, the client's own reporter is told of bytes that arrive, and a little later are written."""

    def xet_get(url, file, *, expected_size, tqdm_class, **_):
        bars = {"reconstruction_desc": "", "total": expected_size, "log_level": 0, "tqdm_class": tqdm_class}
        with reporting.XetDownloadProgressReporter(**bars) as reporter:
            for arrived, written in (0.5, 0), (0.9, 0.5), (0.9, 1):
                report = Mock(total_bytes=expected_size, total_bytes_completed=int(written * expected_size))
                report.total_transfer_bytes_completed = int(arrived * expected_size)
                report.total_bytes_completion_rate = report.total_transfer_bytes_completion_rate = None
                reporter.update_progress(report)
        file.write((tiny / url.rpartition("/")[2]).read_bytes())

    if xet:
        reporting = pytest.importorskip("huggingface_hub.utils._xet_progress_reporting")
        monkeypatch.setattr("huggingface_hub.file_download.http_get", xet_get)
    monkeypatch.setattr("bagofcolors.semantic.hub._megabytes", int)
    steps = []
    choose(None, lambda stage, *counts: stage.startswith("Downloading") and steps.append(counts))
    done, (size,) = [done for done, _ in steps], {total for _, total in steps}
    assert size == sum((tiny / name).stat().st_size for name in checksums(tiny))
    assert done == sorted(done) and done[-1] == size
    weights = (tiny / "model.safetensors").stat().st_size
    assert not xet or 0.39 * weights < max(np.diff([0, *done])) < 0.51 * weights
    assert not xet or sum(step > 0.09 * weights for step in np.diff([0, *done])) >= 3


def test_an_unknown_name_gets_one_sentence(hub):
    with pytest.raises(ModelError, match="no folder someone/missing, and no such model"):
        choose("someone/missing")


def test_another_architecture_is_refused_before_its_weights_are_fetched(hub, choice, tiny):
    (tiny / "config.json").write_text('{"model_type": "clip"}')
    with pytest.raises(ModelError, match="its type is 'clip'"):
        choose(choice)
    assert {file for *_, file in hub.asked} == {"config.json"}
