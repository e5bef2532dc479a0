"""A city's streets, water, buildings and points of interest, in metres."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import shapely
from affine import Affine
from rasterio.crs import CRS

from ...arrays import Array
from ...raster.clipping import clip_and_project
from ...raster.globe import WGS84, Bounds, project
from ...raster.grid import Grid
from ...vector.layer import Vectors, repaired, single_parts

SAME_PLACE = 0.5  # metres


def _none() -> Array:
    return np.empty(0, object)


@dataclass
class City:
    crs: CRS
    bounds: Bounds = (0, 0, 0, 0)
    """Of its roads or parcels. Lines and water that are far from these are cut off."""
    lines: Array = field(default_factory=_none)
    classes: Array = field(default_factory=_none)
    widths: Array = field(default_factory=lambda: np.empty(0))
    """Of each line. Those of width 0 do not cut."""
    water: Array = field(default_factory=_none)
    buildings: Array = field(default_factory=_none)
    building_kinds: Array = field(default_factory=_none)
    """The category of each building, or ""."""
    places: Array = field(default_factory=lambda: np.empty((0, 2)))
    categories: Array = field(default_factory=_none)
    """Of each place."""

    def place(self, shapes: Array, crs: CRS) -> Array:
        """Geometries in the city's CRS. What is far from the city is cut off, or None."""
        return clip_and_project(shapes, crs, self.crs, self.bounds)

    def add_lines(self, vectors: Vectors, classes: Array, widths: Array) -> None:
        lines, owners = self._parts(vectors.take(np.flatnonzero(classes != "")), 1)
        self.lines = np.r_[self.lines, lines]
        self.classes = np.r_[self.classes, classes[classes != ""][owners]]
        self.widths = np.r_[self.widths, widths[classes != ""][owners]]

    def add_water(self, vectors: Vectors) -> None:
        self.water = np.r_[self.water, repaired(self._parts(vectors, 2)[0])]

    def add_buildings(self, vectors: Vectors, kinds: Array) -> None:
        shapes, owners = single_parts(vectors.projected(self.crs))  # too small to be bent or torn
        usable = shapely.area(shapes) > 0
        self.buildings = np.r_[self.buildings, shapes[usable]]
        self.building_kinds = np.r_[self.building_kinds, kinds[owners[usable]]]

    def add_places(self, vectors: Vectors, categories: Array) -> None:
        """A line or an area counts as its middle."""
        centres = shapely.centroid(
            vectors.take(np.flatnonzero(categories != "")).projected(self.crs)
        )
        xy, owners = shapely.get_coordinates(centres, return_index=True)
        self.places = np.r_[self.places, xy]
        self.categories = np.r_[self.categories, categories[categories != ""][owners]]

    def buildings_in(self, parcels: Array) -> Array:
        """Give pairs of a parcel and a building whose middle lies in it."""
        return shapely.STRtree(shapely.centroid(self.buildings)).query(parcels, "contains")

    def built(self, parcels: Array) -> tuple[Array, Array]:
        """Give the share of each parcel that buildings cover, and their mean size."""
        parcel, building = self.buildings_in(parcels)
        built = np.bincount(parcel, shapely.area(self.buildings[building]), len(parcels))
        count = np.bincount(parcel, minlength=len(parcels))
        return np.minimum(built / shapely.area(parcels), 1), built / count.clip(1)

    @property
    def kinds_of_building(self) -> list[str]:
        return sorted(set(self.building_kinds) - {""})

    def forget(self, samples: Array) -> int:
        """Leave out the places that are themselves samples, and the kinds of such buildings.

        A label that was copied from a tag would else be read back from it. Gives their number.
        """
        parts = single_parts(samples)[0]
        points = shapely.STRtree(parts[shapely.get_dimensions(parts) == 0])
        polygons = parts[shapely.get_dimensions(parts) == 2]
        centres = shapely.centroid(self.buildings)
        copied = np.zeros(len(centres), bool)
        for middles in (centres, shapely.point_on_surface(self.buildings)):
            copied[points.query(middles, "dwithin", SAME_PLACE)[0]] = True
        middles = shapely.STRtree(shapely.centroid(polygons))
        building, polygon = middles.query(centres, "dwithin", SAME_PLACE)
        ratios = shapely.area(self.buildings[building]) / shapely.area(polygons[polygon])
        copied[building[abs(ratios - 1) < 0.1]] = True
        # A tagged area is a place at its middle.
        gone = shapely.STRtree(np.r_[points.geometries, middles.geometries, centres[copied]])
        places = np.unique(gone.query(shapely.points(self.places), "dwithin", SAME_PLACE)[0])
        count = max(len(places), int(np.count_nonzero(self.building_kinds[copied])))
        self.building_kinds = np.where(copied, "", self.building_kinds)
        self.places = np.delete(self.places, places, axis=0)
        self.categories = np.delete(self.categories, places)
        return count

    @property
    def anchors(self) -> Array:
        """The coordinates of all that shows a place to be built on."""
        return np.r_[self.places, shapely.get_coordinates(shapely.centroid(self.buildings))]

    def _parts(self, vectors: Vectors, dimension: int) -> tuple[Array, Array]:
        parts, owners = single_parts(vectors.geometries)
        wanted = shapely.get_dimensions(parts) == dimension
        parts, whole = single_parts(self.place(parts[wanted], vectors.crs))
        return parts, owners[wanted][whole]


def metric_crs(crs: CRS, bounds: Sequence[float]) -> CRS:
    """This one, if its unit is a true metre there. Else the UTM zone."""
    west, south, east, north = bounds
    x, y = np.array([(west + east) / 2]), np.array([(south + north) / 2])
    unit = Grid(crs, Affine(1, 0, x[0], 0, -1, y[0]), 1, 1)
    if not crs.is_geographic and (unit.geodetic is None or np.allclose(unit.steps, 1)):
        return crs
    lon, lat = project(x, y, crs, WGS84)
    return CRS.from_epsg((32601 if lat[0] >= 0 else 32701) + int((lon[0] + 180) // 6 % 60))
