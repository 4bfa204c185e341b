from pathlib import Path

import pytest

from bagofcolors import Index


@pytest.fixture
def photos(tmp_path):
    (tmp_path / "photos").mkdir()
    return tmp_path / "photos"


@pytest.fixture
def index(tmp_path):
    with Index.open(tmp_path / "index", create=True) as opened:
        yield opened


@pytest.fixture
def found(index, photos):
    """Index the photos and list each group as {name: relation}, with a ! after a removable one's."""

    def call(refresh=True, **options):
        if refresh:
            index.add(photos)
        return [
            [
                (Path(m.path).relative_to(photos).as_posix(), m.relation + "!" * m.removable)
                for m in group.members
            ]
            for group in index.duplicates(**options)
        ]

    return call
