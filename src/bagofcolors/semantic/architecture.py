"""The shape of a SigLIP, read from the settings that are published with its weights."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

CONFIG, PREPROCESSING = "config.json", "preprocessor_config.json"
WEIGHTS, VOCABULARY = "model.safetensors", "spiece.model"
FILES = CONFIG, PREPROCESSING, VOCABULARY, WEIGHTS  # all that is read of a model; none of it is code
INPUT = "input"  # the name of each tower's one input
ACTIVATIONS = {"gelu_pytorch_tanh": "FastGelu", "gelu_new": "FastGelu", "gelu": "Gelu"}

# A config.json leaves out whatever has the base model's value.
_DEFAULTS = {
    "hidden_size": 768,
    "intermediate_size": 3072,
    "num_hidden_layers": 12,
    "num_attention_heads": 12,
    "hidden_act": "gelu_pytorch_tanh",
    "layer_norm_eps": 1e-6,
    "image_size": 224,
    "patch_size": 16,
    "vocab_size": 32000,
    "max_position_embeddings": 64,
}


class Unsupported(Exception):
    """Why some files are not a SigLIP that can be run, as a clause."""


@dataclass(frozen=True)
class Transformer:
    width: int
    inner_width: int
    layers: int
    heads: int
    activation: str  # the ONNX operator
    epsilon: float


@dataclass(frozen=True)
class Architecture:
    picture: Transformer
    text: Transformer
    side: int  # of the square that a picture is squeezed to
    patch: int
    mean: tuple[float, ...]  # of red, green and blue, from 0 to 1
    deviation: tuple[float, ...]
    vocabulary: int
    tokens: int  # every text is padded or cut to so many


def read_architecture(folder: Path) -> Architecture:
    config = _settings(folder / CONFIG)
    if (kind := config.get("model_type")) != "siglip":
        raise Unsupported(f"its type is {kind!r} and not 'siglip'")
    preprocessing = _settings(folder / PREPROCESSING) if (folder / PREPROCESSING).exists() else {}
    try:
        picture, text = (_DEFAULTS | (config.get(key) or {}) for key in ("vision_config", "text_config"))
        return Architecture(
            _transformer(picture),
            _transformer(text),
            _count(picture, "image_size"),
            _count(picture, "patch_size"),
            _per_channel(preprocessing.get("image_mean", 0.5)),
            _per_channel(preprocessing.get("image_std", 0.5)),
            _count(text, "vocab_size"),
            _count(text, "max_position_embeddings"),
        )
    except (TypeError, ValueError) as error:
        raise Unsupported("its settings have a value of the wrong kind") from error


def _settings(path: Path) -> dict[str, Any]:
    try:
        settings = json.loads(path.read_bytes())
    except ValueError:
        settings = None
    if not isinstance(settings, dict):
        raise Unsupported(f"its {path.name} is not a JSON object")
    return settings


def _transformer(settings: dict[str, Any]) -> Transformer:
    if settings["hidden_act"] not in ACTIVATIONS:
        raise Unsupported(f"its activation is {settings['hidden_act']!r}")
    width, heads = _count(settings, "hidden_size"), _count(settings, "num_attention_heads")
    if width % heads:
        raise Unsupported(f"a width of {width} cannot be split among {heads} heads")
    return Transformer(
        width,
        _count(settings, "intermediate_size"),
        _count(settings, "num_hidden_layers"),
        heads,
        ACTIVATIONS[settings["hidden_act"]],
        float(settings["layer_norm_eps"]),
    )


def _count(settings: dict[str, Any], key: str) -> int:
    value = settings[key]
    if not isinstance(value, int) or value < 1:
        raise Unsupported(f"its {key} is {value!r}")
    return value


def _per_channel(value: Any) -> tuple[float, ...]:
    red, green, blue = value if isinstance(value, list) else [value] * 3
    return float(red), float(green), float(blue)
