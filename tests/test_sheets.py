import os
import re
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest

from bagofcolors import Index
from bagofcolors.cli.contact_sheet import write_groups_sheet, write_hits_sheet
from bagofcolors.cli.hits import Answer
from tests.drawn import save_scenes, scene

MARKUP = "&lt;b&gt; it's.png" if os.name == "nt" else '<img src=x onerror="alert(1)">.png'


class Sheet(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.elements, self.text = [], ""
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def all(self, wanted, attribute):
        return [attributes.get(attribute) for tag, attributes in self.elements if tag == wanted]

    def outlines(self):
        points = dict.fromkeys(self.all("polygon", "points"))
        return [np.array(re.split("[ ,]", text), float).reshape(4, 2) for text in points]


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    paths = save_scenes(tmp_path_factory.mktemp("photos"), range(4), size=(480, 360))
    paths[0].with_name(MARKUP).write_bytes(paths[3].read_bytes())
    return paths


@pytest.fixture(scope="module")
def index(photos, tmp_path_factory):
    with Index.open(tmp_path_factory.mktemp("index"), create=True) as index:
        index.add(photos[0].parent)
        index.add_images([("<b>sku</b>", scene(50))])
        yield index


@pytest.fixture
def sheet(boc, index, tmp_path):
    def make(*arguments):
        assert boc(*arguments, "--db", index.path, "--html", tmp_path / "sheet.html").code == 0
        return Sheet(tmp_path / "sheet.html")

    return make


def test_the_region_and_its_match_are_outlined(sheet, tmp_path):
    scene(1, (480, 360)).crop((100, 60, 480, 360)).save(tmp_path / "crop.png")
    page = sheet("search", tmp_path / "crop.png", "--region", "20,20,240,200")
    region, match = page.outlines()
    assert region.tolist() == [[20, 20], [260, 20], [260, 220], [20, 220]]
    assert np.allclose(match, region + np.array([100, 60]), atol=10)
    assert "1 verified match" in page.text and "verified copy" in page.text


def test_it_stands_alone_and_names_are_text(sheet, photos):
    page = sheet("search", photos[0].with_name(MARKUP))
    assert MARKUP in page.text
    assert "id <b>sku</b>" in page.text
    assert len(page.all("img", "src")) == 7
    assert all(source.startswith("data:image/jpeg") for source in page.all("img", "src"))
    assert not any(tag in ("script", "link") or "onerror" in attributes for tag, attributes in page.elements)


def test_no_verified_match_is_said_only_if_one_was_sought(sheet, tmp_path):
    (stranger,) = save_scenes(tmp_path, [99])
    assert "no verified match" in sheet("search", stranger).text
    assert "verified match" not in sheet("search", stranger, "--method", "color").text


def test_colors(sheet):
    page = sheet("search", "--colors", "#c0392b:60,navy:40")
    assert "width: 60.00%; background: #c0392b" in page.all("div", "style")
    assert "verified" not in page.text


def test_duplicates(sheet):
    page = sheet("duplicates")
    assert "2 identical files" in page.text
    assert len(page.all("img", "src")) == 2


def test_placeholders_and_odd_names(index, tmp_path):
    named = replace(index.items()[-1], key="0" * 32)
    gone = replace(named, path=str(tmp_path / "a\udcff\x1b.png"), id=None)
    write_groups_sheet(
        tmp_path / "sheet.html", index, [("Three", (named, gone, replace(gone, online=False)))]
    )
    page = Sheet(tmp_path / "sheet.html")
    for words in ("Indexed by id", "File changed or missing", "Offline", r"a\xff\x1b.png"):
        assert words in page.text


def test_nothing_to_show(index, tmp_path):
    write_groups_sheet(tmp_path / "groups.html", index, [])
    assert "No duplicates." in Sheet(tmp_path / "groups.html").text
    gone = str(tmp_path / "gone.png")
    write_hits_sheet(tmp_path / "hits.html", index, [Answer(gone, image=gone, unverified=True)])
    assert "There is no verified match." in Sheet(tmp_path / "hits.html").text


def test_a_hit_says_what_it_is_and_where_in_its_file(index, tmp_path):
    hit = replace(index.search(scene(1, (480, 360)))[0], match="view")
    hits = [replace(hit, time=83.46), replace(hit, page=7)]
    write_hits_sheet(tmp_path / "hits.html", index, [Answer("words", hits, first_rank=11)])
    text = Sheet(tmp_path / "hits.html").text
    assert all(words in text for words in ("#11", "time 1:23.5", "page 7", "verified view"))


def test_a_copy_in_another_index_has_its_picture(index, tmp_path):
    (stranger,) = save_scenes(tmp_path, [98])
    with Index.open(tmp_path / "other", create=True, features="color") as other:
        other.add(stranger)
        write_groups_sheet(tmp_path / "groups.html", index, [("One", other.items())])
    assert len(Sheet(tmp_path / "groups.html").all("img", "src")) == 1
