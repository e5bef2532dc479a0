"""Smooth class probabilities, and label them."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Bytes, Floats, Mask
from ..features.filters import window_sum
from ..jit import kernel

_CHUNK = 2048


class Support(NamedTuple):
    """What speaks for each class in a box."""

    sums: Floats
    """Of shape (classes, rows, columns), in any unit."""
    valid: Mask
    more: Mapping[str, Array] = {}
    """The values of other outputs, by name."""
    labels: Bytes | None = None
    """If they are already known. The sums then serve only for shares."""


def taps(radius: int) -> Floats:
    """A Gaussian that is cut off at two standard deviations."""
    return np.exp(-2 * (np.arange(-radius, radius + 1) / max(radius, 1)) ** 2).astype(np.float32)


def smooth(probabilities: Floats, radius: int) -> Floats:
    """Weighted sums, smaller by `radius` on each side. Pixels without data must hold zeros."""
    if not radius:
        return probabilities
    weights = taps(radius)
    return np.array([window_sum(p, weights)[radius:-radius, radius:-radius] for p in probabilities])


def normalised(sums: Floats, valid: Mask) -> Floats:
    """Shares that add up to 1, and NaN where there is no data."""
    return sums / np.where(valid, sums.sum(axis=0), np.float32(np.nan))


def label(sums: Floats, valid: Mask) -> Bytes:
    """The likeliest class, the first if tied, and the position after the last for no data."""
    flat = np.ascontiguousarray(sums).reshape(len(sums), -1)
    return _likeliest(flat, np.ascontiguousarray(valid).ravel()).reshape(valid.shape)


def smooth_patches(probabilities: Floats, patches: Array, radius: int) -> Floats:
    """What `smooth` gives at the middle of each square patch of columns, normalised."""
    middle = patches.shape[1] // 2
    near = slice(middle - radius, middle + radius + 1)
    sums = np.zeros((len(probabilities), len(patches)), np.float32)
    for (row, col), weight in np.ndenumerate(np.outer(taps(radius), taps(radius))):
        sums += weight * probabilities[:, patches[:, near, near][:, row, col]]
    return sums / np.maximum(sums.sum(axis=0), np.float32(1e-20))


@kernel
def _likeliest(sums: Floats, valid: Mask) -> Bytes:
    labels = np.empty(len(valid), np.uint8)
    best = np.empty(_CHUNK, sums.dtype)
    leader = np.empty(_CHUNK, np.int32)
    for first in range(0, len(labels), _CHUNK):
        size = min(_CHUNK, len(labels) - first)
        best[:], leader[:] = -np.inf, 0
        for candidate in range(len(sums)):
            scores, own = sums[candidate, first:], np.int32(candidate)
            for i in range(size):
                score, top = scores[i], best[i]
                leader[i] = max(leader[i], np.int32(own * np.int32(score > top)))
                best[i] = score if score > top else top
        target, known = labels[first:], valid[first:]
        for i in range(size):
            target[i] = np.uint8(leader[i]) if known[i] else np.uint8(len(sums))
    return labels
