"""Other programs' libraries, and folders of files that were set aside."""

import pytest

from bagofcolors.files import walk
from bagofcolors.files.libraries import in_library
from tests.images.test_walk import make, walked

ORIGINALS = [
    "Photos Library.photoslibrary/originals/0/a.heic",
    "Old.PhotosLibrary/Masters/2015/01/02/a.jpg",
    "iPhoto Library/Originals/2006/a.jpg",
    "Aperture.aplibrary/Masters/a.nef",
    "Lightroom Library.lrlibrary/5f3a/originals/2020/a.dng",
    "AppData/Local/Adobe/Lightroom CC/Data/5f3a/originals/2020/a.dng",
    "Lightroom/Mobile Downloads.lrdata/5f3a/a.dng",
    "Work.cocatalog/Originals/a.cr3",
    "Catalog/Originals/a.cr3",
]
DERIVED = [
    "Photos Library.photoslibrary/resources/derivatives/masters/0/a.jpeg",
    "Photos Library.photoslibrary/scopes/syndication/originals/a.jpeg",
    "Old.PhotosLibrary/Thumbnails/a.jpg",
    "iPhoto Library/Data/2006/a.jpg",
    "Lightroom Library.lrlibrary/5f3a/proxies/a.dng",
    "AppData/Local/Adobe/Lightroom CC/Data/5f3a/proxies/a.dng",
    "Lightroom/Catalog Previews.lrdata/0/0A1B/a_320",
    "Lightroom/Catalog Smart Previews.lrdata/0/a.dng",
    "Catalog/Cache/Thumbnails/a.cot",
    "Shoot/CaptureOne/Cache/Thumbnails/a.cot",
    "Trip/iPod Photo Cache/F00/a.ithmb",
]
ORDINARY = ["Lightroom/Exports/a.jpg", "Trip/Originals/a.jpg", "Trip/Cache/a.jpg", "Shoot/a.cr3", "a.lrdata"]


def test_originals_are_walked_and_caches_are_not(tmp_path):
    make(tmp_path, *ORIGINALS, *DERIVED, *ORDINARY, "Catalog/Catalog.cocatalogdb")
    assert walked(tmp_path) == [sorted([*ORIGINALS, *ORDINARY, "Catalog/Catalog.cocatalogdb"]), []]
    assert walked(tmp_path / "Photos Library.photoslibrary")[0] == ["originals/0/a.heic"]
    assert [name for name in ORIGINALS + DERIVED if not in_library(bytes(tmp_path / name))] == []
    assert [name for name in ORDINARY if in_library(bytes(tmp_path / name))] == []


def test_a_link_does_not_hide_a_library(tmp_path):
    make(tmp_path, ORIGINALS[0])
    (tmp_path / "link").symlink_to((tmp_path / ORIGINALS[0]).parent)
    assert in_library(bytes(tmp_path / "link" / "a.heic"))


@pytest.mark.parametrize("root", ["aside", "aside/trip", "aside/trip/c"])
def test_what_was_set_aside_is_left_out_even_as_a_root(tmp_path, root):
    make(tmp_path, "a", "aside/b", "aside/trip/c", f"aside/{walk.SET_ASIDE_MARK}")
    assert walked(tmp_path) == [["a"], []]
    assert walked(tmp_path / root) == [[], ["."]]


def test_a_link_does_not_lead_into_what_was_set_aside(tmp_path):
    make(tmp_path, "root/a", "aside/trip/c", f"aside/{walk.SET_ASIDE_MARK}")
    (tmp_path / "root" / "link").symlink_to(tmp_path / "aside" / "trip")
    assert walked(tmp_path / "root") == [["a"], []]
