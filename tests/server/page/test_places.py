"""The page keeps the reader's place."""

import re

from playwright.sync_api import expect

from tests.server.collection import flag, png
from tests.server.page.acting import button, names, on_both, opener, press, title, verified

RED = png(flag("#d1302f", "#d1302f"))


def test_from_the_collection_to_more_like_it_and_back(page):
    page.goto("/")
    expect(page.locator("h1")).to_have_text("11 pictures")
    expect(page.locator(".tile .strip")).to_have_count(11)
    page.get_by_role("link", name="More like 5.png").click()
    expect(verified(page)).to_have_text(["5 small.jpg"])
    opener(page, "5 small.jpg").click()
    expect(title(page)).to_have_text("5 small.jpg")
    page.reload()
    expect(title(page)).to_have_text("5 small.jpg")
    page.go_back()
    expect(page.locator("dialog")).to_be_hidden()
    page.go_back()
    expect(page.locator("h1")).to_have_text("11 pictures")
    page.go_forward()
    expect(verified(page)).to_have_count(1)


@on_both
def test_scrolling_a_collection_that_changes_repeats_and_skips_nothing(page, serve, empty):
    empty.add_images((number, RED) for number in range(10, 140))
    page.goto(str(serve(empty).base_url))
    expect(names(page)).to_have_count(60)
    empty.add_images((number, RED) for number in range(5))
    page.locator(".tile").last.scroll_into_view_if_needed()
    expect(names(page)).to_have_count(120)
    empty.remove(ids=range(30))
    page.locator(".tile").last.scroll_into_view_if_needed()
    expect(names(page)).to_have_text([str(number) for number in range(10, 140)])
    page.locator(".like").last.scroll_into_view_if_needed()
    place = page.evaluate("scrollY")
    page.locator(".like").last.click()
    expect(page.locator(".panel h2")).to_have_text("139")
    page.go_back()
    expect(page.locator("html")).to_have_js_property("scrollTop", place)


@on_both
def test_show_more_adds_to_what_was_seen_and_keeps_the_focus(page, serve, many):
    page.goto(f"{serve(many).base_url}#like={many.items()[0].key}")
    expect(names(page)).to_have_count(47)
    for total in (95, 129):
        seen = names(page).all_text_contents()
        button(page, "Show more").press("Enter")
        expect(names(page)).to_have_count(total)
        assert names(page).all_text_contents()[: len(seen)] == seen
        expect(page.locator(".opener").nth(len(seen))).to_be_focused()
    assert len(set(names(page).all_text_contents())) == 129


@on_both
def test_a_bookmark_opens_its_picture_and_next_goes_past_the_loaded_tiles(page, serve, empty):
    empty.add_images((number, RED) for number in range(70))
    page.goto(str(serve(empty).base_url))
    opener(page, "59").dispatch_event("click")  # a real click would scroll, and so load more
    expect(title(page)).to_have_text("59")
    expect(names(page)).to_have_count(60)
    button(page, "Next").click()
    expect(title(page)).to_have_text("60")
    empty.add_images((-number, RED) for number in range(1, 4))
    page.reload()
    expect(title(page)).to_have_text("60")
    press(page, "ArrowLeft")
    expect(title(page)).to_have_text("59")


def test_a_bookmark_far_down_a_collection_and_one_that_is_gone(page, serve, empty):
    blue = png(flag("blue", "blue"))
    empty.add_images([(600, blue), (601, RED)])
    page.goto(str(serve(empty).base_url))
    opener(page, "600").click()
    empty.add_images((number, RED) for number in range(600))
    page.reload()
    expect(title(page)).to_have_text("600")
    press(page, "ArrowRight")
    expect(title(page)).to_have_text("601")
    press(page, "ArrowLeft")
    expect(title(page)).to_have_text("600")
    empty.remove(ids=[600])
    page.reload()
    expect(page.locator("#toast")).to_contain_text("not in the index")
    expect(page.locator("dialog")).to_be_hidden()


def test_new_colors_bring_the_best_hits_into_sight(page, serve, many):
    page.goto(f"{serve(many).base_url}#colors=grey")
    page.locator(".tile").last.scroll_into_view_if_needed()
    expect(page.locator(".tile").first).not_to_be_in_viewport()
    button(page, "brown").click()
    expect(page.locator(".tile").first).to_be_in_viewport()


@on_both
def test_the_mix_and_subject_only_are_kept(page):
    page.goto("/#colors=")
    button(page, "Subject only").click()
    expect(page.get_by_role("link", name="Harbour")).to_have_attribute("href", re.compile("subject="))
    page.get_by_role("link", name="Harbour").click()
    button(page, "Remove white").click()  # no picture here has all three
    page.locator(".opener").first.click()
    page.get_by_role("link", name="These colours").click()
    expect(page.locator(".chosen .name").first).to_contain_text("#")
    expect(button(page, "Subject only")).to_have_attribute("aria-pressed", "true")
    mix = page.locator(".chosen .entry").all_text_contents()
    page.get_by_role("link", name="Pictures").click()
    button(page, "Search by colours").click()
    expect(page.locator(".chosen .entry")).to_have_text(mix)
    expect(button(page, "Subject only")).to_have_attribute("aria-pressed", "true")
