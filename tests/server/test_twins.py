"""Words, filters, groups, pages and neighbours give through the API what they give in the library."""

import json
import os
import threading

import pytest

from bagofcolors import DamagedError
from bagofcolors.server import neighbors
from tests.drawn import save_scenes, scene
from tests.server.collection import flag, png


def ids(response, name="hits"):
    assert response.status_code == 200, response.text
    return [image["id"] for image in response.json()[name]]


@pytest.mark.parametrize(
    "terms",
    [{"text": "a dress"}, {"text": "a dress", "colors": "red"}, {"colors": "red", "subject": True}],
    ids=str,
)
def test_words_and_colors_alone_and_with_a_picture(serve, catalogue, terms):
    client, item, upload = serve(catalogue), catalogue.items()[0], png(scene(4))
    for response, image in (
        (client.get("/api/search", params=terms), None),
        (client.get("/api/search", params=terms | {"key": item.key}), item),
        (client.post("/api/search", params=terms, content=upload), upload),
    ):
        scored = [(hit["id"], hit["score"]) for hit in response.json()["hits"]]
        assert scored == [(hit.id, hit.score) for hit in catalogue.search(image, **terms)]


@pytest.mark.filterwarnings("ignore:The text is longer")
def test_text_that_is_cut_gets_a_warning_and_none_at_all_is_refused(serve, catalogue):
    client = serve(catalogue)
    assert "cut off" in client.get("/api/search", params={"text": "a dress " * 80}).json()["warning"]
    assert list(client.get("/api/search?text=a+dress").json()) == ["hits"]
    assert client.get("/api/search?text=+").status_code == 400


def test_search_by_kind(serve, catalogue):
    item = catalogue.items()[0]
    found = serve(catalogue).get(f"/api/search?key={item.key}&method=similar").json()["hits"]
    assert [hit["score"] for hit in found] == [hit.score for hit in catalogue.search(item, method="similar")]


def test_filters_groups_and_pages(serve, catalogue):
    client = serve(catalogue)
    for route, name in (("search?colors=red", "hits"), ("images?", "images")):
        assert set(ids(client.get(f"/api/{route}&taken=2019"), name)) == {"sku-1", "sku-4", "sku-7"}
        either = f"/api/{route}&where=product=a&where=product=c&where=stock=yes"
        assert set(ids(client.get(either), name)) == {"sku-1", "sku-7"}
    grouped = client.get("/api/search?colors=red&group_by=product").json()["hits"]
    assert sorted(hit["metadata"]["product"] for hit in grouped) == ["a", "b", "c"]
    pages = [ids(client.get(f"/api/search?colors=red&k=4&offset={offset}")) for offset in (0, 4, 8)]
    assert [one for page in pages for one in page] == ids(client.get("/api/search?colors=red"))


def test_several_periods_or_folders_mean_either(serve, catalogue, empty, tmp_path):
    for seed, folder in enumerate("abc"):
        save_scenes(tmp_path / "photos" / folder, [seed])
    empty.add(tmp_path / "photos")
    dated, filed = serve(catalogue), serve(empty)
    under = [str(tmp_path / "photos" / folder) for folder in "ac"]
    for route, terms, name in (("search", {"colors": "red"}, "hits"), ("images", {}, "images")):
        found = ids(dated.get(f"/api/{route}", params=terms | {"taken": ["2018", "2020-06-12"]}), name)
        assert set(found) == {"sku-0", "sku-2", "sku-3", "sku-6"}
        found = filed.get(f"/api/{route}", params=terms | {"under": under}).json()[name]
        assert sorted(os.path.dirname(image["path"]) for image in found) == under
        mistyped = filed.get(f"/api/{route}", params=terms | {"under": f"{under[0]}x"})
        assert (mistyped.status_code, "There is no folder" in mistyped.json()["error"]) == (400, True)


def test_a_cursor_holds_while_images_come_and_go(serve, empty):
    image = flag("red", "navy")
    empty.add_images((name, image) for name in (2, 4, "b\n", "d", "é"))
    client = serve(empty)
    first = client.get("/api/images?limit=2")
    empty.remove(ids=[2, 4])
    empty.add_images({1: image})
    second = client.get("/api/images", params={"limit": 2, "after": first.json()["next"]})
    last = client.get("/api/images", params={"limit": 2, "after": second.json()["next"]})
    assert [ids(page, "images") for page in (first, second, last)] == [[2, 4], ["b\n", "d"], ["é"]]
    assert last.json()["next"] is None


def test_neighbors_are_those_that_the_command_prints(client, index, boc, monkeypatch):
    monkeypatch.setattr(neighbors, "CHUNK", 3)
    pairs = [json.loads(line) for line in client.get("/api/neighbors?k=2").text.splitlines()]
    assert len(pairs) > 3
    assert pairs == boc("neighbors", "-k", 2, "--db", index.path, "--json").records


def test_neighbors_come_as_they_are_found_and_a_failure_is_not_silent(serve, empty, monkeypatch):
    go_on = threading.Event()

    def pairs(k):
        yield from [{"score": 1}] * (k - 1)
        go_on.wait(20)
        raise DamagedError("A segment is damaged.")

    monkeypatch.setattr(neighbors, "CHUNK", 1)
    monkeypatch.setattr(empty, "neighbors", pairs)
    client = serve(empty)
    with client.stream("GET", "/api/neighbors?k=2") as response:
        lines = map(json.loads, response.iter_lines())
        assert next(lines) == {"score": 1}
        assert client.get("/api/neighbors").status_code == 503
        go_on.set()
        assert list(lines) == [{"error": "A segment is damaged."}]
    assert client.get("/api/neighbors?k=1").status_code == 500


def test_neighbors_stop_when_the_caller_leaves(serve, empty, monkeypatch):
    ended = threading.Event()

    def pairs(_k):
        try:
            while True:
                yield {}
        finally:
            ended.set()

    monkeypatch.setattr(empty, "neighbors", pairs)
    with serve(empty).stream("GET", "/api/neighbors") as response:
        next(response.iter_lines())
    assert ended.wait(20)
