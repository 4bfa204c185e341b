"""`boc search` as a part of a shell's pipes."""

import csv
import io
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from PIL import Image

from bagofcolors import BocError, Hit, ImageError, Index, UsageError, picture_files
from bagofcolors.cli.hits import Answer, print_answers
from tests.drawn import scene

SIZE = 400, 300
YEARS = {"2021": 0, "2019": 1, "2020": 2}  # each folder's scene


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """Three originals of one name, and a smaller export of two of them and of a stranger."""
    home = tmp_path_factory.mktemp("home").resolve()
    (home / "exports/deeper").mkdir(parents=True)
    for year, seed in YEARS.items():
        exif = Image.Exif()
        exif.get_ifd(0x8769)[0x9003] = f"{year}:06:30 12:00:00"
        (home / "photos" / year).mkdir(parents=True)
        scene(seed, SIZE).save(home / "photos" / year / "IMG.jpg", quality=95, exif=exif.tobytes())
    scene(3, SIZE).save(home / "photos/undated.png")
    for name, seed in {"a.jpg": 0, "b.jpg": 9, "deeper/c.jpg": 1, "deeper/d.png": 1}.items():
        scene(seed, SIZE).resize((320, 240)).save(home / "exports" / name)
    (home / "exports/notes.txt").write_text("no picture")
    with Index.open(home / "db", create=True) as index:
        index.add(home / "photos")
    return home


@pytest.fixture
def search(boc, home, monkeypatch):
    monkeypatch.chdir(home)
    return lambda *arguments: boc("search", "--db", "db", *arguments)


def originals(home, *years):
    return [str(home / "photos" / year / "IMG.jpg") for year in years]


def table(result):
    return list(csv.DictReader(io.StringIO(result.out)))


def test_a_folder_stands_for_its_pictures_and_only_verified_hits_stay(search, home):
    assert search("exports", "--verified", "--format", "paths").out.splitlines() == originals(
        home, "2021", "2019"
    )
    assert search("exports", "--verified", "-0").out.split("\0") == [*originals(home, "2021", "2019"), ""]


def test_a_table_has_a_row_for_each_hit_and_for_each_query_without_one(search, home):
    result = search("exports", "gone.jpg", "--verified", "--format", "csv")
    rows = [(Path(row["query"]).name, row["path"], row["match"], bool(row["error"])) for row in table(result)]
    first, second = originals(home, "2021", "2019")
    assert rows == [
        ("a.jpg", first, "copy", False),
        ("b.jpg", "", "", False),
        ("c.jpg", second, "copy", False),
        ("d.png", second, "copy", False),
        ("gone.jpg", "", "", True),
    ]
    assert result.code == 1


def test_originals_of_one_name_are_all_copied_out_and_nothing_else(search, home, tmp_path):
    for _ in range(2):
        result = search("exports", "--verified", "-k", 1, "--copy-to", tmp_path / "out", "--format", "csv")
        assert sorted(os.listdir(tmp_path / "out")) == ["IMG-2.jpg", "IMG.jpg"]
    pairs = {(row["path"], row["copied_to"]) for row in table(result) if row["path"]}
    assert sorted(path for path, _ in pairs) == originals(home, "2019", "2021")
    assert all(Path(path).read_bytes() == Path(copy).read_bytes() for path, copy in pairs)
    assert result.code == 0 and "Copied 2 files" in result.err and "1 of the 4 queries" in result.err


def test_a_hit_that_cannot_be_copied_is_a_failure(boc, tmp_path):
    for name in ("here.png", "gone.png"):
        scene(len(name) + ord(name[0])).save(tmp_path / name)
    with Index.open(create=True, features="color") as index:
        index.add(tmp_path / "here.png", tmp_path / "gone.png")
        index.add_images({"sku": scene(1)})
    (tmp_path / "gone.png").unlink()
    result = boc("search", "--colors", "red", "--copy-to", tmp_path / "out")
    assert (result.code, os.listdir(tmp_path / "out")) == (1, ["here.png"])
    assert "gone.png" in result.err and "1 image with an id" in result.err
    assert "colour-only" in boc("search", tmp_path / "here.png", "--verified").err


