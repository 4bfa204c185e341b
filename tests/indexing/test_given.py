"""Images under the caller's ids."""

import io
import sqlite3
import threading
import time
from contextlib import closing

import numpy as np
import pytest
from PIL import Image

from bagofcolors import UsageError
from tests.indexing.helpers import counts, picture, put


def opened(seed):
    return Image.open(io.BytesIO(picture(seed)))


def test_every_kind_of_image_and_id(index, photos):
    (path,) = put(photos, [3])
    images = {"bytes": picture(0), 1: opened(1), "1": np.asarray(opened(2)), np.int64(-5): path}
    assert counts(index.add_images(images)) == {"added": 4}
    for seed, name in enumerate(images):
        hit = index.search(picture(seed), 1)[0]
        assert (hit.id, hit.path, hit.online) == (name, None, True)
    assert counts(index.add_images(images)) == {"unchanged": 4}


def test_the_same_id_replaces_and_a_refresh_never_drops(index, photos):
    (path,) = put(photos, [0, 1])[:1]
    index.add(photos)
    index.add_images([("a", path), ("b", picture(2))])
    assert counts(index.add_images([("b", picture(3))])) == {"updated": 1}
    path.unlink()
    index.add()
    assert [item.id for item in index.items()] == [None, "a", "b"]
    assert index.search(picture(3), 1)[0].id == "b" and index.search(picture(0), 1)[0].id == "a"
    assert index.remove(ids=["a", "unknown"]) == index.remove(ids="b") == 1
    assert len(index.items()) == 1 and index.check() == []


def test_the_last_of_a_repeated_id_stays(index):
    index.add_images([("known", picture(0))])
    pairs = [(number % 3, picture(number + 1)) for number in range(30)] + [(2, picture(0))]
    index.add_images(pairs, workers=2)
    keys = {item.id: item.key for item in index.items()}
    assert len(keys) == 4 and keys[2] == keys["known"]
    assert index.search(picture(28), 1)[0].id == 0


def test_the_caller_may_reuse_its_buffer_and_close_its_image(index):
    def images():
        buffer = np.empty((96, 128, 3), np.uint8)
        for seed in range(0, 12, 2):
            buffer[:] = opened(seed)
            yield seed, buffer
            with opened(seed + 1) as image:
                yield seed + 1, image

    index.add_images(images())
    assert [index.search(picture(seed), 1)[0].id for seed in range(12)] == list(range(12))


def test_unreadable_images_are_skipped_by_id(index, tmp_path):
    index.add_images({"junk": picture(0)})
    cut = Image.open(io.BytesIO(picture(1)[:500]))
    report = index.add_images(
        {"junk": b"junk", "gone": tmp_path / "gone.png", "cut": cut, "fine": picture(2)}
    )
    assert [(notice.id, notice.path) for notice in report.skipped] == [
        (n, None) for n in ("cut", "gone", "junk")
    ]
    assert [item.id for item in index.items()] == ["fine", "junk"]


@pytest.mark.parametrize(
    "failure", [ConnectionError("bucket"), sqlite3.OperationalError("mine"), KeyError(1)]
)
def test_a_failing_source_keeps_its_error_and_the_work_before_it(index, failure):
    def images():
        yield from ((seed, picture(seed)) for seed in range(9))
        raise failure

    with pytest.raises(type(failure)) as raised:
        index.add_images(images())
    assert raised.value is failure and len(index.items()) == 9


@pytest.mark.parametrize("pair", [("", b""), (None, b""), (True, b""), (1.5, b""), (1 << 63, b""), ("a", 5)])
def test_a_wrong_id_or_image_is_refused(index, pair):
    with pytest.raises(UsageError):
        index.add_images([pair])


@pytest.mark.parametrize("method", ["auto", "color", "local"])
def test_within_filters_before_the_top_is_cut(index, method):
    index.add_images([*((seed, picture(seed)) for seed in range(12)), ("twin", picture(5))])
    assert {hit.id for hit in index.search(picture(0), 2, method=method, within=[5, 7, 99])} == {5, 7}
    assert [hit.id for hit in index.search(picture(5), method=method, within=iter(["twin"]))] == ["twin"]
    assert index.search(picture(0), method=method, within=[]) == []
    assert [hit.id for hit in index.search_colors("red", within=[3])] == [3]


def test_a_file_is_taken_as_it_is_when_it_is_yielded(index, tmp_path):
    def downloads():
        for seed in range(0, 20, 2):
            (path := tmp_path / "download.png").write_bytes(picture(seed))
            yield seed, path
            path.write_bytes(picture(seed + 1))
            yield seed + 1, str(path)
            path.unlink()

    assert counts(index.add_images(downloads())) == {"added": 20}
    assert [index.search(picture(seed), 1, method="color")[0].id for seed in range(20)] == list(range(20))


def test_what_came_before_a_pause_is_committed_during_it(index):
    def source():
        with closing(sqlite3.connect("")) as bound_to_this_thread:
            yield from ((seed, picture(seed)) for seed in range(30))
            for _ in range(1200):
                if len(index.items()) == 30:
                    break
                time.sleep(0.1)
            seen.append(len(index.items()))
            yield bound_to_this_thread.execute("SELECT 30, ?", (picture(30),)).fetchone()

    seen, threads = [], set()
    report = index.add_images(source(), progress=lambda *_: threads.add(threading.current_thread()))
    assert seen == [30] and report.added == 31 and threads == {threading.current_thread()}
