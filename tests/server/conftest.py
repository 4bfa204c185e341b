import shutil
import threading
from contextlib import ExitStack, contextmanager

import httpx
import pytest

from bagofcolors import Index
from bagofcolors.server import listening
from bagofcolors.server.app import create_app
from tests.drawn import save_scenes, scene
from tests.semantic.tiny import make_siglip
from tests.server.collection import MARKUP, SIZE, dated, flag, png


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


@pytest.fixture(scope="package")
def catalogue(tmp_path_factory):
    """A shop's pictures under ids, with dates, fields, and a tiny model for words. Never written to."""
    folder = tmp_path_factory.mktemp("catalogue")
    with pytest.MonkeyPatch.context() as patch, Index.open(folder / "index", create=True) as index:
        patch.setattr("bagofcolors.semantic.cache.cache_folder", lambda: folder / "models")
        index.add_channel("semantic", model=make_siglip(folder / "model"))
        index.add_images(
            (
                f"sku-{n}",
                dated(scene(n), f"{2018 + n % 3}:06:{10 + n} 12:30:00"),
                {"stock": "yes" if n % 2 else "no", "product": "abc"[n // 3]},
            )
            for n in range(9)
        )
        yield index


@pytest.fixture(scope="package")
def reels(tmp_path_factory):
    """A film of three scenes, two seconds each, a photo of the second, and a report. Never written to."""
    from tests.films import shots, write_film, write_pdf

    folder = tmp_path_factory.mktemp("reels")
    write_film(folder / "film.webm", shots((70, 2), (71, 2), (72, 2), size=SIZE), codec="libvpx")
    write_pdf(folder / "report.pdf", [scene(75, SIZE), scene(76, SIZE)])
    save_scenes(folder, [71], size=SIZE)
    with Index.open(tmp_path_factory.mktemp("reels-index"), create=True) as index:
        index.add(folder, videos=True, documents=True)
        yield index


@pytest.fixture
def untidy(tmp_path):
    """An index of its own, with two identical files and, in a group that frees more bytes, three."""
    folder = tmp_path / "untidy"
    first, second = save_scenes(folder, [40, 41], size=SIZE)
    shutil.copy(first, folder / "40 copy.png")
    for name in ("41 copy.png", "41 copy 2.png"):
        shutil.copy(second, folder / name)
    with Index.open(tmp_path / "untidy.boc", create=True) as index:
        index.add(folder)
        yield index
