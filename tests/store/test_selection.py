"""A filter's rows are those of the entries that pass, whether it seeks those or the few that fail."""

from random import Random

import pytest

from bagofcolors.facade.filtering import make_filter
from bagofcolors.store.filters import Selection
from tests.indexing.helpers import new_index, picture


@pytest.mark.parametrize("seed", range(3))
def test_among_twins_ids_and_fields(tmp_path, seed):
    random, photos = Random(seed), tmp_path / "photos"
    for number in range(60):
        path = (
            photos
            / random.choices(["most", "most/below", "most-2", "few"], [14, 14, 1, 1])[0]
            / f"{number}.png"
        )
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(picture(random.randrange(40)))
    with new_index(tmp_path / "db", features="color") as index:
        index.add(photos)
        index.add_images({number: picture(random.randrange(40)) for number in range(3)})
        index.annotate(
            (
                item,
                {
                    "all": random.choices("aébz", [1, 20, 20, 1])[0],
                    "some": random.choice(["", *"yyyyyyyyyn"]),
                },
            )
            for item in index.items()
        )
        most, stray = photos / "most", next(photos.glob("[f]*/*.png"))
        shortcuts = 0
        for under in (None, most, [most, stray], photos / "few"):
            for where in (
                None,
                {"all": ["b", "é"]},
                {"all": "a"},
                {"some": "y"},
                {"all": [*"abé"], "some": "y"},
            ):
                wanted = {item.key for item in index.items(under=under, where=where)}
                with index._folder.reading() as (catalog, snapshot):
                    selection = Selection(catalog, make_filter(under, where=where))
                    parts = snapshot.select(selection)
                    found = {
                        one.segment.digest(row).hex() for one in parts for row in one.allowed.nonzero()[0]
                    }
                    shortcuts += bool(under or where) and selection.rejected_rows() is not None
                assert found == wanted
        assert shortcuts >= 2
