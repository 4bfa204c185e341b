import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from bagofcolors import MissingExtraError
from bagofcolors.semantic import cache, encoder
from bagofcolors.semantic.cache import choose
from bagofcolors.semantic.source import ModelError
from tests.semantic.tiny import make_siglip

PREPARE = """
import os, pathlib, sys
from bagofcolors.semantic import cache
cache.cache_folder = lambda: pathlib.Path(sys.argv[1])
def progress(stage, done, total):
    if done > 50:
        print("halfway", flush=True)
        sys.stdin.read()
cache.choose(sys.argv[2], progress)
"""


def halfway(models, tiny):
    """Another process, which has half prepared the model and waits for its input to end."""
    pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    process = subprocess.Popen([sys.executable, "-c", PREPARE, models, tiny], **pipes)
    assert process.stdout.readline().strip() == b"halfway"
    return process


def embed(source):
    encoder.loaded.forget()
    return encoder.text_tower(source).embed("a dog")


def test_a_model_is_known_by_its_files_and_not_its_place(tiny, tmp_path):
    assert choose(tiny).digest == choose(shutil.copytree(tiny, tmp_path / "copy")).digest
    assert choose(tiny).digest != choose(make_siglip(tmp_path / "other", seed=1)).digest


def test_a_prepared_model_needs_its_folder_no_more(tiny, models):
    source = choose(tiny)
    before = embed(source)
    shutil.rmtree(tiny)
    assert np.array_equal(embed(source), before)
    shutil.rmtree(models)
    make_siglip(tiny, seed=1)
    with pytest.raises(ModelError, match="no longer in"):
        embed(source)


@pytest.mark.parametrize("name", ["text.weights", "text.onnx", "spiece.model", "manifest.json"])
def test_damage_in_the_cache_is_mended(tiny, models, name):
    source = choose(tiny)
    before, (path,) = embed(source), models.glob(f"*/{name}")
    encoder.loaded.forget()
    sound = path.read_bytes()
    path.write_bytes(sound[:-40] + bytes(40))
    assert np.array_equal(embed(source), before)
    assert path.read_bytes()[-40:] != bytes(40)


@pytest.mark.slow
def test_a_killed_process_leaves_nothing_in_the_way(tiny, models):
    with halfway(models, tiny) as process:
        process.kill()
    assert (models / cache.PARTIAL).exists()
    assert embed(choose(tiny)).any()
    assert not (models / cache.PARTIAL).exists()


@pytest.mark.slow
def test_a_second_process_waits_and_uses_the_work_of_the_first(tiny, models, monkeypatch):
    steps = []
    with halfway(models, tiny) as process:
        monkeypatch.setattr(cache.log, "warning", lambda _: process.stdin.close())
        assert embed(choose(tiny, lambda *step: steps.append(step))).any()
    assert process.returncode == 0 and not steps


def settings(**changes):
    def change(folder):
        config = json.loads((folder / "config.json").read_text())
        config["model_type"] = changes.pop("model_type", "siglip")
        config["text_config"] |= changes
        (folder / "config.json").write_text(json.dumps(config))

    return change


def poison(folder):
    weights = load_file(folder / "model.safetensors")
    weights["text_model.head.bias"] = weights["text_model.head.bias"] * np.nan
    save_file(weights, folder / "poisoned")
    (folder / "poisoned").replace(folder / "model.safetensors")


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (settings(model_type="clip"), "its type is 'clip'"),
        (settings(num_hidden_layers=3), "no weight named"),
        (settings(num_hidden_layers=1), "more layers"),
        (settings(intermediate_size=64), "has the shape"),
        (settings(hidden_act="relu"), "activation"),
        (settings(num_attention_heads="four"), "num_attention_heads"),
        (settings(vocab_size=10), "belongs to another model"),
        (lambda folder: (folder / "config.json").write_text("[1"), "not a JSON object"),
        (lambda folder: (folder / "spiece.model").unlink(), "has no spiece.model"),
        (lambda folder: (folder / "spiece.model").write_text("words"), "spiece.model is damaged"),
        (lambda folder: os.truncate(folder / "model.safetensors", 50_000), "damaged or cut off"),
        (poison, "not finite"),
    ],
)
def test_an_unsupported_model_gets_one_sentence(tiny, models, spoil, reason):
    spoil(tiny)
    with pytest.raises(
        ModelError, match=f"^The model .* is not a SigLIP that can be run here: .*{reason}.*\\.$"
    ):
        choose(tiny)
    assert not any(path.is_dir() for path in models.glob("*"))


@pytest.mark.parametrize("name", ["", "siglip", "./missing", "/no/such/folder", "a/b/c", "a/b..c"])
def test_a_name_that_is_no_model_is_refused_without_the_network(models, name):
    with pytest.raises(ModelError, match="neither a folder nor a name"):
        choose(name)


def test_a_cache_that_cannot_be_written_is_named(tiny, models):
    models.write_text("a file in the way")
    with pytest.raises(ModelError, match=r"cannot be prepared .*models"):
        choose(tiny)


def test_without_the_extra_it_says_what_to_install(tiny, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(MissingExtraError, match=r"bagofcolors\[semantic\]"):
        choose(tiny)
