"""Hits inside videos and documents."""

import re

from playwright.sync_api import expect

from tests.drawn import scene
from tests.server.collection import SIZE, png
from tests.server.page.acting import on_both, opener, sign_in, upload, verified


@on_both
def test_a_still_finds_its_video_and_plays_it_from_that_moment(page, serve, reels):
    page.goto(str(serve(reels, token="sesame").base_url))
    sign_in(page)
    upload(page, png(scene(72, SIZE).crop((48, 36, 432, 324))))
    expect(verified(page)).to_have_text(["film.webm"])
    expect(page.locator(".tile .place").first).to_have_text(re.compile("at 0:0[45]"))
    opener(page, "film.webm").click()
    frame = page.locator("dialog figure").last
    expect(frame.locator("polygon").last).to_be_visible()
    expect(frame.locator("img").first).to_have_attribute("src", re.compile("time=[45]"))
    page.evaluate(
        "addEventListener('playing', (e) => (e.target.dataset.from ??= e.target.currentTime), true)"
    )
    page.get_by_role("button", name="Play from").click()
    expect(frame.locator("video")).to_have_attribute("data-from", re.compile("^[45]"))
    expect(frame.locator("video")).to_have_js_property("videoWidth", SIZE[0])


def test_a_page_is_shown_and_a_video_that_cannot_be_played_says_where_to_look(page, serve, reels):
    page.goto(str(serve(reels).base_url))
    upload(page, png(scene(76, SIZE)))
    opener(page, "report.pdf").click()
    expect(page.locator("dialog figcaption").last).to_contain_text("page 2")
    expect(page.get_by_role("button", name="Play")).to_have_count(0)
    page.goto(page.url.partition("#")[0])
    page.get_by_role("link", name="More like 71.png").click()
    opener(page, "film.webm").click()
    page.route("**/api/videos/*", lambda route: route.fulfill(body=b"in no known format"))
    page.get_by_role("button", name="Play from").click()
    expect(page.locator("#toast")).to_contain_text(re.compile("cannot play.*at 0:0[23]"))
    page.get_by_role("link", name="More like this").click()
    expect(verified(page)).to_have_text(["71.png"])
