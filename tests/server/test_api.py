import io
import os
import shutil
import subprocess
import sys
import threading

import numpy as np
import pytest
from PIL import Image

from bagofcolors import DamagedError, Index
from tests.drawn import save_scenes, scene
from tests.server.collection import SIZE, flag, key_of, name, png, settled, two_scenes


def hits(response):
    assert response.status_code == 200, response.text
    return response.json()["hits"]


def test_health_and_info(client, index, boc):
    assert client.get("/api/health").json() == {"ok": True}
    assert [client.get("/api/info").json()] == boc("info", "--db", index.path, "--json").records


def test_an_upload_gets_the_hits_that_the_command_prints(client, index, boc, tmp_path):
    scene(3, SIZE).crop((100, 60, 400, 300)).save(crop := tmp_path / "crop.png")
    found = hits(client.post("/api/search?k=3", content=crop.read_bytes()))
    assert found == boc("search", crop, "-k", 3, "--db", index.path, "--json").records[0]["hits"]
    assert (name(found[0]), found[0]["verified"]) == ("3.png", True)


@pytest.mark.parametrize(("region", "expected"), [("0,0,480,360", "1.png"), ("480,0,999,360", "2.png")])
def test_a_region_of_an_upload(client, region, expected):
    found = hits(client.post("/api/search", params={"region": region}, content=png(two_scenes())))
    assert [name(hit) for hit in found if hit["verified"]] == [expected]


def test_search_by_an_indexed_image(client, index):
    key = key_of(index, "5.png")
    assert [name(hit) for hit in hits(client.get(f"/api/search?key={key}&k=2"))] == ["5.png", "5 small.jpg"]
    found = hits(client.get(f"/api/search?key={key_of(index, '2.png')}&region=100,50,300,250"))
    assert found[0]["corners"][0] == pytest.approx([100, 50], abs=8)


@pytest.mark.parametrize("subject", [False, True])
def test_search_by_colors(client, index, subject):
    term = {"colors": "navy:80,#d1302f:20", "subject": subject, "palettes": True}
    found = hits(client.get("/api/search", params=term))
    expected = index.search_colors(term["colors"], subject=subject)
    assert [(hit["path"], hit["score"]) for hit in found] == [(hit.path, hit.score) for hit in expected]
    assert (name(found[0]) == "mostly navy.png") != subject  # its red is at the edge, and so is backdrop
    assert all(hit["colors"] for hit in found)


def test_colors_count_beside_an_upload(client):
    image = png(flag("#8b8b8b", "#8b8b8b"))
    for color in ("red", "navy"):
        found = hits(client.post("/api/search", params={"colors": color}, content=image))
        assert name(found[0]) == f"mostly {color}.png"


def test_palettes(client, index):
    uploaded = client.post("/api/palette", content=png(flag("#d1302f", "#1f2a4c"))).json()["colors"]
    stored = client.get(f"/api/palette?key={key_of(index, 'mostly red.png')}").json()["colors"]
    assert [color["hex"] for color in uploaded] == ["#d1302f", "#1f2a4c"]
    assert [color["share"] for color in stored] == pytest.approx([0.8, 0.2], abs=0.02)


def test_listing(client, index):
    listed = client.get("/api/images?offset=2&limit=3").json()["images"]
    assert listed == [vars(item) for item in index.items()[2:5]]
    assert len(client.get(f"/api/images?key={key_of(index, '4.png')}").json()["images"]) == 2


def test_thumbnails(client, index):
    response = client.get(f"/api/thumbnails/{key_of(index, '0.png')}")
    assert response.headers["content-type"] == "image/jpeg"
    assert Image.open(io.BytesIO(response.content)).size == SIZE


def test_duplicates_are_those_that_the_command_prints(client, index, boc):
    assert client.post("/api/duplicates").status_code == 202
    groups = settled(client).json()["groups"]
    assert groups == boc("duplicates", "--db", index.path, "--json").records
    assert [group["kind"] for group in groups] == ["identical", "edited"]


def test_duplicates_run_once_at_a_time_with_progress_and_report_failure(serve, empty, monkeypatch):
    runs, begun, finish = [], threading.Event(), threading.Event()

    def duplicates(similar, progress):
        runs.append(progress("Comparing", 3, 10))
        begun.set()
        finish.wait(10)
        raise DamagedError("A segment is damaged.")

    monkeypatch.setattr(empty, "duplicates", duplicates)
    client = serve(empty)
    assert client.get("/api/duplicates").json()["state"] == "idle"
    client.post("/api/duplicates")
    client.post("/api/duplicates")
    begun.wait(10)
    assert client.get("/api/duplicates").json()["progress"] == {"name": "Comparing", "done": 3, "total": 10}
    finish.set()
    assert settled(client).json() == {"error": "A segment is damaged."}
    assert len(runs) == 1


