"""Which polygon a place lies in."""

import numpy as np
import shapely
from rasterio.crs import CRS
from rasterio.features import rasterize

from ..arrays import Array, members
from ..raster.globe import period, project
from ..raster.grid import Grid, Window
from .layer import Vectors, texts_of


class Zones:
    """Gives positions, and -1 outside all. Where polygons overlap, the later one counts."""

    def __init__(self, shapes: Array, crs: CRS) -> None:
        self.shapes, self.crs = shapes, crs
        self._tree = shapely.STRtree(shapes)
        self._placed: dict[Grid, shapely.STRtree] = {}

    def at(self, x: Array, y: Array, crs: CRS) -> Array:
        """Find the polygon at each point."""
        x, y = project(x, y, crs, self.crs)
        top = np.full(len(x), -1)
        turn = period(self.crs)
        for east in (x, x - turn, x + turn) if turn else (x,):
            points = shapely.points(east, y)
            near = np.unique(self._tree.query(points)[1])
            # A query indexes the edges of what it is given, so the polygons ask for the points.
            polygon, place = shapely.STRtree(points).query(self.shapes[near], "intersects")
            np.maximum.at(top, place, near[polygon])
        return top

    def on(self, grid: Grid, window: Window) -> Array:
        """Find the polygon at each pixel's centre."""
        if grid not in self._placed:
            self._placed[grid] = shapely.STRtree(grid.place(self.shapes, self.crs))
        tree, part = self._placed[grid], grid.crop(window)
        near = np.sort(tree.query(shapely.box(*part.bounds)))
        top = np.full(window.shape, -1, np.int32)
        shapes = tree.geometries[near]
        large = shapely.get_num_coordinates(shapes) > 1000  # slow to hand to GDAL for every tile
        shapes[large] = shapely.clip_by_rect(shapes[large], *grid.crop(window.pad(1)).bounds)
        if (drawn := ~shapely.is_empty(shapes)).any():
            rasterize(
                zip(shapes[drawn], near[drawn], strict=True), out=top, transform=part.transform
            )
        return top


def zone_names(layer: Vectors, field: str | None) -> tuple[Array, Array]:
    """List the names, and each feature's position among them. Without a field, ids serve."""
    return np.unique(texts_of(layer.field(field)) if field else layer.ids, return_inverse=True)


def named_polygons(layer: Vectors, field: str | None, crs: CRS) -> tuple[Array, Array]:
    """List the names of the zones, and merge the polygons of each into one."""
    shapes = layer.polygons(crs)
    names, of = zone_names(layer, field)
    merged = np.empty(len(names), object)
    merged[of] = shapes
    shared = np.flatnonzero(np.bincount(of)[of] > 1)
    for group in members(of[shared]):
        merged[of[shared[group[0]]]] = shapely.union_all(shapes[shared[group]])
    return names, merged
