"""Geometries on a map in another CRS: clipped to its surroundings first, and then projected.

Far from its centre a projection tears shapes or turns them inside out. So what reaches beyond the
map's surroundings is cut in longitudes and latitudes, where every place has its coordinates.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import shapely
from rasterio.crs import CRS

from ..arrays import Array, Mask
from .globe import (
    WGS84,
    Bounds,
    metres_per_unit,
    period,
    points_within,
    project,
    shortest_span,
    wrapped,
)

_LONGEST = 500  # metres of one segment, which bends by about 5 mm in another CRS
_MOST_SEGMENTS = 5000  # that are added to one shape
_MARGIN = 1.0  # degrees around a map, besides a tenth of its size
_HAIR = 1e-9  # degrees that keep a vertex on its own side of a tear
_DEGREE = 111_000  # metres


def clip_and_project(shapes: Array, source: CRS, target: CRS, bounds: Bounds) -> Array:
    """Clip geometries to a map's bounds, and project them. Valid polygons stay valid.

    Those near the map stay whole. Lines and polygons that are far from it are cut, or become None.
    Longitudes are counted as the map counts them, such as from 0 to 360.
    """
    middle = (bounds[0] + bounds[2]) / 2
    if source == target:
        return _wrap_shapes(shapes, middle, period(target))
    out = np.full(len(shapes), None)
    dimensions = shapely.get_dimensions(shapes)
    out[dimensions == 0] = _project(shapes[dimensions == 0], source, target, middle)
    if (extended := dimensions > 0).any():
        out[extended] = _Surroundings.of(target, bounds).receive(shapes[extended], source)
    out[~np.isfinite(shapely.bounds(out)).all(axis=1)] = None
    polygons = shapely.get_dimensions(out) == 2
    out[polygons] = _valid(out[polygons])
    return out


def frame_on(frame: shapely.Polygon, source: CRS, target: CRS, bounds: Bounds) -> Array:
    """Project one map's frame onto another map, as an array of one geometry.

    The frame may reach off the globe, as that of a world map in an oval projection does.
    """
    x, y = shapely.get_coordinates(frame).T
    if source != target and not np.isfinite(project(x, y, source, WGS84)).all():
        frame, source = _Surroundings.of(source, frame.bounds).area, WGS84
    return clip_and_project(np.array([frame]), source, target, bounds)


@dataclass(frozen=True)
class _Surroundings:
    """The longitudes and latitudes around a map, in which its CRS is neither torn nor folded."""

    crs: CRS
    middle: float
    """The map's middle x."""
    boxes: tuple[Bounds, ...]
    """Two, if the projection is torn between them."""
    polar: bool = False
    """Whether they are a cap around a pole, without a tear."""

    @staticmethod
    @lru_cache(maxsize=32)
    def of(crs: CRS, bounds: Bounds) -> _Surroundings:
        middle, turn, tear = (bounds[0] + bounds[2]) / 2, period(crs), _tear(crs)
        lon, lat = project(*points_within(bounds), crs, WGS84)
        known = np.isfinite(lon + lat)
        if not known.any():
            return _Surroundings(crs, middle, ())
        south, north = _widened(lat[known].min(), lat[known].max())
        x, y = project(np.zeros(2), np.array([-90.0, 90.0]), WGS84, crs)
        holds_pole = shapely.intersects_xy(shapely.box(*bounds), x, y)
        if tear is not None and not known.all():
            holds_pole[:] = True
        south = -90 if holds_pole[0] else max(south, -90)
        north = 90 if holds_pole[1] else min(north, 90)
        if turn:
            eastings = points_within(bounds)[0][known]
            centre = lon[known][np.argmin(abs(eastings - middle))]
            half = min(_widened(0, (bounds[2] - bounds[0]) / turn * 180)[1], 180)
            return _Surroundings(crs, middle, ((centre - half, south, centre + half, north),))
        west, east = _widened(*shortest_span(lon[known], 360))
        if all_round := east - west >= 360 or south == -90 or north == 90:
            west = -180 if tear is None else tear
            east = west + 360
        if tear is None:
            return _Surroundings(crs, middle, ((west, south, east, north),), all_round)
        tear = west + (tear - west) % 360
        spans = (west + _HAIR, min(east, tear) - _HAIR), (tear + _HAIR, east - _HAIR)
        return _Surroundings(crs, middle, tuple((w, south, e, north) for w, e in spans if w < e))

    @property
    def area(self) -> shapely.Geometry:
        return shapely.multipolygons([shapely.box(*window) for window in self.boxes])

    def receive(self, shapes: Array, source: CRS) -> Array:
        """Clip and project lines and polygons."""
        # Edges in degrees are straight in degrees, so they need no more vertices to be cut.
        dense = shapes if source.is_geographic else _densified(shapes, source)
        xy, owners = shapely.get_coordinates(dense, return_index=True)
        lon, lat = project(xy[:, 0], xy[:, 1], source, WGS84)
        torn = np.zeros(len(shapes), bool)
        if source.is_geographic:
            lon = wrapped(lon, xy[:, 0] * 360 / (period(source) or 360), 360)
        else:
            with np.errstate(invalid="ignore"):
                torn[owners[1:][(abs(np.diff(lon)) > 180) & (np.diff(owners) == 0)]] = True
        torn[owners[~np.isfinite(lon + lat)]] = True
        degrees = shapely.set_coordinates(dense.copy(), np.c_[lon, lat])
        degrees[torn] = [_mended(shape) for shape in degrees[torn]]

        whole, near = self._sort(shapely.bounds(degrees))
        out = np.full(len(shapes), None)
        kept = _densified(shapes[whole], source) if source.is_geographic else dense[whole]
        out[whole] = _project(kept, source, self.crs, self.middle)
        cut = np.array([_fold(s, self.boxes, 360) for s in degrees[near & ~whole]], object)
        out[near & ~whole] = shapely.transform(
            _densified(cut, WGS84), self._from_degrees, interleaved=False
        )
        return out

    def _sort(self, bounds: Array) -> tuple[Mask, Mask]:
        """Tell which of these bounds in degrees lie wholly inside, and which may overlap."""
        left, bottom, right, top = bounds.T
        whole, near = np.zeros((2, len(bounds)), bool)
        for west, south, east, north in self.boxes:
            apart = abs(wrapped((left + right - west - east) / 2, 0, 360))
            within = apart + (right - left) / 2 < (east - west) / 2 - 1e-6
            whole |= (within | self.polar) & (bottom >= south) & (top <= north)
            near |= (apart < (right - left + east - west) / 2) & (top > south) & (bottom < north)
        return whole, near

    def _from_degrees(self, lon: Array, lat: Array) -> tuple[Array, Array]:
        x, y = project(wrapped(lon, 0, 360), lat, WGS84, self.crs)
        if turn := period(self.crs):
            west, _, east, _ = self.boxes[0]
            x = wrapped(x, self.middle + (lon - (west + east) / 2) * turn / 360, turn)
        return x, y


