"""Write the vectors that `--method similar` names things by: python -m benchmarks.embed_nouns

nouns.txt is a picture dictionary of everyday life, a topic a line. It was written from no set of photos.
"""

from pathlib import Path

import numpy as np

from bagofcolors.core.threads import in_order
from bagofcolors.semantic import kinds
from bagofcolors.semantic.codes import encode
from bagofcolors.semantic.encoder import text_tower
from bagofcolors.semantic.source import DEFAULT


def nouns() -> list[str]:
    lines = Path(__file__).with_name("nouns.txt").read_text("utf-8").splitlines()
    return [noun for line in lines if not line.startswith("#") for noun in line.split(", ")]


if __name__ == "__main__":
    np.save(kinds.NOUNS, encode(np.array(list(in_order(text_tower(DEFAULT).embed, nouns())))).codes)
