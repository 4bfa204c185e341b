"""SigLIP's two towers as ONNX graphs, built from the published weights. Each takes one input at a time."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from safetensors import SafetensorError, safe_open

from bagofcolors.core.arrays import Floats
from bagofcolors.semantic.architecture import INPUT, Architecture, Transformer, Unsupported
from bagofcolors.semantic.graph import FLOAT, Graph, quantize

Linear = Callable[[str, Floats, Floats], str]


class Arithmetic(NamedTuple):
    """How each kind of matrix product in a layer is quantised."""

    into_attention: Linear
    out_of_attention: Linear
    into_gelu: Linear
    out_of_gelu: Linear


class Weights:
    """The tensors of a safetensors file, a format that holds no code."""

    def __init__(self, path: Path, on_read: Callable[[int], None]) -> None:
        self._path = path
        self._on_read = on_read
        with self._open() as file:
            self.names = set(file.keys())

    @contextmanager
    def _open(self) -> Iterator[Any]:
        """Anew for each tensor, since the pages of an open file would add up to its whole size."""
        try:
            with safe_open(self._path, "numpy") as file:
                yield file
        except (SafetensorError, TypeError) as error:
            raise Unsupported(f"its {self._path.name} is damaged or cut off") from error

    def read(self, name: str, *shape: int) -> Floats:
        if name not in self.names:
            raise Unsupported(f"it has no weight named {name}")
        with self._open() as file:
            tensor = file.get_tensor(name)
        self._on_read(tensor.nbytes)
        if tensor.shape != shape:
            raise Unsupported(f"its {name} has the shape {tensor.shape} and not {shape}")
        values: Floats = tensor.astype(np.float32, copy=False)
        if not np.isfinite(values).all():
            raise Unsupported(f"its {name} is not finite")
        return values

    def affine(self, name: str, outputs: int, *inputs: int) -> tuple[Floats, Floats]:
        return self.read(f"{name}.weight", outputs, *inputs), self.read(f"{name}.bias", outputs)


def picture_tower(graph: Graph, weights: Weights, model: Architecture) -> bytes:
    """From bytes of the shape (1, side, side, 3)."""
    arithmetic = Arithmetic(
        graph.quick_linear, graph.rotated_linear, graph.rotated_linear, graph.tokenwise_linear
    )
    blocks, width = _Blocks(graph, weights, model.picture, arithmetic), model.picture.width
    x = graph.apply("Cast", graph.apply("Transpose", INPUT, perm=[0, 3, 1, 2]), to=FLOAT)
    mean, deviation = (255 * np.array(v, np.float32)[:, None, None] for v in (model.mean, model.deviation))
    x = graph.apply("Div", graph.apply("Sub", x, mean), deviation)
    filters = weights.affine("vision_model.embeddings.patch_embedding", width, 3, model.patch, model.patch)
    x = graph.apply("Conv", x, *filters, strides=[model.patch] * 2)
    x = graph.apply("Transpose", graph.apply("Reshape", x, np.array([1, width, -1])), perm=[0, 2, 1])
    patches = (model.side // model.patch) ** 2
    x = graph.apply(
        "Add", x, weights.read("vision_model.embeddings.position_embedding.weight", patches, width)
    )
    x = blocks.norm(blocks.encoder(x, "vision_model.encoder"), "vision_model.post_layernorm")
    x = blocks.attention_pool(x, "vision_model.head")
    return graph.serialize(np.uint8, [1, model.side, model.side, 3], x, width)


def text_tower(graph: Graph, weights: Weights, model: Architecture) -> bytes:
    """From token ids of the shape (1, tokens). It runs once a query and has outliers in every layer, so it
    takes the slower and finer arithmetic.
    """
    blocks = _Blocks(graph, weights, model.text, Arithmetic(*[graph.blockwise_linear] * 4))
    width = model.text.width
    table = weights.read("text_model.embeddings.token_embedding.weight", model.vocabulary, width)
    codes, scales = quantize(table, 127)
    x = graph.apply("Cast", graph.apply("Gather", codes, INPUT), to=FLOAT)
    x = graph.apply("Mul", x, graph.apply("Gather", scales, INPUT))
    positions = weights.read("text_model.embeddings.position_embedding.weight", model.tokens, width)
    x = blocks.encoder(graph.apply("Add", x, positions), "text_model.encoder")
    last = graph.apply("Gather", x, np.array([model.tokens - 1]), axis=1)
    x = blocks.norm(last, "text_model.final_layer_norm")
    x = graph.linear(x, *weights.affine("text_model.head", model.picture.width, width))
    return graph.serialize(np.int64, [1, model.tokens], x, model.picture.width)


class _Blocks:
    """The parts of a transformer. Each takes a value and the name of its weights."""

    def __init__(self, graph: Graph, weights: Weights, shape: Transformer, arithmetic: Arithmetic) -> None:
        self.graph, self.weights, self.shape = graph, weights, shape
        self.arithmetic = arithmetic

    def encoder(self, x: str, name: str) -> str:
        if f"{name}.layers.{self.shape.layers}.layer_norm1.weight" in self.weights.names:
            raise Unsupported("it has more layers than its settings say")
        for layer in (f"{name}.layers.{n}" for n in range(self.shape.layers)):
            attended = self.attention(self.norm(x, f"{layer}.layer_norm1"), f"{layer}.self_attn")
            x = self.graph.apply("Add", x, attended)
            x = self.graph.apply("Add", x, self.mlp(self.norm(x, f"{layer}.layer_norm2"), f"{layer}.mlp"))
        return x

    def norm(self, x: str, name: str) -> str:
        affine = self.weights.affine(name, self.shape.width)
        return self.graph.apply("LayerNormalization", x, *affine, epsilon=self.shape.epsilon)

    def attention(self, x: str, name: str) -> str:
        width = self.shape.width
        query, key, value = (
            self.arithmetic.into_attention(x, *self.weights.affine(f"{name}.{part}_proj", width, width))
            for part in "qkv"
        )
        x = self.graph.apply("MultiHeadAttention", query, key, value, num_heads=self.shape.heads)
        return self.arithmetic.out_of_attention(x, *self.weights.affine(f"{name}.out_proj", width, width))

    def mlp(self, x: str, name: str) -> str:
        width, inner = self.shape.width, self.shape.inner_width
        x = self.arithmetic.into_gelu(x, *self.weights.affine(f"{name}.fc1", inner, width))
        x = self.graph.apply(self.shape.activation, x)
        return self.arithmetic.out_of_gelu(x, *self.weights.affine(f"{name}.fc2", width, inner))

    def attention_pool(self, x: str, name: str) -> str:
        """One learnt query attends to all patches."""
        graph, width = self.graph, self.shape.width
        matrices = np.split(self.weights.read(f"{name}.attention.in_proj_weight", 3 * width, width), 3)
        biases = np.split(self.weights.read(f"{name}.attention.in_proj_bias", 3 * width), 3)
        probe = graph.constant(self.weights.read(f"{name}.probe", 1, 1, width))
        query, key, value = map(graph.linear, (probe, x, x), matrices, biases)
        x = graph.apply("MultiHeadAttention", query, key, value, num_heads=self.shape.heads)
        x = graph.linear(x, *self.weights.affine(f"{name}.attention.out_proj", width, width))
        return graph.apply("Add", x, self.mlp(self.norm(x, f"{name}.layernorm"), f"{name}.mlp"))
