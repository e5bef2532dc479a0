"""Train support vector machines on a whole kernel matrix, by sequential minimal optimisation.

Each step moves the two samples that Fan, Chen and Lin (2005) would choose, and it stops at
LIBSVM's tolerance. To find a maximum with vector instructions, a score is read as a whole number
whose lowest bits are the sample's position.
"""

import numpy as np

from ..arrays import Floats, Indices
from ..jit import inlined, kernel

MOST_ROWS = 4096
MOST_COST = 1000
"""Beyond this C, single precision may not reach the tolerance."""
_POSITION = MOST_ROWS - 1
_TOLERANCE, _MOST_STEPS = 1e-3, 10_000_000
_LANES = 32
_BARRED = 1e30
_NEAREST = np.float32(1e-6)


@kernel
def fit_pairs(gram: Floats, starts: Indices, cost: float) -> tuple[Floats, Floats]:
    """Give each pair of classes its weight for every sample, and its intercept.

    The samples are sorted by class, and `starts` has where each class begins and the last ends.
    """
    classes = len(starts) - 1
    weights = np.zeros((classes * (classes - 1) // 2, len(gram)), np.float32)
    intercepts, pair = np.empty(len(weights), np.float32), 0
    for a in range(classes):
        for b in range(a + 1, classes):
            first, second = starts[a + 1] - starts[a], starts[b + 1] - starts[b]
            samples = np.arange(first + second) + starts[a]
            for at in range(second):
                samples[first + at] = starts[b] + at
            intercepts[pair] = _fit_pair(gram, samples, first, cost, weights[pair])
            pair += 1
    return weights, intercepts


@kernel
def _fit_pair(gram: Floats, samples: Indices, first: int, cost: float, out: Floats) -> float:
    """Put the weights into `out`, positive for the `first` so many samples. Give the intercept."""
    count = len(samples)
    padded = -(-count // _LANES) * _LANES
    near, is_copied = np.empty((count, padded), np.float32), np.zeros(count, np.bool_)
    weights, least = np.zeros(count), np.zeros(count)  # a weight is up to `cost` above its least
    errors = np.zeros(padded, np.float32)
    # These hide a sample whose weight cannot rise, or cannot fall.
    at_top, at_bottom = np.full(padded, _BARRED, np.float32), np.full(padded, _BARRED, np.float32)
    for k in range(count):
        if k < first:
            errors[k], at_top[k] = 1, 0
        else:
            errors[k], at_bottom[k], least[k] = -1, 0, -cost
    i, gap = 0, np.float32(0)
    for _ in range(_MOST_STEPS):
        if not is_copied[i]:
            is_copied[i] = _copy_row(gram, samples, first, i, near)
        highest, best, widest = errors[i], np.int32(0), np.int32(0)
        for k in range(padded):
            gap = _at_least(highest - errors[k] - at_bottom[k], np.float32(0))
            gain = gap * gap / _at_least(np.float32(1) - near[np.uint64(i), k], _NEAREST)
            best, widest = max(best, _ranked(gain, k)), max(widest, np.float32(gap).view(np.int32))
        gap, j = np.int32(widest).view(np.float32), int(best & _POSITION)
        if gap < _TOLERANCE:
            break
        if not is_copied[j]:
            is_copied[j] = _copy_row(gram, samples, first, j, near)
        rise, fall = least[i] + cost - weights[i], weights[j] - least[j]
        # The diagonal is 1 only up to rounding, which between near twins would make it overshoot.
        distance = (near[i, i] - near[j, i]) + (near[j, j] - near[i, j])
        step = min(rise, fall, (highest - errors[j]) / max(distance, _NEAREST))
        weights[i] = least[i] + cost if step == rise else weights[i] + step
        weights[j] = least[j] if step == fall else weights[j] - step
        at_top[i], at_bottom[i] = _BARRED if step == rise else 0, 0
        at_top[j], at_bottom[j] = 0, _BARRED if step == fall else 0
        moved, best = np.float32(step), np.int32(-(2**31))
        for k in range(padded):
            errors[k] -= moved * (near[np.uint64(i), k] - near[np.uint64(j), k])
            best = max(best, _ranked(errors[k] - highest - at_top[k], k))
        i = int(best & _POSITION)
    total, free = 0.0, 0
    for k in range(count):
        out[samples[k]] = weights[k]
        if at_top[k] == at_bottom[k] == 0:
            total, free = total + errors[k], free + 1
    if free:
        return total / free
    return float(errors[i] + (errors + at_bottom).min()) / 2


@kernel
def _copy_row(gram: Floats, samples: Indices, first: int, row: int, near: Floats) -> bool:
    """Lay one sample's kernel values for both classes end to end. Most rows are never needed."""
    target, source = near[row], gram[samples[row]]
    own, other, rest = source[samples[0] :], source[samples[first] :], target[first:]
    for k in range(first):
        target[k] = own[k]
    for k in range(len(samples) - first):
        rest[k] = other[k]
    target[len(samples) :] = 0
    return True


@inlined
def _at_least(value: np.float32, least: np.float32) -> np.float32:
    return value if value > least else least


@inlined
def _ranked(score: np.float32, position: int) -> np.int32:
    """Give a whole number that rises with the score, and ends in the position."""
    bits = np.float32(score).view(np.int32)
    bits = np.int32(bits ^ ((bits >> 31) & 0x7FFFFFFF))
    return np.int32((bits & ~_POSITION) | np.int32(position))