def test_a_picture_may_come_on_standard_input(search, home, monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO((home / "exports/a.jpg").read_bytes())))
    (record,) = search("-", "--json", "--html", tmp_path / "hits.html").records
    assert record["query"] == "-" and record["hits"] == search("exports/a.jpg", "--json").records[0]["hits"]
    assert (tmp_path / "hits.html").read_text("utf-8").count("<img") == 5
    spent = search("-")
    assert (spent.code, spent.err.count("\n")) == (1, 1) and "empty" in spent.err


def test_an_empty_name_is_not_the_working_folder(search):
    assert search("").code == search("--colors", "red", "--copy-to", "").code == 2


def test_filters_alone_list_by_date(search, home, monkeypatch):
    monkeypatch.setattr("bagofcolors.cli.searching.HITS", 1)
    everything = [*originals(home, "2019", "2020", "2021"), str(home / "photos/undated.png")]
    assert search("--under", "photos", "--format", "paths").out.splitlines() == everything
    assert [
        row["path"] for row in table(search("--under", ".", "-k", 2, "--offset", 1, "--format", "csv"))
    ] == everything[1:3]
    assert search("--taken", "2020").out == f"2020-06-30 12:00:00  {everything[1]}\n"
    assert search("--taken", "1999", "--json").records == [{"query": None, "hits": []}]


@pytest.mark.parametrize("query", [(), ("--colors", "red"), ("exports/a.jpg",)])
@pytest.mark.parametrize("filters", ["--taken 2021 --taken 2019", "--under photos/2021 --under photos/2019"])
def test_a_repeated_filter_means_either(search, home, query, filters):
    found = search(*query, *filters.split(), "--format", "paths").out.splitlines()
    assert sorted(found) == originals(home, "2019", "2021")


def test_the_terminal_says_what_a_hit_is_and_where_in_its_file(capsys):
    hit = Hit("/a", None, "", 10, 10, 1, True, 1.0, True, match="view")
    hits = [
        replace(hit, time=59.97),
        replace(hit, time=3723.0, match="copy"),
        replace(hit, page=3, online=False),
    ]
    print_answers([Answer("/query", hits)], "text", False, None)
    assert [line.split("1.000")[1] for line in capsys.readouterr().out.splitlines()[1:]] == [
        "  verified view  /a  (time 1:00.0)",
        "  verified copy  /a  (time 1:02:03.0)",
        "  verified view  /a  (offline; page 3)",
    ]


def test_the_library_does_the_same(home):
    with Index.open(home / "db") as index:
        exports = picture_files(home / "exports")
        *found, failed = index.search_many(
            [*exports, home / "gone.jpg"], 3, verified=True, taken=["2019", 2020]
        )
        assert found == [index.search(export, 3, verified=True, taken="2019..2020") for export in exports]
        assert list(map(len, found)) == [0, 0, 1, 1] and isinstance(failed, ImageError)
        with pytest.raises(UsageError, match="list of pictures"):
            index.search_many(exports[0])
        with pytest.raises(BocError, match="go with a picture"):
            index.search(colors="red", verified=True)


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="Windows has no EPIPE")
@pytest.mark.parametrize(
    "command", ["search --under . -0", "search --under . --json", "neighbors --format pairs"]
)
def test_a_closed_pipe_ends_a_command_quietly(home, tmp_path, command):
    reading, writing = os.pipe()
    os.close(reading)
    copying = ["--copy-to", tmp_path / "out"] if "-0" in command else []
    arguments = [sys.executable, "-m", "bagofcolors", *command.split(), *copying, "--db", "db"]
    result = subprocess.run(arguments, cwd=home, stdout=writing, stderr=subprocess.PIPE, text=True)
    os.close(writing)
    assert result.returncode == 141
    assert [
        line for line in result.stderr.splitlines() if not line.startswith(("The names", "Compiling"))
    ] == []
    assert not copying or len(os.listdir(tmp_path / "out")) == 4
