"""The review of whole folders."""

import re
import shutil

import pytest
from playwright.sync_api import expect

from tests.drawn import scene
from tests.server.page.acting import button, on, on_both, sign_in

PHOTOS = 150


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def archive(empty, serve, page, tmp_path):
    """Opens the page on a folder of so many photos, with a sidecar and a video, and on its backup."""

    def make(photos):
        for number in range(photos):
            (year := tmp_path / "home" / "Pictures" / str(2018 + number % 3)).mkdir(
                parents=True, exist_ok=True
            )
            scene(200 + number, (96, 72)).save(year / f"IMG_{number:04}.jpg")
        (year / f"IMG_{number:04}.xmp").write_text('<x:xmpmeta xmlns:x="adobe:ns:meta/"/>')
        (year / "party.mp4").write_bytes(b"\0\0\0\x18ftypmp42" + bytes(50_000))
        shutil.copytree(tmp_path / "home" / "Pictures", tmp_path / "home" / "Backup")
        empty.add(tmp_path / "home")
        page.goto(str(serve(empty, writable=True, token="sesame", set_aside=tmp_path / "spare").base_url))
        sign_in(page)
        return tmp_path / "home"

    return make


@pytest.mark.parametrize(
    ("page", "kept", "other"),
    [("desktop", "Pictures", "Backup"), ("phone", "Backup", "Pictures")],
    indirect=["page"],
)
def test_three_actions_clear_a_backup_and_keep_the_chosen_folder(page, archive, kept, other):
    home = archive(PHOTOS)
    before = contents(home)
    page.get_by_role("link", name="Duplicates").click()
    expect(page.locator("h1")).to_have_text(f"{PHOTOS + 1} groups of copies", timeout=60_000)
    expect(button(page, f"Keep {kept}")).to_be_in_viewport(timeout=60_000)
    button(page, f"Keep {kept}").click()
    expect(page.locator(".loss h3")).to_contain_text([f"{other} loses {PHOTOS + 2} files"], timeout=60_000)
    assert contents(home) == before
    button(page, f"Set {PHOTOS + 2} files aside").click()
    expect(page.get_by_text("No copies")).to_be_visible(timeout=60_000)
    expect(page.locator(".folder")).to_have_count(0)
    assert contents(home) == {path: content for path, content in before.items() if path.parts[0] == kept}
    assert not (home / other).exists()
    page.locator("#toast").get_by_role("button", name="Undo").click()
    expect(page.locator(".folder")).to_have_count(1, timeout=60_000)
    assert contents(home) == before


@on("phone")
def test_setting_all_aside_names_the_folder_that_loses_and_lets_it_be_kept(page, archive):
    home = archive(3)
    page.get_by_role("link", name="Duplicates").click()
    button(page, "Set all spare files aside…").click()
    loser = page.locator(".loss mark").text_content()
    button(page, "Keep this folder whole").click()
    expect(page.locator(".loss mark")).to_have_text(list({"Pictures", "Backup"} - {loser}))
    page.locator("dialog").get_by_role("button", name=re.compile("Set .* aside")).click()
    expect(page.locator("#toast")).to_contain_text("Set aside")
    assert (len(contents(home / loser)), len(contents(home))) == (5, 5)


@on_both
def test_cards_show_where_paths_differ_and_copy_them(page, archive):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    home = archive(3)
    page.get_by_role("link", name="Duplicates").click()
    expect(page.locator(".group", has_text="party.mp4").locator(".placeholder")).to_have_count(2)
    group = page.locator(".group", has_text="IMG_0001.jpg")
    assert sorted(group.locator("mark").all_text_contents()) == ["Backup", "Pictures"]
    group.get_by_role("button", name="Compare").click()
    for mark in page.locator("dialog mark").all():
        expect(mark).to_be_in_viewport(ratio=1)
    path = home / "Backup" / "2019" / "IMG_0001.jpg"
    button(page.locator("dialog"), f"Copy the path {path}").click()
    expect(page.get_by_text("Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == str(path)
