import os
from pathlib import Path

import pytest

DATA = Path(os.environ.get("BOC_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))


@pytest.fixture(scope="session")
def data():
    """The folder of real photos. They are other people's, so they are not in the repository."""
    if not DATA.is_dir():
        if os.environ.get("BOC_REQUIRE_DATA"):
            pytest.fail(f"BOC_REQUIRE_DATA is set, but {DATA} is missing")
        pytest.skip(f"the real photos are not at {DATA}; set BOC_TEST_DATA")
    return DATA
