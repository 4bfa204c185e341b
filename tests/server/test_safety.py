import gc
import socket
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, contextmanager
from urllib.parse import quote

import pytest

from bagofcolors.files.identity import content_digest
from bagofcolors.server import connections, limits, service
from tests.drawn import save_scenes, scene
from tests.server.collection import png

BEARER = {"Authorization": "Bearer sesame"}
UPLOADS = [
    ("POST", "/api/search"),
    ("POST", "/api/palette"),
    ("POST", "/page/preview"),
    ("PUT", "/api/images/a"),
]


@pytest.fixture
def shop(serve, empty):
    return serve(empty, writable=True)


@contextmanager
def unfinished(client, header, body=b"", method="POST", path="/api/search"):
    """Send the start of an upload and no more. Yields a function that waits for the status."""
    with socket.create_connection((client.base_url.host, client.base_url.port), 10) as connection:
        connection.sendall(f"{method} {path} HTTP/1.1\r\nHost: localhost\r\n{header}\r\n\r\n".encode() + body)
        yield lambda: int(connection.recv(12).split()[1])


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST:80", "127.0.0.1:8256", "[::1]:8256"])
def test_loopback_hosts_are_served(client, host):
    assert client.get("/api/info", headers={"Host": host}).status_code == 200


@pytest.mark.parametrize(
    "host", ["other.example", "localhost.example", "127.0.0.1.example", "a@localhost", ""]
)
def test_other_hosts_are_not(client, host):
    for path in ("/", "/api/info"):
        assert client.get(path, headers={"Host": host}).status_code == 400


def test_other_origins_may_not_write_or_post(shop, empty):
    for origin in ("https://other.example", "null", "http://127.0.0.1:1"):
        for method, path in [*UPLOADS, ("DELETE", "/api/images/a"), ("POST", "/api/duplicates")]:
            response = shop.request(method, path, content=b"x", headers={"Origin": origin})
            assert response.status_code == 403
            assert "access-control-allow-origin" not in response.headers
    own = {"Origin": str(shop.base_url).rstrip("/")}
    assert shop.put("/api/images/a", content=png(scene(0)), headers=own).status_code == 201


def test_a_token_guards_everything_but_health_and_the_page_itself(serve, empty):
    client = serve(empty, token="sesame", writable=True)
    paths = client.get("/openapi.json", headers=BEARER).json()["paths"]
    routes = [(method, path) for path in paths for method in paths[path] if path != "/api/health"]
    for method, path in [
        *routes,
        ("get", "/openapi.json"),
        *(("post", f"/page/{name}") for name in ("preview", "sign-in")),
        *(("get", f"/page/{name}") for name in ("setup", "colors", "compare", "crop/0")),
    ]:
        for headers in ({}, {"Authorization": "Bearer sesam"}, {"Authorization": "Bearer é".encode()}):
            assert client.request(method, path, headers=headers).status_code == 401
    for path in ("/", "/static/main.js", "/api/health"):
        assert client.get(path).status_code == 200
    assert client.get("/api/info", headers=BEARER | {"Host": "photos.example"}).status_code == 200


def test_the_pages_cookie_reads_but_does_not_write(serve, empty):
    client = serve(empty, token="sesame", writable=True)
    cookie = client.post("/page/sign-in", headers=BEARER).headers["set-cookie"]
    assert "sesame" not in cookie
    assert {"HttpOnly", "SameSite=strict"} <= set(cookie.split("; "))
    assert client.get("/api/info").status_code == 200
    writes = [(method, "/api/images/a") for method in ("PUT", "PATCH", "DELETE")]
    writes += [("POST", f"/api/{name}") for name in ("annotate", "review", "clean", "clean/undo")]
    assert {client.request(*write).status_code for write in writes} == {401}


