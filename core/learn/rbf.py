"""Predict with support vector machines: the kernel, its weighted sums, and their coupling.

Each pixel's sums are added in one order, so that any tiling gives the same bits.
"""

from math import factorial, log

import numpy as np

from ..arrays import Array, Bytes, Floats
from ..jit import inlined, kernel

_CHUNK, _LANES = 256, 64
_LOG_2 = log(2)
_SERIES = tuple(np.float32(_LOG_2**power / factorial(power)) for power in range(7))
_LEAST_EXPONENT = -60  # no slow subnormal numbers


def padded(vectors: Floats) -> Floats:
    """Give `Svm.vectors` for powers of 2, and with zeros up to the sizes that `decisions` takes."""
    rows, columns = vectors.shape
    scaled = np.ascontiguousarray(vectors) / np.float32(_LOG_2)
    return np.pad(scaled, ((0, rows % 2), (0, -columns % 4)))


@kernel
def decisions(
    bins: Bytes,
    levels: Floats,
    vectors: Floats,
    starts: Array,
    pairs: Array,
    weights: Floats,
    intercepts: Floats,
) -> Floats:
    """Give each pair's decision, of shape (pairs, pixels).

    `pairs` and `weights` list what each vector adds to, from its entry in `starts` to the next.
    """
    features, pixels = bins.shape
    out = np.empty((len(intercepts), pixels), np.float32)
    values = np.zeros((vectors.shape[1], _CHUNK), np.float32)
    sums = np.empty((len(intercepts), _CHUNK), np.float32)
    near = np.empty((2, _CHUNK), np.float32)
    values[features + 1] = 1
    for first in range(0, pixels, _CHUNK):
        count = min(_CHUNK, pixels - first)
        size = -(-count // _LANES) * _LANES
        values[features], sums[:] = 0, 0
        for feature in range(features):
            row, level = bins[feature, first:], levels[feature]
            for i in range(count):
                values[feature, i] = level[min(row[i], len(level) - 1)]
            for i in range(size):
                values[features, i] += values[feature, i] * values[feature, i]
        for two in range(0, len(vectors), 2):
            _products(near, values, vectors, two, size)
            for own in range(2):
                for i in range(size):
                    near[own, i] = _power_of_2(near[own, i])
                for entry in range(starts[two + own], starts[two + own + 1]):
                    to, weight = np.uint64(pairs[entry]), weights[entry]
                    for i in range(size):
                        sums[to, i] += weight * near[own, i]
        for pair in range(len(out)):
            target = out[pair, first:]
            for i in range(count):
                target[i] = sums[pair, i] + intercepts[pair]
    return out


@inlined
def _products(out: Floats, values: Floats, vectors: Floats, first: int, size: int) -> None:
    """Multiply by two vectors, four rows at a time, because the speed is bound by memory."""
    for i in range(size):
        out[0, i], out[1, i] = 0, 0
    for row in range(0, len(values), 4):
        a, b = vectors[first, row], vectors[first, row + 1]
        c, d = vectors[first, row + 2], vectors[first, row + 3]
        e, f = vectors[first + 1, row], vectors[first + 1, row + 1]
        g, h = vectors[first + 1, row + 2], vectors[first + 1, row + 3]
        for i in range(size):
            w, x, y, z = values[row, i], values[row + 1, i], values[row + 2, i], values[row + 3, i]
            out[0, i] += (a * w + b * x) + (c * y + d * z)
            out[1, i] += (e * w + f * x) + (g * y + h * z)


@inlined
def _power_of_2(exponent: np.float32) -> np.float32:
    """Raise 2 to a power of at most about 0, with operations that run on vectors."""
    exponent = exponent if exponent > np.float32(_LEAST_EXPONENT) else np.float32(_LEAST_EXPONENT)
    whole = np.int32(exponent - np.float32(0.5))
    part = exponent - np.float32(whole)
    power = _SERIES[4] + part * (_SERIES[5] + part * _SERIES[6])
    power = _SERIES[0] + part * (
        _SERIES[1] + part * (_SERIES[2] + part * (_SERIES[3] + part * power))
    )
    return np.int32(np.float32(power).view(np.int32) + (whole << 23)).view(np.float32)


@kernel
def coupled(odds: Floats, classes: int) -> Floats:
    """Turn each pair's odds into the classes' probabilities, as Price and others (1995) do."""
    one, pair = np.float32(1), 0
    shares, total = np.ones((classes, odds.shape[1]), np.float32), np.zeros_like(odds[0])
    for a in range(classes):
        for b in range(a + 1, classes):
            for i in range(len(total)):
                shares[a, i] += one / odds[pair, i]
                shares[b, i] += odds[pair, i]
            pair += 1
    for a in range(classes):
        for i in range(len(total)):
            shares[a, i] = one / shares[a, i]
            total[i] += shares[a, i]
    for a in range(classes):
        for i in range(len(total)):
            shares[a, i] /= total[i]
    return shares
