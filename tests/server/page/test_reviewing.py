"""The review of copies and similar shots."""

import re
import shutil
import threading

import pytest
from PIL import ImageDraw
from playwright.sync_api import expect

from tests.drawn import scene
from tests.server.collection import dated, name
from tests.server.page.acting import button, lies_within, names, on_both, press, sign_in


@pytest.fixture
def review(untidy, serve, page, tmp_path):
    page.goto(
        f"{serve(untidy, writable=True, token='sesame', set_aside=tmp_path / 'spare').base_url}#duplicates"
    )
    sign_in(page)
    expect(page.locator(".group h2")).to_have_text(["3 identical files", "2 identical files"])
    return page


def files(folder):
    return sorted(path.name for path in folder.rglob("*.png"))


def compared(page):
    return page.locator("dialog figcaption b")


def test_progress_then_groups_that_a_read_only_server_only_shows(page, index, monkeypatch):
    finish, find = threading.Event(), index.duplicates

    def slowly(similar=False, progress=None, **options):
        if finish.is_set():
            return find(**options)
        progress("Comparing", 3, 12)
        finish.wait(20)
        return find()

    monkeypatch.setattr(index, "duplicates", slowly)
    page.goto("/")
    page.get_by_role("link", name="Duplicates").click()
    expect(page.get_by_role("progressbar")).to_have_attribute("value", "0.25")
    finish.set()
    groups = sorted(find(), key=lambda group: -group.reclaimable)
    expect(page.locator(".group > p")).to_contain_text([group.why for group in groups])
    expect(page.locator(".powers")).to_contain_text("--writable")
    page.locator(".group", has_text="5 small.jpg").get_by_role("button", name="Compare").click()
    expect(compared(page)).to_have_text(["5.png", "5 small.jpg"])
    expect(page.get_by_role("button", name=re.compile("aside|Keep|Not a copy|spare"))).to_have_count(0)
    press(page, "Escape")
    expect(button(page, "Filter")).to_be_hidden()


def test_the_whole_review_by_keyboard(review, untidy, boc, tmp_path):
    def act(key, said):
        press(review, key)
        expect(review.locator("#toast")).to_contain_text(said)

    def plan():
        return sorted(map(name, boc("clean", "--db", untidy.path, "--json").records))

    button(review, "Compare").last.press("Enter")
    expect(compared(review)).to_have_text(["40.png", "40 copy.png"])
    act("k", "40 copy.png is now the one to keep")
    expect(compared(review)).to_have_text(["40 copy.png", "40.png"])
    assert plan() == ["40.png", "41 copy 2.png", "41 copy.png"]
    act("u", "40.png is the one to keep again")
    expect(compared(review)).to_have_text(["40.png", "40 copy.png"])
    press(review, "n")
    act("s", "is out of that group, and stays")  # that was the last pair, so this key finds none
    expect(review.locator("dialog")).to_be_hidden()
    assert plan() == ["41 copy 2.png", "41 copy.png"]
    button(review, "Compare").press("Enter")
    spare = compared(review).last.text_content()
    act("s", "Set aside 1 file")
    assert files(tmp_path / "spare") == [spare]
    act("u", "Brought back 1 file")
    assert len(files(tmp_path / "untidy")) == 5
    press(review, "Escape")
    expect(review.locator(".opener:focus")).to_have_count(1)
    expect(review.locator(".group h2")).to_have_text(["3 identical files"])
    act("u", "That choice about 40 copy.png is undone")
    expect(review.locator(".group h2")).to_have_text(["3 identical files", "2 identical files"])
    assert untidy.choices() == []


@on_both
def test_keys_typed_during_a_change_act_as_if_typed_slowly(review, untidy, monkeypatch, tmp_path):
    go_on, record = threading.Event(), untidy.review
    monkeypatch.setattr(untidy, "review", lambda *a, **terms: go_on.wait(20) and record(*a, **terms))
    button(review, "Compare").first.click()
    press(review, "ArrowRight")
    expect(review.locator("dialog header p")).to_have_text("2 of 3")
    chosen = compared(review).last.text_content()
    press(review, "k", "ArrowRight", "s")
    go_on.set()
    expect(review.locator("#toast")).to_contain_text("Set aside 1 file")
    assert files(tmp_path / "spare") == ["40 copy.png"]
    assert [(name(vars(one)), one.choice) for one in untidy.choices()] == [(chosen, "keep")]


