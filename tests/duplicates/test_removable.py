"""A spare picture is not enough: its file must hold nothing else, and be what was indexed."""

import io
import os
import shutil
import sqlite3
from contextlib import closing

import cv2
import numpy as np
import pytest
from PIL import Image, ImageCms, PngImagePlugin
from PIL.ExifTags import GPS, IFD

from bagofcolors import Index, UsageError
from bagofcolors.containers.metadata import read_camera
from bagofcolors.duplicates import cache, comparisons, pairs, pictures
from bagofcolors.images.profiles import profile_for_primaries
from benchmarks import edits, pages
from tests.duplicates.making import exif, photo

PAIR = [[("a.jpg", "best"), ("small.jpg", "resaved!")]]


@pytest.fixture
def small(photos):
    """Saves an original, and gives a smaller picture of it to save."""
    photo().save(photos / "a.jpg", quality=90, exif=exif())
    return edits.scaled(Image.open(photos / "a.jpg"), 0.6)


@pytest.fixture
def pair(photos, small):
    small.save(photos / "small.jpg")
    return photos / "a.jpg", photos / "small.jpg"


def with_place(image, path):
    tags = exif()
    tags[IFD.GPSInfo] = {GPS.GPSLatitudeRef: "N", GPS.GPSLatitude: (52.0, 1.0, 2.0)}
    image.save(path, "JPEG", exif=tags)


def with_video(image, path):
    path.write_bytes(edits.jpeg(image) + b"\0\0\0\x18ftypmp42" + bytes(range(200)))


def with_text(image, path):
    texts = PngImagePlugin.PngInfo()
    texts.add_text("Description", "Grandmother's cat")
    image.save(path, "PNG", pnginfo=texts)


def in_16_bits(image, path):
    path.write_bytes(cv2.imencode(".png", np.asarray(image)[..., ::-1].astype(np.uint16) * 257)[1].tobytes())


def in_display_p3(image, path):
    wide = ImageCms.ImageCmsProfile(io.BytesIO(profile_for_primaries(12)))
    converted = ImageCms.profileToProfile(image, ImageCms.createProfile("sRGB"), wide)
    converted.save(path, "JPEG", icc_profile=profile_for_primaries(12))


RATING = (
    b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    b'<r:Description xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmp:Rating="5"/></r:RDF></x:xmpmeta>'
)


@pytest.mark.parametrize(
    ("save", "named"),
    [
        (with_place, "GPSLatitude"),
        (with_video, "a video"),
        (with_text, "Description"),
        (in_16_bits, "8 bits"),
        (in_display_p3, "wider range"),
        (lambda image, path: image.save(path, "JPEG", xmp=RATING), "Rating"),
        (lambda image, path: image.save(path, "JPEG", comment="On the porch"), "a comment"),
    ],
)
def test_what_only_the_copy_has_keeps_it(photos, index, small, save, named):
    save(small, photos / "copy.jpg")
    index.add(photos)
    ((_, copy),) = (group.members for group in index.duplicates())
    assert (copy.relation, copy.checked, copy.removable) == ("resaved", True, False)
    assert named in copy.note


def test_metadata_that_the_first_has_too_is_no_loss(photos, index, small):
    small.save(photos / "copy.jpg", exif=exif())
    index.add(photos)
    (group,) = index.duplicates()
    assert group.reclaimable == (photos / "copy.jpg").stat().st_size
    assert "coded" in group.why and read_camera(group.paths[0]) == "Example One"


@pytest.mark.parametrize("companion", ["small.xmp", "small.jpg.json", "SMALL.MOV", "small.AAE"])
def test_a_companion_keeps_a_file_from_the_moment_it_is_there(photos, found, pair, companion):
    assert found() == PAIR
    (photos / companion).write_text("anything")
    assert found(refresh=False) == [[("a.jpg", "best"), ("small.jpg", "resaved")]]


def test_files_in_a_library_with_links_or_with_fields_of_their_own_stay(photos, index, found, small):
    library = photos / "z.photoslibrary/originals"
    library.mkdir(parents=True)
    for twin in (library / "b.jpg", photos / "a (2).jpg", photos / "a (3).jpg", photos / "a (1).jpg"):
        shutil.copy(photos / "a.jpg", twin)
    (photos / "shortcut.jpg").symlink_to(photos / "a (2).jpg")
    index.add(photos)
    index.annotate({item: {"who": "Tom"} for item in index.items() if item.path.endswith("a (3).jpg")})
    ((_, *twins),) = found()
    assert len(twins) == 4 and [name for name, relation in twins if "!" in relation] == ["a (1).jpg"]


@pytest.mark.parametrize(
    "name", ["Copy of IMG.jpg", "IMG (1).jpg", "IMG 2.jpg", "IMG - Kopie.jpg", "Backup/IMG.jpg"]
)
def test_the_name_that_is_not_a_copys_leads(photos, found, name):
    (photos / name).parent.mkdir(exist_ok=True)
    photo().save(photos / "IMG.jpg")
    shutil.copy(photos / "IMG.jpg", photos / name)
    assert found() == [[("IMG.jpg", "best"), (name, "identical!")]]


