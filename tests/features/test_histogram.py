import subprocess
import sys

import numpy as np
import pytest

from bagofcolors import Model
from bagofcolors.features import histogram, labelling


@pytest.mark.parametrize("levels", [(0, 256), (30, 200), (100, 120), (0, 9)])
def test_numpy_and_the_kernel_give_the_same_labels(levels):
    table = Model.load().palette.table
    image = np.random.default_rng(0).integers(*levels, (300, 400, 3), np.uint8)[::-1, ::2]
    for gains in (histogram.NO_STRETCH, histogram.stretch_gains(image)):
        plain, compiled = (
            histogram._label_with_numpy(image, gains, table),
            labelling.label(image, gains, table),
        )
        assert plain.dtype == compiled.dtype and np.array_equal(plain, compiled)


def test_indexing_by_colour_alone_does_not_load_numba(tmp_path):
    script = (
        "import sys, numpy, bagofcolors as boc;"
        "index = boc.Index.open(sys.argv[1], create=True, features='color');"
        "report = index.add_images((n, numpy.full((4, 5, 3), n, 'uint8')) for n in range(20));"
        "print(report.added, 'numba' in sys.modules)"
    )
    said = subprocess.check_output([sys.executable, "-c", script, tmp_path / "index"])
    assert said.split() == [b"20", b"False"]
