"""The exact share of each pixel that a polygon covers."""

import numpy as np
import shapely

from ..arrays import Array
from ..jit import kernel
from .grid import Box


def coverage(outline: shapely.Geometry, box: Box) -> Array:
    """For a valid polygon whose coordinates are columns and rows."""
    clipped = shapely.clip_by_rect(
        outline, box.col, box.row, box.col + box.width, box.row + box.height
    )
    rings = shapely.get_rings(shapely.get_parts(shapely.orient_polygons(clipped)))
    xy, ring = shapely.get_coordinates(rings, return_index=True)
    xy = (xy - (box.col, box.row)).clip(0, (box.width, box.height))
    return _accumulate(xy, ring, box.height, box.width)


@kernel
def _accumulate(xy: Array, ring: Array, height: int, width: int) -> Array:
    """Each edge adds or takes away the area to its right, which a running sum then spreads."""
    steps = np.zeros((height, width + 2))
    for edge in range(len(xy) - 1):
        (x0, y0), (x1, y1), sign = xy[edge], xy[edge + 1], -1.0
        if ring[edge] != ring[edge + 1] or y0 == y1:
            continue
        if y0 > y1:
            x0, y0, x1, y1, sign = x1, y1, x0, y0, 1.0
        for row in range(int(y0), min(int(np.ceil(y1)), height)):
            top, bottom = max(y0, row), min(y1, row + 1)
            a = min(max(x0 + (x1 - x0) * (top - y0) / (y1 - y0), 0), width)
            b = min(max(x0 + (x1 - x0) * (bottom - y0) / (y1 - y0), 0), width)
            left, right = min(a, b), max(a, b)
            for col in range(int(left), int(right) + 1):
                start, end = max(left, col), min(right, col + 1)
                part = (
                    sign * (bottom - top) * ((end - start) / (right - left) if right > left else 1)
                )
                middle = (start + end) / 2 - col
                steps[row, col] += part * (1 - middle)
                steps[row, col + 1] += part * middle
    shares = np.empty((height, width))
    for row in range(height):
        total = 0.0
        for col in range(width):
            total += steps[row, col]
            shares[row, col] = total if total > 1e-9 else 0
    return shares
