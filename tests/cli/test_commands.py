import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

import bagofcolors
from tests.drawn import save_scenes, scene


@pytest.fixture
def photos(tmp_path, boc):
    paths = save_scenes(tmp_path / "photos", range(3))
    assert boc("index", tmp_path / "photos").out == "3 added.\n"
    return paths


def python(script, *arguments, **options):
    return subprocess.run(
        [sys.executable, "-c", script, *arguments], capture_output=True, text=True, check=True, **options
    ).stdout


def test_json_has_the_documented_keys(boc, photos):
    (record,) = boc("search", photos[1], "-k", 2, "--json").records
    assert record["query"] == str(photos[1])
    first, second = record["hits"]
    expected = {
        "path": str(photos[1]),
        "id": None,
        "verified": True,
        "width": 240,
        "height": 180,
        "online": True,
    }
    assert first.items() >= expected.items()
    assert first["corners"] == [[0, 0], [240, 0], [240, 180], [0, 180]]
    assert (second["verified"], second["corners"]) == (False, None)
    assert first["score"] > second["score"]
    assert (
        boc("info", "--json").records[0].items()
        >= {"images": 3, "format_version": 3, "model": bagofcolors.Model.load().id}.items()
    )


def test_readable_output_says_whether_and_where(boc, photos, tmp_path):
    scene(9).save(tmp_path / "absent.png")
    assert "no verified match" in boc("search", tmp_path / "absent.png").out
    out = boc("search", photos[0], "--region", "40,30,150,120").out
    assert "no verified match" not in out
    assert re.search(rf"verified copy +{photos[0]} +\(at 40,30,150,120\)", out)


def test_one_unreadable_query_does_not_stop_the_others(boc, photos, tmp_path):
    result = boc("search", photos[0], tmp_path / "missing.jpg", photos[2], "--json")
    assert result.code == 1
    assert ["error" in record for record in result.records] == [False, True, False]
    assert result.records[2]["hits"][0]["path"] == str(photos[2])


def test_palette_and_search_by_colours(boc, tmp_path):
    (tmp_path / "flags").mkdir()
    for name, width in (("mostly red", 70), ("mostly navy", 30)):
        flag = Image.new("RGB", (100, 100), "#1f2a44")
        flag.paste("#c0392b", (0, 0, width, 100))
        flag.save(tmp_path / "flags" / f"{name}.png")
    red = str(tmp_path / "flags/mostly red.png")
    colors = [
        {"hex": "#c0392b", "share": pytest.approx(0.7)},
        {"hex": "#1f2a44", "share": pytest.approx(0.3)},
    ]
    assert boc("palette", red, "--json").records == [{"path": red, "colors": colors}]
    boc("index", tmp_path / "flags")
    first, second = boc("search", "--colors", "#c0392b:70,navy:30", "--json").records[0]["hits"]
    assert first["path"] == red
    assert 1 >= first["score"] > 0.85 > second["score"]


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        ("search PHOTO --db nowhere", 1, "no index"),
        ("search missing.jpg", 1, "does not exist"),
        ("search PHOTO --bogus", 2, "--bogus"),
        ("search PHOTO --method best", 2, "best"),
        ("search PHOTO -k 0", 2, "-k"),
        ("search PHOTO --region 1,2,3", 2, "X,Y,W,H"),
        ("search PHOTO --region 900,0,5,5", 2, "240"),
        ("search PHOTO --region nan,0,5,5", 2, "region"),
        ("search PHOTO --voting speed=9", 2, "hamming="),
        ("search --colors red --region 0,0,9,9", 2, "go with an image"),
        ("search PHOTO --subject", 2, "--colors"),
        ("search --colors bleu", 2, "blue"),
        ("search PHOTO --html PHOTO", 2, "is a picture"),
        ("duplicates --html PHOTO", 2, "is a picture"),
        ("train PHOTO -o PHOTO", 2, "is a picture"),
        ("search PHOTO --html nowhere/hits.html", 1, "Cannot write"),
        ("search PHOTO --under nowhere", 1, "no folder"),
        ("search --colors red --verified", 2, "go with an image"),
        ("search PHOTO --verified --method color", 2, "verifies nothing"),
        ("search PHOTO --json --format csv", 2, "either"),
        ("search PHOTO --format csv -0", 2, "-0"),
        ("search PHOTO --copy-to PHOTO", 1, "Cannot make the folder"),
        ("search --taken 2019 --group-by sku", 2, "filters alone"),
        ("search --under nowhere", 1, "no folder"),
        ("search - -", 2, "once"),
        ("search default.boc", 1, "no pictures"),
        ("search", 2, "--text or --colors"),
        ("palette missing.jpg", 1, "does not exist"),
        ("train PHOTO -o model", 1, "needs at least"),
        ("train PHOTO -o nowhere/model", 1, "Cannot write"),
        ("train PHOTO -o model --color-bits 65", 2, "64"),
        ("eval nowhere --protocol ukb", 1, "nowhere"),
        ("", 2, "--help"),
    ],
)
def test_a_mistake_gets_one_line(boc, photos, tmp_path, monkeypatch, arguments, code, words):
    monkeypatch.chdir(tmp_path)
    result = boc(*(photos[0] if word == "PHOTO" else word for word in arguments.split()))
    assert (result.code, result.out, result.err.count("\n")) == (code, "", 1)
    assert words in result.err


