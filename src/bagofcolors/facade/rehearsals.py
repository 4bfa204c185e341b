"""Small pieces of everyday work, run only so that their kernels get into the cache.

All but `describe` work on made-up signatures, so that they need not wait for its kernels.
"""

import gc
import signal
import sys
import tempfile
from pathlib import Path

import numpy as np

from bagofcolors.facade.index import Index
from bagofcolors.features.description import GREY_SIDE, Description, Features
from bagofcolors.features.model import Model
from bagofcolors.files.identity import DIGEST_BYTES
from bagofcolors.matching.measurements import Side
from bagofcolors.matching.overlay import overlay
from bagofcolors.ranking.corpus import segment_of
from bagofcolors.ranking.verdicts import Judge

SIZE = 640, 480


def describe(index: Index) -> None:
    index.add_images([("noise", np.random.default_rng(0).integers(0, 256, (*SIZE, 3), np.uint8))])


def score(index: Index) -> None:
    digest = bytes(DIGEST_BYTES)
    segment = segment_of([digest], [_made_up(index.model)], index.model, local=True)
    with index._folder.writing() as catalog, catalog.transaction():
        catalog.put_image(0, 0, digest)
        catalog.add_segment(segment.save(index._folder.segments))
    (item,) = index.items()
    index.search(item, method="color")
    index.search(item, method="local")
    index.search_colors("red")


def lay_over(index: Index) -> None:
    appearance = Side(_made_up(index.model)).appearance
    overlay(appearance, appearance, np.eye(3))


def verify(index: Index) -> None:
    image = _made_up(index.model)
    Judge(image)(image)


def _made_up(model: Model) -> Description:
    random, settings = np.random.default_rng(0), model.settings
    words = np.sort(random.integers(0, settings.words, settings.keypoints, np.uint32))
    signatures, places = (random.integers(0, 1 << 32, len(words), kind) for kind in (np.uint64, np.uint32))
    grey = random.integers(0, 256, (GREY_SIDE, GREY_SIDE), np.uint8)
    counts = np.ones(settings.colors, np.uint16)
    return Description(*SIZE, 0, False, grey, counts, counts, counts, Features(words, signatures, places))


if __name__ == "__main__":
    gc.disable()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # so that the folder is removed
    with tempfile.TemporaryDirectory() as folder, Index.open(Path(folder, "index"), create=True) as made:
        for name in sys.argv[1:]:
            {one.__name__: one for one in (describe, score, lay_over, verify)}[name](made)
