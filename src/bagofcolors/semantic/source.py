"""Which model: where it comes from, and the digest by which an index knows it."""

import hashlib
import importlib.util
from pathlib import Path
from typing import NamedTuple

from bagofcolors.core.errors import BocError, MissingExtraError
from bagofcolors.semantic.architecture import FILES

EXTRA = "huggingface_hub", "onnx", "onnxruntime", "safetensors", "sentencepiece", "tqdm"


class ModelError(BocError):
    """A semantic model cannot be fetched, prepared or run."""


class ModelSource(NamedTuple):
    name: str  # on the hub, or a folder's absolute path
    revision: str | None  # the hub's commit; None for a folder
    digest: str  # of its files, so the same wherever they are


DEFAULT = ModelSource(
    "google/siglip-base-patch16-224",
    "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
    "a933cf539c0b47d4e549b7a6ce453ccf",
)


def require_extra() -> None:
    if not all(map(importlib.util.find_spec, EXTRA)):
        raise MissingExtraError("Search by meaning", "semantic")


def checksums(folder: Path) -> dict[str, str]:
    """The SHA-256 of each of a model's files."""
    found = {}
    for name in FILES:
        if (folder / name).exists():
            with (folder / name).open("rb") as file:
                found[name] = hashlib.file_digest(file, "sha256").hexdigest()
    return found


def digest_of(sums: dict[str, str]) -> str:
    return hashlib.sha256(" ".join(sums.get(name, "") for name in FILES).encode()).hexdigest()[:32]
