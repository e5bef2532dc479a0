"""Grey-level co-occurrence measures in a sliding window.

The matrix is symmetric and counts the pairs that lie wholly in the window and have data. Every
sum is a whole number, so a pixel's value does not depend on where its tile starts.

No matrix is kept. As the window moves down, the cell of each pair that enters or leaves is counted
by comparing it with the other pairs, for many pixels at once. The padded image is one long row, in
which the pixel below is `stride` further on.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np

from ..arrays import Array, Floats
from ..jit import kernel
from ..lanes import LANES, WIDEST, load, store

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

_ONE = 2**16  # in fixed point
_FULL = 1024  # more than the pairs in the largest window, 31 by 31
_CHUNK = 1024  # pixels, whose counts stay in the processor's first cache
_SPAN = _CHUNK + WIDEST  # the pairs in a row of their windows


def glcm(
    values: Floats, low: float, high: float, levels: int, window: int, directions: Sequence[int]
) -> Floats:
    """The measures, averaged over the directions, as (measures, rows, columns)."""
    (height, width), pad = values.shape, window // 2
    stride = width + pad  # two rows share the padding between them
    # The window starts above the image, where it is empty, and the last chunk runs past the end.
    above = 2 * window
    grey = np.full((above + height + window + (_SPAN + window) // stride + 3, stride), -1, np.int16)
    per_unit = levels / (high - low) if high > low else 0.0
    _grey(values, low, per_unit, levels, grey[above:], pad)
    steps = np.array([STEPS[direction] for direction in directions]).reshape(-1, 2)
    out = np.empty((len(MEASURES), height, width), np.float32)
    _slide(grey.ravel(), stride, above, window, steps, out, *_tables(levels))
    return out


@cache
def _tables(levels: int) -> tuple[Array, Array, Array]:
    """Give what a pair adds to the sums, what one more adds to a cell's, and a full cell's.

    Several sums are packed into each 64-bit number.
    """
    a, b = np.tril_indices(levels)
    gap = a - b
    homogeneity = np.rint(_ONE / (1 + gap * gap)).astype(np.int64)
    linear = np.c_[
        1 | (a * a + b * b) << 10 | (gap * gap) << 37, a + b | gap << 19 | homogeneity << 37
    ]
    # Pairs without data (code 0) count in a range of `changes` that changes nothing. Others add
    # 1 to two cells, or 2 to a cell on the diagonal, and each kind has its own range.
    cells = np.arange(_FULL + 1) * np.array([[0], [1], [2]])
    logs = np.rint(cells * np.log(np.maximum(cells, 1)) * _ONE).astype(np.int64)
    changes = np.diff((cells * cells | logs << 32) * np.array([[0], [2], [1]])).ravel()
    return np.ascontiguousarray(np.r_[[[0, 0]], linear]), changes, logs[2].astype(np.int32)


@kernel
def _grey(values: Floats, low: float, per_unit: float, levels: int, out: Array, pad: int) -> None:
    for row in range(values.shape[0]):
        source, target = values[row], out[row, pad:]
        for col in range(len(source)):
            level = min(max((source[col] - low) * per_unit, 0.0), levels - 1.0)
            target[col] = np.int16(level if source[col] == source[col] else -1.0)


@kernel
def _pairs(grey: Array, stride: int, down: int, across: int, codes: Array, starts: Array) -> None:
    """Note each pair at its upper left: its code, and where its range of `changes` starts."""
    first, second = grey[max(-down, 0) * stride :], grey[max(down, 0) * stride + across :]
    for i in range(len(codes)):
        a, b = np.int32(max(first[i], second[i])), np.int32(min(first[i], second[i]))
        codes[i] = (a * (a + 1) >> 1) + b + 1 if b >= 0 else 0
        starts[i] = (2 * _FULL if a == b else _FULL) if b >= 0 else 0


@kernel
def _slide(
    grey: Array,
    stride: int,
    above: int,
    window: int,
    steps: Array,
    out: Floats,
    linear: Array,
    changes: Array,
    full_logs: Array,
) -> None:
    codes = np.empty((len(steps), len(grey) - stride - 1), np.uint16)
    starts = np.empty_like(codes)
    for d in range(len(steps)):
        _pairs(grey, stride, steps[d, 0], steps[d, 1], codes[d], starts[d])
    sums = np.zeros((len(steps), 3, stride + _CHUNK), np.int64)  # after those of the row above
    deltas, running = np.empty((3, _CHUNK), np.int64), np.zeros((2, _SPAN + 1), np.int64)
    counts = np.empty((2, window, WIDEST + _SPAN), np.uint16)
    means = np.empty((len(out) + 1, _CHUNK), np.float32)
    pad = window // 2
    start, end = (above - pad) * stride, (above - pad + out.shape[1]) * stride
    for top in range((above - window) * stride, end, _CHUNK):  # of a chunk's first window
        means[:] = 0
        for d in range(len(steps)):
            rows, cols = window - abs(steps[d, 0]), window - steps[d, 1]
            places = top + (rows - 1) * stride, top - stride  # of the rows that enter and leave
            _count_cells(codes[d], starts[d], top, stride, rows, cols, counts)
            _cell_deltas(counts, cols, changes, deltas[2])
            _linear_deltas(
                codes[d, places[0] :], codes[d, places[1] :], cols, linear, running, deltas
            )
            _move_down(sums[d], deltas)
            _add_measures(sums[d], full_logs, means)
        _write(means, top - start, grey[above * stride + pad :], stride, out)


@kernel
def _count_cells(
    codes: Array, starts: Array, top: int, stride: int, rows: int, cols: int, counts: Array
) -> None:
    """For the pairs that enter a window and those that leave it, count the equal ones that stay.

    `counts[side, col, WIDEST + window]` is the place in `changes` of the pair in that column.
    """
    entering, leaving = top + (rows - 1) * stride, top - stride
    for i in range(0, _SPAN, LANES):
        new, old = load(codes, (entering + i,)), load(codes, (leaving + i,))
        new_count, old_count = load(starts, (entering + i,)), load(starts, (leaving + i,))
        for right in range(cols):
            for row in range(rows - 1):
                other = load(codes, (top + row * stride + i + right,))
                new_count, old_count = new_count + (new == other), old_count + (old == other)
            col = cols - 1 - right
            store(counts, (0, col, WIDEST + i - col), new_count)
            store(counts, (1, col, WIDEST + i - col), old_count)
        new_count = old_count = new - new
        for left in range(1, cols):  # in its own row, a pair counts only those on its left
            new_count = new_count + (new == load(codes, (entering + i - left,)))
            old_count = old_count + (old == load(codes, (leaving + i - left,)))
            for row in range(rows - 1):
                other = load(codes, (top + row * stride + i - left,))
                new_count, old_count = new_count + (new == other), old_count + (old == other)
            for_new, for_old = (0, left, WIDEST + i - left), (1, left, WIDEST + i - left)
            store(counts, for_new, new_count + load(counts, for_new))
            store(counts, for_old, old_count + load(counts, for_old))


@kernel
def _cell_deltas(counts: Array, cols: int, changes: Array, out: Array) -> None:
    """Look up the counts. They are read four at a time, since loads bound the speed."""
    fours, low = counts.view(np.uint64), np.uint64(0xFFFF)
    second, third, fourth = np.uint64(16), np.uint64(32), np.uint64(48)
    for i in range(0, _CHUNK, 4):
        a = b = c = d = 0
        for col in range(cols):
            new, old = fours[0, col, (WIDEST + i) // 4], fours[1, col, (WIDEST + i) // 4]
            a += changes[new & low] - changes[old & low]
            b += changes[new >> second & low] - changes[old >> second & low]
            c += changes[new >> third & low] - changes[old >> third & low]
            d += changes[new >> fourth] - changes[old >> fourth]
        out[i], out[i + 1], out[i + 2], out[i + 3] = a, b, c, d


@kernel
def _linear_deltas(
    new: Array, old: Array, cols: int, linear: Array, running: Array, deltas: Array
) -> None:
    first = second = 0
    for i in range(_SPAN):
        first += linear[new[i], 0] - linear[old[i], 0]
        second += linear[new[i], 1] - linear[old[i], 1]
        running[0, i + 1], running[1, i + 1] = first, second
    for part in range(2):
        before, last, target = running[part], running[part, cols:], deltas[part]
        for i in range(_CHUNK):
            target[i] = last[i] - before[i]


@kernel
def _move_down(sums: Array, deltas: Array) -> None:
    """Leave the chunk's sums at the end of `sums`: each is the one above it, and its delta."""
    stride = sums.shape[1] - _CHUNK
    for part in range(len(sums)):
        above, own, last, delta = sums[part], sums[part, stride:], sums[part, _CHUNK:], deltas[part]
        for i in range(stride):
            above[i] = last[i]
        for i in range(_CHUNK):
            own[i] = above[i] + delta[i]


