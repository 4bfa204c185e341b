"""Forks, spawned children, and an index that is swapped under an open handle."""

import multiprocessing
import os
import shutil
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from bagofcolors import BocError, Index
from bagofcolors.scoring import threaded
from bagofcolors.store import locks, merging
from tests.indexing.helpers import cataloged_files, picture, segment_files

forks = pytest.mark.skipif(sys.platform != "linux", reason="forks")
pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


def images(seeds):
    return {seed: picture(seed) for seed in seeds}


def ids_in(db):
    with Index.open(db) as index:
        assert index.check() == []
        return [item.id for item in index.items()]


def add_and_find(db, seed):
    with Index.open(db) as index:
        index.add_images(images([seed]), workers=1)
        return index.search(picture(seed), 1, method="color")[0].id


def finished(process):
    process.join(120)
    if process.is_alive():
        process.kill()
    return process.exitcode == 0


@forks
def test_a_child_goes_on_writing_after_its_parent_has_closed(index):
    context = multiprocessing.get_context("fork")
    added, closed = context.Event(), context.Event()

    def child():
        with Index.open(index.path) as own:
            own.add_images(images([5]))
            added.set()
            closed.wait()
            own.add_images(images(range(6, 16)))
            os._exit(0)  # with no chance to tidy its log away

    index.add_images(images(range(5)))
    (process := context.Process(target=child)).start()
    assert added.wait(120)
    index.close()
    closed.set()
    assert finished(process) and ids_in(index.path) == list(range(16))


@forks
def test_a_child_searches_on_threads_of_its_own(index, monkeypatch):
    monkeypatch.setattr(merging, "at_rest", lambda _extents: [])
    monkeypatch.setattr(threaded, "WORTH_A_THREAD", 1)
    monkeypatch.setattr(threaded, "cores", lambda: 2)
    index.add_images(images(range(6)))
    with ThreadPoolExecutor(1) as pool:
        expected = pool.submit(index.search, picture(2)).result()
    process = multiprocessing.get_context("fork").Process(
        target=lambda: sys.exit(index.search(picture(2)) != expected)
    )
    process.start()
    assert finished(process)


@pytest.mark.parametrize("start", [pytest.param("fork", marks=forks), "spawn"])
@pytest.mark.slow
def test_children_add_and_search_while_the_parent_searches(index, start, monkeypatch):
    index.add_images(images(range(4)))
    stop = threading.Event()

    def search():
        while not stop.wait(0.002):
            assert index.search(picture(1), 1, method="color")[0].id == 1

    with ThreadPoolExecutor(1) as thread:
        searching = thread.submit(search)
        try:
            with multiprocessing.get_context(start).Pool(
                2, maxtasksperchild=1 if start == "fork" else None
            ) as pool:
                found = pool.starmap_async(add_and_find, [(index.path, n) for n in range(4, 10)], 1).get(240)
        finally:
            stop.set()
        searching.result()
    assert found == list(range(4, 10)) and ids_in(index.path) == list(range(10))


@forks
def test_the_source_of_add_images_may_fork_children_that_search(index):
    def search():
        with Index.open(index.path) as own:
            sys.exit(own.search(picture(0), 1, method="color")[0].id)

    def source():
        for seed in range(1, 4):
            (process := multiprocessing.get_context("fork").Process(target=search)).start()
            assert finished(process)
            yield seed, picture(seed)

    index.add_images(images([0]))
    index.search(picture(0), method="color")
    index.add_images(source())
    assert ids_in(index.path) == [0, 1, 2, 3]


@forks
def test_a_child_forked_in_the_middle_of_a_call_is_refused(index):
    def child():
        with pytest.raises(BocError, match="spawn"):
            Index.open(index.path)

    with index._folder.reading():
        (process := multiprocessing.get_context("fork").Process(target=child)).start()
        assert finished(process)


def rename_into_place(db, new):
    db.rename(db.with_name("retired"))
    new.rename(db)


def delete_and_rebuild(db, new):
    shutil.rmtree(db)
    shutil.copytree(new, db)


@pytest.mark.skipif(os.name == "nt", reason="Windows moves no folder that has open files")
@pytest.mark.parametrize("swap", [rename_into_place, delete_and_rebuild])
class TestSwapping:
    @pytest.fixture
    def new(self, index, tmp_path):
        index.add_images(images(range(3)))
        assert index.search(picture(0), 1)[0].id == 0
        with Index.open(tmp_path / "new", create=True, features="color") as other:
            other.add_images(images(range(10, 15)))
        return other.path

    def test_an_open_handle_follows_the_new_index(self, index, new, swap):
        swap(index.path, new)
        assert index.search(picture(12), 1)[0].id == 12 and index.features == "color"
        index.add_images(images([15]))
        index.close()
        assert ids_in(index.path) == list(range(10, 16))

    def test_a_write_under_way_stops_and_deletes_nothing(self, index, new, swap):
        def source():
            yield 3, picture(3)
            swap(index.path, new)
            yield 4, picture(4)

        with pytest.raises(BocError, match=r"replaced|restores it|Cannot use"):
            index.add_images(source())
        assert ids_in(index.path) == list(range(10, 15))
        index.add()
        assert segment_files(index.path) == cataloged_files(index.path)


def test_a_deleted_index_is_not_made_anew_by_its_handle(index):
    index.close()
    shutil.rmtree(index.path)
    for call in (index.items, lambda: index.add_images(images([0]))):
        with pytest.raises(BocError, match="no index"):
            call()
    assert not index.path.exists()


def test_a_writer_that_has_just_finished_waits_for_one_that_was_waiting(tmp_path):
    turns = []

    def patient():
        with locks.writers_turn(tmp_path):
            turns.append("patient")

    with ThreadPoolExecutor(1) as pool:
        for _ in range(5):
            with locks.writers_turn(tmp_path):
                turns.append("eager")
                waiting = pool.submit(patient)
                time.sleep(0.2)
            with locks.writers_turn(tmp_path):
                assert turns[-1] == "patient"
            waiting.result()
