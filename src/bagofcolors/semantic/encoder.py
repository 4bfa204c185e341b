"""Running a prepared model.

A tower runs on the thread that calls it and has no threads of its own. So indexing threads use a core each,
and nothing is left behind by a fork. It takes one picture at a time, so no vector depends on its batch.
"""

import os
import threading
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from bagofcolors.core.arrays import Array, Bytes, Floats
from bagofcolors.semantic.architecture import INPUT, VOCABULARY, read_architecture
from bagofcolors.semantic.cache import prepared
from bagofcolors.semantic.source import ModelError, ModelSource
from bagofcolors.semantic.tokens import Tokenizer

REMEMBERED_TEXTS = 64  # a page of results after the first asks for the same words again
ERRORS_ONLY = 3  # the runtime's level of logging


class Tower:
    def __init__(self, folder: Path, name: str) -> None:
        self.architecture = read_architecture(folder)
        self._session = _session(folder / f"{name}.onnx")

    def _run(self, one: Array) -> Floats:
        vector = self._session.run(None, {INPUT: one[None]})[0].ravel()
        if not 0 < (length := np.linalg.norm(vector)) < np.inf:
            raise ModelError("The semantic model gives no usable vector; choose another model.")
        return np.asarray(vector / length, np.float32)


class PictureTower(Tower):
    def embed(self, pixels: Bytes) -> Floats:
        """A vector of length 1 for RGB pixels, which are squeezed to a square as they were in training."""
        size = (self.architecture.side,) * 2
        return self._run(np.asarray(Image.fromarray(pixels).resize(size, Image.Resampling.BICUBIC)))


class TextTower(Tower):
    def __init__(self, folder: Path, name: str) -> None:
        super().__init__(folder, name)
        self._tokenizer = Tokenizer(folder / VOCABULARY, self.architecture)
        self._embed = lru_cache(REMEMBERED_TEXTS)(lambda ids: self._run(np.array(ids, np.int64)))

    def warning(self, text: str) -> str | None:
        """What to tell the user about this text, if anything."""
        if not self._tokenizer.encode(text)[1]:
            return None
        return f"The text is longer than the model's {self._tokenizer.length} tokens, so its end was cut off."

    def embed(self, text: str, ending: str = "") -> Floats:
        """A vector of length 1. The `ending` follows the text as far as there is room."""
        self._tokenizer.encode(text)  # which refuses a text without words, whatever follows it
        return self._embed(tuple(self._tokenizer.encode(f"{text} {ending}")[0])).copy()


class _Loaded:
    """This process's towers. Each is loaded once, however many indexes and threads use it."""

    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        self._lock = threading.Lock()
        self._towers: dict[tuple[str, str], Any] = {}

    def get(self, source: ModelSource, name: str, kind: type[Tower]) -> Any:
        if (key := (source.digest, name)) not in self._towers:
            with self._lock:
                if key not in self._towers:
                    self._towers[key] = kind(prepared(source, [name]), name)
        return self._towers[key]


loaded = _Loaded()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=loaded.forget)  # another thread may have held one of their locks


def picture_tower(source: ModelSource) -> PictureTower:
    tower: PictureTower = loaded.get(source, "picture", PictureTower)
    return tower


def text_tower(source: ModelSource) -> TextTower:
    tower: TextTower = loaded.get(source, "text", TextTower)
    return tower


def _session(path: Path) -> Any:
    # Unless told so before it starts, the runtime sends reports of its use to its maker.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = ERRORS_ONLY
    try:
        return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # the runtime's errors have no base of their own
        version = onnxruntime.__version__
        raise ModelError(f"ONNX Runtime {version} cannot load {path}; upgrade onnxruntime.") from error