def test_a_preferred_folder_chooses_only_among_files_that_hold_the_same(photos, found, small):
    (photos / "z").mkdir()
    small.save(photos / "z/small.jpg")
    assert found(prefer=photos / "z")[0][0] == ("a.jpg", "best")
    shutil.copy(photos / "a.jpg", photos / "z/a copy.jpg")
    assert found(prefer=[photos / "z"]) == [
        [("z/a copy.jpg", "best"), ("a.jpg", "identical!"), ("z/small.jpg", "resaved!")]
    ]
    with pytest.raises(UsageError, match="no folder"):
        found(prefer=photos / "misspelt")


def test_a_second_run_opens_no_picture_and_searches_nothing(found, pair, monkeypatch):
    assert found() == PAIR
    for module, name in ((pictures, "decode"), (comparisons, "read_contents"), (pairs.PairSearch, "_search")):
        monkeypatch.setattr(module, name, None)
    assert found(refresh=False) == PAIR


def test_a_file_that_is_added_later_is_searched_for(photos, found, small):
    assert found() == []
    small.save(photos / "small.jpg")
    assert found() == PAIR


@pytest.mark.parametrize("side", [0, 1])
@pytest.mark.parametrize("change", ["gone", "rewritten"])
def test_a_kept_verdict_does_not_outlive_either_file(index, found, pair, side, change):
    assert found() == PAIR
    path, before = pair[side], pair[side].stat()
    if change == "gone":
        path.unlink()
    else:
        path.write_bytes(path.read_bytes()[:-20] + bytes(20))
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    ((_, copy),) = (group.members for group in index.duplicates())
    assert not copy.checked and not copy.removable


def test_a_file_that_was_only_touched_is_still_checked(found, pair):
    assert found() == PAIR
    os.utime(pair[1], (1, 1))
    assert found(refresh=False) == PAIR


def test_images_under_ids_are_never_checked(index, small):
    index.add_images({"a": photo(), "twin": photo(), "small": small})
    (group,) = index.duplicates()
    assert [(m.id, m.checked, m.removable) for m in group.members] == [
        (name, False, False) for name in ("a", "twin", "small")
    ]


@pytest.mark.parametrize("damage", ["garbage", "a changed value", "a folder"])
def test_the_kept_verdicts_can_be_lost_without_harm(photos, index, found, small, damage):
    with_place(small, photos / "small.jpg")
    expected, path = found(), index.path / cache.FILE
    if damage == "garbage":
        path.write_bytes(b"not a database" * 100)
    elif damage == "a folder":  # which cannot be opened, as on a read-only drive
        path.unlink()
        path.mkdir()
    else:
        with closing(sqlite3.connect(path)) as connection, connection:
            connection.execute(
                "UPDATE kept SET value = json_set(value, '$.holdings', json('{}')) WHERE kind = 'contents'"
            )
    assert found() == found() == expected == [[("a.jpg", "best"), ("small.jpg", "resaved")]]


def test_a_chosen_file_leads_and_the_others_are_judged_against_it(photos, index, found, pair):
    shutil.copy(pair[1], photos / "twin.jpg")
    before = found()
    (group,) = index.duplicates()
    index.review(group.members, keep=group.members[2])
    assert found() == [[("twin.jpg", "best"), ("small.jpg", "identical!"), ("a.jpg", "resaved")]]
    index.review(group.members, keep=group.members[0])
    assert found() == [[("a.jpg", "best"), ("twin.jpg", "resaved"), ("small.jpg", "resaved!")]]
    index.review(group.members, keep=group.members[1])
    index.review(group.members, forget=True)
    assert found() == before


def test_not_copies_is_remembered_through_a_move_and_can_be_taken_back(photos, index, found, pair):
    found()
    (group,) = index.duplicates()
    index.review(group.members, not_copy=group.members[1])
    pair[1].rename(photos / "a (1).jpg")
    assert found() == found(similar=True) == []
    index.review(group.members, not_copy=group.members[1], forget=True)
    assert found() == [[("a.jpg", "best"), ("a (1).jpg", "resaved!")]]
    with pytest.raises(UsageError):
        index.review(group.members)


def test_identical_files_can_be_kept_apart(photos, index, found, small):
    shutil.copy(photos / "a.jpg", photos / "b.jpg")
    found()
    (group,) = index.duplicates()
    index.review(group.members, not_copy=group.members[1])
    assert found() == index._identical_groups() == []
    index.review(None, forget=True)
    assert found() == [[("a.jpg", "best"), ("b.jpg", "identical!")]]


def test_against_checks_the_files_too(tmp_path, photos, index):
    random, theirs = np.random.default_rng(0), tmp_path / "theirs"
    theirs.mkdir()
    page = pages.ticket(random)
    page.save(photos / "ticket.png")
    edits.scaled(page, 0.7).save(theirs / "small.jpg")
    pages.ticket(random).save(theirs / "another.png")
    index.add(photos)
    with Index.open(tmp_path / "other", create=True) as other:
        other.add(theirs)
        (repeat,) = index.duplicates_against(other)
    assert [(m.path, m.relation, m.checked) for m in repeat.matches] == [
        (str(theirs / "small.jpg"), "resaved", True)
    ]


def test_the_command_says_what_is_removable_and_why(tmp_path, photos, pair, boc):
    boc("index", photos)
    out = boc("duplicates", "--html", tmp_path / "sheet.html").out
    assert "resaved, removable" in out and "were made from it" in out and "1 removable file" in out
    assert "removable" in (tmp_path / "sheet.html").read_text()
    (record,) = boc("duplicates", "--json", "--prefer", photos).records
    assert record["reclaimable"] == pair[1].stat().st_size
    assert boc("duplicates", "--similar").out.startswith("No similar shots")
