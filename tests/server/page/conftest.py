import os
import shutil

import pytest

from bagofcolors import Index
from tests.drawn import scene

QUIET_CHROMIUM = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]
SCREENS = {
    "desktop": {"viewport": {"width": 1200, "height": 760}},
    "phone": {"viewport": {"width": 390, "height": 700}, "has_touch": True},
    "landscape": {"viewport": {"width": 740, "height": 360}, "has_touch": True},
}


@pytest.fixture(scope="package")
def browser():
    missing = pytest.fail if os.environ.get("BOC_REQUIRE_BROWSER") else pytest.skip
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        missing("there is no chromium on PATH")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=15_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET_CHROMIUM)


@pytest.fixture
def page(browser, client, request):
    """On a desktop, unless the test names screens. A script's error or a request to another host fails it."""
    faults, screen = [], SCREENS[getattr(request, "param", "desktop")]
    with browser.new_context(base_url=str(client.base_url), reduced_motion="reduce", **screen) as tab:
        page = tab.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda sent: sent.url.startswith("http://127.0.0.1:") or faults.append(sent.url))
        yield page
    assert not faults


@pytest.fixture(scope="package")
def many(tmp_path_factory):
    """Enough different pictures for three pages. Never written to."""
    with Index.open(tmp_path_factory.mktemp("many"), create=True) as index:
        index.add_images((number, scene(100 + number, (96, 72))) for number in range(130))
        yield index


def pytest_itemcollected(item):
    """Pytest calls this only for the tests under this folder."""
    item.add_marker(pytest.mark.slow)
