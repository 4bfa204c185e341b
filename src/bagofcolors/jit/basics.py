"""New arrays, and `min` and `max` of numbers, in kernels.

Numba's own are Python functions, which it compiles anew for each type. These are emitted in place.
"""

import operator
from collections.abc import Callable
from typing import Any, cast

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from bagofcolors.core.arrays import Array


def _emitted(define: Callable[..., Any]) -> Callable[..., Array]:
    return cast(Callable[..., Array], intrinsic(define))


def _allocation(shape: Any, dtype: Any, cleared: bool) -> Any:
    from numba.np.arrayobj import _empty_nd_impl, _parse_shape  # slow, and only needed to compile

    kind = types.Array(dtype.instance_type, len(shape) if isinstance(shape, types.BaseTuple) else 1, "C")

    def generate(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        array = _empty_nd_impl(context, builder, kind, _parse_shape(context, builder, shape, values[0]))
        if cleared:
            cgutils.memset(builder, array.data, builder.mul(array.nitems, array.itemsize), 0)
        return array._getvalue()

    return kind(shape, dtype), generate


@_emitted
def empty(_typing: Any, shape: Any, dtype: Any) -> Any:
    return _allocation(shape, dtype, cleared=False)


@_emitted
def zeros(_typing: Any, shape: Any, dtype: Any) -> Any:
    return _allocation(shape, dtype, cleared=True)


def _choice(typing: Any, numbers: Any, beats: Any) -> Any:
    kind, together = typing.unify_types(*numbers), types.StarArgTuple.from_types(numbers)

    def generate(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        compare = context.get_function(beats, types.boolean(kind, kind))
        given = zip(cgutils.unpack_tuple(builder, values[0]), numbers, strict=True)
        best, *rest = (context.cast(builder, value, own, kind) for value, own in given)
        for value in rest:
            best = builder.select(compare(builder, (value, best)), value, best)
        return best

    return kind(together), generate


@_emitted
def least(typing: Any, *numbers: Any) -> Any:
    return _choice(typing, numbers, operator.lt)


@_emitted
def greatest(typing: Any, *numbers: Any) -> Any:
    return _choice(typing, numbers, operator.gt)
