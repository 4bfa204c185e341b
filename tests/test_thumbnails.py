import io
import os
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from bagofcolors import Item
from bagofcolors.files.identity import content_digest
from bagofcolors.images import thumbnails
from bagofcolors.images.thumbnails import thumbnail


@pytest.fixture
def cache():
    return thumbnails.cache_folder()


@pytest.fixture
def photo(tmp_path):
    return tmp_path / "red.png"


@pytest.fixture
def item(photo):
    Image.new("RGB", (1200, 900), "red").save(photo)
    return Item(str(photo), None, content_digest(photo).hex(), 1200, 900, photo.stat().st_size, True)


def opened(jpeg):
    return Image.open(io.BytesIO(jpeg))


def test_sizes(item):
    small = opened(thumbnail(item.key, [item]))
    assert 0.95 * thumbnails.SMALL < small.width * small.height <= thumbnails.SMALL
    assert np.allclose(small.getpixel((5, 5)), (255, 0, 0), atol=3)
    assert opened(thumbnail(item.key, [item], large=True)).size == (1200, 900)


def test_the_cache_outlives_the_file(item, photo):
    small = thumbnail(item.key, [item])
    photo.unlink()
    assert thumbnail(item.key, [item]) == thumbnail(item.key, [item], large=True) == small


def test_a_changed_file_is_neither_shown_nor_cached(item, photo, cache):
    Image.new("RGB", (1200, 900), "blue").save(photo)
    assert thumbnail(item.key, [item]) is None
    assert not cache.exists()


def test_a_file_that_changes_after_it_is_hashed(item, photo, cache, monkeypatch):
    decode = thumbnails.decode

    def change_then_decode(*arguments):
        Image.new("RGB", (300, 200), "blue").save(photo)
        return decode(*arguments)

    monkeypatch.setattr(thumbnails, "decode", change_then_decode)
    assert thumbnail(item.key, [item]) is None
    assert not cache.exists()


def test_any_intact_copy_serves(item, tmp_path):
    others = [replace(item, path=None, id=1), replace(item, path=str(tmp_path / "gone.png"))]
    assert thumbnail(item.key, others) is None
    assert thumbnail(item.key, [*others, item])


def test_an_unwritable_cache(item, cache):
    cache.write_text("a file where the folder should be, which stops root too")
    assert thumbnail(item.key, [item])


def test_an_entry_that_was_cut_short_is_made_again(item, cache):
    whole = thumbnail(item.key, [item])
    (entry,) = cache.glob("*/*")
    entry.write_bytes(whole[:100])
    assert thumbnail(item.key, [item]) == entry.read_bytes() == whole


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_the_cache_is_private(item, cache):
    thumbnail(item.key, [item])
    assert cache.stat().st_mode & 0o077 == 0


def test_a_key_cannot_be_a_path():
    with pytest.raises(ValueError, match="not a content key"):
        thumbnail("../photo", [])


def test_forgetting_leaves_nothing_of_that_content(item, cache):
    other = item.key[:2] + "0" * 30
    thumbnails.remember(other, thumbnail(item.key, [item]))
    thumbnails.forget([item.key, "f" * 32])
    assert [path.stem for path in cache.glob("*/*")] == [other]


def test_the_cache_is_bounded_and_drops_what_was_longest_unused(item, cache, monkeypatch):
    jpeg = thumbnail(item.key, [item])
    thumbnails.forget([item.key])
    monkeypatch.setattr(thumbnails, "CACHE_BYTES", 3 * len(jpeg) * thumbnails.SHARDS)
    keys = [f"{n:032x}" for n in range(4)]
    for age, key in enumerate(keys[:3]):
        thumbnails.remember(key, jpeg)
        os.utime(cache / "00" / f"{key}.jpg", (age, age))
    assert thumbnail(keys[0], [])
    thumbnails.remember(keys[3], jpeg)
    assert sorted(path.stem for path in cache.glob("*/*")) == [keys[0], keys[2], keys[3]]