@on_both
def test_the_history_lists_choices_and_moves_and_takes_each_back(review, untidy, tmp_path):
    button(review, "Set 2 files aside").click()
    expect(review.locator("#toast")).to_contain_text(str(tmp_path / "spare"))
    button(review, "Compare").click()
    button(review, "Not a copy").click()
    expect(review.get_by_text("No copies")).to_be_visible()
    expect(review.locator(".powers")).to_contain_text(str(tmp_path / "spare"))
    review.get_by_role("link", name="History").click()
    review.reload()
    expect(review.locator(".history h2")).to_have_text(["2 files set aside", "1 choice"])
    assert review.evaluate("document.documentElement.scrollWidth") == review.viewport_size["width"]
    button(review, "Bring back 41 copy.png").click()
    expect(review.locator(".history h2").first).to_have_text("1 file set aside")
    assert files(tmp_path / "spare") == ["41 copy 2.png"]
    button(review, "Bring all files back").click()
    press(review, "Escape")
    button(review, "Bring all files back").click()
    button(review, "Yes").click()
    review.get_by_role("button", name=re.compile("Take back .*40 copy.png")).click()
    expect(review.get_by_text("Nothing yet")).to_be_visible()
    assert (len(files(tmp_path / "untidy")), untidy.choices()) == (5, [])


@on_both
def test_the_groups_follow_the_index_and_a_missing_keeper_is_labelled(review, untidy, tmp_path):
    shutil.copy(tmp_path / "untidy" / "40.png", tmp_path / "untidy" / "40 copy 2.png")
    untidy.add()
    expect(review.locator(".group h2")).to_have_text(["3 identical files"] * 2)
    group = next(group for group in untidy.duplicates() if group.paths[0].endswith("40.png"))
    untidy.review(group.members, keep=group.members[0])
    (tmp_path / "untidy" / "40.png").unlink()
    button(review, "Look again").click()
    expect(review.locator(".tile", has_text="Offline").locator(".name")).to_have_text(["40.png"])
    expect(review.locator(".group .caution")).to_contain_text("The file to keep is offline or missing")


@on_both
def test_all_spare_files_are_set_aside_after_a_plan_and_brought_back(review, tmp_path):
    button(review, "Set all spare files aside…").click()
    expect(review.locator(".loss h3")).to_contain_text(["untidy loses 3 files"])
    button(review, "Set 3 files aside").dispatch_event("click", {"detail": 2})  # the rest of a double click
    assert len(files(tmp_path / "untidy")) == 5
    (tmp_path / "untidy" / "40.png").write_bytes(b"changed since the plan was shown")
    button(review, "Set 3 files aside").click()
    expect(review.locator("#toast")).to_contain_text(
        re.compile("Set aside 2 files.*Left in place: 40 copy.png")
    )
    assert files(tmp_path / "untidy") == ["40 copy.png", "40.png", "41.png"]
    review.locator("#toast").get_by_role("button", name="Undo").click()
    expect(review.get_by_text("3 identical files")).to_be_visible()


def test_a_group_that_shrinks_keeps_its_place(review, untidy, tmp_path):
    folder = tmp_path / "untidy"
    larger, smaller = sorted(folder.glob("4?.png"), key=lambda path: -path.stat().st_size)
    for path in folder.glob("*copy*"):
        path.unlink()
    for n, source in enumerate((smaller, smaller, larger)):
        shutil.copy(source, folder / f"{source.stem} copy {n}.png")
    untidy.add()
    button(review, "Look again").click()
    expect(names(review).nth(1)).to_have_text(f"{smaller.stem} copy 0.png")
    button(review, "Compare").first.click()
    for following in (f"{smaller.stem} copy 1.png", f"{larger.stem} copy 2.png"):
        button(review, "Set aside").click()
        expect(compared(review).last).to_have_text(following)


def test_a_new_tab_must_give_the_token_before_it_changes_anything(review):
    tab = review.context.new_page()
    tab.goto(review.url)
    expect(names(tab)).to_have_count(5)
    expect(tab.get_by_role("button", name="aside")).to_have_count(0)
    button(tab, "Enter the token to make changes").click()
    sign_in(tab)
    expect(button(tab, "Set 2 files aside")).to_be_visible()


