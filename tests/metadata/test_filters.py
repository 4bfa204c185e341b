"""Filters, groups and pages, against a plain answer worked out from all the images."""

import random
from datetime import date, timedelta
from pathlib import Path

import pytest
from PIL import Image

from bagofcolors import UsageError
from bagofcolors.ranking import search as ranking
from tests.drawn import scene
from tests.images.drawing import encode
from tests.indexing.helpers import new_index, picture

FIELDS = {"shop": ["north", "south", "007", "7"], "product": list("abcdefghij"), "stock": ["yes", "no"]}
PERIODS = {
    "2019": ("2019", "2020"),
    "2019-12": ("2019-12", "2020"),
    "2019-12-31": ("2019-12-31", "2020"),
    "2020-01-01..": ("2020", "9"),
    "..2019-11": ("0", "2019-12"),
    " 2019-12-20 .. 2020-2 ": ("2019-12-20", "2020-03"),
}
QUERIES = {
    "auto": {"image": picture(3)},
    "color": {"image": picture(3), "method": "color"},
    "local": {"image": picture(3), "method": "local"},
    "colors": {"colors": "red:2,navy:1"},
    "both": {"image": picture(3), "colors": "red", "method": "color"},
}


def dated(seed, day, time):
    exif = Image.Exif()
    exif.get_ifd(0x8769)[0x9003] = f"{day:%Y:%m:%d} {time}"
    return encode(scene(seed, (128, 96)), "JPEG", exif=exif.tobytes())


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    """Files and ids, some of them twins with different metadata, in several segments."""
    home, chance = tmp_path_factory.mktemp("filters"), random.Random(0)
    days = [date(2019, 12, 31) + timedelta(shift) for shift in (-400, -31, -11, 0, 0, 1, 60, 61)]
    contents = [dated(n, days[n % 8], chance.choice(["00:00:00", "23:59:59"])) for n in range(32)]
    contents += map(picture, range(32, 40))
    for number in range(45):
        (folder := home / "photos" / chance.choice(["a", "a/b", "a b", "c"])).mkdir(
            parents=True, exist_ok=True
        )
        (folder / f"{number}.img").write_bytes(chance.choice(contents))
    with new_index(home / "db") as index:
        index.add(home / "photos")
        index.add_images((name, chance.choice(contents)) for name in [*range(8), *"stuvwxyz"])
        index.annotate(
            (item, {key: chance.choice(values) for key, values in FIELDS.items() if chance.random() < 0.8})
            for item in index.items()
        )
        yield index


def random_filter(index, chance):
    """Its arguments, and the same as a plain test of an item."""
    options = {
        "where": {
            k: chance.sample(v, chance.randint(1, 2)) for k, v in FIELDS.items() if chance.random() < 0.3
        }
    }
    if chance.random() < 0.4:
        options["taken"] = chance.choice(list(PERIODS))
    if chance.random() < 0.3:
        options["under"] = Path(index.info().roots[0]) / chance.choice(["a", "a/b", "c"])

    def admits(item):
        low, high = PERIODS.get(options.get("taken"), ("", ""))
        return (
            all(item.metadata.get(key) in values for key, values in options["where"].items())
            and (not low or (item.taken is not None and low <= item.taken < high))
            and ("under" not in options or (item.path and Path(item.path).is_relative_to(options["under"])))
        )

    return options, admits


def names(items):
    return [(item.path, item.id) for item in items]


def first_of_each(hits, key):
    values = [hit.metadata.get(key, number) for number, hit in enumerate(hits)]
    return [hit for number, hit in enumerate(hits) if values.index(values[number]) == number]


@pytest.mark.parametrize("seed", range(30))
def test_items_follow_the_filter_by_cursor_and_by_offset(index, seed):
    options, admits = random_filter(index, chance := random.Random(seed))
    expected, size = list(filter(admits, index.items())), chance.randint(1, 9)
    listed = []
    while page := index.items(0, size, after=listed[-1] if listed else None, **options):
        assert page == index.items(len(listed), size, **options)
        listed += page
    assert listed == expected
    for offset in chance.choices(range(len(expected) + 3), k=10):
        assert index.items(offset, size, **options) == expected[offset : offset + size]


@pytest.mark.parametrize("kind", QUERIES)
@pytest.mark.parametrize("seed", range(8))
def test_filters_groups_and_pages_give_the_plain_answer(index, kind, seed, monkeypatch):
    monkeypatch.setattr(ranking, "SHORT_LIST", 4)  # so that pages cross from one short list to the next
    options, admits = random_filter(index, chance := random.Random(f"{kind} {seed}"))
    if chance.random() < 0.2:
        options["within"] = [1, 2, 3, "s", "t", "unknown"]
    wanted = [item for item in index.items() if admits(item) and item.id in options.get("within", [item.id])]
    whole = index.search(k=1000, **QUERIES[kind], **options)
    assert sorted(map(repr, names(whole))) == sorted(map(repr, names(wanted)))
    assert [hit.score for hit in whole] == sorted((hit.score for hit in whole), reverse=True)
    if kind != "auto":  # whose hits vouch for each other, so that leaving some out may move the rest
        assert names(whole) == [n for n in names(index.search(k=1000, **QUERIES[kind])) if n in names(wanted)]
    key, size = chance.choice([None, "product", "SHOP"]), chance.randint(3, 12)
    expected = first_of_each(whole, key.lower()) if key else whole
    for offset in range(0, len(expected) + 1, size):
        page = index.search(k=size, offset=offset, group_by=key, **QUERIES[kind], **options)
        assert page == expected[offset : offset + size]


def test_a_cursor_keeps_its_place_when_images_come_and_go(tmp_path):
    with new_index(tmp_path / "db", features="color") as index:
        index.add_images({number: picture(0) for number in range(0, 20, 2)})
        page = index.items(limit=4)
        index.remove(ids=[0, 6])
        index.add_images({1: picture(0), 7: picture(0)})
        assert [item.id for item in index.items(limit=3, after=page[-1])] == [7, 8, 10]


@pytest.mark.parametrize(
    "text", ["", "..", "19", "2019-13", "2019-02-30", "30/06/2019", "2020..2019", "0000"]
)
def test_a_wrong_period_is_refused(index, text):
    with pytest.raises(UsageError, match="period"):
        index.items(taken=text)


def test_the_command_takes_them_all(index, boc):
    flags = ["--where", "Shop=north", "--where", "shop=007", "--where", "stock=yes", "--taken", "2018.."]
    done = boc(
        "search",
        "--colors",
        "red",
        *flags,
        "--group-by",
        "product",
        "--offset",
        1,
        "--db",
        index.path,
        "--json",
    )
    where = {"shop": ["north", "007"], "stock": "yes"}
    expected = index.search_colors("red", 11, where=where, taken="2018..", group_by="product")[1:]
    hits = done.records[0]["hits"]
    assert expected and [(h["path"], h["id"], h["taken"], h["metadata"]) for h in hits] == [
        (hit.path, hit.id, hit.taken, hit.metadata) for hit in expected
    ]
    assert boc("search", "--colors", "red", "--where", "stock", "--db", index.path).code == 2
