import filelock
import pytest

from bagofcolors.store import locks
from tests.drawn import save_scenes, scene
from tests.server.collection import dated, png


@pytest.fixture
def shop(serve, empty):
    return serve(empty, writable=True)


def test_nothing_is_written_without_the_flag(client):
    for response in (client.put("/api/images/a", content=png(scene(0))), client.delete("/api/images/a")):
        assert response.status_code == 403
        assert "--writable" in response.json()["error"]


def test_put_replace_and_delete(shop, empty):
    address, first, second = "/api/images/shirts/größe 4", png(scene(20)), png(scene(21))
    assert shop.put(address, content=first).status_code == 201
    assert shop.put(address, content=first).status_code == 200
    item = shop.put(address, content=second).json()
    assert [item] == [vars(stored) for stored in empty.items()]
    (hit,) = shop.post("/api/search", content=second).json()["hits"]
    assert (hit["id"], hit["path"], hit["verified"]) == ("shirts/größe 4", None, True)
    assert shop.get(f"/api/thumbnails/{item['key']}").status_code == 200
    assert shop.delete(address).json() == {"removed": 1}
    assert shop.delete(address).status_code == 404
    assert shop.get(f"/api/thumbnails/{item['key']}").status_code == 404


def test_different_ids_stay_different(shop, empty):
    image = png(scene(20))
    for address in ("caf%E9", "caf%E8"):
        response = shop.put(f"/api/images/{address}", content=image)
        assert (response.status_code, "UTF-8" in response.json()["error"]) == (400, True)
    for address in ("a", "a%0A", "a%0Ab", "%0A"):
        assert shop.put(f"/api/images/{address}", content=image).status_code == 201
    assert shop.delete("/api/images/a%0A").json() == {"removed": 1}
    assert {item.id for item in empty.items()} == {"a", "a\nb", "\n"}


def test_metadata_is_given_with_an_image_and_changed_without_it(shop, empty):
    image = dated(scene(20), "2019:06:30 08:15:00")
    item = shop.put("/api/images/a?metadata=Code=007&metadata=note=x=y", content=image).json()
    assert (item["taken"], item["metadata"]) == ("2019-06-30T08:15:00", {"code": "007", "note": "x=y"})
    assert shop.patch("/api/images/a", json={"note": None, "stock": "yes"}).json()["updated"] == 1
    assert shop.put("/api/images/a", content=png(scene(21))).json()["metadata"] == {
        "code": "007",
        "stock": "yes",
    }
    assert shop.patch("/api/images/b", json={"stock": "yes"}).status_code == 404
    for wrong in ("[]", "{", '{"stock": ["no"]}', '{"stock": "no", "a=b": "c"}'):
        assert shop.patch("/api/images/a", content=wrong).status_code == 400
    assert shop.put("/api/images/a?metadata=k=1&metadata=k=2", content=image).status_code == 400
    assert [item.metadata for item in empty.items()] == [{"code": "007", "stock": "yes"}]


def test_an_integer_id_keeps_its_metadata(shop, empty):
    empty.add_images([(7, scene(20), {"stock": "no"}), (9, scene(21), {"size": "9"})])
    assert shop.patch("/api/images/7", json={"code": "x"}).status_code == 200
    assert shop.put("/api/images/7", content=png(scene(22))).json()["metadata"] == {
        "code": "x",
        "stock": "no",
    }
    assert shop.put("/api/images/8", content=png(scene(22))).json()["metadata"] == {}


def test_a_sheet_annotates_files(shop, empty, tmp_path):
    (photo,) = save_scenes(tmp_path / "photos", [20])
    empty.add(photo)
    outcome = shop.post("/api/annotate", content=f"Path;Album\n{photo};Lisbon\nother.png;Rome\n").json()
    assert (outcome["updated"], [row["path"] for row in outcome["unmatched"]]) == (1, ["other.png"])
    assert shop.post("/api/annotate", content=str(photo)).status_code == 400
    assert shop.get("/api/fields").json() == {"fields": {"album": {"Lisbon": 1}}}


def test_a_bad_image_leaves_the_old_one(shop, empty):
    key = shop.put("/api/images/a", content=png(scene(20))).json()["key"]
    assert shop.put("/api/images/a", content=b"words").status_code == 415
    assert [item.key for item in empty.items()] == [key]


def test_the_librarys_integer_ids_are_reached(shop, empty):
    empty.add_images({1: scene(20), 2: scene(21)})
    assert shop.delete("/api/images/01").status_code == 404
    assert shop.delete("/api/images/1").status_code == 200
    assert shop.put("/api/images/2", content=png(scene(22))).status_code == 200
    assert [item.id for item in empty.items()] == ["2"]


def test_an_id_is_never_taken_for_a_path(shop, empty, tmp_path):
    (photo,) = save_scenes(tmp_path / "photos", [20])
    empty.add(photo)
    assert shop.delete(f"/api/images/{photo}").status_code == 404
    assert shop.put(f"/api/images/{photo}", content=png(scene(21))).status_code == 201
    assert photo.read_bytes() == png(scene(20))
    assert [item.path for item in empty.items()] == [str(photo), None]


def test_another_writer_means_try_again(shop, empty, monkeypatch):
    monkeypatch.setattr(locks, "WRITER_PATIENCE", 0.05)
    with filelock.FileLock(empty.path / "writer.lock"):
        response = shop.put("/api/images/a", content=png(scene(20)))
        assert (response.status_code, response.headers["retry-after"]) == (503, "1")
        assert shop.get("/api/search?colors=red").status_code == 200
