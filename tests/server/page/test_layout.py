"""Small screens, large text, and light and dark."""

import io

from PIL import Image
from playwright.sync_api import expect

from tests.drawn import scene
from tests.server.collection import MARKUP, SIZE, key_of, png
from tests.server.page.acting import button, names, on, on_both, opener, upload

# How far the page, the panel or the dialog could be scrolled sideways.
OVERFLOW = """Math.max(...[...document.querySelectorAll("html, .panel, dialog[open]")]
  .map((node) => node.scrollWidth - node.clientWidth))"""


@on("phone")
def test_nothing_overflows_a_phone(page, index):
    page.set_viewport_size({"width": 320, "height": 640})
    for route in ("", "#colors=red", "#duplicates", f"#like={key_of(index, MARKUP)}&colors=red&taken=..2100"):
        page.goto(f"/{route}")
        expect(page.locator(".tile, .results .notice").first).to_be_visible()
        assert page.evaluate(OVERFLOW) == 0, route
        if "taken" not in route:
            page.locator(".opener").first.click()
            expect(page.locator("dialog figure").first).to_be_visible()
            assert page.evaluate(OVERFLOW) == 0, route


@on("phone", "landscape")
def test_the_pictures_get_a_small_screens_room(page, serve, empty, tmp_path):
    scene(1, SIZE).save(path := tmp_path / f"{'a very long name ' * 14}.png")
    empty.add(path)
    page.goto(str(serve(empty).base_url))
    upload(page, png(scene(1, SIZE).crop((20, 20, 460, 340))))
    expect(names(page)).to_have_count(1)
    tile = page.locator(".tile .picture").bounding_box()
    opener(page, "a very").click()
    match = page.locator("dialog .picture").last
    expect(match).to_be_in_viewport(ratio=0.99)
    assert match.bounding_box()["width"] > max(tile["width"], 270)
    button(page, "Close").click()
    button(page, "Select a part").click()
    assert page.locator(".query").bounding_box()["width"] > 270 or page.viewport_size["height"] < 400


@on("phone")
def test_the_first_hit_is_above_a_phones_fold(page, serve, catalogue):
    base, like = serve(catalogue).base_url, f"like={catalogue.items()[0].key}"
    for route in (like, "colors=red,navy,white", f"{like}&colors=red,navy"):
        page.goto("about:blank")
        page.goto(f"{base}#{route}")
        expect(page.locator(".tile .picture").first, route).to_be_in_viewport(ratio=0.5)
    page.goto(str(base))
    upload(page, png(scene(1)))
    button(page, "Select a part").click()
    expect(page.locator(".tile .picture").first).to_be_in_viewport(ratio=0.5)


@on_both
def test_large_text_cuts_nothing_off(page):
    page.context.new_cdp_session(page).send("Page.setFontSizes", {"fontSizes": {"standard": 32, "fixed": 26}})
    page.goto("/#colors=forest green,sky blue,red,navy,white")
    expect(page.locator(".panel h2")).to_have_css("font-size", "30px")
    assert page.evaluate(OVERFLOW) == 0
    for name in ("black", "Remove white", "Subject only"):
        button(page, name).scroll_into_view_if_needed()
        expect(button(page, name)).to_be_in_viewport(ratio=0.95)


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
