"""The hectares of each class in each zone."""

from collections import Counter

import numpy as np
import shapely

from ..arrays import Array
from ..feedback import Feedback
from ..parallel import each
from ..raster.classmap import ClassMap
from ..raster.coverage import coverage
from ..raster.grid import TILE, Box
from ..raster.ground import pixel_areas, polygon_areas, uniform_area
from ..vector.layer import repaired
from ..vector.polygonmap import PolygonMap
from .census import Census


def zone_hectares(
    classes: ClassMap | PolygonMap, zones: Array, threads: int, feedback: Feedback
) -> list[Counter[int]]:
    """`zones` are valid polygons in the map's CRS. A pixel counts by the share that is inside."""
    totals: list[Counter[int]] = [Counter() for _ in zones]
    if isinstance(classes, PolygonMap):
        shapes = classes.visible()
        zone, polygon = shapely.STRtree(shapes).query(zones, "intersects")
        areas = polygon_areas(shapely.intersection(zones[zone], shapes[polygon]), classes.grid)
        for index, code, area in zip(zone, classes.codes[polygon].tolist(), areas, strict=True):
            totals[index][code] += area / 1e4
        return [+total for total in totals]

    grid, uniform = classes.grid, uniform_area(classes.grid)
    outlines = repaired(grid.in_pixels(zones))
    tree, bounds = shapely.STRtree(outlines), shapely.bounds(outlines)

    def count(tile: Box) -> list[tuple[int, Census]]:
        near = tree.query(
            shapely.box(tile.col, tile.row, tile.col + tile.width, tile.row + tile.height)
        )
        if not len(near):
            return []
        codes, valid = classes.read(tile)
        areas, found = np.broadcast_to(uniform or pixel_areas(grid, tile), tile.shape), []
        for zone in near:
            box = Box.around(bounds[zone, 1::2], bounds[zone, ::2]).clip(tile)
            if box.size:
                shares, at = coverage(outlines[zone], box), box.within(tile)
                found.append(
                    (zone, Census.count(codes[at], valid[at] & (shares > 0), shares * areas[at]))
                )
        return found

    for found in each(count, grid.box.split(TILE), threads, feedback):
        for zone, census in found:
            totals[zone].update(census.hectares)
    return totals