def _widened(low: float, high: float) -> tuple[float, float]:
    margin = _MARGIN + (high - low) / 10
    return low - margin, high + margin


def _tear(crs: CRS) -> float | None:
    """Find the longitude along which a projection is cut open, if it is."""
    opposite = crs.to_dict().get("lon_0", 0) + 180
    sides = wrapped(opposite + np.array([-1e-7, 1e-7]), 0, 360)
    x, y = project(sides, np.full(2, 10.0), WGS84, crs)
    torn = np.isfinite([x, y]).all() and math.dist(*zip(x, y, strict=True)) > 1000
    return float(opposite) if torn else None


def _project(shapes: Array, source: CRS, target: CRS, middle: float) -> Array:
    """Project each vertex, to within half the globe of the middle."""
    turn = period(target)

    def move(x: Array, y: Array) -> tuple[Array, Array]:
        x, y = project(x, y, source, target)
        return (wrapped(x, middle, turn) if turn else x), y

    return shapely.transform(shapes, move, interleaved=False)


def _densified(shapes: Array, crs: CRS) -> Array:
    """Add vertices to long edges, which are curves in another CRS, and most so near a pole."""
    west, south, east, north = shapely.bounds(shapes).T
    lat = project((west + east) / 2, (south + north) / 2, crs, WGS84)[1]
    metres = np.fmin((90 - abs(lat)) * _DEGREE / 400, _LONGEST)
    steps = np.fmax(metres / metres_per_unit(crs), shapely.length(shapes) / _MOST_SEGMENTS)
    shapes, long = shapes.copy(), np.hypot(east - west, north - south) > steps
    # GEOS repairs a polygon as it adds vertices, and would lose half of a bow-tie.
    polygons = long & (shapely.get_dimensions(shapes) == 2)
    shapes[polygons] = _valid(shapes[polygons])
    shapes[long] = shapely.segmentize(shapes[long], steps[long])
    return shapes


