"""The routes through which duplicates are decided about and moved."""

import json
import os
import shutil
import sys
import threading

import pytest

from tests.drawn import scene
from tests.server.collection import name, settled

CHANGES = ["/api/review", "/api/clean", "/api/clean/undo"]


@pytest.fixture
def owner(untidy, serve, tmp_path):
    client = serve(untidy, writable=True, token="sesame", set_aside=tmp_path / "spare")
    client.headers["Authorization"] = "Bearer sesame"
    return client


def groups(client):
    client.post("/api/duplicates")
    return [group["members"] for group in settled(client).json()["groups"]]


def files(folder):
    return sorted(path.name for path in folder.rglob("*.png"))


@pytest.mark.parametrize(
    ("options", "paths", "remedy"),
    [
        ({"token": "sesame"}, CHANGES, "--writable"),
        ({"writable": True}, CHANGES, "BOC_TOKEN"),
        ({"token": "sesame", "writable": True, "set_aside": None}, CHANGES[1:], "--set-aside"),
    ],
)
def test_only_a_writable_server_with_its_token_changes_anything(
    untidy, serve, tmp_path, options, paths, remedy
):
    client = serve(untidy, **{"set_aside": tmp_path / "spare"} | options)
    for path in paths:
        response = client.post(path, json={}, headers={"Authorization": "Bearer sesame"})
        assert (response.status_code, remedy in response.json()["error"]) == (403, True)
    assert len(files(tmp_path / "untidy")) == 5


def test_choices_are_remembered_and_obeyed_by_the_command(owner, untidy, boc):
    def plan():
        return sorted(map(name, boc("clean", "--db", untidy.path, "--json").records))

    pair, trio = sorted(groups(owner), key=len)
    assert plan() == ["40 copy.png", "41 copy 2.png", "41 copy.png"]
    assert owner.post("/api/review", json={"members": pair, "keep": pair[1]}).json() == {"ok": True}
    assert owner.get("/api/duplicates").json()["state"] == "idle"
    owner.post("/api/review", json={"members": trio, "not_copy": trio[2]})
    assert plan() == sorted(["40.png", name(trio[1])])
    listed = owner.get("/api/choices").json()["choices"]
    assert {one["path"]: one["choice"] for one in listed} == {
        pair[1]["path"]: "keep",
        trio[2]["path"]: "not_copy",
    }
    owner.post("/api/review", json={"forget": True})
    assert sorted(groups(owner), key=len) == [pair, trio]


def test_files_are_moved_aside_and_back(owner, tmp_path):
    kept, spare = min(groups(owner), key=len)
    outcome = owner.post("/api/clean", json={"only": [kept["path"], spare["path"]]}).json()
    assert [move["path"] for move in outcome["moves"]] == [spare["path"]]
    assert [notice["path"] for notice in outcome["skipped"]] == [kept["path"]]
    assert files(tmp_path / "spare") == ["40 copy.png"]
    assert owner.get("/api/clean").json()["moves"] == outcome["moves"]
    assert len(owner.post("/api/clean", json={}).json()["moves"]) == 2
    assert (files(tmp_path / "untidy"), groups(owner)) == (["40.png", "41.png"], [])
    assert len(owner.post("/api/clean/undo", json={}).json()["moves"]) == 3
    assert sorted(map(len, groups(owner))) == [2, 3]


def test_any_member_but_the_last_may_be_marked_spare(owner):
    first, second = pair = min(groups(owner), key=len)
    assert owner.post("/api/review", json={"members": pair, "spare": first}).status_code == 200
    assert [
        move["path"] for move in owner.post("/api/clean/plan", json={}).json()["moves"] if "40" in name(move)
    ] == [first["path"]]
    refused = owner.post("/api/review", json={"members": pair, "spare": second})
    assert (refused.status_code, "last file" in refused.json()["error"]) == (400, True)


def test_with_nothing_set_aside_nothing_is_listed_or_brought_back(owner):
    assert owner.get("/api/clean").json()["moves"] == []
    assert owner.post("/api/clean/undo", json={}).json()["moves"] == []


def test_a_folder_is_offered_planned_and_emptied(owner, untidy, boc, tmp_path):
    untidy.add(backup := shutil.copytree(tmp_path / "untidy", tmp_path / "backup"))
    owner.post("/api/duplicates?folders=true")
    (held,) = settled(owner, "?folders=true").json()["folders"]
    (printed,) = boc("duplicates", "--folders", "--db", untidy.path, "--json").records
    assert all(held[key] == printed[key] for key in ("path", "files", "bytes", "held", "holders"))
    plan = owner.post("/api/clean/plan", json={"folders": [str(backup)]}).json()["moves"]
    assert (len(plan), len(files(backup))) == (5, 5)
    assert owner.post("/api/clean", json={"folders": []}).status_code == 400
    moved = owner.post("/api/clean", json={"folders": [str(backup)]}).json()["moves"]
    assert [move["path"] for move in moved] == [move["path"] for move in plan]
    assert (backup.exists(), len(files(tmp_path / "untidy"))) == (False, 5)


def test_no_request_chooses_the_folder_and_no_slip_moves_everything(owner, tmp_path):
    elsewhere = str(tmp_path / "elsewhere")
    assert owner.post("/api/clean", params={"to": elsewhere}, json={}).status_code == 400
    for body in ({"to": elsewhere}, {"onyl": []}, {"only": "a"}, {"only": [1]}, {"only": ["\0"]}, [], None):
        assert owner.post("/api/clean", json=body).status_code == 400
    assert owner.post("/api/clean", json={"only": []}).json()["moves"] == []
    assert len(files(tmp_path / "untidy")) == 5


def test_a_choice_names_indexed_images(owner):
    pair = min(groups(owner), key=len)
    stranger = pair[1] | {"path": pair[1]["path"] + ".png"}
    assert owner.post("/api/review", json={"members": pair, "keep": stranger}).status_code == 404
    for body in ({}, {"members": pair}, {"members": "all"}, {"members": pair, "keep": 1}, {"forget": "no"}):
        assert owner.post("/api/review", json=body).status_code == 400


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_name_that_is_not_utf8_can_be_moved(owner, untidy, tmp_path):
    names = (tmp_path / "untidy" / os.fsdecode(name) for name in (b"caf\xe9.png", b"caf\xe9 copy.png"))
    for path in names:
        scene(42).save(path)
    untidy.add()
    assert len(owner.post("/api/clean", content=json.dumps({"only": [str(path)]})).json()["moves"]) == 1
    assert not path.exists()


def test_a_run_that_began_before_a_choice_is_not_reported(owner, untidy, monkeypatch):
    pair, find, found, finish = (
        min(groups(owner), key=len),
        untidy.duplicates,
        threading.Event(),
        threading.Event(),
    )

    def slowly(**options):
        result = find(**options)
        if not found.is_set():
            found.set()
            finish.wait(20)
        return result

    monkeypatch.setattr(untidy, "duplicates", slowly)
    owner.post("/api/duplicates")
    found.wait(20)
    owner.post("/api/review", json={"members": pair, "not_copy": pair[1]})
    finish.set()
    assert list(map(len, groups(owner))) == [3]