@on_both
def test_an_edit_is_marked_zoomed_to_and_flipped(page, serve, empty, tmp_path):
    (folder := tmp_path / "photos").mkdir()
    (folder / "original.jpg").write_bytes(dated(picture := scene(50, (1200, 900)), "2019:06:30 08:15:00"))
    ImageDraw.Draw(picture).rectangle((900, 700, 960, 730), "white", "black", 4)
    picture.resize((800, 600)).save(folder / "stamped.jpg", quality=90)
    empty.add(folder)
    page.goto(f"{serve(empty).base_url}#duplicates")
    button(page, "Compare").click()
    first, second = (page.locator("dialog figure").nth(n) for n in (0, 1))
    expect(first).to_contain_text(re.compile("1200 × 900.*30 Jun 2019.*Acme One"))
    expect(second).to_contain_text("Edited")
    frame, mark = second.locator(".picture").bounding_box(), second.locator(".over").bounding_box()
    assert (mark["x"] + mark["width"] / 2 - frame["x"]) / frame["width"] == pytest.approx(
        930 / 1200, abs=0.02
    )
    press(page, "z")
    expect(page.locator(".zoom")).to_have_text(["100%", "150%"])
    press(page, "d")
    for side in (first, second):
        expect(side.locator(".sharp")).to_be_visible()
        assert lies_within(side.locator(".over"), side.locator(".stage"))
    press(page, "f")
    expect(first).to_be_hidden()
    press(page, "f")
    expect(second).to_be_hidden()
    places = [
        side.locator(".over").evaluate("mark => mark.getBoundingClientRect().x") for side in (first, second)
    ]
    assert places[0] == pytest.approx(places[1], abs=3)


@on_both
def test_flipping_lines_up_a_turned_crop_and_the_verdict_is_in_sight(page, serve, empty, tmp_path):
    (folder := tmp_path / "photos").mkdir()
    (picture := scene(52, (1200, 900))).save(folder / "whole.png")
    picture.crop((100, 200, 1000, 850)).rotate(90, expand=True).save(folder / f"{'a long name ' * 9}.png")
    empty.add(folder)
    page.goto(f"{serve(empty).base_url}#duplicates")
    button(page, "Compare").click()
    expect(page.locator("dialog footer > p")).to_contain_text("no difference was found")
    expect(page.locator("dialog footer > p")).to_be_in_viewport(ratio=1)
    press(page, "f")
    expect(page.locator(".flipping")).to_be_visible()
    whole, part = page.locator("dialog .picture").evaluate_all(
        "all => all.map(p => p.getBoundingClientRect())"
    )
    place = [part["x"] - whole["x"], part["y"] - whole["y"], part["width"], part["height"]]
    assert [side * 1200 / whole["width"] for side in place] == pytest.approx([100, 200, 900, 650], abs=8)


@on_both
def test_a_similar_shot_is_moved_only_once_it_is_marked(serve, empty, page, tmp_path):
    (folder := tmp_path / "burst").mkdir()
    view = scene(51, (700, 500))
    for n in range(3):
        shot = view.crop((12 * n, 8 * n, 640 + 12 * n, 480 + 8 * n))
        (folder / f"{n}.jpg").write_bytes(dated(shot, f"2019:06:30 08:15:0{n}"))
    empty.add(folder)
    page.goto(
        f"{serve(empty, writable=True, token='sesame', set_aside=tmp_path / 'spare').base_url}#duplicates"
    )
    sign_in(page)
    expect(page.get_by_text("No copies")).to_be_visible()
    page.get_by_role("link", name="Similar shots").click()
    expect(page.locator(".group h2")).to_have_text(["3 similar shots"])
    button(page, "Compare").click()
    expect(button(page, "Not similar")).to_be_visible()
    expect(page.get_by_role("button", name="aside")).to_have_count(0)
    marked = compared(page).last.text_content()
    press(page, "x", "Escape")
    expect(page.locator("dialog")).to_be_hidden()
    button(page, "Mark spare").last.click()
    expect(page.locator(".badge.spare")).to_have_count(2)
    expect(button(page, "Mark spare")).to_have_count(0)  # the last of the group
    button(page, "Not spare").last.click()
    button(page, "Set 1 file aside").click()
    expect(page.locator(".group h2")).to_have_text(["2 similar shots"])
    assert [path.name for path in (tmp_path / "spare").rglob("*.jpg")] == [marked]
