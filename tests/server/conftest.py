import os
import shutil
import threading
from contextlib import ExitStack, contextmanager

import httpx
import pytest

from bagofcolors import Index
from bagofcolors.server import listening
from bagofcolors.server.app import create_app
from tests.drawn import save_scenes, scene
from tests.server.collection import MARKUP, SIZE, flag, png

WINDOW = {"width": 1000, "height": 700}
QUIET_CHROMIUM = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]


@pytest.fixture(scope="package")
def photos(tmp_path_factory):
    """Six scenes, an identical and a smaller copy, two flags, and a name that looks like markup."""
    folder = tmp_path_factory.mktemp("photos")
    save_scenes(folder, range(6), size=SIZE)
    shutil.copy(folder / "4.png", folder / "4 again.png")
    scene(5, SIZE).resize((360, 270)).save(folder / "5 small.jpg")
    flag("#d1302f", "#1f2a4c").save(folder / "mostly red.png")
    flag("#1f2a4c", "#d1302f").save(folder / "mostly navy.png")
    scene(6, SIZE).save(folder / MARKUP)
    return folder


@pytest.fixture(scope="package")
def index(photos, tmp_path_factory):
    """Shared, so never written to."""
    with Index.open(tmp_path_factory.mktemp("index"), create=True) as index:
        index.add(photos)
        # On a first run these compile kernels, for longer than a browser test waits.
        index.search(png(scene(0, SIZE)))
        index.search_colors("red")
        index.duplicates()
        yield index


@pytest.fixture
def empty(tmp_path):
    with Index.open(tmp_path / "empty.boc", create=True) as index:
        yield index


@contextmanager
def serving(index, **options):
    with listening.listen("127.0.0.1", 0) as listener:
        server = listening.server_for(create_app(index, **options))
        thread = threading.Thread(target=server.run, args=([listener],))
        client = httpx.Client(base_url=listening.address_of(listener), timeout=60, trust_env=False)
        thread.start()
        try:
            with client:
                yield client
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture
def serve(empty):
    """Start a real server on an index, and return a client for it. It stops before `empty` is closed."""
    with ExitStack() as stack:
        yield lambda index, **options: stack.enter_context(serving(index, **options))


@pytest.fixture(scope="package")
def client(index):
    with serving(index) as client:
        yield client


@pytest.fixture(scope="module")
def browser():
    missing = pytest.fail if os.environ.get("BOC_REQUIRE_BROWSER") else pytest.skip
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        missing("there is no chromium on PATH")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=15_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET_CHROMIUM)


@pytest.fixture
def page(browser, client):
    """A script's error, a dialog, or a request to another host fails the test."""
    faults = []
    with browser.new_context(base_url=str(client.base_url), viewport=WINDOW, reduced_motion="reduce") as tab:
        page = tab.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda sent: sent.url.startswith("http://127.0.0.1:") or faults.append(sent.url))
        yield page
    assert not faults
