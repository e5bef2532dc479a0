"""Which polygon a place lies in."""

import numpy as np
import shapely
from rasterio.crs import CRS
from rasterio.features import rasterize

from ..arrays import Array, members
from ..raster.grid import Box, Grid, project, reprojected
from .layer import Vectors, texts_of


class Zones:
    """Gives positions, and -1 outside all. Where polygons overlap, the later one counts."""

    def __init__(self, shapes: Array, crs: CRS) -> None:
        self.shapes, self.crs = shapes, crs
        self._trees = {crs: shapely.STRtree(shapes)}

    def at(self, x: Array, y: Array, crs: CRS) -> Array:
        points = shapely.points(*project(x, y, crs, self.crs))
        place, polygon = self._trees[self.crs].query(points, "intersects")
        top = np.full(len(x), -1)
        np.maximum.at(top, place, polygon)
        return top

    def on(self, grid: Grid, box: Box) -> Array:
        """At each pixel's centre."""
        if grid.crs not in self._trees:
            moved = reprojected(self.shapes, self.crs, grid.crs)
            self._trees[grid.crs] = shapely.STRtree(moved)
        tree, part = self._trees[grid.crs], grid.crop(box)
        near = np.sort(tree.query(shapely.box(*part.bounds)))
        top = np.full(box.shape, -1, np.int32)
        if len(near):
            rasterize(
                zip(tree.geometries[near], near, strict=True), out=top, transform=part.transform
            )
        return top


def named_polygons(layer: Vectors, field: str | None, crs: CRS) -> tuple[Array, Array]:
    """Polygons of one name are merged. Without a field, each goes by its feature id."""
    shapes = layer.polygons(crs)
    names, of = np.unique(texts_of(layer.field(field)) if field else layer.ids, return_inverse=True)
    merged = np.empty(len(names), object)
    merged[of] = shapes
    shared = np.flatnonzero(np.bincount(of)[of] > 1)
    for group in members(of[shared]):
        merged[of[shared[group[0]]]] = shapely.union_all(shapes[shared[group]])
    return names, merged
