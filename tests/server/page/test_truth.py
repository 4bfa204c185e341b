"""What the page says of its results and of failures is true."""

import io
import re
import shutil
from dataclasses import replace

from playwright.sync_api import expect

from bagofcolors import Index
from bagofcolors.server import limits
from tests.drawn import save_scenes, scene
from tests.server.collection import SIZE, key_of, png, two_scenes
from tests.server.page.acting import button, drag, names, on_both, sign_in, upload, verified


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
    thumbnail, cookies = page.locator(".tile img").first.get_attribute("src"), page.context.cookies()
    other = page.context.new_page()
    other.goto(page.url)
    expect(names(other)).to_have_count(11)
    button(page, "Sign out").click()
    for tab in (page, other):
        expect(tab.get_by_label("Token")).to_be_visible()
        expect(tab.locator("img[src*=thumbnails]")).to_have_count(0)
        assert tab.evaluate("sessionStorage.length") == 0
    page.context.add_cookies(cookies)
    assert page.evaluate("source => fetch(source).then(answer => answer.status)", thumbnail) == 401


@on_both
def test_intact_photos_are_not_called_missing_and_come_back(page):
    restart = cut_off(page, "**/api/{thumbnails/*,health}")
    page.goto("/")
    first = page.locator(".tile").first
    expect(first.locator(".placeholder")).to_contain_text("does not answer")
    restart()
    expect(first.locator("img")).to_have_js_property("naturalWidth", SIZE[0])
    expect(first.locator(".placeholder")).to_have_count(0)


@on_both
def test_the_count_follows_the_index(page, serve, empty):
    page.goto(str(serve(empty).base_url))
    expect(page.get_by_text("No pictures yet")).to_be_visible()
    empty.add_images({"first": scene(20)})
    expect(page.locator("h1")).to_have_text("1 picture")
    expect(page.locator(".tile img")).not_to_have_js_property("naturalWidth", 0)  # from the index's preview
    empty.add_images({"second": scene(21)})
    expect(page.locator("h1")).to_have_text("2 pictures")
    button(page, "List it again").click()
    expect(names(page)).to_have_text(["first", "second"])


def test_placeholders_where_the_index_has_no_previews(page, serve, tmp_path):
    with Index.open(tmp_path / "colors.boc", create=True, features="color") as index:
        save_scenes(tmp_path / "drive", [20])
        (changed,) = save_scenes(tmp_path / "home", [22])
        index.add(tmp_path / "drive", changed)
        index.add_images({"sku": scene(21)})
        shutil.rmtree(tmp_path / "drive")
        index.add()
        scene(23).save(changed)
        page.goto(str(serve(index).base_url))
        expect(page.locator(".placeholder")).to_contain_text(["Offline", "File changed", "Indexed by id"])


@on_both
def test_a_stalled_server_is_said_to_be_slow_and_then_answers(page):
    page.clock.install()
    page.goto("/")
    expect(names(page)).to_have_count(11)
    held = []
    page.route("**/api/search*", lambda route: held.append(route))
    with page.expect_request("**/api/search*"):
        page.get_by_role("link", name="More like 5.png").click()
    expect(page.locator("#stalled")).to_be_hidden()
    page.clock.fast_forward(10_000)
    expect(page.locator("#stalled")).to_be_in_viewport()
    held[0].continue_()
    expect(verified(page)).to_have_text(["5 small.jpg"])
    expect(page.locator("#stalled")).to_be_hidden()


@on_both
def test_an_upload_that_is_cut_off_gets_a_warning(page):
    scene(3, SIZE).save(jpeg := io.BytesIO(), "JPEG", quality=95)
    page.goto("/")
    upload(page, jpeg.getvalue()[: jpeg.tell() * 9 // 10])
    expect(page.locator(".caution")).to_contain_text(re.compile("cut|trunc|missing|ends"))


@on_both
def test_a_copy_is_told_from_another_view(page, index, monkeypatch):
    search = index.search

    def with_a_view(*arguments, **terms):
        first, second, *rest = search(*arguments, **terms)
        return [first, replace(second, match="view"), *rest]

    monkeypatch.setattr(index, "search", with_a_view)
    page.goto("/")
    upload(page, png(scene(5, SIZE).crop((20, 20, 440, 330))))
    expect(page.locator(".tile .verified")).to_have_text(["Verified copy", "Verified view"])
    expect(page.locator(".heading")).to_contain_text("1 copy of this picture and 1 other view")
    page.locator(".opener").nth(1).click()
    expect(page.locator("dialog figcaption").last).to_contain_text("Another view")


@on_both
def test_words_that_fit_nothing_and_pictures_not_yet_described(page, serve, catalogue, monkeypatch):
    monkeypatch.setattr(catalogue, "caveats", lambda text, _: [f"No picture fits {text} well."])
    page.goto(f"{serve(catalogue).base_url}#text=a giraffe")
    expect(page.locator(".caution")).to_have_text("No picture fits a giraffe well.")
    expect(page.locator(".caution")).to_be_in_viewport(ratio=1)
    info = catalogue.info()
    monkeypatch.setattr(catalogue, "info", lambda: replace(info, channels=info.channels | {"semantic": 0}))
    monkeypatch.setattr(catalogue, "search", lambda *_, **__: [])
    page.goto(f"{serve(catalogue).base_url}#text=a dress")
    expect(page.locator(".notice")).to_contain_text(re.compile("not yet described.*9 pictures.*--semantic"))


@on_both
def test_every_view_can_be_tried_again(page):
    page.goto("/")
    expect(names(page)).to_have_count(11)
    for begin, expected in (
        (lambda: upload(page, png(scene(1, SIZE))), "This file is in the index"),
        (page.get_by_role("link", name="Pictures").click, "11 pictures"),
        (page.get_by_role("link", name="More like 5.png").click, "1 verified match"),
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
    expect(verified(page)).to_have_text(["2.png"])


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
    expect(page.locator("h1")).to_have_text("No verified match")
    for query, twin in (("4.png", "4 again.png"), ("4 again.png", "4.png")):
        page.get_by_role("link", name="Pictures").click()
        page.get_by_role("link", name=f"More like {query}").click()
        expect(verified(page)).to_have_text([twin])
    upload(page, photos / "5.png")
    expect(page.locator(".tile .verified")).to_have_text(["Same file", "Verified copy"])
    expect(page.locator("h1")).to_have_text("1 verified match")


def test_a_page_of_matches_is_not_called_all_of_them(page, serve, empty):
    image = png(scene(0))
    empty.add_images((number, image) for number in range(50))
    page.goto(str(serve(empty).base_url))
    upload(page, png(scene(0).crop((10, 10, 230, 170))))
    expect(page.locator("h1")).to_have_text("At least 48 verified matches")
    button(page, "Show more").click()
    expect(page.locator("h1")).to_have_text("50 verified matches")
