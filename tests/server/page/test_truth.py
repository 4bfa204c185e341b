"""What the page says of its results and of failures is true."""

import shutil

from playwright.sync_api import expect

from bagofcolors.server import limits
from tests.drawn import save_scenes, scene
from tests.server.collection import SIZE, key_of, png, two_scenes
from tests.server.page.acting import button, confirmed, drag, names, on_both, sign_in, upload


def cut_off(page, pattern="**/{api,page}/**"):
    """As if the server had stopped. Returns what starts it again."""
    page.route(pattern, lambda route: route.abort())
    return lambda: page.unroute(pattern)


@on_both
def test_signing_in_and_out(page, serve, index):
    page.goto(str(serve(index, token="sesame").base_url))
    page.evaluate("location.hash = 'colors=red'")
    sign_in(page, "guess")
    expect(page.get_by_role("alert")).to_contain_text("not accepted")
    page.go_back()
    restart = cut_off(page)
    sign_in(page)
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    restart()
    sign_in(page)
    expect(page.locator(".tile img").first).to_have_js_property("naturalWidth", SIZE[0])
    button(page, "Sign out").click()
    expect(page.get_by_label("Token")).to_be_visible()
    assert page.evaluate("fetch('api/info').then(answer => [answer.status, sessionStorage.length])") == [
        401,
        0,
    ]


@on_both
def test_intact_photos_are_not_called_missing_and_come_back(page):
    restart = cut_off(page, "**/api/{thumbnails/*,health}")
    page.goto("/")
    first = page.locator(".tile").first
    expect(first.locator(".placeholder")).to_contain_text("does not answer")
    restart()
    expect(first.locator("img")).to_have_js_property("naturalWidth", SIZE[0])
    expect(first.locator(".placeholder")).to_have_count(0)


def test_an_empty_index_and_then_placeholders(page, serve, empty, tmp_path):
    page.goto(str(serve(empty).base_url))
    expect(page.get_by_text("No pictures yet")).to_be_visible()
    save_scenes(tmp_path / "drive", [20])
    (changed,) = save_scenes(tmp_path / "home", [22])
    empty.add(tmp_path / "drive", changed)
    empty.add_images({"sku": scene(21)})
    shutil.rmtree(tmp_path / "drive")
    empty.add()
    scene(23).save(changed)
    page.reload()
    expect(page.locator(".placeholder")).to_contain_text(["Offline", "File changed", "Indexed by id"])


@on_both
def test_every_view_can_be_tried_again(page):
    page.goto("/")
    expect(names(page)).to_have_count(11)
    for begin, expected in (
        (lambda: upload(page, png(scene(1, SIZE))), "This file is in the index"),
        (page.get_by_role("link", name="Pictures").click, "11 pictures"),
        (page.get_by_role("link", name="More like 5.png").click, "1 confirmed match"),
    ):
        restart = cut_off(page)
        begin()
        expect(page.get_by_role("alert")).to_contain_text("does not answer")
        restart()
        button(page, "Try again").click()
        expect(page.locator("h1")).to_have_text(expected)


def test_a_dropped_folder_is_called_a_folder(page, photos):
    page.goto("/")
    session = page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(photos)], "dragOperationsMask": 1}
    for kind, y in (("dragEnter", 10), ("dragOver", 10), ("drop", 300)):  # it lands on another element
        session.send("Input.dispatchDragEvent", {"type": kind, "x": 300, "y": y, "data": data})
    expect(page.get_by_role("alert")).to_contain_text(f"{photos.name}It is a folder")


def test_an_upload_outlives_its_file(page, tmp_path):
    two_scenes().save(path := tmp_path / "both.png")
    page.goto("/")
    upload(page, path)
    expect(names(page).first).to_be_visible()
    path.rename(tmp_path / "renamed.png")
    drag(page, ".croppable", (0.98, 0.95), (0.52, 0.05))
    expect(confirmed(page)).to_have_text(["2.png"])


@on_both
def test_a_refused_upload_is_named_and_not_sent_in_vain(page, monkeypatch):
    monkeypatch.setattr(limits, "UPLOAD_BYTES", 2048)
    posts = []
    page.on("request", lambda sent: sent.method == "POST" and posts.append(sent.url))
    page.goto("/")
    upload(page, bytes(3072))
    expect(page.get_by_role("alert")).to_contain_text("query.pngIt has 3.0 KiB, and the server takes 2.0 KiB")
    assert posts == []
    upload(page, b"words")
    expect(page.get_by_role("alert")).to_contain_text("query.pngThe file is in no known picture format")
    assert len(posts) == 1
    page.reload()
    expect(page.get_by_text("That upload is gone")).to_be_visible()


@on_both
def test_the_query_is_not_its_own_match_but_its_twin_is(page, index, photos):
    page.goto(f"/#like={key_of(index, '0.png')}")
    expect(page.locator("h1")).to_have_text("No confirmed match")
    for query, twin in (("4.png", "4 again.png"), ("4 again.png", "4.png")):
        page.get_by_role("link", name="Pictures").click()
        page.get_by_role("link", name=f"More like {query}").click()
        expect(confirmed(page)).to_have_text([twin])
    upload(page, photos / "5.png")
    expect(page.locator(".tile .confirmed")).to_have_text(["Same file", "Confirmed"])
    expect(page.locator("h1")).to_have_text("1 confirmed match")


def test_a_page_of_matches_is_not_called_all_of_them(page, serve, empty):
    image = png(scene(0))
    empty.add_images((number, image) for number in range(50))
    page.goto(str(serve(empty).base_url))
    upload(page, png(scene(0).crop((10, 10, 230, 170))))
    expect(page.locator("h1")).to_have_text("At least 48 confirmed matches")
    button(page, "Show more").click()
    expect(page.locator("h1")).to_have_text("50 confirmed matches")