def test_signing_out_ends_the_cookie_and_the_pass_and_nothing_is_cached(serve, index):
    client, key = serve(index, token="sesame", writable=True), index.items()[0].key

    def statuses(cookie, secret):
        client.cookies.clear()
        write = {"Cookie": cookie, "Authorization": f"Bearer {secret}"}
        return [
            client.get(f"/api/thumbnails/{key}", headers={"Cookie": cookie}).status_code,
            client.delete("/api/images/none", headers=write).status_code,
        ]

    def sign_in():
        client.cookies.clear()
        response = client.post("/page/sign-in", headers=BEARER)
        return response.headers["set-cookie"].partition(";")[0], response.json()["pass"]

    mine, other = sign_in(), sign_in()
    assert client.get(f"/api/thumbnails/{key}").headers["cache-control"] == "no-store"
    assert statuses(*mine) == [200, 404]
    assert statuses(mine[0], other[1]) == [200, 401]
    client.post("/page/sign-out", headers={"Cookie": mine[0]})
    assert statuses(*mine) == [401, 401]
    assert statuses(*other) == [200, 404]


def test_no_request_learns_of_folders_outside_the_index(client, photos, tmp_path):
    for folder in (tmp_path, tmp_path / "absent", photos / "..", f"{photos}-2", "photos"):
        for response in (
            client.get("/api/images", params={"under": str(folder)}),
            client.get("/api/search", params={"under": str(folder), "colors": "red"}),
            client.post("/api/clean/plan", json={"folders": [str(folder)]}),
            client.post("/api/clean/plan", json={"prefer": [str(folder)]}),
        ):
            assert (response.status_code, "none of the indexed" in response.json()["error"]) == (400, True)


def test_only_indexed_images_are_served(client, index, photos, tmp_path):
    (private,) = save_scenes(tmp_path, [30])
    for text in (content_digest(private).hex(), str(private), str(photos / "0.png"), "../app.py", "\0"):
        for start in (
            "/api/thumbnails/",
            "/api/videos/",
            "/api/search?key=",
            "/api/palette?key=",
            "/static/",
        ):
            assert client.get(start + quote(text, safe="")).status_code == 404
        for address in ("/page/crop/{}?region=0,0,9,9&area=9", "/page/compare?first={0}&second={0}"):
            assert client.get(address.format(quote(text, safe=""))).status_code == 404
    assert client.post("/api/search", content=str(private)).status_code == 415


def test_no_url_is_fetched(shop):
    with socket.create_server(("127.0.0.1", 0)) as bystander:
        url = f"http://127.0.0.1:{bystander.getsockname()[1]}/photo.png"
        assert shop.get("/api/search", params={"key": url}).status_code == 404
        for method, path in UPLOADS:
            assert shop.request(method, path, content=url).status_code == 415
            assert shop.request(method, path, params={"url": url}).status_code in (400, 415)
        bystander.setblocking(False)
        with pytest.raises(BlockingIOError):
            bystander.accept()


def test_a_large_upload_is_refused_before_it_is_sent(shop):
    for method, path in UPLOADS:
        with unfinished(shop, f"Content-Length: {limits.UPLOAD_BYTES + 1}", b"", method, path) as status:
            assert status() == 413


def test_an_upload_of_unknown_length_is_cut_off(client, monkeypatch):
    monkeypatch.setattr(limits, "UPLOAD_BYTES", 1000)
    with unfinished(client, "Transfer-Encoding: chunked", b"1000\r\n" + bytes(2000)) as status:
        assert status() == 413


def test_a_stalled_upload_is_dropped(client, monkeypatch):
    monkeypatch.setattr(limits, "UPLOAD_SECONDS", 0.1)
    with unfinished(client, "Content-Length: 100") as status:
        assert status() == 408


