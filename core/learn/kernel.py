"""Evaluate a tree ensemble on thousands of pixels per operation.

A set of pixels is a bit mask, which LLVM keeps in AVX-512, AVX2 or NEON registers. A split divides
a mask with the mask of "feature f is above bin t". Each bit of a tree's whole-number value is the
exclusive or of the nodes at which that bit changes, and a bit-sliced adder sums those bits into the
class scores. Forests and boosted trees are the same program.

Loads and stores bound its speed. Skipping empty masks costs more than it saves.
"""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from ..arrays import Array, Bytes
from ..jit import kernel
from ..lanes import WORDS, load, store

BINS = 64
PLANES = 31  # bits of one class's score
PIXELS = WORDS * 64  # of a mask. An array of masks has the shape (masks, WORDS).
GROUP = 4  # the slots of an add come in whole groups
NOBODY, EVERYBODY = 0, 1  # two slots that never change

_BYTES, _INTS, _FLAGS = (ir.VectorType(ir.IntType(bits), 64) for bits in (8, 32, 1))

type _Typed = tuple[Any, Callable[..., Any]]


def _address(context: Any, builder: Any, kind: Any, args: Any, vector: Any) -> Any:
    """Of element `args[1]`, with the array `args[0]` seen as vectors."""
    data = context.make_array(kind)(context, builder, args[0]).data
    return builder.gep(builder.bitcast(data, vector.as_pointer()), [args[1]])


def _repeat(builder: Any, value: Any, vector: Any) -> Any:
    zero = ir.Constant(ir.IntType(32), 0)
    first = builder.insert_element(vector(None), builder.trunc(value, vector.element), zero)
    return builder.shuffle_vector(first, first, _INTS(None))


@intrinsic
def gather_bit(_: Any, array: Any, word: Any, bit: Any) -> _Typed:
    """Which of the bytes `64 * word` onward have `bit` set, as 64 bits."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        values = builder.load(_address(context, builder, array, args, _BYTES), align=1)
        chosen = builder.and_(values, _repeat(builder, args[2], _BYTES))
        return builder.bitcast(builder.icmp_unsigned("!=", chosen, _BYTES(None)), ir.IntType(64))

    return numba.uint64(array, numba.intp, numba.int64), build


@intrinsic
def scatter_bits(_: Any, array: Any, word: Any, planes: Any) -> _Typed:
    """Write the int32 values `64 * word` onward, whose bits are in that word of the `planes`."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> None:
        given = context.make_array(planes)(context, builder, args[2])
        values, size = cgutils.alloca_once_value(builder, _INTS(None)), args[1].type
        with cgutils.for_range(builder, builder.extract_value(given.shape, 0)) as loop:
            at = builder.add(builder.mul(loop.index, size(WORDS)), args[1])
            flags = builder.bitcast(builder.load(builder.gep(given.data, [at])), _FLAGS)
            old, bit = (
                builder.load(values),
                _repeat(builder, builder.shl(size(1), loop.index), _INTS),
            )
            builder.store(builder.select(flags, builder.or_(old, bit), old), values)
        builder.store(builder.load(values), _address(context, builder, array, args, _INTS), align=4)

    return numba.void(array, numba.intp, planes), build


@kernel
def _masks(count: int) -> Array:
    flat = np.empty(count * WORDS + 8, np.uint64)
    skip = (64 - np.int64(flat.ctypes.data) % 64) % 64 // 8  # start on a cache line
    return flat[skip : skip + count * WORDS].reshape(count, WORDS)


@kernel
def _thresholds(column: Bytes, at_least: Array, plane: Array) -> None:
    """Fill mask t with the pixels whose bin is t or more, one bit of t at a time."""
    at_least[0] = ~np.uint64(0)
    known = 1
    while known < BINS:
        for word in range(WORDS):
            plane[0, word] = gather_bit(column, word, known)
        has_bit = load(plane, (0, 0))
        for t in range(known):
            lower = load(at_least, (t, 0))
            store(at_least, (t, 0), has_bit | lower)
            store(at_least, (t + known, 0), has_bit & lower)
        known *= 2


@kernel
def _sum_trees(
    masks: Array,
    at_least: Array,
    total: Array,
    splits: Array,
    adds: Array,
    slots: Array,
    ends: Array,
) -> None:
    split = add = slot = np.uint64(0)
    one, two = np.uint64(1), np.uint64(2)
    for piece in range(len(ends)):
        last_split, last_add = ends[piece, 0], ends[piece, 1]
        while split < last_split:
            here, left, right = (
                load(masks, (splits[split, 0], 0)),
                splits[split, 1],
                splits[split, 2],
            )
            above = here & load(at_least, (splits[split, 3], 0))
            store(masks, (left, 0), here ^ above)
            store(masks, (right, 0), above)
            split += one
        carry = nobody = load(masks, (NOBODY, 0))
        while add < last_add:
            target, last_slot, bit = adds[add, 0], adds[add, 1], nobody
            while slot < last_slot:  # four at a time, as the end of this loop cannot be predicted
                bit = bit ^ load(masks, (slots[slot], 0)) ^ load(masks, (slots[slot + one], 0))
                slot += two
                bit = bit ^ load(masks, (slots[slot], 0)) ^ load(masks, (slots[slot + one], 0))
                slot += two
            old = load(total, (target, 0))
            odd = old ^ bit
            store(total, (target, 0), odd ^ carry)
            carry = (old & bit) | (carry & odd)
            add += one


@kernel
def run(
    bins: Bytes,
    start: int,
    out: Array,
    features: Array,
    splits: Array,
    adds: Array,
    slots: Array,
    ends: Array,
    depths: Array,
    slot_count: int,
) -> None:
    """Run a `Program` from the pixel `start` on. `out` has whole masks for each class."""
    at_least, masks = _masks(len(features) * BINS), _masks(slot_count)
    total, plane = _masks(len(depths) * PLANES), _masks(1)
    masks[NOBODY], masks[EVERYBODY] = 0, ~np.uint64(0)
    tail = np.zeros(PIXELS, np.uint8)
    for first in range(0, out.shape[1], PIXELS):
        for f in range(len(features)):
            column = bins[features[f], start + first : start + first + PIXELS]
            if len(column) < PIXELS:
                for pixel in range(len(column)):
                    tail[pixel] = column[pixel]
                column = tail
            _thresholds(column, at_least[f * BINS : (f + 1) * BINS], plane)
        total[:] = 0
        _sum_trees(masks, at_least, total, splits, adds, slots, ends)
        for label in range(len(depths)):
            block = out[label, first : first + PIXELS]
            planes = total[label * PLANES : label * PLANES + depths[label]]
            for word in range(WORDS):
                scatter_bits(block, word, planes)
