"""Metadata: from sheets as people save them, and through all that happens to an index."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from bagofcolors import BocError, UsageError
from bagofcolors.store import conditions
from tests.indexing.helpers import new_index, picture, put

CLEAN = 'path,sku,Note\nphotos/0.png,007,"red, large"\nphotos/1.png,8,Größe 2\n'
EXPECTED = {"0.png": {"sku": "007", "note": "red, large"}, "1.png": {"sku": "8", "note": "Größe 2"}}
SAVED_AS = {
    "clean": CLEAN,
    "a byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR alone": CLEAN.replace("\n", "\r"),
    "semicolons": "path;sku;note\nphotos/0.png;007;red, large\nphotos/1.png;8;Größe 2",
    "tabs": "path\tsku\tnote\nphotos/0.png\t007\tred, large\nphotos/1.png\t8\tGröße 2\n",
    "a separator hint": "sep=;\npath;sku;note\nphotos/0.png;007;red, large\nphotos/1.png;8;Größe 2\n",
    "case and spaces": ' PATH , SKU, note \n photos/0.png , 007, "red, large" \nphotos/1.png,8 ,Größe 2\n',
    "a title and empty rows": "Stock, by path and id of photo,\n,,\n\n" + CLEAN.replace("\n", "\n,,\n\n"),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "a header and a row repeated": CLEAN + CLEAN,
    "backslashes": CLEAN.replace("/", "\\"),
    "paths from the indexed folder": CLEAN.replace("photos/", ""),
    "spaces that do not break": CLEAN.replace(" ", "\xa0"),
    "accents apart": CLEAN.replace("ö", "o\u0308"),
}
REFUSED = {
    "UTF-8": CLEAN.encode("utf-16"),
    "encoding is not UTF-8": CLEAN.encode("cp1252"),
    "no header": b"file,sku\nphotos/0.png,1\n",
    "two columns named 'sku'": b"path,sku,SKU\nphotos/0.png,1,2\n",
    "Row 4 .* no name": CLEAN.encode() + b"photos/2.png,9,red, small\n",
    "Row 4 .* never closed": CLEAN.encode() + b'photos/2.png,9,"small\nphotos/3.png,10,x\n',
    "Row 2 and row 4 .* 'sku'": CLEAN.encode() + b"photos/0.png,9,\n",
    "both a path and an id": b"path,id,sku\nphotos/0.png,a,1\n",
    "Row 3 .* two images": b"id,sku\na,1\n7,2\n",
    "10,000 characters": CLEAN.encode() + b"photos/2.png,9," + b"x" * 10_001,
}


@pytest.fixture
def index(tmp_path):
    put(tmp_path / "photos", range(4))
    with new_index(tmp_path / "db", features="color") as index:
        index.add(tmp_path / "photos")
        yield index


def metadata(index):
    return {
        Path(item.path).name if item.path else item.id: item.metadata
        for item in index.items()
        if item.metadata
    }


def annotate(index, text):
    (sheet := index.path.parent / "sheet.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return index.annotate(sheet)


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_sheet_as_people_save_it(index, form):
    result = annotate(index, SAVED_AS[form])
    assert (result.updated, result.unmatched, metadata(index)) == (2, (), EXPECTED)


@pytest.mark.parametrize("cause", REFUSED)
def test_an_unclear_sheet_changes_nothing_and_names_the_cause(index, cause):
    index.add_images({name: picture(9) for name in ("a", 7, "7")})
    with pytest.raises(UsageError, match=cause):
        annotate(index, REFUSED[cause])
    assert metadata(index) == {}


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize(
    "header", ['path,"In\nstock",sku', '"In \r\nstock",path,sku', 'path,sku,"In\rstock"']
)
def test_a_heading_may_be_wrapped_in_its_cell(index, header, separator):
    cells = {"path": "photos/0.png", "sku": "7"}
    text = f"{header}\n{','.join(cells.get(name, 'yes') for name in header.split(','))}\n"
    result = annotate(index, "Stock\n" + 2 * text.replace(",", separator))
    assert (result.unmatched, metadata(index)) == ((), {"0.png": {"in stock": "yes", "sku": "7"}})


@pytest.mark.parametrize("shape", [lambda frame: frame, lambda frame: frame.set_index("path")])
def test_a_data_frame_is_read_as_its_sheet_would_be(index, shape):
    paths = [index.path.parent / "photos" / f"{number}.png" for number in range(2)]
    frame = pd.DataFrame({"path": paths, "SKU": ["007", "a,\nb"], "left": [3, None], "price": [None, 2.5]})
    assert index.annotate(shape(frame)).updated == 2
    assert metadata(index) == {
        "0.png": {"sku": "007", "left": "3"},
        "1.png": {"sku": "a,\nb", "price": "2.5"},
    }


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (pd.DataFrame({"file": ["a"], "sku": [1]}), "`path` or an `id` column"),
        ([{"path": "a", "sku": 1, "left": 2}], "pairs of an image"),
        (["ab"], "pairs of an image"),
        (None, "not NoneType"),
    ],
)
def test_what_is_no_table_is_refused_with_the_cause(index, source, cause):
    with pytest.raises(UsageError, match=cause):
        index.annotate(source)


def test_ids_and_unmatched_rows(index, boc, tmp_path):
    index.add_images({7: picture(9), "007": picture(10)})
    (sheet := tmp_path / "ids.csv").write_text("ID,stock\n7,yes\n007,no\n8,yes\n,no\n")
    (record,) = boc("annotate", sheet, "--db", index.path, "--json").records
    assert record["updated"] == 2 and [row["id"] for row in record["unmatched"]] == ["8", None]
    assert record["unmatched"][0]["reason"].startswith("Row 4")
    assert metadata(index) == {7: {"stock": "yes"}, "007": {"stock": "no"}}
    assert index.fields() == {"stock": {"no": 1, "yes": 1}}
    with pytest.raises(BocError, match="no sheet"):
        index.annotate(tmp_path / "typo.csv")


def test_a_later_sheet_changes_only_its_columns_and_an_empty_cell_clears(index):
    annotate(index, CLEAN)
    annotate(index, "path,SKU,stock\nphotos/0.png,,yes\n")
    assert metadata(index) == EXPECTED | {"0.png": {"note": "red, large", "stock": "yes"}}


def test_add_images_replaces_metadata_only_when_it_gives_some(index):
    index.add_images([("a", picture(9), {"Price": 7, "old": "x"})])
    index.add_images([("a", picture(10))])
    assert metadata(index) == {"a": {"price": "7", "old": "x"}}
    index.add_images([("a", picture(10), {"price": "8"})])
    assert metadata(index) == {"a": {"price": "8"}}
    index.remove(ids="a")
    index.add_images([("a", picture(10))])
    assert metadata(index) == {}


def test_the_limit_on_keys_holds_over_several_calls(index):
    item = index.items()[0]
    index.annotate({item: {str(n): "x" for n in range(conditions.MOST_KEYS)}})
    with pytest.raises(UsageError, match="at most 100 keys"):
        index.annotate({item: {"one more": "x"}})
    assert len(index.items()[0].metadata) == conditions.MOST_KEYS


def test_it_survives_edits_moves_a_repair_and_a_merge(index, tmp_path):
    photos = tmp_path / "photos"
    annotate(index, CLEAN)
    (photos / "0.png").write_bytes(picture(20))
    away = (photos / "1.png").rename(tmp_path / "away.png")
    index.add()
    away.rename(photos / "back.png")
    (photos / "1.png").write_bytes(picture(21))  # another picture, under the old name
    index.add()
    expected = {"0.png": EXPECTED["0.png"], "back.png": EXPECTED["1.png"]}
    assert metadata(index) == expected
    index.add(photos.rename(tmp_path / "moved"))
    assert metadata(index) == expected
    index.add_images([("a", picture(9), {"sku": "9"})])
    index.close()
    shutil.rmtree(index.path / "segments")
    index.add()
    index.add_images([("a", picture(9))])
    with new_index(tmp_path / "other", features="color") as other:
        other.merge(index)
        assert metadata(index) == metadata(other) == expected | {"a": {"sku": "9"}}
        assert index.check() == other.check() == []


def test_identical_files_that_move_keep_their_own(index, tmp_path):
    for name in ("x", "y", "z"):
        (tmp_path / "photos" / f"{name}.png").write_bytes(picture(30))
    index.add()
    annotate(index, "path,name\nx.png,x\ny.png,y\nz.png,z\n")
    index.add((tmp_path / "photos").rename(tmp_path / "moved"))
    assert metadata(index) == {f"{name}.png": {"name": name} for name in "xyz"}


def test_it_follows_files_that_trade_names(index, tmp_path):
    annotate(index, CLEAN)
    for old, new in [(3, 4), (2, 3), (1, 2), (0, 1)]:
        (tmp_path / "photos" / f"{old}.png").rename(tmp_path / "photos" / f"{new}.png")
    index.add()
    assert metadata(index) == {"1.png": EXPECTED["0.png"], "2.png": EXPECTED["1.png"]}