def test_what_another_process_commits_is_seen_at_once(serve, empty, tmp_path):
    client, (photo,) = serve(empty), save_scenes(tmp_path / "new", [20])
    assert hits(client.post("/api/search", content=photo.read_bytes())) == []
    subprocess.run([sys.executable, "-m", "bagofcolors", "index", photo, "--db", empty.path], check=True)
    assert hits(client.post("/api/search", content=photo.read_bytes()))[0]["path"] == str(photo)


def test_offline_photos(serve, empty, tmp_path):
    save_scenes(tmp_path / "drive", [20, 21])
    empty.add(tmp_path / "drive")
    client, (seen, unseen) = serve(empty), (item.key for item in empty.items())
    before = client.get(f"/api/thumbnails/{seen}").content
    shutil.rmtree(tmp_path / "drive")
    empty.add()
    assert client.get(f"/api/thumbnails/{seen}?large=true").content == before
    preview = Image.open(io.BytesIO(client.get(f"/api/thumbnails/{unseen}").content))
    assert np.allclose(preview.resize((4, 3)), scene(21).resize((4, 3)), atol=12)
    assert hits(client.get(f"/api/search?key={unseen}"))[0]["online"] is False
    assert client.get(f"/api/search?key={unseen}&region=0,0,99,99").status_code == 409


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_name_that_is_not_utf8(serve, empty, tmp_path):
    (path := tmp_path / os.fsdecode(b"caf\xe9.png")).write_bytes(png(scene(20)))
    empty.add(path)
    assert serve(empty).get("/api/images").json()["images"][0]["path"] == str(path)


def test_a_color_only_index(serve, photos, tmp_path):
    with Index.open(tmp_path / "colors.boc", create=True, features="color") as index:
        index.add(photos)
        client, image = serve(index), (photos / "1.png").read_bytes()
        assert name(hits(client.post("/api/search", content=image))[0]) == "1.png"
        assert client.post("/api/search?method=local", content=image).status_code == 400


@pytest.mark.parametrize(
    ("query", "status", "cause"),
    [
        ("search", 400, "Give `key`"),
        ("search?key=KEY&subject=true", 400, "`subject` goes with"),
        ("search?text=a+dog", 400, "boc index --semantic"),
        ("search?key=KEY&method=similar", 400, "boc index --semantic"),
        ("search?colors=red&taken=yesterday", 400, "2019-06"),
        ("search?colors=red&where=stock", 400, "KEY=VALUE"),
        ("search?colors=red&where=a%3Dcaf%E9", 400, "UTF-8"),
        ("search?colors=red&offset=-1", 400, "`offset`"),
        ("images?after=nonsense", 400, "`after`"),
        ("images?after=W251bGwsIG51bGxd", 400, "`after`"),
        ("search?colors=red&region=0,0,9,9", 400, "Give `key`"),
        ("search?colors=bleu", 400, "did you mean"),
        ("search?colors=red&k=0", 400, "`k`"),
        ("search?colors=red&k=100000", 400, "`k`"),
        ("search?key=KEY&method=best", 400, "`method`"),
        ("search?key=KEY&region=1,2", 400, "four numbers"),
        ("search?key=KEY&region=900,0,9,9", 400, "480×360"),
        ("search?key=KEY&region=nan,0,9,9", 400, "480×360"),
        (f"search?key={'0' * 32}", 404, "that key"),
        (f"images?offset={10**30}", 400, "`offset`"),
        ("palette", 400, "`key`"),
        ("nothing", 404, "Not Found"),
    ],
)
def test_mistakes_are_explained(client, index, query, status, cause):
    response = client.get("/api/" + query.replace("KEY", key_of(index, "0.png")))
    assert response.status_code == status
    assert cause in response.json()["error"]


def test_no_parameter_is_ignored(client):
    for path, methods in client.get("/openapi.json").json()["paths"].items():
        for method in methods:
            response = client.request(method, f"{path}?colour=red")
            assert (response.status_code, "'colour'" in response.json()["error"]) == (400, True), path
    assert "give it once" in client.get("/api/search?colors=red&colors=navy").json()["error"]


def test_openapi_and_the_manual_cover_every_route(client, pytestconfig):
    schema = client.get("/openapi.json").json()
    manual = (pytestconfig.rootpath / "docs" / "server.md").read_text("utf-8")
    routes = [f"{method.upper()} {path}" for path, methods in schema["paths"].items() for method in methods]
    assert len(routes) == 23
    assert [route for route in routes if route not in manual] == []
    hit = hits(client.get("/api/search?colors=red&palettes=true"))[0]
    assert set(schema["components"]["schemas"]["ListedHit"]["properties"]) == set(hit)
