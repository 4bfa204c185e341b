import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import ml_dtypes
import numpy as np
import pytest

from bagofcolors import UsageError
from bagofcolors.semantic.architecture import read_architecture
from bagofcolors.semantic.cache import choose
from bagofcolors.semantic.encoder import picture_tower, text_tower
from bagofcolors.semantic.tokens import END, Tokenizer
from tests.drawn import scene
from tests.semantic.tiny import SIDE, TOKENS, Reference, make_siglip


def tokenizer(folder):
    return Tokenizer(folder / "spiece.model", read_architecture(folder))


@pytest.mark.parametrize("dtype", [np.float32, np.float16, ml_dtypes.bfloat16])
def test_both_towers_agree_with_the_plain_network(tmp_path, models, dtype):
    folder, reference = make_siglip(tmp_path / "tiny", dtype=dtype), Reference()
    source = choose(folder)
    pictures = [np.asarray(scene(seed).resize((SIDE, SIDE))) for seed in range(3)]
    ours = np.array([picture_tower(source).embed(pixels) for pixels in pictures])
    agreement = ours @ np.array([*map(reference.picture, pictures)]).T
    assert agreement.diagonal().min() > 0.999 and agreement[0, 1] < 0.95

    texts = ["a red dress", "the lazy dog jumps over the quick brown fox " * 2]
    ours = np.array([text_tower(source).embed(text) for text in texts])
    agreement = ours @ np.array([reference.text(tokenizer(folder).encode(text)[0]) for text in texts]).T
    assert agreement.diagonal().min() > 0.999 and agreement[0, 1] < 0.95


def test_case_punctuation_and_spacing_do_not_matter(tiny):
    ids, cut = tokenizer(tiny).encode("a red dress")
    assert len(ids) == TOKENS and ids[0] != END == ids[-1] and not cut
    assert tokenizer(tiny).encode("  A RED,\tdress!\udcff\n") == (ids, False)


@pytest.mark.parametrize("text", ["", " \n", "?!...", 5])
def test_text_without_words_is_refused(tiny, text):
    with pytest.raises(UsageError, match="words"):
        text_tower(choose(tiny)).embed(text)


def test_long_text_is_cut_with_a_warning(tiny):
    tower = text_tower(choose(tiny))
    assert tower.warning("a " * (TOKENS - 1)) is None
    assert "64 tokens" in tower.warning("a " * TOKENS)
    assert np.array_equal(tower.embed("a " * (TOKENS - 1) + "dog"), tower.embed("a " * (TOKENS - 1)))


def test_threads_share_a_tower_and_get_what_one_would(tiny):
    source, pictures = choose(tiny), [np.asarray(scene(seed)) for seed in range(8)]
    with ThreadPoolExecutor(4) as pool:
        towers = list(pool.map(picture_tower, [source] * 4))
        together = list(pool.map(towers[0].embed, pictures))
    assert len(set(towers)) == 1
    assert np.array_equal(together, [towers[0].embed(pixels) for pixels in pictures])


@pytest.mark.skipif(sys.platform != "linux", reason="counts threads in /proc")
@pytest.mark.slow
def test_a_tower_starts_no_thread_and_works_after_a_fork(tiny, tmp_path):
    program = """
import os, sys
from bagofcolors.semantic import cache, encoder
source = cache.choose(sys.argv[1])
threads = os.listdir("/proc/self/task")
before = encoder.text_tower(source).embed("a dog")
assert os.listdir("/proc/self/task") == threads
with encoder.loaded._lock:
    if not os.fork():
        os._exit(int((encoder.text_tower(source).embed("a dog") != before).any()))
sys.exit(os.wait()[1] and 1)
"""
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "cache")}
    subprocess.run([sys.executable, "-c", program, tiny], env=environment, check=True, timeout=120)
