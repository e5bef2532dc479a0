"""The share of each of a map's classes around a place, as a learner's bins.

Eight counts travel in the bytes of one 64-bit number: that of all the pixels with data, and those
of seven classes. A window's area times its interpolation weights is 225, so no byte overflows.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...arrays import Array, Bytes
from ...assess.warped import NONE, LabelPatch
from ...jit import kernel
from ...learn.kernel import BINS


class Scale(NamedTuple):
    side: int
    """Of the patch, in pixels that are counted."""
    steps: int
    """In which the window slides across one of them."""
    stride: int = 1
    """Only every so many of the map's own pixels are counted."""


NEIGHBOURHOODS = (Scale(1, 15), Scale(3, 5), Scale(15, 1, 3))
ONE_HOT = (Scale(1, 1),)
HALO = 27

_LANES = 7
_CHUNK = 1024


def fill_shares(patch: LabelPatch, scales: Sequence[Scale], out: Bytes) -> None:
    """`out` has a row for each scale and label, and a column for each place. Nodata gives 0."""
    labels = len(out) // len(scales)
    known = patch.nearest() != NONE
    lanes = np.ones((-(-labels // _LANES), 256), np.uint64)
    lanes[:, NONE] = 0
    for label in range(labels):
        lanes[label // _LANES, label] += np.uint64(256 ** (label % _LANES + 1))
    for (side, steps, stride), planes in zip(scales, np.split(out, len(scales)), strict=True):
        spare = HALO - (side + 1) // 2 * stride - 1
        top, left = (spare - (start + spare) % stride for start in patch.window[:2])
        counted = patch.labels[top : -spare or None : stride, left : -spare or None : stride]
        # Where the first window's middle lies. With one step, only the nearest window counts.
        first = 0.5 + (side - 1 - (steps == 1)) / 2 * stride
        origin = top + first, left + first
        counts = _count(np.ascontiguousarray(counted), lanes, side)
        _spread(counts, patch.rows, patch.cols, origin, 1 / stride, steps, known, BINS - 2, planes)


@kernel
def _count(labels: Bytes, lanes: Array, side: int) -> Array:
    """For each group of lanes, the sum in the window that starts at each pixel."""
    height, width = labels.shape
    out = np.empty((len(lanes), height - side + 1, width - side + 1), np.uint64)
    for group in range(len(lanes)):
        lane, columns = lanes[group], np.zeros(width, np.uint64)
        for row in range(height):
            entering = labels[row]
            if row < side - 1:
                for col in range(width):
                    columns[col] += lane[entering[col]]
                continue
            target, leaving = out[group, row - side + 1], labels[row - side + 1]
            if side == 1:
                for col in range(width):
                    target[col] = lane[entering[col]]
                continue
            for col in range(width):
                columns[col] += lane[entering[col]]
            total, ahead = columns[: side - 1].sum(), columns[side - 1 :]
            for col in range(len(target)):
                total += ahead[col]
                target[col] = total
                total -= columns[col]
            for col in range(width):
                columns[col] -= lane[leaving[col]]
    return out


@kernel
def _spread(
    counts: Array,
    rows: Array,
    cols: Array,
    origin: tuple[float, float],
    per_pixel: float,
    steps: int,
    known: Array,
    top: int,
    out: Bytes,
) -> None:
    width, whole, one = np.uint64(counts.shape[2]), np.uint64(steps), np.uint64(1)
    corner = np.empty(_CHUNK, np.int32)
    down = np.empty(_CHUNK, np.int32)
    across = np.empty(_CHUNK, np.int32)
    mixed, scale = np.empty(_CHUNK, np.uint64), np.empty(_CHUNK, np.float32)
    base, halves = np.empty(_CHUNK, np.float32), np.empty((2, _CHUNK), np.int32)
    for first in range(0, len(rows), _CHUNK):
        size = min(_CHUNK, len(rows) - first)
        ys, xs, has = rows[first:], cols[first:], known[first:]
        for i in range(size):
            y, x = (ys[i] - origin[0]) * per_pixel, (xs[i] - origin[1]) * per_pixel
            row, col = np.int32(y), np.int32(x)
            corner[i] = row * np.int32(width) + col
            down[i] = np.int32((y - row) * steps + 0.5)
            across[i] = np.int32((x - col) * steps + 0.5)
        for group in range(len(counts)):
            sums = counts[group].ravel()
            if steps == 1:
                for i in range(size):
                    mixed[i] = sums[np.uint32(corner[i])]
            else:
                for i in range(size):
                    at, wy, wx = np.uint64(corner[i]), np.uint64(down[i]), np.uint64(across[i])
                    upper = sums[at] * (whole - wx) + sums[at + one] * wx
                    lower = sums[at + width] * (whole - wx) + sums[at + width + one] * wx
                    mixed[i] = upper * (whole - wy) + lower * wy
            low, high = halves[0], halves[1]
            for i in range(size):
                low[i], high[i] = np.int32(mixed[i]), np.int32(mixed[i] >> np.uint64(32))
            if not group:
                for i in range(size):
                    present = np.float32(np.int32(has[i]))
                    scale[i] = (
                        present
                        * np.float32(top)
                        / np.float32(max(np.int32(low[i] & 255), np.int32(1)))
                    )
                    base[i] = present * np.float32(1.5)
            for lane in range(1, min(_LANES, len(out) - group * _LANES) + 1):
                packed, shift = halves[lane // 4], np.uint32(lane % 4 * 8)
                target = out[group * _LANES + lane - 1, first:]
                for i in range(size):
                    count = np.int32(
                        np.uint32(np.uint32(packed[i]) >> (shift & np.uint32(31))) & np.uint32(255)
                    )
                    target[i] = np.int32(np.float32(count) * scale[i] + base[i])
