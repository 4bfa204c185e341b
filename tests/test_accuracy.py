"""Floors on real photos, with the default model. benchmarks/robustness.py measures more of each."""

import itertools
from pathlib import Path
from statistics import fmean

import numpy as np
import pytest
from PIL import Image

from bagofcolors import Index, evaluate
from bagofcolors.core.threads import in_order
from bagofcolors.evaluation.protocols import read_photo_set
from bagofcolors.evaluation.run import score_queries
from benchmarks import edits

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def indexes(data, tmp_path_factory):
    """Each set by itself, and both merged."""
    opened = {
        name: Index.open(tmp_path_factory.mktemp(name), create=True) for name in ("holidays", "ukb", "both")
    }
    for name in ("holidays", "ukb"):
        opened[name].add(data / name)
        opened["both"].merge(opened[name])
    yield opened
    for index in opened.values():
        index.close()


def sample(index, count):
    items = index.items()
    return [items[n] for n in np.random.default_rng(0).permutation(len(items))[:count]]


@pytest.mark.parametrize(("name", "floor"), [("holidays", 68.5), ("ukb", 3.60)])
def test_colour_floor(data, name, floor):
    assert evaluate(data / name, name, method="color").score >= floor


@pytest.mark.parametrize(
    ("name", "method", "floor"),
    [("holidays", "local", 86.5), ("ukb", "local", 3.78), ("holidays", "auto", 93.5), ("ukb", "auto", 3.94)],
)
def test_floor(data, indexes, name, method, floor):
    assert fmean(score_queries(indexes[name], read_photo_set(data / name, name), method=method)) >= floor


def test_bytes_an_image(data, indexes, tmp_path):
    with Index.open(tmp_path, create=True, features="color") as colors:
        empty = colors.info().bytes  # a page for each of the catalog's tables
        colors.add(data / "clothes")
        for index, most in ((colors, 3.3), (indexes["holidays"], 32 + 2.5), (indexes["ukb"], 32 + 2.5)):
            facts = index.info()
            assert (facts.bytes - empty) / facts.images <= most * 1024


@pytest.mark.parametrize("kind", edits.search_edits(None))
def test_edits_find_their_source(data, indexes, kind):
    def found(number):
        random, source = np.random.default_rng(number), sources[number]
        edit = edits.search_edits(Image.open(data / f"train/{number:04}.jpg").convert("RGB"))[kind]
        query = edit(Image.open(source.path).convert("RGB"), random)
        (hit,) = indexes["both"].search(query.data, 1)
        if not (hit.verified and hit.key == source.key) or query.corners is None:
            return hit.verified and hit.key == source.key
        error = np.linalg.norm(hit.corners - query.corners, axis=1).max()
        return error <= 0.03 * np.hypot(source.width, source.height)

    sources = sample(indexes["both"], 40)
    assert fmean(in_order(found, range(len(sources)))) >= (0.9 if kind == "crop 10%" else 0.97)


def test_unrelated_photos_are_not_confirmed(data, indexes):
    def confirmed(path):
        return any(hit.verified for hit in indexes["both"].search(path))

    assert fmean(in_order(confirmed, sorted((data / "train").iterdir())[-200:])) <= 0.01


def test_duplicates_floor(indexes, tmp_path):
    random, sources = np.random.default_rng(0), sample(indexes["both"], 132)
    copies = [
        (source.key, edit(Image.open(source.path).convert("RGB"), random).data)
        for source, edit in zip(sources, itertools.cycle(edits.COPY_EDITS.values()))
    ]
    with Index.open(tmp_path, create=True) as index:
        index.merge(indexes["both"])
        index.add_images(copies)
        pairs = [pair for group in index.duplicates() for pair in itertools.combinations(group.members, 2)]
    right = [pair for pair in pairs if len({member.id or member.key for member in pair}) == 1]
    assert len({member.id for pair in right for member in pair} - {None}) >= 0.97 * len(copies)
    assert len(right) >= 0.99 * len(pairs)


def test_garments_on_one_backdrop_are_not_duplicates(data, tmp_path):
    with Index.open(tmp_path, create=True) as index:
        index.add(data / "clothes")
        assert index.duplicates() == []


def test_a_crop_s_source_leads_the_next_shot_from_the_same_place(data, tmp_path):
    shots = [*sorted(data.glob("ukb/ukbench0002[4-7].jpg")), *sorted(data.glob("holidays/11320?.jpg"))]
    random, crop = np.random.default_rng(0), edits.search_edits(None)["crop 25%"]
    with Index.open(tmp_path, create=True) as index:
        index.add(shots)
        for shot in shots * 6:
            hit = index.search(crop(Image.open(shot), random).data, 1)[0]
            assert not hit.verified or hit.path == str(shot.resolve())


def test_a_snapshot_of_a_carton_verifies_its_own_product(data, tmp_path):
    photos = sorted(data.glob("lookalikes/cartons/photos/*/*.jpg"))
    with Index.open(tmp_path, create=True) as index:
        index.add(data / "lookalikes/cartons/catalogue")
        found = [
            [(Path(hit.path).stem == photo.parent.name, hit.verified) for hit in hits]
            for photo, hits in zip(photos, in_order(index.search, photos), strict=True)
        ]
    assert fmean(hits[0][0] for hits in found) >= 0.88
    assert fmean((True, True) in hits for hits in found) >= 0.6
    assert fmean((False, True) in hits for hits in found) <= 0.05


def test_covers_on_one_table_are_told_apart(data, tmp_path):
    paths = sorted(data.glob("lookalikes/covers/*.jpg"))
    with Index.open(tmp_path, create=True) as index:
        index.add(paths)
        found = [
            [
                int(Path(hit.path).stem[-5:]) // 4 == int(path.stem[-5:]) // 4
                for hit in hits[1:]
                if hit.verified
            ]
            for path, hits in zip(paths, in_order(index.search, paths), strict=True)
        ]
    assert fmean(sum(own) / 3 for own in found) >= 0.9 and fmean(not all(own) for own in found) <= 0.02
