"""Dates from names, sidecars and PNG's creation time; and which sidecar is whose."""

import json
import os
import subprocess
import sys
from datetime import UTC, datetime

import pytest

from bagofcolors.containers.dates import read_captured
from bagofcolors.files.dates import date_in_name, outside_date
from bagofcolors.files.sidecars import SidecarNames, holds_all
from tests.images.drawing import encode, png_chunk, scene

DAY = int(datetime(2021, 7, 4, tzinfo=UTC).timestamp()) * 1000
MORNING = DAY + (10 * 3600 + 15 * 60 + 30) * 1000
EVENING = MORNING + 12 * 3_600_000


def xmp(attributes):
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        '<rdf:Description xmlns:exif="http://ns.adobe.com/exif/1.0/" xmlns:xmp="http://ns.adobe.com/xap/1.0/"'
        f" {attributes}/></rdf:RDF></x:xmpmeta>"
    )


@pytest.fixture
def write(tmp_path):
    def call(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return os.fsencode(tmp_path / name)

    return call


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("IMG_20210704_101530.jpg", MORNING),
        ("PXL_20210704_101530123.PORTRAIT.jpg", MORNING),
        ("IMG20210704101530.jpg", MORNING),
        ("Screenshot_20210704-101530_Maps.png", MORNING),
        ("Screenshot_2021-07-04-10-15-30-123_com.app.jpg", MORNING),
        ("Screenshot 2021-07-04 at 10.15.30\u202fPM.png", EVENING),
        ("Screen Shot 2021-07-04 at 10.15.30 AM (2).png", MORNING),
        ("Bildschirmfoto 2021-07-04 um 22.15.30.png", EVENING),
        ("Capture d’écran 2021-07-04 à 10.15.30.png", MORNING),
        ("WhatsApp Image 2021-07-04 at 10.15.30 (1).jpeg", MORNING),
        ("2021-07-04 10.15.30 Amsterdam.jpg", MORNING),
        ("signal-2021-07-04-101530.jpg", MORNING),
        ("photo_12@04-07-2021_10-15-30.jpg", MORNING),
        ("mmexport1625393730123.jpg", MORNING),
        ("IMG-20210704-WA0007.jpg", DAY),
        ("2021-07-04 beach.jpg", DAY),
    ],
)
def test_names_that_give_a_date(name, expected):
    assert date_in_name(name.encode()) == expected


@pytest.mark.parametrize(
    "name",
    [
        "04-07-2021.jpg",
        "21-07-04.jpg",
        "20210704.jpg",
        "DSC_2021.jpg",
        "1625393730123.jpg",
        "120210704_101530.jpg",
        "20210704_1015301234_n.jpg",
        "IMG_20211304_101530.jpg",
        "2021-07-04 to 2021-07-11.jpg",
        "part 4021-07-04.jpg",
        "part 2021-07-04-12.jpg",
        "chrome 2021.07.04.1.png",
    ],
)
def test_names_that_do_not(name):
    assert date_in_name(name.encode()) == 0


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.json", json.dumps({"photoTakenTime": {"timestamp": str(MORNING // 1000)}}), MORNING),
        ("a.json", '\ufeff{"photoTakenTime": {"timestamp": -86400}}', -86_400_000),
        ("a.XMP", xmp('exif:DateTimeOriginal="2021-07-04T10:15:30+02:00"'), MORNING),
        ("a.xmp", xmp('exif:DateTimeOriginal="2021-07-04"').encode("utf-16"), DAY),
        ("a.xmp", xmp('xmp:ModifyDate="2021-07-04"'), None),
        (
            "a.json",
            '{"creationTime": {"timestamp": "1625393730"}, "photoTakenTime": {"timestamp": "0"}}',
            None,
        ),
        ("a.json", '{"photoTakenTime": {"timestamp": 1e999}}', None),
        ("a.json", "[" * 100_000, None),
        ("a.json", "[]", None),
    ],
    ids=range(9),
)
def test_a_sidecar_comes_before_the_name(write, name, content, expected):
    found = outside_date(b"/photos/2021-07-04 22.15.30.jpg", [b"/gone.xmp", write(name, content)])
    assert found == ((expected, "sidecar") if expected else (EVENING, "name"))


@pytest.mark.parametrize(
    "text", ["2021:07:04 22:15:30", "Sun, 4 Jul 2021 22:15:30 +0200", "Sun 04 Jul 2021 10:15:30 PM CEST"]
)
def test_pngs_creation_time(write, text):
    plain = encode(scene(), "PNG")
    path = write("a.png", plain[:-12] + png_chunk(b"tEXt", b"Creation Time\0" + text.encode()) + plain[-12:])
    assert outside_date(path) == (EVENING, "file")
    assert read_captured(path) == 0  # so it has no say in what is a copy
    assert outside_date(write("b.png", plain)) is None


def test_no_decoder_is_imported():
    code = "import sys, bagofcolors.files.dates; sys.exit(bool({'PIL', 'numpy'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_whose_sidecar_is_whose():
    long = "Screenshot_20210704-101530_Some Application Name.jpg"
    owners = {
        "a.jpg": ["a.jpg.xmp", "A.XMP"],
        "b.jpg": ["b.jpg.supplemental-metadata.json"],
        "b(1).jpg": ["b.jpg.supplemental-metadata(1).json"],
        "b-edited.jpg": ["b.jpg.supplemental-metadata.json"],
        "b(2).jpg": [],
        "c(1).jpg": ["c.jpg(1).json"],
        "c.jpg": [],
        "d (1).jpg": ["d (1).jpg.json"],
        "PXL_20210704_101530123.PORTRAIT.jpg": ["PXL_20210704_101530123.PORTRAIT.jpg.supplement.json"],
        long: [long[:46] + ".json"],
        long.replace(".jpg", "(1).jpg"): [long[:46] + "(1).json", long[:46] + ".json"],
    }
    names = SidecarNames({name.encode() for own in owners.values() for name in own})
    assert {name: [own.decode() for own in names.of(name.encode())] for name in owners} == owners


def test_one_sidecar_holds_all_that_another_does(write):
    rated = write("rated.xmp", xmp('xmp:Rating="5" xmp:MetadataDate="2020"'))
    more = write("more.xmp", xmp('xmp:Label="Red" xmp:Rating="5" xmp:MetadataDate="2024"'))
    assert holds_all(rated, more) and not holds_all(more, rated)
    plain, placed = write("1.json", '{"a": {"b": 1}}'), write("2.json", '{"c": 2, "a": {"b": 1, "d": 3}}')
    assert holds_all(plain, placed) and not holds_all(placed, plain)
    broken = write("broken.xmp", "<a")
    assert holds_all(broken, write("twin.xmp", "<a")) and not holds_all(broken, more)
