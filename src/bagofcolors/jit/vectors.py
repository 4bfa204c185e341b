"""The vector operations that kernels are built from.

They are written as plain LLVM vectors, which LLVM lowers to whatever the processor has.
They take flat, contiguous arrays and check no bounds.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

DESCRIPTOR_BLOCK = 128
COLOR_BLOCK = 32
SIGNATURE_BLOCK = 32
VALUE_BLOCK = 32

_I1, _I8, _I16, _I32, _I64 = (ir.IntType(bits) for bits in (1, 8, 16, 32, 64))


def _operation(result: Any) -> Callable[[Callable[..., Any]], Any]:
    """Make an intrinsic of four arguments from `emit(builder, *values)`; arrays come as pointers."""

    def decorate(emit: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            unwrapped = [
                context.make_array(kind)(context, builder, value).data
                if isinstance(kind, types.Array)
                else context.cast(builder, value, kind, types.int64)
                for kind, value in zip(signature.args, values, strict=True)
            ]
            return emit(builder, *unwrapped)

        def typed(_context: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
            return result(a, b, c, d), generate

        typed.__name__, typed.__doc__ = emit.__name__, emit.__doc__
        return intrinsic(typed)

    return decorate


def _load(builder: Any, pointer: Any, index: Any, element: Any, lanes: int) -> Any:
    address = builder.bitcast(builder.gep(pointer, [index]), ir.VectorType(element, lanes).as_pointer())
    return builder.load(address, align=1)


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    declared = builder.module.globals.get(name) or ir.Function(builder.module, signature, name)
    return builder.call(declared, arguments)


def _sum(builder: Any, vector: Any) -> Any:
    return builder.zext(_call(builder, f"llvm.vector.reduce.add.v{vector.type.count}i32", _I32, vector), _I64)


def _repeat(builder: Any, value: Any, lanes: int) -> Any:
    empty = ir.Constant(ir.VectorType(value.type, lanes), None)
    first = builder.insert_element(empty, value, _I32(0))
    return builder.shuffle_vector(first, empty, ir.Constant(ir.VectorType(_I32, lanes), None))


@_operation(types.int64)
def squared_distance(builder: Any, a: Any, i: Any, b: Any, j: Any) -> Any:
    """Σ (a[i + n] − b[j + n])² over DESCRIPTOR_BLOCK bytes."""
    words, wide = ir.VectorType(_I16, DESCRIPTOR_BLOCK), ir.VectorType(_I32, DESCRIPTOR_BLOCK)
    left = builder.zext(_load(builder, a, i, _I8, DESCRIPTOR_BLOCK), words)
    right = builder.zext(_load(builder, b, j, _I8, DESCRIPTOR_BLOCK), words)
    difference = builder.sext(builder.sub(left, right), wide)
    return _sum(builder, builder.mul(difference, difference))


@_operation(types.int64)
def shortfall(builder: Any, a: Any, i: Any, b: Any, j: Any) -> Any:
    """Σ max(0, a[i + n] − b[j + n]) over COLOR_BLOCK bytes."""
    left, right = _load(builder, a, i, _I8, COLOR_BLOCK), _load(builder, b, j, _I8, COLOR_BLOCK)
    # As |a − min(a, b)|, the form that LLVM turns into one sum-of-absolute-differences instruction.
    least = _call(builder, f"llvm.umin.v{COLOR_BLOCK}i8", left.type, left, right)
    wide = ir.VectorType(_I32, COLOR_BLOCK)
    difference = builder.sub(builder.zext(left, wide), builder.zext(least, wide))
    return _sum(builder, _call(builder, f"llvm.abs.v{COLOR_BLOCK}i32", wide, difference, _I1(0)))


@_operation(types.int64)
def near_signatures(builder: Any, signatures: Any, i: Any, query: Any, limit: Any) -> Any:
    """Bit n says whether signatures[i + n] is within `limit` bits of `query`, for SIGNATURE_BLOCK of them."""
    block = _load(builder, signatures, i, _I64, SIGNATURE_BLOCK)
    differing = builder.xor(block, _repeat(builder, query, SIGNATURE_BLOCK))
    distances = _call(builder, f"llvm.ctpop.v{SIGNATURE_BLOCK}i64", block.type, differing)
    near = builder.icmp_signed("<=", distances, _repeat(builder, limit, SIGNATURE_BLOCK))
    return builder.zext(builder.bitcast(near, ir.IntType(SIGNATURE_BLOCK)), _I64)


@_operation(types.int64)
def values_between(builder: Any, values: Any, i: Any, low: Any, high: Any) -> Any:
    """Bit n says whether low ≤ values[i + n] ≤ high, for VALUE_BLOCK uint16 values."""
    block = _load(builder, values, i, _I16, VALUE_BLOCK)
    low, high = (_repeat(builder, builder.trunc(end, _I16), VALUE_BLOCK) for end in (low, high))
    inside = builder.and_(builder.icmp_unsigned(">=", block, low), builder.icmp_unsigned("<=", block, high))
    return builder.zext(builder.bitcast(inside, ir.IntType(VALUE_BLOCK)), _I64)


def _count_bits(_context: Any, _value: Any) -> Any:
    return types.int64(types.uint64), lambda _c, builder, _s, values: builder.ctpop(values[0])


def _lowest_bit(_context: Any, _value: Any) -> Any:
    return types.int64(types.int64), lambda _c, builder, _s, values: builder.cttz(values[0], _I1(0))


def _prefetch(_context: Any, array: Any, _index: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        start = context.make_array(array)(context, builder, values[0]).data
        address = builder.bitcast(builder.gep(start, [values[1]]), _I8.as_pointer())
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, _I32(0), _I32(3), _I32(1))
        return context.get_dummy_value()

    return types.void(array, types.int64), generate


count_bits: Any = intrinsic(_count_bits)
lowest_bit: Any = intrinsic(_lowest_bit)
prefetch: Any = intrinsic(_prefetch)  # never faults, so it may point past the array's end
