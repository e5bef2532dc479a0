"""True areas on the ellipsoid, in any CRS."""

import math

import numpy as np

from ..arrays import Array
from .grid import Box, Grid

_TRUE_ENOUGH = 0.005
_SMOOTH_METRES = 10_000  # over which a pixel's area changes linearly, for any purpose of ours


def uniform_area(grid: Grid) -> float | None:
    """The projection's own pixel area in m², if it is true to 0.5% all over the grid."""
    nominal = float(abs(grid.transform.determinant) * grid.crs.units_factor[1] ** 2)
    if grid.geodetic is None:
        return nominal
    if grid.crs.is_geographic:
        return None
    true = _measure(grid, np.linspace(0, grid.height - 1, 5), np.linspace(0, grid.width - 1, 5))
    return nominal if np.allclose(true, nominal, rtol=_TRUE_ENOUGH) else None


def pixel_areas(grid: Grid, box: Box) -> Array:
    """Each pixel's area in m², for a grid without a uniform area."""
    step = min(max(_SMOOTH_METRES / grid.metres, 1), 128)
    knots = [np.linspace(0, size - 1, math.ceil((size - 1) / step) + 1) for size in box.shape]
    areas = _measure(grid, box.row + knots[0], box.col + knots[1])
    return _stretch(_stretch(areas.T, knots[1]).T, knots[0])


def _stretch(values: Array, knots: Array) -> Array:
    """Rows at the knots, interpolated to every whole position."""
    at = np.interp(np.arange(round(knots[-1]) + 1), knots, np.arange(len(knots)))
    lower = at.astype(int)
    slopes = np.diff(values, axis=0, append=values[-1:])
    return values[lower] + slopes[lower] * (at - lower)[:, None]


def _measure(grid: Grid, rows: Array, cols: Array) -> Array:
    """From short chords through each pixel's centre, which also hold at poles and the date line."""
    rows, cols = np.meshgrid(rows + 0.5, cols + 0.5, indexing="ij")
    reach = min(0.5, 500 / grid.metres)
    down = _in_space(grid, rows + reach, cols) - _in_space(grid, rows - reach, cols)
    across = _in_space(grid, rows, cols + reach) - _in_space(grid, rows, cols - reach)
    return np.nan_to_num(np.linalg.norm(np.cross(down, across), axis=-1) / (2 * reach) ** 2)


def _in_space(grid: Grid, rows: Array, cols: Array) -> Array:
    geod = grid.geodetic.get_geod()
    lon, lat = np.radians(grid.lonlat(rows, cols))
    with np.errstate(invalid="ignore"):
        radius = geod.a / np.sqrt(1 - geod.es * np.sin(lat) ** 2)
        ring = radius * np.cos(lat)
        height = radius * (1 - geod.es) * np.sin(lat)
        return np.stack([ring * np.cos(lon), ring * np.sin(lon), height], axis=-1)
