"""Grey-level co-occurrence measures in a sliding window.

The matrix is symmetric and counts the pairs that lie wholly in the window and have data. Every
sum is a whole number, so a pixel's value does not depend on where its tile starts.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np

from ..arrays import Array, Floats
from ..jit import kernel

MEASURES = (
    "asm",
    "entropy",
    "variance",
    "contrast",
    "mean",
    "dissimilarity",
    "homogeneity",
    "correlation",
)
STEPS = {0: (0, 1), 45: (-1, 1), 90: (1, 0), 135: (1, 1)}
"""Rows and columns from a pixel to its partner, by degrees anticlockwise from east."""

_ONE = 2**24  # in fixed point
_FULL = 1024  # more than the pairs in the largest window, 31 by 31


def glcm(
    values: Floats, low: float, high: float, levels: int, window: int, directions: Sequence[int]
) -> Floats:
    """The measures, averaged over the directions, as (measures, rows, columns)."""
    grey = _grey(values, low, levels / (high - low) if high > low else 0.0, levels, window // 2)
    out = np.zeros((len(MEASURES), *values.shape), np.float32)
    used = np.zeros(values.shape, np.float32)
    for direction in directions:
        down, across = STEPS[direction]
        codes = _pair_codes(grey, down, across)
        _slide(codes, window - abs(down), window - across, out, used, *_tables(levels))
    used[np.isnan(values) | (used == 0)] = np.nan
    out /= used
    return out


@cache
def _tables(levels: int) -> tuple[Array, Array, Array, Array]:
    """What a pair adds to each sum, with several sums packed into each 64-bit number."""
    a, b = np.tril_indices(levels)
    gap = a - b
    linear = np.c_[
        1 | (a + b) << 16 | gap << 40,
        (a * a + b * b) | (gap * gap) << 32,
        np.rint(_ONE / (1 + gap * gap)).astype(np.int64),
    ]
    # A pair adds 1 to two cells, or 2 to a cell on the diagonal. Each kind counts in its own
    # range of `changes`, and pairs without data (code 0) in a third range that changes nothing.
    cells = np.arange(_FULL + 1) * np.array([[1], [2], [0]])
    logs = np.rint(cells * np.log(np.maximum(cells, 1)) * _ONE).astype(np.int64)
    changes = np.diff((cells * cells | logs << 24) * np.array([[2], [1], [0]])).ravel()
    empty = np.r_[2 * _FULL, np.where(gap == 0, _FULL, 0)].astype(np.uint32)
    log_of_twice = np.log(np.maximum(2 * np.arange(_FULL), 1))
    return np.ascontiguousarray(np.r_[[[0, 0, 0]], linear]), changes, empty, log_of_twice


@kernel
def _grey(values: Floats, low: float, per_unit: float, levels: int, pad: int) -> Array:
    grey = np.full((values.shape[0] + 2 * pad, values.shape[1] + 2 * pad), -1, np.int16)
    for row in range(values.shape[0]):
        source, target = values[row], grey[row + pad, pad:]
        for col in range(len(source)):
            level = min(max((source[col] - low) * per_unit, 0.0), levels - 1.0)
            target[col] = np.int16(level if source[col] == source[col] else -1.0)
    return grey


@kernel
def _pair_codes(grey: Array, down: int, across: int) -> Array:
    codes = np.empty((grey.shape[0] - abs(down), grey.shape[1] - across), np.uint16)
    for row in range(codes.shape[0]):
        first, second = grey[row + max(-down, 0)], grey[row + max(down, 0), across:]
        target = codes[row]
        for col in range(len(target)):
            a, b = np.int32(max(first[col], second[col])), np.int32(min(first[col], second[col]))
            target[col] = (a * (a + 1) >> 1) + b + 1 if b >= 0 else 0
    return codes


@kernel
def _slide(
    codes: Array,
    height: int,
    width: int,
    out: Floats,
    used: Floats,
    linear: Array,
    changes: Array,
    empty: Array,
    log_of_twice: Array,
) -> None:
    columns = np.zeros((codes.shape[1], 3), np.int64)
    sums = np.empty((4, out.shape[2]), np.int64)
    counts = empty.copy()
    for row in range(codes.shape[0]):
        for col in range(codes.shape[1]):
            entering = codes[row, col]
            leaving = codes[row - height, col] if row >= height else np.uint16(0)
            for part in range(3):
                columns[col, part] += linear[entering, part] - linear[leaving, part]
        top = row - height + 1
        if top >= 0:
            _row_sums(codes[top : row + 1], width, columns, changes, counts, sums)
            _measures(sums, log_of_twice, out, used[top], top)


@kernel
def _row_sums(
    codes: Array, width: int, columns: Array, changes: Array, counts: Array, sums: Array
) -> None:
    """Slide along one row, and off its end, which leaves `counts` as it was."""
    first = second = third = cells = 0
    one, length = np.uint32(1), codes.shape[1]
    for step in range(length + width - 1):
        if step < length:
            col = np.uint64(step)
            first, second = first + columns[col, 0], second + columns[col, 1]
            third += columns[col, 2]
            for row in range(codes.shape[0]):
                code = codes[row, col]
                count = counts[code]
                cells += changes[count]
                counts[code] = count + one
        if step >= width - 1:
            col = np.uint64(step - width + 1)
            if step < length:
                sums[0, col], sums[1, col], sums[2, col], sums[3, col] = first, second, third, cells
            first, second = first - columns[col, 0], second - columns[col, 1]
            third -= columns[col, 2]
            for row in range(codes.shape[0]):
                code = codes[row, col]
                count = np.uint32(counts[code] - one)
                cells -= changes[count]
                counts[code] = count


@kernel
def _measures(sums: Array, log_of_twice: Array, out: Floats, used: Floats, row: int) -> None:
    for col in range(sums.shape[1]):
        first, second, cells = sums[0, col], sums[1, col], sums[3, col]
        pairs, total, gaps = first & 0xFFFF, first >> 16 & 0xFFFFFF, first >> 40
        if pairs:
            each = 0.5 / pairs
            spread = 2 * pairs * (second & 0xFFFFFFFF) - total * total
            squared_gaps = second >> 32
            out[0, row, col] += (cells & 0xFFFFFF) * each * each
            out[1, row, col] += max(log_of_twice[pairs] - (cells >> 24) * each * (1 / _ONE), 0.0)
            out[2, row, col] += spread * each * each
            out[3, row, col] += 2 * squared_gaps * each
            out[4, row, col] += total * each
            out[5, row, col] += 2 * gaps * each
            out[6, row, col] += sums[2, col] * each * (2 / _ONE)
            out[7, row, col] += 1 - 2 * pairs * squared_gaps / max(spread, 1)
            used[col] += 1
