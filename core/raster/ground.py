"""True areas on the ellipsoid, in any CRS."""

import math

import numpy as np
import pyproj
import shapely
from rasterio.crs import CRS

from ..arrays import Array
from .globe import WGS84, project
from .grid import Grid, Window

_TRUE_ENOUGH = 0.005
_SMOOTH_METRES = 10_000  # over which a pixel's area changes linearly, for any purpose of ours


def uniform_area(grid: Grid) -> float | None:
    """Give the projection's own pixel area in m², if it is true to 0.5% all over the grid."""
    nominal = float(abs(grid.transform.determinant) * grid.crs.units_factor[1] ** 2)
    if grid.geodetic is None:
        return nominal
    if grid.crs.is_geographic:
        return None
    true = _measure(grid, np.linspace(0, grid.height - 1, 5), np.linspace(0, grid.width - 1, 5))
    return nominal if np.allclose(true, nominal, rtol=_TRUE_ENOUGH) else None


def pixel_areas(grid: Grid, window: Window) -> Array:
    """Compute each pixel's area in m², for a grid without a uniform area."""
    step = min(max(_SMOOTH_METRES / grid.metres, 1), 128)
    knots = [np.linspace(0, size - 1, math.ceil((size - 1) / step) + 1) for size in window.shape]
    areas = _measure(grid, window.row + knots[0], window.col + knots[1])
    if areas.any() and not areas.all():  # the edge of the globe runs through the box
        return _measure(
            grid, window.row + np.arange(window.height), window.col + np.arange(window.width)
        )
    return _stretch(_stretch(areas.T, knots[1]).T, knots[0])


def polygon_areas(polygons: Array, grid: Grid) -> Array:
    """Compute the areas in m² of polygons in the grid's CRS that lie on the grid."""
    if uniform_area(grid):
        return shapely.area(polygons) * grid.crs.units_factor[1] ** 2
    # Edges are straight in their own CRS, so long ones need more points before they are moved.
    outlines = shapely.segmentize(grid.in_pixels(polygons), _SMOOTH_METRES / 5 / grid.metres)
    geod = grid.geodetic.get_geod()
    lon, lat = map(float, grid.lonlat(np.array(grid.height / 2), np.array(grid.width / 2)))
    if grid.period:
        equal_area = pyproj.Proj(proj="cea", a=geod.a, b=geod.b)
        metres = math.tau * geod.a / grid.period  # x may run on past 180 degrees

        def flatten(cols: Array, rows: Array) -> tuple[Array, Array]:
            lons, lats = grid.lonlat(rows, cols)
            return grid.xy(rows, cols)[0] * metres, equal_area(lons, lats.clip(-90, 90))[1]

    else:  # its polygons may cross 180 degrees or hold a pole
        equal_area = pyproj.Proj(proj="laea", a=geod.a, b=geod.b, lon_0=lon, lat_0=lat)

        def flatten(cols: Array, rows: Array) -> tuple[Array, Array]:
            return equal_area(*grid.lonlat(rows, cols))

    return shapely.area(shapely.transform(outlines, flatten, interleaved=False))


def _stretch(values: Array, knots: Array) -> Array:
    """Interpolate rows at the knots to every whole position."""
    at = np.interp(np.arange(round(knots[-1]) + 1), knots, np.arange(len(knots)))
    lower = at.astype(int)
    slopes = np.diff(values, axis=0, append=values[-1:])
    return values[lower] + slopes[lower] * (at - lower)[:, None]


def _measure(grid: Grid, rows: Array, cols: Array) -> Array:
    """Measure pixel areas by short chords, which also hold at the poles and the date line."""
    rows, cols = np.meshgrid(rows + 0.5, cols + 0.5, indexing="ij")
    half_step = min(0.5, 500 / grid.metres)
    down = in_space(grid, rows + half_step, cols) - in_space(grid, rows - half_step, cols)
    across = in_space(grid, rows, cols + half_step) - in_space(grid, rows, cols - half_step)
    return np.nan_to_num(np.linalg.norm(np.cross(down, across), axis=-1) / (2 * half_step) ** 2)


def in_space(grid: Grid, rows: Array, cols: Array) -> Array:
    """Pixel positions as points in metres, between which short distances are true."""
    if grid.geodetic is None:
        return np.stack([*grid.xy(rows, cols), 0 * rows], axis=-1) * grid.crs.units_factor[1]
    return _on_ellipsoid(*grid.lonlat(rows, cols), grid.geodetic.get_geod())


def points_in_space(grid: Grid, x: Array, y: Array, crs: CRS) -> Array:
    """Convert coordinates in any CRS to points in space, also beyond the grid's own CRS."""
    with np.errstate(invalid="ignore"):
        points = in_space(grid, *grid.rowcol(*project(x, y, crs, grid.crs)))
    if crs != grid.crs:
        rough = _on_ellipsoid(*project(x, y, crs, WGS84), pyproj.Geod(ellps="WGS84"))
        with np.errstate(invalid="ignore"):  # datums differ by far less than the limit
            astray = ~(np.linalg.norm(points - rough, axis=-1) < 5000)
        points[astray] = rough[astray]
    return points


def _on_ellipsoid(lon: Array, lat: Array, geod: pyproj.Geod) -> Array:
    lon, lat = np.radians(lon), np.radians(lat)
    with np.errstate(invalid="ignore"):
        radius = geod.a / np.sqrt(1 - geod.es * np.sin(lat) ** 2)
        ring = radius * np.cos(lat)
        height = radius * (1 - geod.es) * np.sin(lat)
        return np.stack([ring * np.cos(lon), ring * np.sin(lon), height], axis=-1)
