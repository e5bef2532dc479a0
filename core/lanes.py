"""A run of neighbouring float32 values as one value, which a kernel keeps in registers.

A plain loop over pixels stores its sums after every term, and spends most of its time on that.
Every lane takes the same steps, so a result never depends on where a pixel lies in its run.

numba renews its cache only when a kernel's own file changes: after a change here, touch those
that import this one.
"""

import operator
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import binding, ir
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from .arrays import Array

WIDEST = 64
LANES = WIDEST if binding.get_host_cpu_features().get("avx512f") else WIDEST // 2
"""Four registers of AVX-512 or AVX2, which is enough to hide the delay of an addition."""

_FLOATS, _FLAGS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(ir.IntType(1), LANES)

type Lanes = Any
type _Typed = tuple[Any, Callable[..., Any]]


class _VectorType(numba.types.Type):
    def __init__(self, name: str, vector: ir.VectorType) -> None:
        super().__init__(name)
        self.vector = vector


_lanes, _flags = _VectorType("lanes", _FLOATS), _VectorType("flags of lanes", _FLAGS)
register_model(_VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.vector))


def widened(values: Array, more: int = 0, fill: float = 0) -> Array:
    """Give an array in C order whose rows hold at least one run, and so many `more` values."""
    width = values.shape[-1]
    if width >= WIDEST + more:
        return np.ascontiguousarray(values)
    wide = np.full((*values.shape[:-1], WIDEST + more), fill, values.dtype)
    wide[..., :width] = values
    return wide


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """Point at the run of the array `args[0]` that starts at the indices `args[1]`."""
    kind, index_kinds = signature.args[:2]
    indices = [
        context.cast(builder, index, own, numba.intp)
        for index, own in zip(cgutils.unpack_tuple(builder, args[1]), index_kinds, strict=True)
    ]
    array = context.make_array(kind)(context, builder, args[0])
    first = cgutils.get_item_pointer(context, builder, kind, array, indices)
    run = ir.VectorType(context.get_data_type(kind.dtype), LANES)
    return builder.bitcast(first, run.as_pointer())


@intrinsic
def load(_: Any, array: Any, indices: Any) -> _Typed | None:
    """Read a run of floats or bytes along the last axis. Nothing checks that it fits."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = builder.load(_address(context, builder, signature, args), align=1)
        return values if array.dtype == numba.float32 else builder.uitofp(values, _FLOATS)

    is_known = array.layout == "C" and array.dtype in (numba.float32, numba.uint8)
    return (_lanes(array, indices), build) if is_known else None


@intrinsic
def store(_: Any, array: Any, indices: Any, values: Any) -> _Typed | None:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args), align=1)

    is_known = array.layout == "C" and array.dtype == numba.float32
    return (numba.void(array, indices, _lanes), build) if is_known else None


@intrinsic
def full(_: Any, value: Any) -> _Typed:
    """Put one number into every lane."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        number = context.cast(builder, args[0], value, numba.float32)
        first = builder.insert_element(_FLOATS(None), number, ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))

    return _lanes(value), build


@intrinsic
def multiply_add(_: Any, a: Any, b: Any, c: Any) -> _Typed:
    """Give a * b + c, in one step where the processor can."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        kind, name = ir.FunctionType(_FLOATS, [_FLOATS] * 3), f"llvm.fmuladd.v{LANES}f32"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)

    return _lanes(_lanes, _lanes, _lanes), build


@intrinsic
def where(_: Any, flags: Any, a: Any, b: Any) -> _Typed:
    return _lanes(_flags, _lanes, _lanes), lambda _, builder, __, args: builder.select(*args)


@intrinsic
def every(_: Any, flags: Any) -> _Typed:
    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        bits = ir.IntType(LANES)
        return builder.icmp_signed("==", builder.bitcast(args[0], bits), bits(-1))

    return numba.boolean(_flags), build


def _define(function: Callable[..., Any], result: Any, emit: Callable[..., Any]) -> None:
    """Let a function of two numbers take lanes."""

    @intrinsic
    def apply(_: Any, a: Any, b: Any) -> _Typed:
        return result(_lanes, _lanes), lambda _, builder, __, args: emit(builder, *args)

    def applied(a, b):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN202
        return apply(a, b)

    overload(function)(lambda a, b: applied if a == b == _lanes else None)


_define(operator.add, _lanes, ir.IRBuilder.fadd)
_define(operator.iadd, _lanes, ir.IRBuilder.fadd)
_define(operator.sub, _lanes, ir.IRBuilder.fsub)
_define(operator.mul, _lanes, ir.IRBuilder.fmul)
_define(operator.truediv, _lanes, ir.IRBuilder.fdiv)
_define(operator.eq, _flags, lambda builder, a, b: builder.fcmp_ordered("==", a, b))
_define(operator.le, _flags, lambda builder, a, b: builder.fcmp_ordered("<=", a, b))
_define(max, _lanes, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
_define(min, _lanes, lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
