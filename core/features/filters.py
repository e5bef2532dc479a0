"""Separable window sums. The order of addition is fixed, so tiles agree to the last bit."""

import numpy as np

from ..arrays import Floats
from ..jit import kernel


def window_mean(values: Floats, window: int) -> Floats:
    """The mean of the pixels with data, and NaN where the middle one has none."""
    taps, gaps = np.ones(window, np.float32), np.isnan(values)
    if not gaps.any():
        out = window_sum(values, taps)
        out /= np.float32(window * window)
        return out
    counts = window_sum((~gaps).astype(np.float32), taps)
    counts[gaps] = np.nan
    return window_sum(np.where(gaps, np.float32(0), values), taps) / counts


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
