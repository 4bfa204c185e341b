"""No control loses what was typed, or does what was not meant."""

import re

from playwright.sync_api import expect

from tests.drawn import save_scenes, scene
from tests.server.collection import key_of, png
from tests.server.page.acting import button, hand_over, names, on_both, opener, press, title, verified


@on_both
def test_typed_words_and_years_count_when_another_control_is_used(page, serve, catalogue):
    def typing(text, year, then):
        page.get_by_role("searchbox").fill(text)
        page.get_by_label("Taken").fill(year)
        sent = re.compile(f"api/search.*text={text}&taken={year.replace(', ', '&taken=')}&")
        with page.expect_request(sent):
            then()
        expect(page.get_by_role("searchbox")).to_have_value(text)
        expect(page.get_by_label("Taken")).to_have_value(year)
        expect(page.locator(".results[aria-busy]")).to_have_count(0)

    page.goto(str(serve(catalogue).base_url))
    button(page, "Filter").click()
    typing("dress", "2019", lambda: page.get_by_label("Best of each").select_option("product"))
    typing("shirt", "2018", button(page, "Search by colours").click)
    typing("hat", "2018, 2020", button(page, "green").click)
    typing("shoe", "2020", lambda: hand_over(page, "paste", png(scene(4))))
    typing("coat", "2019", button(page, "Same kind").click)
    typing("sock", "2018", page.locator(".like").first.click)
    page.get_by_label("Taken").fill("2020")
    for _ in range(2):
        button(page, "Filter").click()
    expect(page.get_by_label("Taken")).to_have_value("2020")


@on_both
def test_the_best_of_each_product(page, serve, empty):
    view = scene(60, (480, 360))
    pictures = view, view.crop((30, 20, 450, 340)), scene(61)
    empty.add_images(zip(("front", "close", "other"), pictures, ({"product": p} for p in "aab"), strict=True))
    page.goto(str(serve(empty).base_url))
    button(page, "Filter").click()
    page.get_by_label("Best of each").select_option("product")
    expect(names(page)).to_have_text(["close", "other"])
    page.get_by_role("link", name="More like close").click()
    expect(verified(page)).to_have_text(["front"])


@on_both
def test_back_undoes_the_selection_of_a_part(page, index):
    page.goto("/")
    page.get_by_role("link", name="More like 5.png").click()
    select = button(page, "Select a part")
    select.tap() if page.viewport_size["width"] < 500 else select.press("Enter")
    expect(page).to_have_url(re.compile("region="))
    page.go_back()
    expect(page).to_have_url(re.compile(f"like={key_of(index, '5.png')}[^&]*$"))
    expect(page.locator(".region")).to_be_hidden()
    expect(verified(page)).to_have_text(["5 small.jpg"])
    page.go_forward()
    expect(page.locator(".region")).to_be_visible()


@on_both
def test_the_hint_for_the_keys_lies_clear_of_the_picture(page, index):
    page.goto(f"/#like={key_of(index, '1.png')}")
    button(page, "Select a part").press("Enter")
    expect(page.locator(".keys")).to_be_visible()
    picture = page.locator(".query").bounding_box()
    assert page.locator(".keys").bounding_box()["y"] >= picture["y"] + picture["height"]


@on_both
def test_the_swatches_are_one_stop_and_the_backdrop_switch_shows_only_where_it_acts(page, serve, catalogue):
    page.goto(f"{serve(catalogue).base_url}#colors=")
    button(page, "pink").focus()
    press(page, "ArrowRight", "ArrowRight", "Space", "Tab")
    expect(page.locator(".chosen .name")).to_have_text(["cream"])
    expect(page.get_by_label("Add an exact shade")).to_be_focused()
    expect(button(page, "Subject only")).to_be_visible()
    page.get_by_role("searchbox").fill("a dress")
    press(page, "Enter")
    expect(page.get_by_text("colours are those of the subject")).to_be_visible()
    expect(button(page, "Subject only")).to_be_hidden()


@on_both
def test_escape_leaves_the_box_and_keeps_the_search(page, serve, catalogue):
    page.goto(f"{serve(catalogue).base_url}#text=dress")
    page.get_by_role("searchbox").press("Escape")
    expect(page.get_by_role("searchbox")).not_to_be_focused()
    expect(page.locator("h1")).to_have_text("Closest to “dress”")
    expect(page.get_by_role("searchbox")).to_have_value("dress")


def test_a_double_click_at_the_edge_opens_a_picture_and_leaves_it_open(page):
    page.set_viewport_size({"width": 1600, "height": 760})
    page.goto("/")
    box = opener(page, "0.png").bounding_box()
    page.mouse.move(box["x"] + 3, box["y"] + 40)  # where, on a wide screen, the backdrop will be
    for clicks in (1, 2):
        page.mouse.down(click_count=clicks)
        page.mouse.up(click_count=clicks)
        expect(title(page)).to_have_text("0.png")
    press(page, "ArrowRight")
    expect(title(page)).to_have_text("1.png")


@on_both
def test_folders_filter(page, serve, empty, tmp_path):
    for seed, folder in enumerate(("cats", "dogs", "eels")):
        save_scenes(tmp_path / "photos" / folder, [seed])
    empty.add(tmp_path / "photos")
    page.goto(str(serve(empty).base_url))
    opener(page, "2.png").click()
    page.get_by_role("link", name="Folder").click()
    expect(names(page)).to_have_text(["2.png"])
    page.get_by_label("Folder").fill(str(tmp_path / "photos" / "cats"))
    press(page, "Enter")
    expect(names(page)).to_have_text(["0.png", "2.png"])
    button(page, "Remove the filter in eels").click()
    expect(names(page)).to_have_text(["0.png"])
