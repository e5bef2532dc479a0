"""What lies in polygons, with each pixel counted by the exact share that they cover."""

from collections.abc import Sequence

import numpy as np
import shapely

from ..arrays import Array, Mask
from ..jit import kernel
from ..raster.grid import Grid, Window
from .layer import single_parts


class Outlines:
    """Valid polygons, or None, in a grid's CRS. Copying them would take longer than the sums."""

    def __init__(self, polygons: Array, grid: Grid) -> None:
        self.count = len(polygons)
        bounds = shapely.bounds(polygons).T
        rows, cols = grid.unwrapped_rowcol(bounds[[0, 0, 2, 2]], bounds[[1, 3, 1, 3]])
        self._bounds = np.c_[cols.min(axis=0), rows.min(axis=0), cols.max(axis=0), rows.max(axis=0)]
        self._starts = np.r_[0, shapely.get_num_coordinates(polygons).cumsum()]
        x, y = shapely.get_coordinates(polygons).T
        self.reached = grid.box_around(x, y, slack=0) if len(x) else None
        """The pixels that all of them span."""
        self._xy = np.column_stack(grid.unwrapped_rowcol(x, y)[::-1])
        self._signs = _edge_signs(self._xy, *_rings(polygons))

    def near(self, window: Window) -> Array:
        """Find the polygons that may overlap a window."""
        if not (self.reached and all(self.reached.clip(window).shape)):
            return np.empty(0, np.intp)
        west, north, east, south = self._bounds.T
        across = (west < window.col + window.width) & (east > window.col)
        return np.flatnonzero(across & (north < window.row + window.height) & (south > window.row))

    def sums(self, near: Array, window: Window, values: Array, labels: Array, count: int) -> Array:
        """Sum planes of values by polygon and label, to the shape (polygons, planes, `count`)."""
        out = np.zeros((len(near), len(values), count))
        _accumulate(
            self._xy,
            self._signs,
            self._starts,
            self._bounds,
            near,
            window.row,
            window.col,
            values,
            labels,
            out,
        )
        return out


class BatchedOutlines:
    """Several `Outlines` as one, with their polygons counted through."""

    def __init__(self, batches: Sequence[Outlines]) -> None:
        self._batches = batches
        self._starts = np.cumsum([0, *(batch.count for batch in batches)])
        self.count = int(self._starts[-1])
        boxes = [batch.reached for batch in batches if batch.reached] or [Window(0, 0, 0, 0)]
        top, left = min(box.row for box in boxes), min(box.col for box in boxes)
        bottom = max(box.row + box.height for box in boxes)
        right = max(box.col + box.width for box in boxes)
        self.reached = Window(top, left, bottom - top, right - left)

    def near(self, window: Window) -> Array:
        pairs = zip(self._batches, self._starts[:-1], strict=True)
        return np.concatenate([batch.near(window) + start for batch, start in pairs])

    def sums(self, near: Array, window: Window, values: Array, labels: Array, count: int) -> Array:
        parts = np.split(near, np.searchsorted(near, self._starts[1:-1]))
        return np.concatenate(
            [
                batch.sums(part - start, window, values, labels, count)
                for batch, start, part in zip(self._batches, self._starts[:-1], parts, strict=True)
                if len(part)
            ]
        )


def _rings(polygons: Array) -> tuple[Array, Mask]:
    """Count the points of each ring, and tell whether it is a hole."""
    parts = single_parts(polygons)[0]
    counts = shapely.get_num_interior_rings(parts) + 1
    points = shapely.get_num_coordinates(parts).repeat(counts)
    holed = counts > 1
    points[holed.repeat(counts)] = shapely.get_num_coordinates(shapely.get_rings(parts[holed]))
    holes = np.ones(len(points), np.bool_)
    holes[counts.cumsum() - counts] = False
    return points, holes


@kernel
def _edge_signs(xy: Array, points: Array, holes: Mask) -> Array:
    """Sign the edge from each point: 1, or -1 if its ring runs the wrong way. 0 ends a ring."""
    signs, start = np.zeros(len(xy), np.int8), 0
    for ring in range(len(points)):
        end, area = start + points[ring] - 1, 0.0
        for at in range(start, end):
            area += (xy[at, 0] + xy[at + 1, 0] - 2 * xy[start, 0]) * (xy[at + 1, 1] - xy[at, 1])
        signs[start:end] = -1 if (area > 0) == holes[ring] else 1
        start = end + 1
    return signs


@kernel
def _accumulate(
    xy: Array,
    signs: Array,
    starts: Array,
    bounds: Array,
    near: Array,
    row0: int,
    col0: int,
    values: Array,
    labels: Array,
    out: Array,
) -> None:
    """Sum the values under each polygon, by the share of each pixel that it covers.

    Each edge adds or takes away the area to its right, which a running sum then spreads.
    """
    height, width = labels.shape
    steps = np.zeros((height, width + 1))
    for turn, polygon in enumerate(near):
        west, north, east, south = bounds[polygon]
        first, last = int(max(west - col0, 0)), int(min(east - col0 + 1, width))
        for edge in range(starts[polygon], starts[polygon + 1] - 1):
            if signs[edge]:
                x0, y0 = xy[edge, 0] - col0, xy[edge, 1] - row0
                x1, y1 = xy[edge + 1, 0] - col0, xy[edge + 1, 1] - row0
                _add_edge(steps, x0, y0, x1, y1, signs[edge], first, last)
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
    steps: Array, x0: float, y0: float, x1: float, y1: float, way: int, first: int, last: int
) -> None:
    sign = way if y0 > y1 else -way
    if y0 > y1:
        x0, y0, x1, y1 = x1, y1, x0, y0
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
