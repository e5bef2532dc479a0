"""True metres from each pixel to the nearest feature of a layer, wherever that lies."""

from typing import Any

import numpy as np
import shapely
from scipy.spatial import KDTree

from ..arrays import Array, Floats
from ..errors import LandweaveError
from ..jit import inlined, kernel
from ..raster.globe import metres_per_unit, require_linked
from ..raster.grid import Grid, Window
from ..raster.ground import points_in_space
from ..raster.lattice import pixels_in_space
from ..vector.layer import Vectors, repaired, single_parts
from ..vector.zones import Zones

_LONGEST = 500  # metres of one segment, over which the earth bends by 5 mm
_EARTH_DIAMETER = 12_742_000
_LEAF = 16


class Distance:
    """Segments and pixels are points in space, so no projection distorts what lies between."""

    def __init__(self, vectors: Vectors, grid: Grid) -> None:
        self.grid, self.names = grid, [f"distance to {vectors.name}"]
        require_linked(f"“{vectors.name}”", vectors.crs, "the map", grid.crs)
        parts = single_parts(vectors.geometries)[0]
        areas = shapely.get_dimensions(parts) == 2
        lines = np.r_[parts[~areas], shapely.get_rings(parts[areas])]
        lines = shapely.segmentize(lines, _LONGEST / metres_per_unit(vectors.crs))
        xy, owner = shapely.get_coordinates(lines, return_index=True)
        starts = points_in_space(grid, xy[:, 0], xy[:, 1], vectors.crs)
        joined = np.r_[owner[1:] == owner[:-1], False]
        lone = ~joined & ~np.r_[False, joined[:-1]]
        ends = starts[np.arange(len(starts)) + joined[: len(starts)]]
        segments = np.c_[starts, ends - starts][(joined | lone)[: len(starts)]]
        self._segments = np.ascontiguousarray(segments[np.isfinite(segments).all(axis=1)])
        if not len(self._segments):
            raise LandweaveError(
                f"“{vectors.name}” has no geometry that fits the map's coordinate system: check "
                "its own, or leave it out."
            )
        self._tree = KDTree(self._segments[:, :3], balanced_tree=False)
        self._longest = np.linalg.norm(self._segments[:, 3:], axis=1).max()
        self._inside = Zones(repaired(parts[areas]), vectors.crs) if areas.any() else None

    def read(self, window: Window) -> Floats:
        """Of shape (1, rows, columns). It is 0 inside a polygon."""
        points = pixels_in_space(self.grid, window)
        middle = points[:, window.height // 2, window.width // 2]
        corners = points[:, [0, 0, -1, -1], [0, -1, 0, -1]]
        reach = 2.1 * np.linalg.norm(corners.T - middle, axis=1).max()
        segments = self._segments
        if np.isfinite(reach):
            reach += self._tree.query(middle)[0] + self._longest + 1
            segments = segments[self._tree.query_ball_point(middle, reach, return_sorted=False)]
        metres = _nearest(points, segments)
        if self.grid.geodetic is not None and not metres.max() < 20_000:  # chords become arcs
            metres = _EARTH_DIAMETER * np.arcsin(np.minimum(metres / _EARTH_DIAMETER, 1))
        if self._inside:
            metres[self._inside.on(self.grid, window) >= 0] = 0
        return metres[None]


@kernel
def _nearest(points: Array, segments: Array) -> Floats:
    """Quarter the box again and again, each time keeping only the segments that can be nearest."""
    _, height, width = points.shape
    out = np.empty((height, width), np.float32)
    levels = int(np.log2(max(height, width))) + 3
    kept, counts = np.empty((levels, len(segments)), np.int32), np.empty(levels, np.int64)
    kept[0], counts[0] = np.arange(len(segments)), len(segments)
    inverse = 1 / np.maximum((segments[:, 3:] ** 2).sum(axis=1), 1e-12)
    gaps, work = np.empty((len(segments), 4)), np.empty((4, _LEAF**2), np.float32)
    waiting = [(0, height, 0, width, 0)]
    while waiting:
        top, bottom, left, right, level = waiting.pop()
        row = (top + bottom) // 2
        col = (left + right) // 2
        radius = 0.0
        x, y, z = points[0, row, col], points[1, row, col], points[2, row, col]
        for r in (top, bottom - 1):
            for c in (left, right - 1):
                corner = (
                    (points[0, r, c] - x) ** 2
                    + (points[1, r, c] - y) ** 2
                    + (points[2, r, c] - z) ** 2
                )
                radius = corner if corner > radius or corner != corner else radius
        given, own = kept[level, : counts[level]], kept[level + 1]
        count = _narrow(x, y, z, 1.02 * np.sqrt(radius), segments, inverse, given, own, gaps)
        counts[level + 1] = count
        if max(bottom - top, right - left) <= _LEAF:
            _fill(out, points, top, bottom, left, right, segments, inverse, own[:count], work)
            continue
        for rows in ((top, row), (row, bottom)):
            for cols in ((left, col), (col, right)):
                if rows[0] < rows[1] and cols[0] < cols[1]:
                    waiting.append((rows[0], rows[1], cols[0], cols[1], level + 1))
    return out


@inlined
def _narrow(
    x: float,
    y: float,
    z: float,
    radius: float,
    segments: Array,
    inverse: Array,
    given: Array,
    kept: Array,
    gaps: Array,
) -> int:
    """Keep those that can be nearest anywhere within the radius of a point, and count them.

    A segment that lies in the same direction as the nearest can gain little on it.
    """
    nearest = count = 0
    for i, at in enumerate(given):
        dx, dy, dz = segments[at, 3], segments[at, 4], segments[at, 5]
        ax, ay, az = segments[at, 0], segments[at, 1], segments[at, 2]
        gaps[i, 0], gaps[i, 1], gaps[i, 2] = _gap(x - ax, y - ay, z - az, dx, dy, dz, inverse[at])
        gaps[i, 3] = np.sqrt(gaps[i, 0] ** 2 + gaps[i, 1] ** 2 + gaps[i, 2] ** 2) + 1e-9
        nearest = i if gaps[i, 3] < gaps[nearest, 3] else nearest
    a, b, c, least = gaps[nearest, 0], gaps[nearest, 1], gaps[nearest, 2], gaps[nearest, 3]
    for i, at in enumerate(given):
        cosine = (gaps[i, 0] * a + gaps[i, 1] * b + gaps[i, 2] * c) / (gaps[i, 3] * least)
        gain = radius * (np.sqrt(abs(2 - 2 * cosine)) + radius / (2 * least))
        kept[count] = at
        count += not gaps[i, 3] - least > min(gain, 2 * radius)
    return count


@inlined
def _fill(
    out: Floats,
    points: Array,
    top: int,
    bottom: int,
    left: int,
    right: int,
    segments: Array,
    inverse: Array,
    chosen: Array,
    work: Floats,
) -> None:
    """Measured from the start of a near segment, float32 is exact enough, and twice as quick."""
    across, size = right - left, (bottom - top) * (right - left)
    xs, ys, zs, best, origin = work[0], work[1], work[2], work[3], segments[chosen[0]]
    for axis in range(3):
        for row in range(bottom - top):
            for col in range(across):
                at = np.uint32(row * across + col)
                work[axis, at] = points[axis, top + row, np.uint32(left + col)] - origin[axis]
    best[:] = np.inf
    for index in chosen:
        x = np.float32(segments[index, 0] - origin[0])
        y = np.float32(segments[index, 1] - origin[1])
        z = np.float32(segments[index, 2] - origin[2])
        dx, dy = np.float32(segments[index, 3]), np.float32(segments[index, 4])
        dz, shrink = np.float32(segments[index, 5]), np.float32(inverse[index])
        for i in range(size):
            a, b, c = _gap(xs[i] - x, ys[i] - y, zs[i] - z, dx, dy, dz, shrink)
            squared = a * a + b * b + c * c
            best[i] = best[i] if best[i] < squared else squared
    for row in range(bottom - top):
        for col in range(across):
            out[top + row, np.uint32(left + col)] = np.sqrt(best[np.uint32(row * across + col)])


@kernel
def _gap(x: Any, y: Any, z: Any, dx: Any, dy: Any, dz: Any, inverse: Any) -> tuple[Any, Any, Any]:
    """The way to a point from a segment that starts at the origin. `inverse` is 1 / length²."""
    along = (x * dx + y * dy + z * dz) * inverse
    along = along if along > 0 else np.float32(0)
    along = along if along < 1 else np.float32(1)
    return x - along * dx, y - along * dy, z - along * dz