@kernel
def _add_measures(sums: Array, full_logs: Array, means: Floats) -> None:
    """Add one direction's measures, and count it in the last row where it has any pair."""
    firsts, seconds, cells = sums[0, -_CHUNK:], sums[1, -_CHUNK:], sums[2, -_CHUNK:]
    logs, real = np.empty(_CHUNK, np.int32), np.float32
    for i in range(_CHUNK):
        logs[i] = full_logs[np.uint64(firsts[i] & 1023)]
    flat = means.ravel()
    for i in range(_CHUNK):
        first, second = firsts[i], seconds[i]
        pairs, squares = np.int32(first & 1023), np.int32(first >> 10 & 2**27 - 1)
        total, gaps = np.int32(second & 2**19 - 1), np.int32(second >> 19 & 2**18 - 1)
        twice = 2 * np.float64(pairs)
        spread = real(twice * np.float64(squares) - np.float64(total) * np.float64(total))
        contrast, each = real(np.int32(first >> 37)), real(1) / max(real(twice), real(1))
        entropy = max(real(np.int32(logs[i] - (cells[i] >> 32))), real(0))
        used = real(1) if pairs else real(0)
        flat[0 * _CHUNK + i] += real(np.int32(cells[i])) * each * each
        flat[1 * _CHUNK + i] += entropy * each * real(1 / _ONE)
        flat[2 * _CHUNK + i] += spread * each * each
        flat[3 * _CHUNK + i] += contrast * each * real(2)
        flat[4 * _CHUNK + i] += real(total) * each
        flat[5 * _CHUNK + i] += real(gaps) * each * real(2)
        flat[6 * _CHUNK + i] += real(np.int32(second >> 37)) * each * real(2 / _ONE)
        flat[7 * _CHUNK + i] += used - real(twice) * contrast / max(spread, real(1))
        flat[8 * _CHUNK + i] += used


@kernel
def _write(means: Floats, first: int, grey: Array, stride: int, out: Floats) -> None:
    """Write the means of a chunk that starts `first` after the image's first pixel."""
    height, width = out.shape[1:]
    factors = np.empty(_CHUNK, np.float32)
    for row in range(max(first // stride, 0), min((first + _CHUNK) // stride + 1, height)):
        at = row * stride - first
        begin, end = max(-at, 0), min(_CHUNK - at, width)
        used, middle = means[-1, at + begin :], grey[row * stride + begin :]
        for i in range(end - begin):
            factors[i] = np.float32(1) / used[i] if middle[i] >= 0 else np.float32(np.nan)
        for measure in range(len(out)):
            source, target = means[measure, at + begin :], out[measure, row, begin:]
            for i in range(end - begin):
                target[i] = source[i] * factors[i]
