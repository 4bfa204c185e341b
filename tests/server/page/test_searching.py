"""Searching by a picture, a part of one, colours and words, and narrowing the results."""

import io
import re
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from bagofcolors.colors.names import find_name
from tests.drawn import scene
from tests.server.collection import MARKUP, SIZE, key_of, png, two_scenes
from tests.server.page.acting import (
    button,
    drag,
    hand_over,
    lies_within,
    names,
    on_both,
    opener,
    press,
    title,
    upload,
    verified,
)


def region_of(page):
    return [float(number) for number in parse_qs(urlsplit(page.url).fragment)["region"][0].split(",")]


def test_an_upload_is_found_outlined_and_its_path_copied(page, photos):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto("/")
    scene(3, SIZE).crop((100, 60, 400, 300)).save(tiff := io.BytesIO(), "TIFF")  # which Chromium cannot show
    upload(page, tiff.getvalue())
    expect(verified(page)).to_have_text(["3.png"])
    opener(page, "3.png").click()
    query, match = (page.locator("dialog figure").nth(n) for n in (0, 1))
    expect(query.locator("img")).to_have_js_property("naturalWidth", 300)
    expect(match).to_contain_text("480 × 360")
    frame, outline = match.locator(".picture").bounding_box(), match.locator("polygon").last.bounding_box()
    assert (outline["x"] - frame["x"]) / frame["width"] == pytest.approx(100 / 480, abs=0.03)
    assert outline["height"] / frame["height"] == pytest.approx(240 / 360, abs=0.05)
    button(page, "Copy path").click()
    expect(page.get_by_text("Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == str(photos / "3.png")


@on_both
def test_a_small_match_at_a_panoramas_end_is_in_sight_and_shown_from_the_file(page, serve, empty, tmp_path):
    panorama = Image.new("RGB", (2400, 360), "grey")
    panorama.paste(scene(1, SIZE), (1920, 0))
    panorama.save(tmp_path / "panorama.png")
    empty.add(tmp_path / "panorama.png")
    page.goto(str(serve(empty).base_url))
    upload(page, png(scene(1, SIZE)))
    expect(verified(page)).to_have_count(1)
    assert lies_within(page.locator(".tile polygon").last, page.locator(".tile .picture"))
    opener(page, "panorama.png").click()
    stage = page.locator("dialog .stage").last
    outline, sharp = stage.locator("> .picture polygon").last, stage.locator(".sharp")
    expect(sharp).to_have_js_property("naturalHeight", 360)
    assert outline.bounding_box()["width"] > 0.7 * stage.bounding_box()["width"]
    assert lies_within(outline, stage)
    cut = Image.open(io.BytesIO(page.request.get(sharp.evaluate("image => image.src")).body()))
    assert np.array_equal(np.asarray(cut)[:, -400:], np.asarray(panorama)[:, -400:])
    button(page, "Whole").click()
    assert outline.bounding_box()["width"] < 0.25 * stage.bounding_box()["width"]


def test_a_photo_that_is_small_in_the_query_is_enlarged_there(page):
    sheet = Image.new("RGB", (1000, 700), "white")
    sheet.paste(scene(2, SIZE), (480, 300))
    page.goto("/")
    upload(page, png(sheet))
    opener(page, "2.png, Verified").click()
    stage = page.locator("dialog .stage").first
    expect(stage.locator(".sharp")).to_be_visible()
    outline = stage.locator("> .picture polygon").last
    corners = [float(number) for number in re.split("[ ,]", outline.get_attribute("points"))]
    assert corners == pytest.approx([480, 300, 960, 300, 960, 660, 480, 660], abs=8)
    assert outline.bounding_box()["width"] > 0.7 * stage.bounding_box()["width"]


def test_drop_and_paste(page):
    page.goto("/")
    for kind, seed in (("drop", 1), ("paste", 2)):
        hand_over(page, kind, png(scene(seed, SIZE)))
        expect(verified(page)).to_have_text([f"{seed}.png"])


@on_both
def test_a_box_is_drawn_moved_resized_and_redrawn_from_inside(page):
    def dragged(start, end):
        before = page.url
        expect(names(page).first).to_be_visible()
        drag(page, ".croppable", start, end)
        expect(page).not_to_have_url(before)
        return pytest.approx(np.divide(region_of(page), [960, 360] * 2), abs=0.02)

    page.goto("/")
    upload(page, png(two_scenes()))
    assert dragged((0.98, 0.95), (0.52, 0.05)) == [0.52, 0.05, 0.46, 0.9]
    expect(verified(page)).to_have_text(["2.png"])
    assert dragged((0.75, 0.5), (0.25, 0.5)) == [0.02, 0.05, 0.46, 0.9]
    expect(verified(page)).to_have_text(["1.png"])
    assert dragged((0.48, 0.95), (0.9, 0.8)) == [0.02, 0.05, 0.88, 0.75]
    assert dragged((0.2, 0.3), (0.4, 0.7)) == [0.2, 0.3, 0.2, 0.4]
    page.go_back()
    button(page, "Whole picture").click()
    expect(page.locator(".region")).to_be_hidden()


def test_a_box_moved_by_keys_is_the_box_that_is_searched(page, index):
    page.goto(f"/#like={key_of(index, '1.png')}")
    button(page, "Select a part").press("Enter")
    with page.expect_request(re.compile("api/search.*region=101%2C90%2C240%2C194")):
        press(page, "ArrowLeft", "Shift+ArrowDown")
    assert region_of(page) == [101, 90, 240, 194]
    expect(page.locator(".region")).to_be_focused()


def test_results_follow_the_colors_and_their_shares(page):
    page.goto("/")
    button(page, "Search by colours").click()
    for color in ("red", "navy"):
        button(page, color).click()
    drag(page, ".shares", (0.5, 0.5), (0.8, 0.5))
    expect(names(page).first).to_have_text("mostly red.png")
    drag(page, ".shares", (0.8, 0.5), (0.2, 0.5))
    expect(names(page).first).to_have_text("mostly navy.png")
    with page.expect_request(re.compile("subject=true")):
        button(page, "Subject only").click()
    page.reload()
    expect(page.locator(".share")).to_have_text(["20%", "80%"])
    expect(button(page, "Subject only")).to_have_attribute("aria-pressed", "true")
    page.get_by_role("slider").press("ArrowRight")
    expect(page.locator(".share")).to_have_text(["25%", "75%"])
    for color in ("teal", "pink"):
        button(page, color).click()
    page.get_by_label("Add an exact shade").fill("#123456")
    expect(page.locator(".chosen .name")).to_have_text(["red", "navy", "teal", "pink", "#123456"])
    expect(button(page, "green")).to_be_disabled()
    assert all(map(find_name, page.locator(".swatches button").evaluate_all("all => all.map(b => b.value)")))


def test_colors_in_the_address_are_read_as_the_command_reads_them(page):
    page.goto("/#colors=red:0.8,navy:0.2")
    expect(page.locator(".share")).to_have_text(["80%", "20%"])
    page.goto("/#colors=Dark Green 3,rgb(255, 0, 0)")
    expect(page.locator(".chosen .entry")).to_have_text(["dark green75%", "#ff000025%"])
    paint = page.locator(".bands span").first.evaluate("band => getComputedStyle(band).backgroundColor")
    red, green, blue = map(int, re.findall(r"\d+", paint))
    assert max(red, blue) < green < 128
    page.goto("/#colors=bleu")
    expect(page.get_by_role("alert")).to_contain_text("did you mean")


@on_both
def test_one_box_takes_words_a_picture_and_colors(page, serve, catalogue):
    def expect_hits(image, **terms):
        expect(names(page)).to_have_text(
            [hit.id for hit in catalogue.search(image, **terms) if hit.id != own]
        )

    own, item = None, catalogue.items()[2]
    page.goto(str(serve(catalogue).base_url))
    page.get_by_role("searchbox").fill("a dress")
    press(page, "Enter")
    expect_hits(None, text="a dress")
    upload(page, picture := png(scene(4)))
    expect_hits(picture, text="a dress")
    button(page, "Search by colours").click()
    button(page, "green").click()
    expect_hits(picture, text="a dress", colors="green")
    expect(page.locator(".heading")).to_contain_text("picture, words and colours")
    button(page, "Remove the picture").click()
    expect_hits(None, text="a dress", colors="green")
    page.get_by_role("link", name=f"More like {(own := item.id)}").click()
    button(page, "Same kind").click()
    expect_hits(item, method="similar")
    expect(page.get_by_role("searchbox")).to_be_empty()


@on_both
def test_without_the_channel_the_box_takes_colors_and_says_how_to_get_words(page, index):
    page.goto("/")
    page.get_by_role("searchbox").fill("navy 80, red 20")
    expect(page.locator("#search").get_by_text("boc index --semantic")).to_be_visible()
    press(page, "Enter")
    expect(names(page).first).to_have_text("mostly navy.png")
    page.get_by_role("searchbox").fill("red and white")
    press(page, "Enter")
    expect(page.locator(".chosen .name")).to_have_text(["red", "white"])
    button(page, "Remove the colours").click()
    page.get_by_role("searchbox").fill("gren")
    press(page, "Enter")
    for said in ("did you mean 'green'?", f"boc index --semantic --db {index.path}", "800\xa0MB"):
        expect(page.locator("main")).to_contain_text(said)
    button(page, "Search by colours").click()
    button(page, "navy").click()
    expect(names(page).first).to_have_text("mostly navy.png")
    expect(page.locator(".caution")).to_contain_text("Your words were left out")
    page.goto("/")
    page.get_by_role("searchbox").fill("red")
    button(page, "Search by colours").click()
    expect(page.locator(".chosen .name")).to_contain_text(["red"])


@on_both
def test_dates_and_fields_filter_and_are_shown(page, serve, catalogue):
    page.goto(str(serve(catalogue).base_url))
    button(page, "Filter").click()
    page.keyboard.type("2019\n")
    expect(names(page)).to_have_text(["sku-1", "sku-4", "sku-7"])
    page.get_by_label("Field").first.select_option("stock")
    page.get_by_label("Value").fill("yes")
    press(page, "Enter")
    expect(page.locator("h1")).to_have_text("2 of 9 pictures")
    page.get_by_role("link", name="More like sku-1").click()
    expect(names(page)).to_have_text(["sku-7"])
    button(page, "Clear filters").click()
    page.get_by_label("Best of each").select_option("product")
    expect(names(page)).to_have_count(3)  # the query does not stand for its own product
    page.get_by_role("link", name="Pictures").click()
    opener(page, "sku-4").click()
    expect(page.locator(".fields a")).to_have_text(["Taken14 Jun 2019, 12:30:00", "productb", "stockno"])
    page.get_by_role("link", name="product").click()
    expect(names(page)).to_have_text(["sku-3", "sku-4", "sku-5"])


def test_a_name_that_looks_like_markup_stays_text(page, photos):
    page.goto("/")
    opener(page, MARKUP).click()
    expect(page.locator("dialog code")).to_have_text(str(photos / MARKUP))
    page.get_by_role("link", name="More like this").click()
    expect(page.locator(".panel h2")).to_have_text(MARKUP)
    expect(page.locator("[onerror], img[src=x]")).to_have_count(0)


def test_the_keyboard_moves_among_pictures(page):
    page.goto("/")
    opener(page, "0.png").focus()
    press(page, "ArrowDown", "ArrowUp", "ArrowRight", "Space")
    expect(title(page)).to_have_text("1.png")
    press(page, "ArrowRight")
    expect(title(page)).to_have_text("2.png")
    press(page, "Escape")
    expect(opener(page, "2.png")).to_be_focused()
    press(page, "Tab", "Enter")
    expect(page.locator(".panel h2")).to_have_text("2.png")
    press(page, "/")
    expect(page.get_by_role("searchbox")).to_be_focused()
