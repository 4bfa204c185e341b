"""What holds of any collection's groups, whatever is in it."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps

from bagofcolors.core import processes
from bagofcolors.duplicates import kinship
from benchmarks import edits
from tests.drawn import scene
from tests.duplicates.making import exif, photo

STEPS = [
    lambda image: image,
    lambda image: edits.scaled(image, 0.8),
    lambda image: edits.scaled(image, 1.25),
    lambda image: ImageOps.crop(image, 12),
    ImageOps.mirror,
]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_no_chain_of_groups_loses_all_that_holds_a_picture(photos, index, seed):
    """Copies of copies, cleaned until nothing is spare."""
    random, parents = np.random.default_rng(seed), {}
    photo().save(photos / "1000.jpg", quality=92, exif=exif())
    photo("coffee").save(photos / "2000.png")
    for number in range(14):
        source = random.choice(sorted(photos.iterdir()))
        path = photos / f"{source.stem[:4]} ({number + 1}){random.choice(['.jpg', '.jpg', '.png'])}"
        if path.suffix == source.suffix and random.random() < 0.3:
            shutil.copy(source, path)
        else:
            step = STEPS[random.integers(len(STEPS))]
            step(Image.open(source)).save(path, quality=int(random.integers(60, 96)))
        parents[path] = source
    while True:
        index.add(photos)
        members = [member for group in index.duplicates() for member in group.members]
        assert len({member.path for member in members}) == len(members)
        if not (going := {member.path: member.held_by for member in members if member.removable}):
            break
        assert going.keys().isdisjoint(going.values()) and all(Path(path).exists() for path in going.values())
        for path in going:
            Path(path).unlink()
    assert {"1000.jpg", "2000.png"} <= {path.name for path in photos.iterdir()}
    assert any(not path.exists() for path in parents)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["copies", "frames"])
def test_a_crowd_costs_comparisons_in_step_with_its_size(photos, found, monkeypatch, kind):
    monkeypatch.setattr(processes, "MOST_HELPERS", 0)  # whose comparisons could not be counted here
    count, calls, compare = 40, [], kinship.compare
    monkeypatch.setattr(kinship, "compare", lambda *pair: calls.append(pair) or compare(*pair))
    for number in range(count):
        image = scene(1, (320, 240))
        if kind == "frames":
            image.paste(scene(2, (14, 26)), (10 + 7 * number, 100))
        image.save(photos / f"{number}.jpg", quality=50 + number if kind == "copies" else 85)
    groups = found()
    assert count - 1 <= len(calls) <= 8 * count
    assert [len(group) for group in groups] == ([count] if kind == "copies" else [])


def test_why_says_so_when_nothing_decided(photos, index):
    for name, image in (("1.png", photo()), ("2.png", ImageOps.mirror(photo()))):
        image.save(photos / name)
    index.add(photos)
    (group,) = index.duplicates()
    assert group.why == "Nothing tells which came first."
