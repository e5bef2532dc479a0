"""The kernels of `warped`, apart so that maps on one grid need not import numba."""

import numpy as np

from ..arrays import Array, Bytes
from ..jit import kernel


@kernel
def confine(positions: Array, size: int) -> tuple[int, int]:
    """Bring those far beyond the edge, or nowhere, to just beyond it. Give their pixels' range."""
    first, last = -0.5, size + 0.5
    low, high = np.int32(size), np.int32(-1)
    for index in range(len(positions)):
        at = positions[index]
        at = at if at > first else first
        positions[index] = at = at if at < last else last
        pixel = np.int32(np.floor(at))
        low, high = min(low, pixel), max(high, pixel)
    return int(low), int(high)


@kernel
def nearest(labels: Bytes, rows: Array, cols: Array) -> Bytes:
    out = np.empty(len(rows), np.uint8)
    for index in range(len(rows)):
        out[index] = labels[np.uint32(rows[index]), np.uint32(cols[index])]
    return out
