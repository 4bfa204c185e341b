"""The page, in a real browser."""

import io
import re
import shutil
import threading
from base64 import b64encode

import pytest
from PIL import Image
from playwright.sync_api import expect

from bagofcolors.colors.names import find_name
from tests.drawn import save_scenes, scene
from tests.server.collection import MARKUP, SIZE, key_of, png, two_scenes

HAND_OVER = """([kind, base64]) => {
  const files = new DataTransfer();
  files.items.add(new File([Uint8Array.from(atob(base64), (c) => c.charCodeAt(0))], "handed.png"));
  const Event = kind === "drop" ? DragEvent : ClipboardEvent;
  dispatchEvent(new Event(kind, {dataTransfer: files, clipboardData: files}));
}"""


def upload(page, content):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Search by picture").click()
    chooser.value.set_files({"name": "query", "mimeType": "application/octet-stream", "buffer": content})


def drag(page, within, start, end):
    """Between two points, given as fractions of an element's box."""
    box = page.locator(within).bounding_box()
    first, last = ((box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in (start, end))
    page.mouse.move(*first)
    page.mouse.down()
    page.mouse.move(*last, steps=4)
    page.mouse.up()


def confirmed(page):
    return page.locator(".tile:has(.confirmed) .name")


def best(page):
    return page.locator(".tile .name").first


def test_from_the_collection_to_more_like_it_and_back(page):
    page.goto("/")
    expect(page.locator("h1")).to_have_text("11 pictures")
    expect(page.locator(".tile .strip")).to_have_count(11)
    expect(page.locator(".tile img").first).to_have_js_property("naturalWidth", SIZE[0])
    page.get_by_role("link", name="More like 5.png").click()
    expect(confirmed(page)).to_have_text(["5.png", "5 small.jpg"])
    page.get_by_role("button", name="Open 5 small.jpg").click()
    expect(page.locator("dialog h2")).to_have_text("5 small.jpg")
    page.reload()
    expect(page.locator("dialog h2")).to_be_visible()
    page.go_back()
    expect(page.locator("dialog")).to_be_hidden()
    page.go_back()
    expect(page.locator("h1")).to_have_text("11 pictures")
    page.go_forward()
    expect(confirmed(page)).to_have_count(2)


def test_an_upload_is_found_outlined_and_its_path_copied(page, photos):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto("/")
    scene(3, SIZE).crop((100, 60, 400, 300)).save(tiff := io.BytesIO(), "TIFF")  # which Chromium cannot show
    upload(page, tiff.getvalue())
    expect(confirmed(page)).to_have_text(["3.png"])
    page.get_by_role("button", name="Open 3.png").click()
    query, match = (page.locator("dialog figure").nth(n) for n in (0, 1))
    expect(query.locator("img")).to_have_js_property("naturalWidth", 300)
    expect(match).to_contain_text("480 × 360")
    frame, outline = match.locator(".picture").bounding_box(), match.locator("polygon").last.bounding_box()
    assert (outline["x"] - frame["x"]) / frame["width"] == pytest.approx(100 / 480, abs=0.03)
    assert outline["height"] / frame["height"] == pytest.approx(240 / 360, abs=0.05)
    page.get_by_role("button", name="Copy path").click()
    expect(page.get_by_text("Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == str(photos / "3.png")


def test_drop_and_paste(page):
    page.goto("/")
    for kind, seed in (("drop", 1), ("paste", 2)):
        page.evaluate(HAND_OVER, [kind, b64encode(png(scene(seed, SIZE))).decode()])
        expect(confirmed(page)).to_have_text([f"{seed}.png"])


def test_a_dragged_box_searches_that_part(page):
    page.goto("/")
    upload(page, png(two_scenes()))
    drag(page, ".croppable", (0.98, 0.95), (0.52, 0.05))
    expect(confirmed(page)).to_have_text(["2.png"])
    drag(page, ".croppable", (0.75, 0.5), (0.25, 0.5))  # from inside, which moves the box
    expect(confirmed(page)).to_have_text(["1.png"])
    page.go_back()
    expect(confirmed(page)).to_have_text(["2.png"])
    page.get_by_role("button", name="Whole picture").click()
    expect(page.locator(".region")).to_be_hidden()


def test_results_follow_the_colors_and_their_shares(page):
    page.goto("/")
    page.get_by_role("link", name="Colours").click()
    for color in ("red", "navy"):
        page.get_by_role("button", name=color, exact=True).click()
    drag(page, ".shares", (0.5, 0.5), (0.8, 0.5))
    expect(best(page)).to_have_text("mostly red.png")
    drag(page, ".shares", (0.8, 0.5), (0.2, 0.5))
    expect(best(page)).to_have_text("mostly navy.png")
    with page.expect_request(re.compile("subject=true")):
        page.get_by_role("button", name="Subject only").click()
    page.reload()
    expect(page.locator(".share")).to_have_text(["20%", "80%"])
    expect(page.get_by_role("button", name="Subject only")).to_have_attribute("aria-pressed", "true")
    for color in ("teal", "pink"):
        page.get_by_role("button", name=color, exact=True).click()
    page.get_by_label("Add an exact shade").fill("#123456")
    expect(page.locator(".chosen .name")).to_have_text(["red", "navy", "teal", "pink", "#123456"])
    expect(page.get_by_role("button", name="green", exact=True)).to_be_disabled()
    assert all(map(find_name, page.locator(".swatches button").evaluate_all("all => all.map(b => b.value)")))


def test_duplicates_show_progress_and_then_groups(page, index, monkeypatch):
    finish, find = threading.Event(), index.duplicates

    def slowly(progress):
        progress("Comparing", 3, 12)
        finish.wait(20)
        return find()

    monkeypatch.setattr(index, "duplicates", slowly)
    page.goto("/")
    page.get_by_role("link", name="Duplicates").click()
    expect(page.get_by_role("progressbar")).to_have_attribute("value", "0.25")
    finish.set()
    expect(page.locator(".group h2")).to_have_text(["2 identical files", "2 versions of one picture"])
    expect(page.locator(".tile", has_text="Best copy")).to_contain_text("5.png")
    page.get_by_role("button", name="Open 5 small.jpg").click()
    expect(page.locator("figcaption b")).to_have_text(["Best copy", "Copy"])


def test_a_name_that_looks_like_markup_stays_text(page, photos):
    page.goto("/")
    page.get_by_role("link", name=f"More like {MARKUP}").click()
    expect(page.locator(".panel h2")).to_have_text(MARKUP)
    page.get_by_role("button", name=f"Open {MARKUP}").click()
    expect(page.locator("dialog code")).to_have_text(str(photos / MARKUP))
    expect(page.locator("[onerror], img[src=x]")).to_have_count(0)


def test_the_keyboard_reaches_everything(page):
    def press(*keys):
        for key in keys:
            page.keyboard.press(key)

    page.goto("/")
    page.get_by_role("link", name="More like 0.png").focus()
    press("ArrowDown", "ArrowUp", "ArrowRight", "Space")
    expect(page.locator("dialog h2")).to_have_text("1.png")
    press("ArrowRight")
    expect(page.locator("dialog h2")).to_have_text("2.png")
    press("Escape")
    expect(page.get_by_role("link", name="More like 1.png")).to_be_focused()
    press("Enter")
    page.get_by_role("button", name="Select a part").press("Enter")
    press("ArrowLeft", "Shift+ArrowDown", "Enter")
    expect(page).to_have_url(re.compile("region=101%2C90%2C240%2C194$"))
    page.goto("/#colors=red,navy")
    page.get_by_role("slider").press("ArrowRight")
    expect(page.locator(".share")).to_have_text(["55%", "45%"])


def test_nothing_overflows_a_phone(page, index):
    page.set_viewport_size({"width": 360, "height": 700})
    like = f"#like={key_of(index, MARKUP)}"
    for route in ("", "#colors=red", "#duplicates", like, f"{like}&open=0"):
        page.goto(f"/{route}")
        expect(page.locator("dialog figure" if "open" in route else ".tile").first).to_be_visible()
        assert page.evaluate("Math.max(...[document.documentElement, detail].map(e => e.scrollWidth))") <= 360


def test_light_and_dark(page):
    def brightness():
        return Image.open(io.BytesIO(page.screenshot())).convert("L").getpixel((2, 2))

    page.goto("/#colors=")
    assert brightness() > 200
    page.emulate_media(color_scheme="dark")
    assert brightness() < 50
    page.get_by_role("button", name="light and dark").click()
    page.reload()
    assert brightness() > 200


def test_failures_and_misses_are_said_plainly(page):
    page.goto("/")
    upload(page, png(scene(99)))
    expect(page.locator("h1")).to_have_text("No confirmed match")
    upload(page, b"words")
    expect(page.get_by_role("alert")).to_contain_text("no known picture format")
    page.reload()
    expect(page.get_by_text("That upload is gone")).to_be_visible()
    page.route("**/api/**", lambda route: route.abort())
    page.get_by_role("link", name="Pictures").click()
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    page.unroute("**/api/**")
    page.get_by_role("button", name="Try again").click()
    expect(page.locator(".tile")).to_have_count(11)


def test_an_empty_index_and_then_placeholders(page, serve, empty, tmp_path):
    page.goto(str(serve(empty).base_url))
    expect(page.get_by_text("No pictures yet")).to_be_visible()
    save_scenes(tmp_path / "drive", [20])
    empty.add(tmp_path / "drive")
    empty.add_images({"sku": scene(21)})
    shutil.rmtree(tmp_path / "drive")
    empty.add()
    page.reload()
    expect(page.locator(".placeholder")).to_contain_text(["Offline", "Indexed by id"])


def test_a_long_collection_loads_as_it_is_scrolled(page, serve, empty):
    image = png(Image.new("RGB", (40, 20), "teal"))
    empty.add_images((number, image) for number in range(130))
    page.goto(str(serve(empty).base_url))
    expect(page.locator(".tile")).to_have_count(60)
    for count in (120, 130):
        page.locator(".tile").last.scroll_into_view_if_needed()
        expect(page.locator(".tile")).to_have_count(count)
    page.locator(".tile a").last.scroll_into_view_if_needed()
    place = page.evaluate("scrollY")
    page.locator(".tile a").last.click()
    expect(page.locator(".panel")).to_be_visible()
    page.go_back()
    expect(page.locator("html")).to_have_js_property("scrollTop", place)


def test_signing_in_with_a_token(page, serve, index):
    page.goto(str(serve(index, token="sesame").base_url))
    for token in ("guess", "sesame"):
        page.get_by_label("Token").fill(token)
        page.keyboard.press("Enter")
        if token == "guess":
            expect(page.get_by_role("alert")).to_contain_text("not accepted")
    expect(page.locator(".tile img").first).to_have_js_property("naturalWidth", SIZE[0])
