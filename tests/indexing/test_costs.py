"""Work that must not grow with the index, counted in SQLite's steps and in Python's calls."""

import sqlite3
import sys
from functools import partial

import pytest

from bagofcolors import Index
from tests.indexing.helpers import counts, new_index, picture

pytestmark = pytest.mark.slow

SMALL, LARGE = 150, 1500


@pytest.fixture(scope="module")
def homes(tmp_path_factory):
    """Two indexes in which every file is a root, with as many ids."""
    homes = {}
    for size in (SMALL, LARGE):
        home = homes[size] = tmp_path_factory.mktemp("costs")
        for number in range(size):
            (path := home / "photos" / str(number // 10) / f"{number}.png").parent.mkdir(
                parents=True, exist_ok=True
            )
            path.write_bytes(picture(0))
        with new_index(home / "db", features="color") as index:
            index.add(sorted(home.glob("photos/*/*")))
            index.add_images((number, picture(0), {"kind": "any"}) for number in range(size))
    return homes


@pytest.fixture
def growth(homes, monkeypatch):
    """How many times the work of a call grows with ten times the images."""
    steps, connect = [0], sqlite3.connect

    def tick(*_):
        steps[0] += 1

    def counting(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.set_progress_handler(tick, 10)
        return connection

    monkeypatch.setattr(sqlite3, "connect", counting)

    def measure(prepare):
        costs = []
        for home in homes.values():
            with Index.open(home / "db") as index:
                index.info()
                call = prepare(index, home)
                steps[0] = 0
                sys.setprofile(tick)
                try:
                    call()
                finally:
                    sys.setprofile(None)
                costs.append(steps[0])
        return costs[1] / costs[0]

    return measure


@pytest.mark.parametrize("share", [0, 0.25, 0.45, 0.75])
def test_a_page_costs_the_same_wherever_it_is(growth, share):
    def page(index, _home):
        items = index.items()
        last = items[int(share * len(items))] if share else None
        return lambda: index.items(limit=10, after=last)

    assert growth(page) < 1.3


def test_paging_by_offsets_does_not_count_from_the_start_again(growth):
    def next_page(index, _home):
        middle = index.info().images // 3
        index.items(middle, 10)
        return lambda: index.items(middle + 10, 10)

    assert growth(next_page) < 1.3


def test_adding_one_file_among_many_roots(growth):
    def add(index, home):
        (path := home / "new.png").write_bytes(picture(1))
        return lambda: index.add(path)

    assert growth(add) < 1.3


def test_a_moved_root_is_noticed_among_many(homes):
    with Index.open(homes[LARGE] / "db") as index:
        (old := homes[LARGE] / "old").mkdir()
        (old / "a.png").write_bytes(picture(2))
        index.add(old)
        assert counts(index.add(old.rename(old.with_name("renamed")))) == {"moved": 1}
        assert str(old) not in index.info().roots


def test_removing_grows_in_step_with_the_paths(growth):
    assert growth(lambda index, home: partial(index.remove, sorted(home.glob("photos/*/*")))) < 12
