"""Frames of videos and pages of documents, and the videos themselves."""

import io
import shutil

import numpy as np
import pytest
from PIL import Image

from tests.drawn import scene
from tests.films import difference
from tests.server.collection import SIZE, key_of

pytestmark = pytest.mark.slow


def shows(response, seed):
    assert response.status_code == 200, response.text
    return difference(np.asarray(Image.open(io.BytesIO(response.content))), scene(seed, SIZE)) < 8


def test_a_thumbnail_is_of_the_frame_or_page_that_is_asked_for(serve, reels):
    client, film, report = serve(reels), key_of(reels, "film.webm"), key_of(reels, "report.pdf")
    for _ in ("read", "cached"):
        for address, seed in ((film, 70), (f"{film}?time=5", 72), (report, 75), (f"{report}?page=2", 76)):
            assert shows(client.get(f"/api/thumbnails/{address}"), seed), address
    assert client.get(f"/api/thumbnails/{report}?page=9").status_code == 400


def test_a_frame_can_be_the_query(serve, reels):
    found = serve(reels).get(f"/api/search?key={key_of(reels, 'film.webm')}&time=3&verified=true").json()
    assert {hit["key"] for hit in found["hits"]} == {key_of(reels, "film.webm"), key_of(reels, "71.png")}


def test_only_indexed_videos_are_served_by_ranges_and_under_the_guards(serve, reels):
    client, film = serve(reels, token="sesame"), f"/api/videos/{key_of(reels, 'film.webm')}"
    assert client.get(film).status_code == 401
    client.headers["Authorization"] = "Bearer sesame"
    part = client.get(film, headers={"Range": "bytes=100-199"})
    with open(next(item.path for item in reels.items() if item.duration), "rb") as file:
        assert (part.status_code, part.content) == (206, file.read()[100:200])
    assert (part.headers["content-type"], part.headers["cache-control"]) == ("video/webm", "no-store")
    assert part.headers["cross-origin-resource-policy"] == "same-origin"
    for other in ("report.pdf", "71.png"):
        assert client.get(f"/api/videos/{key_of(reels, other)}").status_code == 404


def test_a_video_that_was_replaced_is_not_served(serve, reels, empty, tmp_path):
    path = shutil.copy(next(item.path for item in reels.items() if item.duration), tmp_path / "film.webm")
    empty.add(path, videos=True)
    client, film = serve(empty), f"/api/videos/{empty.items()[0].key}"
    path.touch()
    assert client.get(film).status_code == 200
    path.write_text("something private")
    assert client.get(film).status_code == 409
