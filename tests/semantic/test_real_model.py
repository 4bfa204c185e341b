"""The published model, against what transformers makes of the same pictures and texts.

`python -m tests.semantic.test_real_model` writes those vectors anew; it needs torch and transformers.
"""

import os
import tempfile
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub import try_to_load_from_cache
from PIL import Image, ImageDraw

from bagofcolors import Index
from bagofcolors.semantic.codes import decode, rotated
from bagofcolors.semantic.encoder import picture_tower, text_tower
from bagofcolors.semantic.kinds import NOUNS
from bagofcolors.semantic.source import DEFAULT
from benchmarks.embed_nouns import nouns

EXPECTED = Path(__file__).with_name("transformers_vectors.npy")
TEXTS = ["A circle!", "a triangle", "Two children's  café, in Zürich (2019) 🌸"]
SHAPES = [(shape, color) for shape in ("circle", "triangle") for color in ("red", "blue")]


def save_shapes(folder):
    for shape, color in SHAPES:
        image = Image.new("RGB", (400, 300), "white")
        ImageDraw.Draw(image).regular_polygon((200, 150, 120), 3 if shape == "triangle" else 90, fill=color)
        image.save(folder / f"{color} {shape}.png")
    return [folder / f"{color} {shape}.png" for shape, color in SHAPES]


@pytest.mark.slow
def test_it_agrees_with_transformers_and_finds_shapes_by_name(tmp_path, models):
    present = try_to_load_from_cache(DEFAULT.name, "model.safetensors", revision=DEFAULT.revision)
    if not isinstance(present, str) and not os.environ.get("BOC_DOWNLOAD_MODEL"):
        pytest.skip(f"{DEFAULT.name} is not in the cache; set BOC_DOWNLOAD_MODEL=1 to fetch its 814 MB")
    paths = save_shapes(tmp_path)
    with Index.open(tmp_path / "db", create=True) as index:
        index.add_channel("semantic")
        index.add(*paths)
        for (shape, color), path in zip(SHAPES, paths, strict=True):
            assert index.search(text=f"a {color} {shape}")[0].path == str(path)
            assert index.search(text=f"a {shape}", colors=color)[0].path == str(path)
        assert not index.caveats("a circle", index.search(text="a circle"))
        assert "Nothing fits" in index.caveats("a giraffe", index.search(text="a giraffe"))[0]
    shipped = decode(np.load(NOUNS))
    for number in (0, 300, -1):
        fresh = rotated(text_tower(DEFAULT).embed(nouns()[number]))
        assert fresh @ shipped[number] > 0.99 * np.linalg.norm(shipped[number])
    pictures = [picture_tower(DEFAULT).embed(np.asarray(Image.open(path))) for path in paths]
    ours = np.array([*pictures, *map(text_tower(DEFAULT).embed, TEXTS)])
    cosines = (ours * np.load(EXPECTED)).sum(axis=1)
    assert cosines[: len(paths)].mean() > 0.985 and cosines[len(paths) :].min() > 0.998


if __name__ == "__main__":
    from benchmarks.semantic import Transformers

    with tempfile.TemporaryDirectory() as scratch:
        peer = Transformers()
        vectors = np.concatenate([peer.pictures(save_shapes(Path(scratch))), peer.texts(TEXTS)])
    np.save(EXPECTED, vectors.astype(np.float16))
