"""The built-up area: from a raster, or from where the streets and buildings are."""

from collections.abc import Collection

import numpy as np
import shapely
from rasterio.features import shapes

from ...arrays import Array
from ...raster.grid import TILE, Window
from ...raster.source import Raster
from ...vector.layer import repaired
from .city import City

_CELL = 50
_REACH, _MARGIN = 125, 50  # metres: twice the first is bridged, and the second is left around
_LARGEST_HOLE, _SMALLEST_PART = 1e6, 5e4  # m²
_SPECK = 4  # pixels
_TOWN_STREETS = ("residential", "living_street", "pedestrian")


def derived_area(city: City) -> Array:
    """Polygons around the buildings, places and town streets, with the parks between them."""
    streets = np.isin(city.classes, _TOWN_STREETS)
    if not streets.any() and not len(city.buildings):
        streets = city.widths > 0
    seeds = np.r_[
        city.anchors, shapely.get_coordinates(shapely.segmentize(city.lines[streets], _CELL))
    ]
    cells = np.unique((seeds // _CELL).astype(np.int64) @ [1, 1j]) * _CELL
    cells = shapely.box(cells.real, cells.imag, cells.real + _CELL, cells.imag + _CELL)
    grown = shapely.buffer(_merged(cells), _REACH, quad_segs=3)
    parts = _filled(shapely.get_parts(shapely.union_all(grown)), _LARGEST_HOLE)
    parts = shapely.get_parts(
        shapely.simplify(shapely.buffer(parts, _MARGIN - _REACH, quad_segs=3), 10)
    )
    areas = shapely.area(parts)
    return parts[areas >= min(_SMALLEST_PART, areas.max(initial=0))]


def raster_area(raster: Raster, window: Window, codes: Collection[int]) -> Array:
    """Polygons in the raster's CRS: of these codes, or without any, of the values above 0."""
    found = []
    for tile in window.split(2 * TILE):
        values, valid = raster.read_stored(tile, raster.bands[0])
        built = valid & (np.isin(values, list(codes)) if codes else values > 0)
        outlines = np.array(
            [shapely.geometry.shape(shape) for shape, _ in shapes(built.view(np.uint8), built)],
            object,
        )
        found.append(shapely.transform(outlines, lambda xy, at=tile: np.add(xy, (at.col, at.row))))
    parts = _filled(shapely.get_parts(shapely.union_all(np.concatenate(found))), _SPECK + 0.5)
    parts = shapely.segmentize(parts, 50)
    return shapely.transform(parts, lambda x, y: raster.grid.xy(y, x), interleaved=False)


def _merged(cells: Array) -> Array:
    """Cells that meet in a corner leave a ring that touches itself."""
    return shapely.get_parts(repaired(shapely.get_parts(shapely.coverage_union_all(cells))))


def _filled(polygons: Array, largest: float) -> Array:
    """Without holes under this area, and without the islands that were in those."""
    rings, owners = shapely.get_rings(polygons, return_index=True)
    kept = (np.diff(owners, prepend=-1) > 0) | (shapely.area(shapely.polygons(rings)) >= largest)
    filled = shapely.polygons(rings[kept], indices=owners[kept]) if len(rings) else polygons
    outer, inner = shapely.STRtree(shapely.point_on_surface(polygons)).query(filled, "contains")
    return np.delete(filled, inner[shapely.area(filled[inner]) < shapely.area(filled[outer])])
