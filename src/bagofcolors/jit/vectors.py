"""What kernels can do with the vectors of `lanes.py`, besides the operators.

All is written as plain LLVM, which is lowered to whatever the processor has. Arrays must be contiguous and
are indexed as if flat. **No bounds are checked.** Numbers of lanes must be constants.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from bagofcolors.jit.lanes import Vector, common_type

LANES = 16  # float32 values in a cache line, and in the widest register
SECOND_LEVEL = 2  # as LLVM numbers the caches

_I1, _I8, _I16, _I32, _I64 = (ir.IntType(bits) for bits in (1, 8, 16, 32, 64))


def _operation(define: Callable[..., Any]) -> Any:
    """`define` takes the arguments' types, and gives a signature and the function that emits the code."""
    return intrinsic(prefer_literal=True)(define)


def _lanewise(emit: Callable[..., Any], *kinds: Any, result: Any = None) -> Any:
    """An operation from `emit(builder, their type, *vectors)`; numbers among the operands become vectors."""
    kind = common_type(*kinds)
    if kind is None:
        return None

    def generate(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return emit(
            builder, kind, *(kind.spread(context, builder, *pair) for pair in zip(values, kinds, strict=True))
        )

    return (result or kind)(*kinds), generate


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    """Call one of LLVM's own functions, in its version for the first argument's type."""
    first = arguments[0].type
    suffix = f"v{first.count}{first.element.intrinsic_name}" if isinstance(first, ir.VectorType) else "p0"
    name, signature = f"llvm.{name}.{suffix}", ir.FunctionType(result, [each.type for each in arguments])
    declared = builder.module.globals.get(name) or ir.Function(builder.module, signature, name)
    return builder.call(declared, arguments)


def _address(context: Any, builder: Any, signature: Any, values: Any, pointee: Any) -> Any:
    start = context.make_array(signature.args[0])(context, builder, values[0]).data
    index = context.cast(builder, values[1], signature.args[1], types.int64)
    return builder.bitcast(builder.gep(start, [index]), pointee.as_pointer())


def _shuffle(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_I32, len(order)), order))


@_operation
def load(_typing: Any, array: Any, index: Any, lanes: Any) -> Any:
    if not isinstance(lanes, types.IntegerLiteral) or array.layout != "C":
        return None
    kind = Vector(array.dtype, lanes.literal_value)
    return kind(array, index, lanes), lambda c, b, s, v: b.load(_address(c, b, s, v, kind.in_llvm()), align=1)


@_operation
def store(_typing: Any, array: Any, index: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _address(context, builder, signature, values, values[2].type), align=1)
        return context.get_dummy_value()

    fits = array.dtype == vector.element and array.layout == "C" and array.mutable
    return (types.void(array, index, vector), generate) if fits else None