def test_every_public_name_exists():
    assert all(getattr(bagofcolors, name) for name in bagofcolors.__all__)


@pytest.mark.parametrize("command", ["", "index", "search", "eval"])
def test_help_is_whole_and_gives_no_value_to_a_switch(boc, command):
    out = boc(*command.split(), "--help").out
    assert "Show this message" in out
    assert not re.search(r"<bool>|…|[a-z]\.\.\.$|\.\.\.\]?\.\.\.", out, re.MULTILINE)


def test_help_has_the_everyday_flags_first_and_the_papers_apart(boc):
    out = boc("search", "--help").out.partition("Options:")[2]
    places = [
        out.index(words) for words in ("--text", "--verified", "Filters:", "Output:", "paper's choices:")
    ]
    assert places == sorted(places)
    assert re.findall(r"^  (--\w+)", out[places[-1] :], re.MULTILINE) == [
        "--metric",
        "--weighting",
        "--voting",
    ]


def test_help_imports_nothing_heavy():
    out = python("import sys; from bagofcolors.cli.app import run; run(['--help']); print(*sys.modules)")
    assert "duplicates" in out
    assert not {"cv2", "numba", "numpy", "PIL"} & set(out.split())


@pytest.mark.slow
def test_a_second_run_compiles_nothing_and_answers_alike_even_if_the_package_cannot_be_written(tmp_path):
    package = tmp_path / "site/bagofcolors"
    shutil.copytree(Path(bagofcolors.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    for module in package.rglob("__init__.py"):
        (module.parent / "__pycache__").touch()  # a file in the folder's place stops root too
    script = """
import sys, skimage.data
from numba.core import event
from bagofcolors import Index
with event.install_recorder("numba:compile") as compiled, Index.open(sys.argv[1], create=True) as index:
    index.add_images([(1, skimage.data.astronaut()), (2, skimage.data.coffee())])
    hits = index.search(skimage.data.astronaut()[50:400, 80:450])
print(len(compiled.buffer), [(hit.score, hit.corners) for hit in hits])
"""
    environment = os.environ | {
        "PYTHONPATH": str(package.parent),
        "XDG_CACHE_HOME": str(tmp_path / "cache"),
        "NUMBA_CACHE_DIR": "",
    }
    first, second = (python(script, tmp_path / name, env=environment).split(" ", 1) for name in "ab")
    assert int(first[0]) > 0
    assert second == ["0", first[1]]
