"""A review's choice about a file follows that file, as its fields do, and never lands on its twin."""

import os
import shutil
from pathlib import Path
from random import Random

import pytest

from bagofcolors.files.identity import file_digest
from bagofcolors.store.hashes import current_digests
from tests.indexing.helpers import picture


@pytest.fixture(params=[".png", ".mp4"])
def twins(request, index, photos):
    """Three identical files: one to keep, one that is spare, and one with no choice."""
    paths = [photos / "old" / folder / f"x{request.param}" for folder in "abc"]
    for path in paths:
        path.parent.mkdir(parents=True)
        path.write_bytes(picture(0) if request.param == ".png" else b"a film")
    index.add(photos)
    current_digests(index._folder, map(bytes, paths))
    with index._folder.writing() as catalog, catalog.transaction():
        for kind, path in zip(("keep", "spare"), paths[1:], strict=True):
            catalog.put_choice(kind, file_digest(path), bytes(path))
    return paths


def chosen(index):
    with index._folder.catalog() as catalog:
        return {kind: os.fsdecode(path) for kind, _, path in catalog.choices_about_files()}


def test_through_renames_that_leave_nothing_of_the_names(index, photos, twins):
    _, kept, spare = [path.rename(photos / f"{9 - n}{path.suffix}") for n, path in enumerate(twins)]
    index.add()
    assert chosen(index) == {"keep": str(kept), "spare": str(spare)}


def test_through_a_move_to_another_drive(index, photos, twins):
    shutil.copytree(photos / "old", photos / "new")
    shutil.rmtree(photos / "old")
    index.add()
    kept, spare = (str(photos / "new" / path.parent.name / path.name) for path in twins[1:])
    assert chosen(index) == {"keep": kept, "spare": spare}


def test_the_mark_of_a_file_that_was_set_aside_waits_for_it(index, photos, twins, tmp_path):
    twins[2].rename(tmp_path / "aside")
    index.add()
    shutil.copy(twins[0], photos / f"new{twins[0].suffix}")
    kept = twins[1].rename(photos / twins[1].name)
    index.add()
    assert chosen(index) == {"keep": str(kept), "spare": str(twins[2])}


def test_a_copy_takes_no_choice(index, photos, twins):
    before = chosen(index)
    shutil.copytree(photos / "old", photos / "copy")
    index.add()
    assert chosen(index) == before


def test_two_pictures_that_swap_names_swap_choices(index, photos):
    first, second = photos / "1.png", photos / "2.png"
    first.write_bytes(picture(1))
    second.write_bytes(picture(2))
    index.add(photos)
    with index._folder.writing() as catalog, catalog.transaction():
        catalog.put_choice("keep", file_digest(first), bytes(first))
    first.write_bytes(picture(2))
    second.write_bytes(picture(1))
    index.add()
    assert chosen(index) == {"keep": str(second)}


def test_removing_a_file_forgets_its_choice(index, twins):
    index.remove(twins[1].parent)
    assert chosen(index) == {"spare": str(twins[2])}


@pytest.mark.parametrize("seed", range(6))
def test_fields_follow_their_own_file_among_identical_ones(index, photos, tmp_path, seed):
    """Some files have fields. Each round renames some, and takes one away that the next round brings back."""
    random = Random(seed)
    fields = {photos / f"{n}.png": random.choice([{}, {"number": str(n)}]) for n in range(6)}
    for path in fields:
        path.write_bytes(picture(random.randrange(2)))
    index.add(photos)
    index.annotate({item: fields[Path(item.path)] for item in index.items()})
    for turn in range(3):
        away = random.choice(list(fields))
        away.rename(tmp_path / "away")
        for path in random.sample([one for one in fields if one != away], 3):
            fields[path.rename(photos / f"{random.random()}-{turn}.png")] = fields.pop(path)
        index.add()
        (tmp_path / "away").rename(away)
        index.add()
        assert {Path(item.path): item.metadata for item in index.items()} == fields
