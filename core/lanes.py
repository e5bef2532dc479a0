"""A run of neighbouring values as one value, which a kernel keeps in registers.

A plain loop over pixels stores its sums after every term, and spends most of its time on that.
Every lane takes the same steps, so a result never depends on where a pixel lies in its run.
Lanes hold floats, or 16-bit whole numbers that wrap around, or 64-bit words of bits.
"""

import operator
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, models, overload, register_model

from .arrays import Array
from .jit import inlined

WIDEST = 64
LANES = (
    WIDEST if "+avx512f" in (numba.config.CPU_FEATURES or get_host_cpu_features()) else WIDEST // 2
)
"""Four registers of AVX-512 or AVX2, which is enough to hide the delay of an addition."""
WORDS = LANES // 2
"""As many registers of 64-bit words."""

_FLOATS, _FLAGS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(ir.IntType(1), LANES)

type Lanes = Any
type _Typed = tuple[Any, Callable[..., Any]]


class _VectorType(numba.types.Type):
    def __init__(self, name: str, vector: ir.VectorType) -> None:
        super().__init__(name)
        self.vector = vector


_lanes, _flags = _VectorType("lanes", _FLOATS), _VectorType("flags of lanes", _FLAGS)
_shorts = _VectorType("lanes of shorts", ir.VectorType(ir.IntType(16), LANES))
_words = _VectorType("lanes of words", ir.VectorType(ir.IntType(64), WORDS))
_HOLDING = {numba.float32: _lanes, numba.uint16: _shorts, numba.uint64: _words}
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
    run = ir.VectorType(
        context.get_data_type(kind.dtype), WORDS if kind.dtype == numba.uint64 else LANES
    )
    return builder.bitcast(first, run.as_pointer())


@intrinsic
def load(_: Any, array: Any, indices: Any) -> _Typed | None:
    """Read a run along the last axis, bytes and int32 as floats. Nothing checks that it fits."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = builder.load(_address(context, builder, signature, args), align=1)
        if array.dtype in _HOLDING:
            return values
        return (builder.sitofp if array.dtype.signed else builder.uitofp)(values, _FLOATS)

    kind = _lanes if array.dtype in (numba.uint8, numba.int32) else _HOLDING.get(array.dtype)
    return (kind(array, indices), build) if kind and array.layout == "C" else None


@intrinsic
def store(_: Any, array: Any, indices: Any, values: Any) -> _Typed | None:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args), align=1)

    is_known = array.layout == "C" and _HOLDING.get(array.dtype) == values
    return (numba.void(array, indices, values), build) if is_known else None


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


@numba.njit(inline="always")
def exp(values: Lanes) -> Lanes:
    """Give e to the power of values from -50 to 0. It errs by 1e-5 where the result matters."""
    small, power = values * full(1 / 64), full(1 / 720)
    for factor in (1 / 120, 1 / 24, 1 / 6, 1 / 2, 1.0, 1.0):
        power = multiply_add(power, small, full(factor))
    for _ in range(6):
        power = power * power
    return power


def _define(
    function: Callable[..., Any], result: Any, emit: Callable[..., Any], kind: Any = _lanes
) -> None:
    """Let a function of two numbers take lanes of one kind."""

    @intrinsic
    def apply(_: Any, a: Any, b: Any) -> _Typed:
        return result(kind, kind), lambda _, builder, __, args: emit(builder, *args)

    def applied(a, b):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN202
        return apply(a, b)

    overload(function)(lambda a, b: applied if a == b == kind else None)


_define(operator.add, _lanes, ir.IRBuilder.fadd)
_define(operator.iadd, _lanes, ir.IRBuilder.fadd)
_define(operator.sub, _lanes, ir.IRBuilder.fsub)
_define(operator.mul, _lanes, ir.IRBuilder.fmul)
_define(operator.truediv, _lanes, ir.IRBuilder.fdiv)
_define(operator.eq, _flags, lambda builder, a, b: builder.fcmp_ordered("==", a, b))
_define(operator.le, _flags, lambda builder, a, b: builder.fcmp_ordered("<=", a, b))
_define(max, _lanes, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
_define(min, _lanes, lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
_define(operator.add, _shorts, ir.IRBuilder.add, _shorts)
_define(operator.sub, _shorts, ir.IRBuilder.sub, _shorts)
_define(
    operator.eq,  # gives 0 or 1
    _shorts,
    lambda builder, a, b: builder.zext(builder.icmp_unsigned("==", a, b), _shorts.vector),
    _shorts,
)
_define(operator.and_, _words, ir.IRBuilder.and_, _words)
_define(operator.or_, _words, ir.IRBuilder.or_, _words)
_define(operator.xor, _words, ir.IRBuilder.xor, _words)


@inlined
def runs(count: int) -> Array:
    """Make room for so many runs of floats. They start on a cache line, which halves a load."""
    flat = np.empty(count * LANES + 16, np.float32)
    skip = (64 - np.int64(flat.ctypes.data) % 64) % 64 // 4
    return flat[skip : skip + count * LANES].reshape(count, LANES)
