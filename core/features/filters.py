"""Separable window sums. The order of addition is fixed, so tiles agree to the last bit."""

import numpy as np

from ..arrays import Floats
from ..jit import inlined, kernel
from ..lanes import LANES, Lanes, every, full, load, store, where, widened


def window_mean(values: Floats, window: int) -> Floats:
    """Average the pixels with data. Where the middle one has none, the mean is NaN."""
    wide = widened(values, fill=np.nan)
    out = np.empty_like(wide)
    _window_means(wide, window // 2, out)
    return np.ascontiguousarray(out[:, : values.shape[1]])


@kernel
def _window_means(values: Floats, radius: int, out: Floats) -> None:
    height, width = values.shape
    side, last = 2 * radius + 1, width - LANES
    sums = np.zeros(width + 2 * radius, np.float32)
    counts = np.zeros_like(sums)
    for row in range(height):
        is_whole = True
        for first in range(0, width, LANES):
            col = min(first, last)
            total, count = full(np.nan), full(side)
            if radius <= row < height - radius:
                total = load(values, (row, col))
                for step in range(1, radius + 1):
                    total += load(values, (row - step, col)) + load(values, (row + step, col))
            if not every(total == total):
                total, count = _known_down(values, row, col, radius)
                is_whole = False
            store(sums, (radius + col,), total)
            store(counts, (radius + col,), count)
        for first in range(0, width, LANES):
            col = min(first, last)
            is_inner = is_whole and radius <= col <= last - radius
            count = full(side * side) if is_inner else _across(counts, radius + col, radius)
            mean, own = _across(sums, radius + col, radius) / count, load(values, (row, col))
            store(out, (row, col), where(own == own, mean, own))


@inlined
def _known_down(values: Floats, row: int, col: int, radius: int) -> tuple[Lanes, Lanes]:
    """Sum and count the values above and below that are not NaN."""
    zero, one, own = full(0), full(1), load(values, (row, col))
    total, count = where(own == own, own, zero), where(own == own, one, zero)
    for step in range(1, radius + 1):
        above = load(values, (row - step, col)) if row >= step else full(np.nan)
        below = load(values, (row + step, col)) if row + step < len(values) else full(np.nan)
        total += where(above == above, above, zero) + where(below == below, below, zero)
        count += where(above == above, one, zero) + where(below == below, one, zero)
    return total, count


@inlined
def _across(line: Floats, col: int, radius: int) -> Lanes:
    total = load(line, (col,))
    for step in range(1, radius + 1):
        total += load(line, (col - step,)) + load(line, (col + step,))
    return total


@kernel
def deviation(means: Floats, squares: Floats) -> Floats:
    """Turn the means of squares into standard deviations, in place."""
    for row in range(len(means)):
        mean, own = means[row], squares[row]
        for col in range(len(own)):
            variance = own[col] - mean[col] * mean[col]
            own[col] = np.sqrt(np.float32(0) if variance < 0 else variance)
    return squares


@kernel
def window_sum(values: Floats, taps: Floats) -> Floats:
    """Weigh by symmetric `taps` down and across, with zeros beyond the edge."""
    height, width = values.shape
    radius = len(taps) // 2
    out = np.empty_like(values)
    line, zeros = np.zeros(width + 2 * radius, np.float32), np.zeros(width, np.float32)
    middle = line[radius : radius + width]
    for row in range(height):
        source, target, weight = values[row], out[row], taps[radius]
        for col in range(width):
            middle[col] = weight * source[col]
        for step in range(1, radius + 1):
            above = values[row - step] if row >= step else zeros
            below = values[row + step] if row + step < height else zeros
            _add_pair(middle, above, below, taps[radius + step])
        for col in range(width):
            target[col] = weight * middle[col]
        for step in range(1, radius + 1):
            _add_pair(target, line[radius - step :], line[radius + step :], taps[radius + step])
    return out


@kernel
def _add_pair(target: Floats, first: Floats, second: Floats, weight: float) -> None:
    for col in range(len(target)):
        target[col] += weight * (first[col] + second[col])
