"""Writing an ONNX graph whose weights go to a file beside it one by one, so that few are in memory."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from bagofcolors.core.arrays import Array, Floats
from bagofcolors.semantic.architecture import INPUT

OPSETS = {"": 17, "com.microsoft": 1}
RUNTIME_OPERATORS = {"DynamicQuantizeMatMul", "FastGelu", "Gelu", "MatMulNBits", "MultiHeadAttention"}
IR_VERSION = 8
FLOAT = TensorProto.FLOAT
INLINE_BYTES = 256  # shapes and indices must be in the graph itself
ALIGNMENT = 4096  # so that the runtime can map each weight
BLOCK = 32  # values that share a scale in `blockwise_linear`
ROTATED = 64  # channels that are mixed in `rotated_linear`
LEAST_PEAK = 0.2  # GELU is never below −0.17, so a peak of at least this bounds both signs


class Graph:
    """Values are passed around by name."""

    def __init__(self, weights: BinaryIO) -> None:
        self._weights = weights
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def apply(self, operator: str, *inputs: str | Array, **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        result = f"value{len(self._nodes)}"
        domain = "com.microsoft" if operator in RUNTIME_OPERATORS else ""
        self._nodes.append(helper.make_node(operator, names, [result], domain=domain, **attributes))
        return result

    def constant(self, array: Array) -> str:
        name = f"constant{len(self._constants)}"
        if array.nbytes <= INLINE_BYTES:
            self._constants.append(numpy_helper.from_array(array, name))
            return name
        self._weights.write(bytes(-self._weights.tell() % ALIGNMENT))
        tensor = TensorProto(name=name, dims=array.shape, data_location=TensorProto.EXTERNAL)
        tensor.data_type = helper.np_dtype_to_tensor_dtype(array.dtype)
        place = {"location": Path(self._weights.name).name, "offset": self._weights.tell()}
        for key, value in {**place, "length": array.nbytes}.items():
            tensor.external_data.add(key=key, value=str(value))
        self._weights.write(np.ascontiguousarray(array).data)
        self._constants.append(tensor)
        return name

    def linear(self, x: str, weight: Floats, bias: Floats) -> str:
        """x · weightᵀ + bias, in floating point."""
        return self.apply("Add", self.apply("MatMul", x, weight.T), bias)

    def quick_linear(self, x: str, weight: Floats, bias: Floats | None) -> str:
        """The same in integers, with one scale for all of x.

        Weights have seven bits, since processors without VNNI add pairs of products in 16 bits.
        """
        codes, scales = quantize(weight, 63)
        return self.apply("DynamicQuantizeMatMul", x, codes.T, scales[:, 0], "", "" if bias is None else bias)

    def rotated_linear(self, x: str, weight: Floats, bias: Floats) -> str:
        """For inputs with a few very large channels, as those of flat drawings and documents have.

        Rotating both x and the weights keeps their product, and spreads each such channel over many.
        """
        inputs = weight.shape[1]
        rotation = hadamard(math.gcd(inputs, ROTATED))
        x = self.apply("MatMul", self.apply("Reshape", x, np.array([-1, len(rotation)])), rotation)
        weight = (weight.reshape(-1, len(rotation)) @ rotation).reshape(weight.shape)
        return self.quick_linear(self.apply("Reshape", x, np.array([1, -1, inputs])), weight, bias)

    def tokenwise_linear(self, x: str, weight: Floats, bias: Floats) -> str:
        """For GELU's output, where a few tokens are so large that one scale would round the rest away."""
        peaks = self.apply("Max", self.apply("ReduceMax", x, axes=[-1]), np.array(LEAST_PEAK, np.float32))
        levelled = self.quick_linear(self.apply("Div", x, peaks), weight, None)
        return self.apply("Add", self.apply("Mul", levelled, peaks), bias)

    def blockwise_linear(self, x: str, weight: Floats, bias: Floats) -> str:
        """With a scale for every few values, so that an outlier spoils only those. Half as fast."""
        outputs, inputs = weight.shape
        padded = np.pad(weight, [(0, 0), (0, -inputs % BLOCK)])
        codes, scales = quantize(padded.reshape(outputs, -1, BLOCK), 127)
        unsigned = codes.view(np.uint8) ^ 128
        settings = {"K": inputs, "N": outputs, "bits": 8, "block_size": BLOCK, "accuracy_level": 4}
        return self.apply("MatMulNBits", x, unsigned, scales[..., 0], "", "", bias, **settings)

    def serialize(self, input_type: type, input_shape: Sequence[int], result: str, width: int) -> bytes:
        self._nodes.append(helper.make_node("Identity", [result], ["output"]))
        element = helper.np_dtype_to_tensor_dtype(np.dtype(input_type))
        inputs = [helper.make_tensor_value_info(INPUT, element, input_shape)]
        outputs = [helper.make_tensor_value_info("output", FLOAT, [1, 1, width])]
        graph = helper.make_graph(self._nodes, "tower", inputs, outputs, self._constants)
        opsets = [helper.make_opsetid(domain, version) for domain, version in OPSETS.items()]
        return bytes(
            helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION).SerializeToString()
        )


def quantize(values: Floats, limit: int) -> tuple[Array, Floats]:
    """Integers within ±limit, and the scale of each run along the last axis."""
    largest = np.maximum(values.max(axis=-1, keepdims=True), -values.min(axis=-1, keepdims=True))
    scales = np.where(largest > 0, largest / limit, 1).astype(np.float32)
    scaled = values / scales
    return np.rint(scaled, out=scaled).astype(np.int8), scales


def hadamard(size: int) -> Floats:
    """The orthogonal matrix whose values all have one magnitude, for a power of two."""
    odd = np.bitwise_count(np.arange(size)[:, None] & np.arange(size)) % 2
    return np.asarray(np.where(odd, -1, 1) / math.sqrt(size), np.float32)