def _wrap_shapes(shapes: Array, middle: float, turn: float | None) -> Array:
    """Bring shapes to within half the globe of the middle, in their own CRS."""
    shapes = shapes.copy()
    if turn:
        west, south, east, north = shapely.bounds(shapes).T
        beyond = np.maximum(middle - west, east - middle) > turn / 2
        points = beyond & (shapely.get_dimensions(shapes) == 0)
        shapes[points] = shapely.transform(
            shapes[points], lambda x, y: (wrapped(x, middle, turn), y), interleaved=False
        )
        # Far more than a turn wide, it has metres for degrees, and lies nowhere.
        for at in np.flatnonzero(beyond & ~points & (east - west < 2 * turn)):
            window = middle - turn / 2, south[at] - 1, middle + turn / 2, north[at] + 1
            shapes[at] = _fold(shapes[at], (window,), turn)
    return shapes


def _fold(shape: shapely.Geometry, boxes: tuple[Bounds, ...], turn: float) -> shapely.Geometry:
    """Keep the parts of a shape that are in the boxes, after any whole number of turns."""
    dimension = shapely.get_dimensions(shape)
    if dimension == 2:
        shape = _valid(np.array([shape]))[0]
    if shape.is_empty:
        return None
    left, _, right, _ = shape.bounds
    pieces = []
    for west, south, east, north in boxes:
        for turns in range(math.ceil((west - right) / turn), math.floor((east - left) / turn) + 1):
            moved = shapely.transform(shape, lambda xy, x=turns * turn: np.add(xy, (x, 0)))
            parts = shapely.get_parts(moved.intersection(shapely.box(west, south, east, north)))
            pieces += list(parts[(shapely.get_dimensions(parts) == dimension)])
    merged = shapely.union_all(pieces)
    return None if merged.is_empty else merged


def _mended(shape: shapely.Geometry) -> shapely.Geometry:
    """Undo the jumps at 180 degrees of a shape whose vertices were projected to degrees."""
    globe = ((-180.0, -90.0, 180.0, 90.0),)
    pieces = []
    for part in shapely.get_parts(shapely.get_parts(shape)):
        if shapely.get_dimensions(part) == 2:
            shell, *holes = (_fold(_enclosed(ring), globe, 360) for ring in shapely.get_rings(part))
            pieces.append(shapely.difference(shell, shapely.union_all(holes)))
        elif len(xy := _unwrapped(part)) > 1:
            pieces.append(shapely.linestrings(xy))
    return shapely.union_all(pieces)


def _unwrapped(line: shapely.Geometry) -> Array:
    """List the vertices that lie on the globe, with longitudes that run on past 180."""
    xy = shapely.get_coordinates(line)
    xy = xy[np.isfinite(xy).all(axis=1)]
    return np.c_[np.unwrap(xy[:, 0], period=360), xy[:, 1]]


def _enclosed(ring: shapely.LinearRing) -> shapely.Polygon:
    """Make the polygon in a ring of degrees. One round the globe holds the nearer pole."""
    xy = _unwrapped(ring)
    if len(xy) < 4:
        return shapely.Polygon()
    if turns := round((xy[-1, 0] - xy[0, 0]) / 360):
        pole = math.copysign(90, xy[:, 1].mean())
        start = np.argmax(xy[:, 1] * pole)  # from here, the way to the pole crosses no edge
        xy = np.r_[xy[start:-1], xy[: start + 1] + np.array([360 * turns, 0])]
        xy = np.r_[xy, [(xy[-1, 0], pole), (xy[0, 0], pole)]]
    return shapely.Polygon(xy)


def _valid(polygons: Array) -> Array:
    broken = ~shapely.is_valid(polygons)
    polygons[broken] = shapely.make_valid(
        polygons[broken], method="structure", keep_collapsed=False
    )
    return polygons
