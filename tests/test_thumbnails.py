import io
import os
import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from bagofcolors import Index
from bagofcolors.core.parts import FilePart
from bagofcolors.images import decode, thumbnails


@pytest.fixture
def cache():
    return thumbnails.cache_folder()


@pytest.fixture
def photo(tmp_path):
    Image.new("RGB", (1200, 900), "red").save(path := tmp_path / "red.png")
    return path


@pytest.fixture
def index(photo, tmp_path):
    """Colour-only, so that it has no preview of its own to fall back on."""
    with Index.open(tmp_path / "index", create=True, features="color") as index:
        index.add(photo)
        yield index


@pytest.fixture
def item(index):
    return index.items()[0]


def opened(jpeg):
    return Image.open(io.BytesIO(jpeg))


def test_sizes(index, item):
    small = opened(index.thumbnail(item))
    assert 190_000 < small.width * small.height <= 200_000
    assert np.allclose(small.getpixel((5, 5)), (255, 0, 0), atol=3)
    assert opened(index.thumbnail(item, large=True)).size == (1200, 900)
    assert opened(index.crop(item, (100, 100, 30, 20))).size == (30, 20)


def test_the_cache_outlives_the_file_but_not_its_removal(index, item, photo, cache):
    small = index.thumbnail(item)
    photo.unlink()
    assert index.thumbnail(item) == index.thumbnail(item, large=True) == small
    assert index.locate(item) is index.crop(item, None) is index.compare(item, item) is None
    index.remove(photo)
    assert (index.thumbnail(item), list(cache.glob("*/*"))) == (None, [])


def test_a_changed_file_is_neither_shown_nor_cached(index, item, photo, cache):
    Image.new("RGB", (1200, 900), "blue").save(photo)
    assert index.thumbnail(item) is index.thumbnail(item, content=photo.read_bytes()) is None
    assert not cache.exists()


def test_a_file_that_changes_after_it_is_checked(index, item, photo, cache, monkeypatch):
    read = decode.decode

    def change_then_decode(*arguments):
        Image.new("RGB", (300, 200), "blue").save(photo)
        return read(*arguments)

    monkeypatch.setattr(decode, "decode", change_then_decode)
    assert index.thumbnail(item) is None
    assert not cache.exists()


def test_any_intact_indexed_copy_serves_and_no_other_file(index, item, photo, tmp_path):
    twin, stranger = (shutil.copy(photo, tmp_path / name) for name in ("twin.png", "stranger.png"))
    index.add(twin)
    photo.unlink()
    twin.touch()
    assert index.locate(item) == str(twin)
    twin.unlink()
    assert index.locate(replace(item, path=str(stranger))) is None


def test_an_unwritable_cache(index, item, cache):
    cache.write_text("a file where the folder should be, which stops root too")
    assert index.thumbnail(item)


def test_an_entry_that_was_cut_short_is_made_again(index, item, cache):
    whole = index.thumbnail(item)
    (entry,) = cache.glob("*/*")
    entry.write_bytes(whole[:100])
    assert index.thumbnail(item) == entry.read_bytes() == whole


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_the_cache_is_private(index, item, cache):
    index.thumbnail(item)
    assert cache.stat().st_mode & 0o077 == 0


def test_a_key_cannot_be_a_path(index, item):
    assert index.thumbnail(replace(item, key="../photo")) is None
    with pytest.raises(ValueError, match="not a content key"):
        thumbnails.cached("../photo")


def test_forgetting_leaves_nothing_of_that_content(cache):
    gone, other = "0" * 32, "0" * 31 + "1"
    for key, part in ((gone, None), (gone, FilePart(time=1.5)), (gone, FilePart(page=2)), (other, None)):
        thumbnails.remember(key, b"\xff\xd9", part)
    thumbnails.forget([gone, "f" * 32])
    assert [path.stem for path in cache.glob("*/*")] == [other]


def test_the_cache_is_bounded_and_drops_what_was_longest_unused(cache, monkeypatch):
    jpeg, keys = bytes(98) + b"\xff\xd9", [f"{n:032x}" for n in range(4)]
    monkeypatch.setattr(thumbnails, "CACHE_BYTES", 300 * thumbnails.SHARDS)
    for age, key in enumerate(keys[:3]):
        thumbnails.remember(key, jpeg)
        os.utime(cache / "00" / f"{key}.jpg", (age, age))
    assert thumbnails.cached(keys[0])
    thumbnails.remember(keys[3], jpeg)
    assert sorted(path.stem for path in cache.glob("*/*")) == [keys[0], keys[2], keys[3]]
