"""Coordinates and bounds in another CRS, at the poles and across 180 degrees too."""

import math
from functools import lru_cache

import numpy as np
import pyproj
import shapely
from rasterio.crs import CRS

from ..arrays import Array
from ..errors import LandweaveError

WGS84 = CRS.from_epsg(4326)
type Bounds = tuple[float, float, float, float]
"""West, south, east, north."""


class UnlinkedCrsError(LandweaveError):
    """No transformation leads from one CRS to the other, as when one is a local one."""


@lru_cache(maxsize=32)
def transformer(source: str, target: str) -> pyproj.Transformer:
    """Make the transformation between two CRSs in WKT, with x first."""
    try:
        return pyproj.Transformer.from_crs(source, target, always_xy=True)
    except pyproj.exceptions.ProjError:
        first, second = (pyproj.CRS(wkt) for wkt in (source, target))
        odd = second if first.geodetic_crs and not second.geodetic_crs else first
        raise UnlinkedCrsError(
            f"A layer's coordinate system, “{odd.name}”, is a local one or has no link to the "
            "others: assign the real one in the layer's properties."
        ) from None


def require_linked(name: str, crs: CRS, other_name: str, other: CRS) -> None:
    """Refuse two layers that cannot be laid over each other. The names come with their quotes."""
    if crs == other:
        return
    try:
        transformer(crs.to_wkt(), other.to_wkt())
    except UnlinkedCrsError:
        if crs.is_geographic or crs.is_projected:
            name, other_name = other_name, name
        raise UnlinkedCrsError(
            f"The coordinate system of {name} is a local one or has no link to that of "
            f"{other_name}: assign the real one in the layer's properties."
        ) from None


def project(x: Array, y: Array, source: CRS, target: CRS) -> tuple[Array, Array]:
    """Project coordinates to another CRS. They are infinite where it has no such place."""
    if source == target:
        return x, y
    return transformer(source.to_wkt(), target.to_wkt()).transform(x, y)


def metres_per_unit(crs: CRS) -> float:
    """Give the rough length of a CRS's unit. For angles, it is along a meridian."""
    return float(crs.units_factor[1] * (6_371_000 if crs.is_geographic else 1))


@lru_cache(maxsize=32)
def period(crs: CRS) -> float | None:
    """After how many units x has gone round the globe: 360 for degrees. None if it never repeats.

    Cylindrical projections, such as Web Mercator, repeat as longitudes do.
    """
    if crs.is_geographic:
        return round(math.tau / float(crs.units_factor[1]), 6)
    parameters = crs.to_dict()
    if parameters.get("proj") not in ("merc", "webmerc", "eqc", "cea", "mill", "gall"):
        return None
    x, _ = pyproj.Proj(crs.to_wkt())(parameters.get("lon_0", 0) + np.array([0, 90]), np.zeros(2))
    return float(4 * abs(x[1] - x[0]))


def wrapped(x: Array, middle: float | Array, turn: float) -> Array:
    """Move x by whole turns, to within half a turn of the middle."""
    with np.errstate(invalid="ignore"):
        return x - turn * np.round((x - middle) / (turn * (1 + 1e-12)))


def shortest_span(x: Array, turn: float) -> tuple[float, float]:
    """Find the west and east end of the shortest way round the globe that passes every x."""
    x = np.sort(wrapped(x, 0, turn))
    gaps = np.diff(x, prepend=x[-1] - turn)
    first = int(gaps.argmax())
    return float(x[first]), float(x[first] + turn - gaps[first])


def points_within(bounds: Bounds) -> tuple[Array, Array]:
    """Spread a lattice of points over the bounds, with their edges."""
    west, south, east, north = bounds
    x, y = np.meshgrid(np.linspace(west, east, 41), np.linspace(south, north, 41))
    return x.ravel(), y.ravel()


def bounds_in(bounds: Bounds, source: CRS, target: CRS) -> Bounds:
    """Project bounds to another CRS. Across 180 degrees, the east runs on past 180."""
    if source == target:
        return bounds
    moving = transformer(source.to_wkt(), target.to_wkt())
    west, south, east, north = moving.transform_bounds(*bounds)
    turn = period(target)
    if turn and np.isfinite(west + east) and not 0 <= east - west < turn / 2:
        x = project(*points_within(bounds), source, target)[0]
        left, right = shortest_span(x[np.isfinite(x)], turn)
        west, east = (left, right) if right - left < 0.9 * turn else (-turn / 2, turn / 2)
    return west, south, east, north


def layer_bounds(shapes: Array, source: CRS, target: CRS) -> Bounds:
    """Find the bounds of geometries in another CRS, keeping both sides of 180 degrees together."""
    xy = shapely.get_coordinates(shapes)
    x, y = project(xy[:, 0], xy[:, 1], source, target)
    known = np.isfinite(x + y)
    if not known.any():
        return math.nan, math.nan, math.nan, math.nan
    west, east = x[known].min(), x[known].max()
    if (turn := period(target)) and east - west > turn / 2:
        left, _, right, _ = shapely.bounds(shapes).T
        spans_half = source == target and (right - left > turn / 2).any()
        left, right = shortest_span(x[known], turn)
        if right - left < turn / 2 and not spans_half:
            west, east = left, right
    return west, y[known].min(), east, y[known].max()