@_operation
def prefetch(_typing: Any, array: Any, index: Any) -> Any:
    """Start to fetch an element into the second-level cache, which can wait for more than the first.

    It never faults, so it may point past the array's end.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(context, builder, signature, values, _I8)
        _call(builder, "prefetch", ir.VoidType(), address, _I32(0), _I32(SECOND_LEVEL), _I32(1))
        return context.get_dummy_value()

    return types.void(array, index), generate


@_operation
def repeat(_typing: Any, number: Any, lanes: Any) -> Any:
    if not isinstance(lanes, types.IntegerLiteral):
        return None
    kind = Vector(types.unliteral(number), lanes.literal_value)
    return kind(number, lanes), lambda context, builder, _, values: kind.spread(
        context, builder, values[0], number
    )


@_operation
def pick(_typing: Any, vector: Any, first: Any, step: Any) -> Any:
    """Every `step`-th lane from `first` on, wrapping around."""
    if not isinstance(first, types.IntegerLiteral) or not isinstance(step, types.IntegerLiteral):
        return None
    order = [(first.literal_value + n) % vector.lanes for n in range(0, vector.lanes, step.literal_value)]
    kind = Vector(vector.element, len(order))
    return kind(vector, first, step), lambda _c, builder, _s, values: _shuffle(builder, values[0], order)


@_operation
def interleave(_typing: Any, even: Any, odd: Any) -> Any:
    order = [n // 2 + n % 2 * even.lanes for n in range(2 * even.lanes)]
    mask, kind = ir.Constant(ir.VectorType(_I32, len(order)), order), Vector(even.element, len(order))
    return _lanewise(lambda builder, _, x, y: builder.shuffle_vector(x, y, mask), even, odd, result=kind)


@_operation
def convert(_typing: Any, vector: Any, dtype: Any) -> Any:
    """To another NumPy type. Floats are cut towards zero and must fit; integers keep their low bits."""
    kind = Vector(dtype.instance_type, vector.lanes)
    if kind.floating:
        method = "sitofp" if vector.signed else "uitofp"
    elif vector.floating:
        method = "fptosi" if kind.signed else "fptoui"
    elif kind.element.bitwidth < vector.element.bitwidth:
        method = "trunc"
    else:
        method = "sext" if vector.signed else "zext"
    return kind(vector, dtype), lambda _c, builder, _s, values: getattr(builder, method)(
        values[0], kind.in_llvm()
    )


@_operation
def view(_typing: Any, vector: Any, dtype: Any) -> Any:
    """The same bits as lanes of another NumPy type."""
    kind = Vector(dtype.instance_type, vector.lanes * vector.element.bitwidth // dtype.instance_type.bitwidth)
    return kind(vector, dtype), lambda _c, builder, _s, values: builder.bitcast(values[0], kind.in_llvm())


@_operation
def where(_typing: Any, condition: Any, then: Any, otherwise: Any) -> Any:
    kind: Any = common_type(then, otherwise)

    def generate(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        chosen = kind.spread(context, builder, values[1], then)
        return builder.select(values[0], chosen, kind.spread(context, builder, values[2], otherwise))

    return kind(condition, then, otherwise), generate


def _greater(builder: Any, kind: Vector, x: Any, y: Any) -> Any:
    return builder.select(kind.operate(builder, "gt", x, y), x, y)


def _lesser(builder: Any, kind: Vector, x: Any, y: Any) -> Any:
    return builder.select(kind.operate(builder, "lt", x, y), x, y)


@_operation
def maximum(_typing: Any, left: Any, right: Any) -> Any:
    return _lanewise(_greater, left, right)


@_operation
def minimum(_typing: Any, left: Any, right: Any) -> Any:
    return _lanewise(_lesser, left, right)


@_operation
def absolute(_typing: Any, floats: Any) -> Any:
    return _lanewise(lambda builder, _, x: _call(builder, "fabs", x.type, x), floats)


@_operation
def square_root(_typing: Any, floats: Any) -> Any:
    return _lanewise(lambda builder, _, x: _call(builder, "sqrt", x.type, x), floats)


@_operation
def multiply_add(_typing: Any, left: Any, right: Any, addend: Any) -> Any:
    """left × right + addend, in one instruction where the processor has it."""
    return _lanewise(lambda builder, _, *x: _call(builder, "fmuladd", x[0].type, *x), left, right, addend)


@_operation
def saturating_add(_typing: Any, left: Any, right: Any) -> Any:
    """Of unsigned integers; a sum that does not fit becomes the largest value."""
    return _lanewise(lambda builder, _, x, y: _call(builder, "uadd.sat", x.type, x, y), left, right)


@_operation
def excess(_typing: Any, left: Any, right: Any) -> Any:
    """max(0, left − right), of unsigned integers."""
    return _lanewise(lambda builder, _, x, y: _call(builder, "usub.sat", x.type, x, y), left, right)


@_operation
def pair_products(_typing: Any, left: Any, right: Any) -> Any:
    """left[2n] × right[2n] + left[2n + 1] × right[2n + 1], from int16 to int32: one instruction on x86."""

    def emit(builder: Any, kind: Vector, x: Any, y: Any) -> Any:
        wide = ir.VectorType(_I32, kind.lanes)
        products = builder.mul(builder.sext(x, wide), builder.sext(y, wide))
        return builder.add(*(_shuffle(builder, products, list(range(n, kind.lanes, 2))) for n in (0, 1)))

    return _lanewise(emit, left, right, result=Vector(types.int32, left.lanes // 2))


def _fold(combine: Callable[..., Any], vector: Any) -> Any:
    """Combine a power of two of lanes by halves: in that order on every processor, so sums round alike."""

    def emit(builder: Any, kind: Vector, x: Any) -> Any:
        while (half := x.type.count // 2) > 0:
            x = combine(builder, kind, *(_shuffle(builder, x, list(range(n, n + half))) for n in (0, half)))
        return builder.extract_element(x, _I32(0))

    return _lanewise(emit, vector, result=vector.element)


@_operation
def total(_typing: Any, vector: Any) -> Any:
    return _fold(lambda builder, kind, x, y: kind.operate(builder, "add", x, y), vector)


@_operation
def least(_typing: Any, vector: Any) -> Any:
    return _fold(_lesser, vector)


@_operation
def greatest(_typing: Any, vector: Any) -> Any:
    return _fold(_greater, vector)


@_operation
def bit_mask(_typing: Any, conditions: Any) -> Any:
    """An int64 whose bit n is lane n of a comparison."""

    def emit(builder: Any, kind: Vector, x: Any) -> Any:
        return builder.zext(builder.bitcast(x, ir.IntType(kind.lanes)), _I64)

    return _lanewise(emit, conditions, result=types.int64)


@_operation
def count_bits(_typing: Any, integers: Any) -> Any:
    """Of a 64-bit integer, or of each lane."""
    if isinstance(integers, Vector):
        return _lanewise(lambda builder, _, x: _call(builder, "ctpop", x.type, x), integers)
    return types.int64(types.uint64), lambda _c, builder, _s, values: builder.ctpop(values[0])


@_operation
def lowest_bit(_typing: Any, _integer: Any) -> Any:
    """The position of the lowest bit that is set; 64 if none is."""
    return types.int64(types.int64), lambda _c, builder, _s, values: builder.cttz(values[0], _I1(0))
