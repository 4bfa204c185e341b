"""A vector type for kernels, with arithmetic, bitwise and comparison operators that work lane by lane.

A vector may have any number of lanes: LLVM splits it over whatever registers the processor has. A number
beside a vector is converted to the lanes' type and repeated. Integers wrap around, and are never widened.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable

# The builder's method for floats, for signed integers and for unsigned ones.
_ARITHMETIC = {
    "add": ("fadd", "add", "add"),
    "sub": ("fsub", "sub", "sub"),
    "mul": ("fmul", "mul", "mul"),
    "truediv": ("fdiv", None, None),
    "and": (None, "and_", "and_"),
    "or": (None, "or_", "or_"),
    "xor": (None, "xor", "xor"),
    "lshift": (None, "shl", "shl"),
    "rshift": (None, "ashr", "lshr"),
}
_COMPARISONS = {"lt": "<", "le": "<=", "eq": "==", "ge": ">=", "gt": ">"}


class Vector(types.Type):  # type: ignore[misc]
    """The operators' code is in this class, so that it is in the fingerprint of each kernel with vectors."""

    def __init__(self, element: Any, lanes: int) -> None:
        self.element, self.lanes = element, lanes
        self.floating, self.signed = isinstance(element, types.Float), getattr(element, "signed", False)
        super().__init__(f"Vector({element}, {lanes})")

    def in_llvm(self) -> Any:
        if self.floating:
            return ir.VectorType(
                ir.FloatType() if self.element.bitwidth == 32 else ir.DoubleType(), self.lanes
            )
        return ir.VectorType(ir.IntType(getattr(self.element, "bitwidth", 1)), self.lanes)

    def spread(self, context: Any, builder: Any, value: Any, kind: Any) -> Any:
        """A vector as it is, or a number in every lane."""
        if isinstance(kind, Vector):
            return value
        empty = ir.Constant(self.in_llvm(), None)
        first = builder.insert_element(
            empty, context.cast(builder, value, kind, self.element), ir.IntType(32)(0)
        )
        return builder.shuffle_vector(
            first, empty, ir.Constant(ir.VectorType(ir.IntType(32), self.lanes), None)
        )

    def operate(self, builder: Any, name: str, left: Any, right: Any) -> Any:
        choice = 0 if self.floating else 1 if self.signed else 2
        if name in _COMPARISONS:
            compare = (builder.fcmp_ordered, builder.icmp_signed, builder.icmp_unsigned)[choice]
            return compare(_COMPARISONS[name], left, right)
        return getattr(builder, str(_ARITHMETIC[name][choice]))(left, right)

    @staticmethod
    def define(name: str, function: Any) -> None:
        """Teach Numba one of Python's operators."""

        def result(left: Any, right: Any) -> Vector | None:
            kind = common_type(left, right)
            return Vector(types.boolean, kind.lanes) if kind and name in _COMPARISONS else kind

        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            kind: Any = common_type(*signature.args)
            operands = (
                kind.spread(context, builder, *pair) for pair in zip(values, signature.args, strict=True)
            )
            return kind.operate(builder, name, *operands)

        type_callable(function)(lambda _context: result)
        for operands in ((Vector, Vector), (Vector, types.Number), (types.Number, Vector)):
            lower_builtin(function, *operands)(generate)


@register_model(Vector)
class _InRegisters(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Vector) -> None:
        super().__init__(manager, kind, kind.in_llvm())


def common_type(*kinds: Any) -> Vector | None:
    """The type of the vectors among these, if they all have the same."""
    vectors = {kind for kind in kinds if isinstance(kind, Vector)}
    return vectors.pop() if len(vectors) == 1 else None


for _name in (*_ARITHMETIC, *_COMPARISONS):
    Vector.define(_name, getattr(operator, f"__{_name}__"))
for _name in _ARITHMETIC:
    Vector.define(_name, getattr(operator, f"__i{_name}__"))
