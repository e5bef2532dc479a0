"""A class map that is drawn as polygons."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from functools import cached_property

import numpy as np
import shapely
from affine import Affine
from rasterio.crs import CRS

from ..arrays import Array, Mask
from ..errors import LandweaveError
from ..feedback import Feedback
from ..legends.legend import Legend
from ..legends.table import Crosswalk
from ..raster.clipping import clip_and_project
from ..raster.globe import layer_bounds
from ..raster.grid import Grid, Window
from ..raster.ground import polygon_areas
from ..text import plural
from .classes import read_classes
from .layer import Vectors
from .overlay import intersections, uncovered
from .zones import Zones

_SIDE = 4096  # pixels along the longer side, where the map has to serve as a raster


class PolygonMap:
    """Where polygons overlap, the later one counts, as it is the one that QGIS shows."""

    def __init__(
        self,
        name: str,
        crs: CRS,
        shapes: Array,
        codes: Array,
        known: Legend,
        *,
        numbered: bool = False,
    ) -> None:
        self.numbered = numbered
        west, south, east, north = bounds = layer_bounds(shapes, crs, crs)
        shapes = clip_and_project(shapes, crs, crs, bounds)  # joins the sides of 180 degrees
        self.name, self.crs, self.shapes, self.codes, self.known = name, crs, shapes, codes, known
        self._zones = Zones(self.shapes, self.crs)
        step = max(east - west, north - south) / _SIDE
        size = (int(np.ceil(length / step)) for length in (north - south, east - west))
        self.grid = Grid(self.crs, Affine(step, 0, west, 0, -step, north), *size)

    @classmethod
    def read(
        cls,
        vectors: Vectors,
        field: str | None,
        feedback: Feedback,
        crosswalk: Crosswalk | None = None,
    ) -> PolygonMap:
        classes = read_classes(vectors, field or _class_field(vectors), feedback)
        if crosswalk and classes.numbered:
            code_of = crosswalk.codes_for(classes.legend, vectors.name)
            names = {code_of[category.code]: category.name for category in classes.legend}
            classes = classes.recoded(code_of, Legend.named(names))
        nodata = crosswalk.nodata if crosswalk else ()
        shapes, name = vectors.polygons(vectors.crs), vectors.name
        usable = classes.known & ~shapely.is_missing(shapes) & ~np.isin(classes.codes, list(nodata))
        if not usable.any():
            raise LandweaveError(f"“{name}” has no polygon with a class: choose a map.")
        if not usable.all():
            lacking = plural((~usable).sum(), "feature")
            feedback.warn(f"Left out of “{name}”: {lacking} without a class or an area.")
        return cls(
            name,
            vectors.crs,
            shapes[usable],
            classes.codes[usable],
            classes.legend,
            numbered=classes.numbered,
        )

    def legend(self, codes: Iterable[int]) -> Legend:
        held = set(codes)
        return Legend(tuple(category for category in self.known if category.code in held))

    @cached_property
    def _visible(self) -> tuple[Array, Array]:
        """Pieces of the polygons that no later one covers, and the positions of their owners."""
        return uncovered(self.shapes)

    def zone_areas(self, zones: Array) -> dict[int, Array]:
        """Measure each class's square metres in each of some valid polygons in the map's CRS."""
        pieces, owners = self._visible
        codes, labels = np.unique(self.codes[owners], return_inverse=True)
        totals = np.zeros((len(codes), len(zones)))
        for zone, piece, shared in intersections(zones, pieces):
            np.add.at(totals, (labels[piece], zone), polygon_areas(shared, self.grid))
        return {
            code: by_zone
            for code, by_zone in zip(codes.tolist(), totals, strict=True)
            if by_zone.any()
        }

    def hectares(self, within: shapely.Geometry = None) -> Counter[int]:
        """Measure each class's hectares, in the whole map or within a polygon."""
        total: Counter[int] = Counter()
        if within is None:
            pieces, owners = self._visible
            codes, areas = self.codes[owners].tolist(), polygon_areas(pieces, self.grid).tolist()
        else:
            by_code = self.zone_areas(np.array([within]))
            codes, areas = list(by_code), [own.item() for own in by_code.values()]
        for code, area in zip(codes, areas, strict=True):
            total[code] += area / 1e4
        return +total

    def at_places(self, x: Array, y: Array, crs: CRS) -> tuple[Array, Mask]:
        top = self._zones.at(x, y, crs)
        return self.codes[top], top >= 0

    def read_on(self, grid: Grid, window: Window) -> tuple[Array, Mask]:
        """Read the class under each pixel's centre."""
        top = self._zones.on(grid, window)
        return self.codes[top], top >= 0

    def shrunk(self, shape: tuple[int, int]) -> tuple[Array, Mask]:
        scale = Affine.scale(self.grid.width / shape[1], self.grid.height / shape[0])
        small = Grid(self.crs, self.grid.transform @ scale, *shape)
        return self.read_on(small, small.window)


def _class_field(vectors: Vectors) -> str:
    if class_field := vectors.find_field("class") or (
        len(vectors.fields) == 1 and next(iter(vectors.fields))
    ):
        return class_field
    raise LandweaveError(
        f"“{vectors.name}” is a vector layer, so MAP_FIELD must say which field holds its classes: "
        f"choose one of {', '.join(vectors.fields)}."
    )
