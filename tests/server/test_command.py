import os
import re
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack

import httpx
import pytest

from bagofcolors import BocError, Index
from bagofcolors.cli import serving
from bagofcolors.server import listening


@pytest.mark.skipif(os.name != "posix", reason="sends SIGINT")
def test_it_serves_on_loopback_until_interrupted(tmp_path):
    command = [
        sys.executable,
        "-m",
        "bagofcolors",
        "serve",
        "--port",
        "0",
        "--writable",
        "--db",
        tmp_path / "new",
    ]
    environment = os.environ | {"BOC_TOKEN": "sesame"}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as process:
        try:
            address = re.search(r"http://127\.0\.0\.1:\d+", process.stderr.readline())[0]
            with httpx.Client(base_url=address, trust_env=False, timeout=30) as client:
                assert client.get("/api/info").status_code == 401
                assert (
                    client.get("/api/info", headers={"Authorization": "Bearer sesame"}).json()["images"] == 0
                )
            process.send_signal(signal.SIGINT)
            assert process.wait(20) == 0
            assert process.stderr.read() == ""
        finally:
            process.kill()


@pytest.mark.skipif(os.name != "posix", reason="limits open files")
def test_a_burst_of_connections_does_not_use_up_the_open_files(tmp_path):
    script = (
        "from resource import *; setrlimit(RLIMIT_NOFILE, (64, getrlimit(RLIMIT_NOFILE)[1]));"
        "from bagofcolors.cli import main; main()"
    )
    command = [sys.executable, "-c", script, "serve", "--port", "0", "--writable", "--db", tmp_path / "new"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process, ExitStack() as stack:
        stack.callback(process.kill)
        port = int(re.search(r"127\.0\.0\.1:(\d+)", process.stderr.readline())[1])
        silent = [stack.enter_context(socket.create_connection(("127.0.0.1", port), 30)) for _ in range(120)]
        assert (
            httpx.get(f"http://127.0.0.1:{port}/api/images", trust_env=False, timeout=30).status_code == 200
        )
        silent[0].sendall(b"GET /api/health HTTP/1.1\r\nHost: localhost\r\n\r\n")
        assert silent[0].recv(12) == b"HTTP/1.1 200"


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "photos.example"])
@pytest.mark.parametrize("token", [[], ["--token", ""]])
def test_other_addresses_need_a_token(boc, monkeypatch, host, token):
    monkeypatch.delenv("BOC_TOKEN", raising=False)
    monkeypatch.setattr(listening, "listen", lambda *_: pytest.fail("it went on to listen"))
    result = boc("serve", "--host", host, *token)
    assert result.code == 2
    assert "token" in result.err


def test_moving_files_needs_a_writable_server_a_token_and_a_fit_folder(
    boc, index, photos, monkeypatch, tmp_path
):
    monkeypatch.delenv("BOC_TOKEN", raising=False)
    monkeypatch.setattr(listening, "server_for", lambda *_: pytest.fail("it went on to serve"))
    for flags in (["--writable"], ["--token", "sesame"]):
        result = boc("serve", "--db", index.path, "--port", 0, "--set-aside", tmp_path / "spare", *flags)
        assert (result.code, "--writable" in result.err) == (2, True)
    result = boc(
        "serve", "--db", index.path, "--port", 0, "--set-aside", photos, "--writable", "--token", "a"
    )
    assert (result.code, str(photos) in result.err) == (2, True)


def test_a_port_that_is_taken(boc, index):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = boc("serve", "--db", index.path, "--port", taken.getsockname()[1])
    assert result.code == 1
    assert "another --port" in result.err


def test_without_an_index(boc):
    result = boc("serve", "--port", 0)
    assert result.code == 1
    assert "There is no index" in result.err


def test_without_the_extra(boc, monkeypatch):
    monkeypatch.setattr(serving, "find_spec", lambda _: None)
    result = boc("serve")
    assert result.code == 1
    assert "bagofcolors[server]" in result.err


def test_the_cluster_is_passed_on(boc, monkeypatch):
    def refuse(_path, cluster, **_):
        raise BocError(f"Asked for {cluster}.")

    monkeypatch.setattr(Index, "open", refuse)
    assert "Asked for ADDRESS." in boc("serve", "--port", 0, "--cluster", "ADDRESS").err


def test_the_command_line_loads_no_server():
    script = "import sys, bagofcolors.cli; sys.exit('fastapi' in sys.modules or 'uvicorn' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)
