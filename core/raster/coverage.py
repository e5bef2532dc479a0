"""What lies in polygons, with each pixel counted by the exact share that they cover."""

import numpy as np
import shapely

from ..arrays import Array
from ..jit import kernel
from .grid import Box


class Outlines:
    """Valid polygons, or None, whose coordinates are columns and rows."""

    def __init__(self, polygons: Array) -> None:
        self._tree = shapely.STRtree(polygons)
        self._bounds = shapely.bounds(polygons)
        parts, owners = shapely.get_parts(shapely.orient_polygons(polygons), return_index=True)
        rings, part = shapely.get_rings(parts, return_index=True)
        self._xy, self._rings = shapely.get_coordinates(rings, return_index=True)
        self._starts = np.searchsorted(owners[part[self._rings]], np.arange(len(polygons) + 1))

    def near(self, box: Box) -> Array:
        """The polygons that may reach into a box."""
        return self._tree.query(
            shapely.box(box.col, box.row, box.col + box.width, box.row + box.height)
        )

    def sums(self, near: Array, box: Box, values: Array, labels: Array, count: int) -> Array:
        """Of shape (polygons, planes, `count` labels), for planes of values and one of labels."""
        out = np.zeros((len(near), len(values), count))
        _accumulate(
            self._xy,
            self._rings,
            self._starts,
            self._bounds,
            near,
            box.row,
            box.col,
            values,
            labels,
            out,
        )
        return out


@kernel
def _accumulate(
    xy: Array,
    rings: Array,
    starts: Array,
    bounds: Array,
    near: Array,
    row0: int,
    col0: int,
    values: Array,
    labels: Array,
    out: Array,
) -> None:
    """Each edge adds or takes away the area to its right, which a running sum then spreads."""
    height, width = labels.shape
    steps = np.zeros((height, width + 1))
    for turn, polygon in enumerate(near):
        west, north, east, south = bounds[polygon]
        first, last = int(max(west - col0, 0)), int(min(east - col0 + 1, width))
        for edge in range(starts[polygon], starts[polygon + 1] - 1):
            if rings[edge] == rings[edge + 1]:
                x0, y0 = xy[edge, 0] - col0, xy[edge, 1] - row0
                _add_edge(
                    steps, x0, y0, xy[edge + 1, 0] - col0, xy[edge + 1, 1] - row0, first, last
                )
        for row in range(int(max(north - row0, 0)), int(min(south - row0 + 1, height))):
            share, line = 0.0, steps[row]
            for col in range(first, last):
                share += line[col]
                if share > 1e-9:
                    for plane in range(len(values)):
                        out[turn, plane, labels[row, col]] += share * values[plane, row, col]
            line[first : last + 1] = 0


@kernel
def _add_edge(
    steps: Array, x0: float, y0: float, x1: float, y1: float, first: int, last: int
) -> None:
    sign = -1.0
    if y0 > y1:
        x0, y0, x1, y1, sign = x1, y1, x0, y0, 1.0
    if y0 == y1:
        return
    slope = (x1 - x0) / (y1 - y0)
    for row in range(int(max(y0, 0)), int(min(np.ceil(y1), len(steps)))):
        top, bottom = max(y0, row), min(y1, row + 1)
        a, b, rise = x0 + slope * (top - y0), x0 + slope * (bottom - y0), sign * (bottom - top)
        left, right = min(a, b), max(a, b)
        if right <= first:
            steps[row, first] += rise
            continue
        if left < first:
            steps[row, first] += rise * (first - left) / (right - left)
        for col in range(int(max(left, first)), int(min(right + 1, last))):
            start, end = max(left, col), min(right, col + 1)
            part = rise * ((end - start) / (right - left) if right > left else 1)
            middle = (start + end) / 2 - col
            steps[row, col] += part * (1 - middle)
            steps[row, col + 1] += part * middle
