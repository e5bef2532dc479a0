"""The median of each pixel's clear views."""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from ..arrays import Array, Floats
from ..jit import kernel

_RUN = 256  # pixels that are sorted side by side


def median(views: Sequence[Floats]) -> Floats:
    """Like NumPy's nanmedian over arrays of one shape."""
    out = np.empty(views[0].shape, np.float32)
    for band, target in enumerate(out):
        _median(
            np.array([view[band].ravel() for view in views]), _network(len(views)), target.ravel()
        )
    return out


@cache
def _network(size: int) -> Array:
    """Batcher's merge exchange: swaps that sort any values, so many pixels can share them."""

    def swaps() -> Iterator[tuple[int, int]]:
        top = 1 << max(size - 1, 1).bit_length() - 1
        p = top
        while p:
            q, r, gap = top, 0, p
            while gap:
                yield from ((i, i + gap) for i in range(size - gap) if i & p == r)
                gap, q, r = q - p, q // 2, p
            p //= 2

    return np.array(list(swaps()), np.int64).reshape(-1, 2)


@kernel
def _median(views: Floats, swaps: Array, out: Floats) -> None:
    rows = np.zeros((len(views), _RUN), np.float32)
    counts = np.empty(_RUN, np.int32)
    for first in range(0, len(out), _RUN):
        target = out[first : first + _RUN]
        counts[:] = 0
        for view in range(len(views)):
            source, row = views[view, first:], rows[view]
            for pixel in range(len(target)):
                known = source[pixel] == source[pixel]
                row[pixel] = source[pixel] if known else np.float32(np.inf)
                counts[pixel] += known
        for swap in range(len(swaps)):
            low, high = rows[swaps[swap, 0]], rows[swaps[swap, 1]]
            for pixel in range(len(target)):
                a, b = low[pixel], high[pixel]
                low[pixel], high[pixel] = a if a < b else b, b if a < b else a
        for pixel in range(len(target)):
            count = counts[pixel]
            middle = (rows[max(count - 1, 0) // 2, pixel] + rows[count // 2, pixel]) / 2
            target[pixel] = middle if count else np.nan
