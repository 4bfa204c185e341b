"""Nothing that shows a removed picture stays."""

import shutil

import pytest

from bagofcolors import Index
from bagofcolors.channels.preview import stored_preview
from bagofcolors.images import thumbnails
from tests.drawn import scene
from tests.indexing.helpers import FIXTURE, answers, new_index, picture, put, segment_files


def pixels_of(index, item):
    with index._folder.reading() as (catalog, snapshot):
        segment, row = ref = catalog.locate(bytes.fromhex(item.key))
        grey = snapshot.parts[segment].segment.images.arrays["grey"][row].tobytes()
        return [one for one in (grey, stored_preview(snapshot, ref)) if one]


def stored(index, pixels):
    content = b"".join(path.read_bytes() for path in index.path.rglob("*") if path.is_file())
    return [one in content for one in pixels]


def test_pixels_go_and_the_keypoints_of_the_rest_are_not_rewritten(tmp_path):
    paths = put(tmp_path / "photos", range(16))
    with new_index(tmp_path / "db") as index:
        index.add(tmp_path / "photos")
        index.add_images({"id": picture(20)})
        before, items = answers(index, [3, 5]), [*index.items(under=paths[3]), index.items()[-1]]
        pixels = [one for item in items for one in pixels_of(index, item)]
        keypoints = max(index.path.glob("segments/*.local.layer"), key=lambda path: path.stat().st_size)
        for item in items:
            thumbnails.remember(item.key, b"a thumbnail")
        assert stored(index, pixels) == [True] * 4
        index.remove(paths[3], ids=["id"])
        assert stored(index, pixels) == [False] * 4 and not list((tmp_path / "thumbnails").rglob("*.jpg"))
        assert keypoints in segment_files(index.path) and index.check() == []
        assert index.info().channels["preview"] == 15
        index.add(paths[3])
        index.add_images({"id": picture(20)})
        assert stored(index, pixels) == [True] * 4 and answers(index, [3, 5]) == before


def test_an_earlier_version_goes_too_but_not_what_a_twin_still_shows(tmp_path):
    paths = put(tmp_path / "photos", range(16))
    twin = shutil.copy(paths[1], tmp_path / "photos" / "twin.png")
    with new_index(tmp_path / "db") as index:
        index.add(tmp_path / "photos")
        earlier, shared = (pixels_of(index, index.items(under=path)[0]) for path in paths[:2])
        paths[0].write_bytes(picture(30))
        index.add()
        index.remove(paths[0], twin)
        assert stored(index, earlier + shared) == [False, False, True, True]


@pytest.mark.parametrize("version", [1, 2])
def test_in_the_segments_of_an_older_format(tmp_path, version):
    with Index.open(shutil.copytree(FIXTURE.with_name(f"format_{version}"), tmp_path / "db")) as index:
        (item,) = index.items(under="/photos/5.png")
        pixels = pixels_of(index, item)
        index.remove(item.path)
        assert stored(index, pixels) == [False] and index.check() == []
        assert index.search(scene(3), 1, method="local")[0].path.endswith("3.png")
