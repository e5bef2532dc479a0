"""True metres from each pixel to the nearest feature of a layer, wherever that lies."""

import numpy as np
import shapely
from scipy.spatial import KDTree

from ..arrays import Array, Floats
from ..errors import LandweaveError
from ..jit import kernel
from ..raster.grid import Box, Grid, reprojected
from ..raster.ground import in_space, metres_per_unit
from ..raster.lattice import pixels_in_space
from ..vector.layer import Vectors, repaired, single_parts
from ..vector.zones import Zones

_LONGEST = 500  # metres of one segment, over which the earth bends by 5 mm
_EARTH_DIAMETER = 12_742_000
_LEAF = 8


class Distance:
    """Segments and pixels are points in space, so no projection distorts what lies between."""

    def __init__(self, vectors: Vectors, grid: Grid) -> None:
        self.grid, self.names = grid, [f"distance to {vectors.name}"]
        parts = single_parts(vectors.geometries)[0]
        parts = reprojected(
            shapely.segmentize(parts, _LONGEST / metres_per_unit(vectors.crs)),
            vectors.crs,
            grid.crs,
        )
        areas = shapely.get_dimensions(parts) == 2
        xy, owner = shapely.get_coordinates(
            np.r_[parts[~areas], shapely.get_rings(parts[areas])], return_index=True
        )
        starts = in_space(grid, *grid.rowcol(*xy.T))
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
        polygons = parts[areas & np.isfinite(shapely.bounds(parts)).all(axis=1)]
        self._inside = Zones(repaired(polygons), grid.crs) if len(polygons) else None

    def read(self, box: Box) -> Floats:
        """Of shape (1, rows, columns). It is 0 inside a polygon."""
        points = pixels_in_space(self.grid, box)
        middle = points[:, box.height // 2, box.width // 2]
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
            metres[self._inside.on(self.grid, box) >= 0] = 0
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
    far, best = np.empty(len(segments)), np.empty(width)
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
        given, own, least, count = kept[level], kept[level + 1], np.inf, 0
        for i in range(counts[level]):
            far[i] = _squared(x, y, z, segments, given[i], inverse[given[i]])
            least = min(least, far[i])
        limit = (np.sqrt(least) + 2.05 * np.sqrt(radius)) ** 2 * 1.000001
        for i in range(counts[level]):
            own[count] = given[i]
            count += not far[i] > limit
        counts[level + 1] = count
        if count > 3 and max(bottom - top, right - left) > _LEAF:
            for rows in ((top, row), (row, bottom)):
                for cols in ((left, col), (col, right)):
                    if rows[0] < rows[1] and cols[0] < cols[1]:
                        waiting.append((rows[0], rows[1], cols[0], cols[1], level + 1))
            continue
        for r in range(top, bottom):
            xs = points[0, r, left:]
            ys = points[1, r, left:]
            zs = points[2, r, left:]
            target = out[r, left:]
            best[: right - left] = np.inf
            for i in range(count):
                for c in range(right - left):
                    squared = _squared(xs[c], ys[c], zs[c], segments, own[i], inverse[own[i]])
                    best[c] = best[c] if best[c] < squared else squared
            for c in range(right - left):
                target[c] = np.sqrt(best[c])
    return out


@kernel
def _squared(x: float, y: float, z: float, segments: Array, index: int, inverse: float) -> float:
    x, y, z = x - segments[index, 0], y - segments[index, 1], z - segments[index, 2]
    dx, dy, dz = segments[index, 3], segments[index, 4], segments[index, 5]
    along = (x * dx + y * dy + z * dz) * inverse
    along = along if along > 0 else 0.0
    along = along if along < 1 else 1.0
    return (x - along * dx) ** 2 + (y - along * dy) ** 2 + (z - along * dz) ** 2