@pytest.mark.parametrize(
    "sent",
    [b"", b"GET /api/he", b"POST /api/search HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n"],
    ids=["nothing", "half a header", "no body"],
)
def test_silent_connections_give_way_but_one_being_served_does_not(serve, empty, monkeypatch, sent):
    begun, release = threading.Event(), threading.Event()
    monkeypatch.setattr(connections, "CONNECTIONS", 20)
    monkeypatch.setattr(empty, "info", lambda: (begun.set(), release.wait(20)))
    client = serve(empty)
    with ThreadPoolExecutor(1) as pool, ExitStack() as stack:
        served = pool.submit(client.get, "/api/info")
        begun.wait(20)
        address = client.base_url.host, client.base_url.port
        silent = [stack.enter_context(socket.create_connection(address, 10)) for _ in range(15)]
        for connection in silent:
            connection.sendall(sent)
        assert client.get("/api/health", headers={"Connection": "close"}).status_code == 200
        for _ in range(30):
            stack.enter_context(socket.create_connection(address, 10))
        assert client.get("/api/health").status_code == 200
        assert {connection.recv(1) for connection in silent} == {b""}
        release.set()
        assert served.result().status_code == 200


def test_headers_have_a_time_limit_and_work_has_none(serve, empty, monkeypatch):
    release = threading.Event()
    monkeypatch.setattr(connections, "HEADER_SECONDS", 0.5)
    monkeypatch.setattr(empty, "info", lambda: release.wait(20))
    client = serve(empty)
    client.get("/api/health", headers={"Connection": "close"})
    with (
        unfinished(client, "Accept: */*", method="GET", path="/api/info") as status,
        socket.create_connection((client.base_url.host, client.base_url.port), 10) as slow,
    ):
        slow.sendall(b"GET /api/health HTTP/1.1\r\nHo")
        assert slow.recv(1) == b""
        release.set()
        assert status() == 200


def test_uploads_share_a_budget_and_give_it_back(client, monkeypatch):
    monkeypatch.setattr(limits, "ALL_UPLOADS_BYTES", 1000)
    monkeypatch.setattr(limits, "UPLOAD_SECONDS", 1)
    with (
        unfinished(client, "Content-Length: 900", bytes(600)) as first,
        unfinished(client, "Content-Length: 900", bytes(600)) as second,
    ):
        assert {first(), second()} == {408, 503}
    assert [client.post("/api/search", content=bytes(900)).status_code for _ in range(2)] == [415, 415]


def test_bad_images_are_refused_with_the_cause(shop):
    cases = [(b"", 415, "empty"), (b"words", 415, "no known picture"), (png(scene(0))[:60], 422, "PNG")]
    for method, path in UPLOADS:
        for content, status, cause in cases:
            response = shop.request(method, path, content=content)
            assert response.status_code == status
            assert cause in response.json()["error"]
    assert "--data-binary" in shop.post("/api/search", files={"image": png(scene(0))}).json()["error"]


def test_work_in_flight_is_bounded(shop, empty, monkeypatch):
    release = threading.Event()
    monkeypatch.setattr(limits, "WAITING", 2)
    monkeypatch.setattr(empty, "search", lambda *_, **__: release.wait(20) and [])
    room = service.CORES + 2
    with ThreadPoolExecutor(room + 3) as pool:
        answers = as_completed([pool.submit(shop.get, "/api/search?colors=red") for _ in range(room + 3)])
        assert [next(answers).result().status_code for _ in range(3)] == [503] * 3
        assert shop.get("/api/health").status_code == shop.get("/api/images").status_code == 200
        release.set()
        assert [answer.result().status_code for answer in answers] == [200] * room


def test_browsers_are_told_to_keep_the_page_to_itself(client):
    for path in ("/", "/api/info", "/missing"):
        headers = client.get(path).headers
        assert "default-src 'self'" in headers["content-security-policy"]
        assert headers["cross-origin-resource-policy"] == "same-origin"
        assert headers["x-content-type-options"] == "nosniff"


def test_a_refused_upload_is_freed_without_the_cycle_collector(client):
    damaged = png(scene(0))[:60] + bytes(4 << 20)
    client.post("/api/search", content=damaged)  # what it imports would count too
    gc.disable()
    tracemalloc.start()
    try:
        assert {client.post("/api/search", content=damaged).status_code for _ in range(6)} == {422}
        assert tracemalloc.get_traced_memory()[0] < 3 * len(damaged)
    finally:
        tracemalloc.stop()
        gc.enable()
