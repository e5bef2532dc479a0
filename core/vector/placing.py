"""A layer's geometries on a grid, anywhere on the globe."""

from ..arrays import Array
from ..raster.globe import require_linked
from ..raster.grid import Grid
from .layer import Vectors


def shapes_on(layer: Vectors, grid: Grid, called: str = "the map") -> Array:
    """Project a layer to the grid's CRS. What is far from the grid is cut off, or None."""
    require_linked(f"“{layer.name}”", layer.crs, called, grid.crs)
    return grid.place(layer.geometries, layer.crs)


def polygons_on(layer: Vectors, grid: Grid, called: str = "the map") -> Array:
    """Project a layer to the grid's CRS as valid polygons or None. It must have some."""
    require_linked(f"“{layer.name}”", layer.crs, called, grid.crs)
    return grid.place(layer.polygons(layer.crs), layer.crs)
