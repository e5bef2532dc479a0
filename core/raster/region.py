"""Which grid a job works on, and which part of it is mapped."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import shapely
from affine import Affine
from rasterio.crs import CRS
from rasterio.features import geometry_mask
from rasterio.warp import calculate_default_transform, transform_bounds

from ..arrays import Array, Mask
from ..catalogue import Extent
from ..errors import LandweaveError
from .grid import TILE, Box, Grid, describe_extent, parse_crs, reprojected

MAX_PIXELS = 100_000_000_000


class Gridded(Protocol):
    name: str
    grid: Grid


def choose_grid(
    rasters: Sequence[Gridded],
    crs: str | None = None,
    resolution: float | None = None,
    snap_to: Gridded | None = None,
    *,
    cover: Sequence[Gridded] = (),
) -> Grid:
    """The grid of the finest rasters, changed as asked, over all that they cover.

    It has the CRS that most of them have. With `cover` it spans those, which need not overlap.
    """
    finest = min(rasters, key=lambda raster: round(raster.grid.metres, 3))
    fine = [raster for raster in rasters if raster.grid.metres < 1.05 * finest.grid.metres]
    usual = Counter(raster.grid.crs for raster in fine).most_common(1)[0][0]
    finest = next(raster for raster in fine if raster.grid.crs == usual)
    for raster in [] if cover else rasters:
        require_overlap(raster.name, raster.grid, finest.grid, f"“{finest.name}”")
    model = (snap_to or finest).grid
    target = parse_crs(crs) if crs else model.crs
    if snap_to and target != model.crs:
        raise LandweaveError(
            f"“{snap_to.name}” is not in the chosen CRS: leave out either CRS or SNAP_TO."
        )
    lattice = model.transform
    if target != model.crs or not model.north_up:
        lattice = calculate_default_transform(
            model.crs, target, model.width, model.height, *model.bounds
        )[0]
        if target == model.crs:
            side = math.sqrt(abs(model.transform.determinant))
            lattice = Affine(side, 0, lattice.c, 0, -side, lattice.f)
    if resolution:
        lattice = Affine(resolution, 0, lattice.c, 0, -resolution, lattice.f)
    unit = Grid(target, lattice, 1, 1)
    boxes = np.array(
        [
            covering(unit, r.grid.bounds, r.grid.crs)
            for r in cover or [r for r in fine if r.grid.crs == usual]
        ]
    )
    corners = np.r_[boxes[:, :2], boxes[:, :2] + boxes[:, 2:] - 1]
    grid = unit.crop(Box.around(*corners.T))
    if grid.box.size > MAX_PIXELS or (resolution and grid.box.size == 1):
        raise LandweaveError(
            f"The output would be {grid.width:,} by {grid.height:,} pixels: give RESOLUTION in "
            f"the unit of its CRS ({target.units_factor[0]}), for 2 to {MAX_PIXELS:,} pixels."
        )
    return grid


def require_overlap(name: str, own: Grid, grid: Grid, other: str) -> None:
    if not (grid.footprint_in(own).size or own.footprint_in(grid).size):
        raise LandweaveError(
            f"“{name}” ({own.describe()}) does not overlap {other} ({grid.describe()}): check "
            "their coordinate systems, and merge neighbouring tiles into one layer first."
        )


def covering(grid: Grid, bounds: Sequence[float], crs: CRS) -> Box:
    """The pixels of a north-up lattice that the bounds touch."""
    if crs != grid.crs:
        bounds = transform_bounds(crs, grid.crs, *bounds)
    west, south, east, north = bounds
    if not np.isfinite(bounds).all():
        return Box(0, 0, 0, 0)
    if east < west:  # across the antimeridian
        east += 360
    rows, cols = grid.rowcol(np.array([west, east]), np.array([north, south]))
    top, left = math.floor(rows[0] + 1e-4), math.floor(cols[0] + 1e-4)
    bottom, right = math.ceil(rows[1] - 1e-4), math.ceil(cols[1] - 1e-4)
    return Box(top, left, max(bottom - top, 1), max(right - left, 1))


@dataclass(frozen=True)
class Region:
    """The part of a grid that is written. It selects tiles and never moves them."""

    grid: Grid
    box: Box
    polygons: shapely.STRtree = None

    @classmethod
    def select(
        cls, grid: Grid, extent: Extent | None = None, mask: tuple[str, Array] | None = None
    ) -> Region:
        """`mask` is a layer's name, and its polygons in the grid's CRS."""
        box, polygons = grid.box, None
        if extent:
            crs = parse_crs(extent.crs) if extent.crs else grid.crs
            box = covering(grid, extent.bounds, crs).clip(box)
            if not box.size:
                raise LandweaveError(
                    f"The extent ({describe_extent(extent.bounds, crs)}) does not overlap the "
                    f"input ({grid.describe()}): choose another or leave it empty."
                )
        if mask:
            shapes = mask[1]
            box = covering(grid, shapely.total_bounds(shapes), grid.crs).clip(box)
            polygons = shapely.STRtree(shapes)
        region = cls(grid, box, polygons)
        if mask and not (box.size and len(region._polygons_in(box))):
            raise LandweaveError(
                f"The mask “{mask[0]}” does not overlap the area to map ({grid.describe()}): "
                "choose another or leave it empty."
            )
        return region

    @property
    def output(self) -> Grid:
        return self.grid.crop(self.box)

    @property
    def outline(self) -> shapely.Geometry:
        rows, cols = np.array([[0, 0, 1, 1], [0, 1, 1, 0]]) * np.array(self.box.shape)[:, None]
        frame = shapely.polygons(np.c_[*self.output.xy(rows, cols)])
        if self.polygons is None:
            return frame
        return shapely.intersection(shapely.union_all(self.polygons.geometries), frame)

    def on(self, other: Grid) -> Region:
        """The same ground on another grid, whose box has a rim for the pixels on its edge."""
        outline = reprojected(
            shapely.segmentize(self.outline, self.outline.length / 400), self.grid.crs, other.crs
        )
        box = self.output.footprint_in(other).pad(2).clip(other.box)
        return Region(other, box, shapely.STRtree([outline]) if outline.is_valid else None)

    def tiles(self, side: int = TILE) -> list[Box]:
        """Whole tiles of the full grid, so that no value depends on what was selected."""
        tiles = (
            Box(part.row // side * side, part.col // side * side, side, side).clip(self.grid.box)
            for part in self.box.split(side)
        )
        return [tile for tile in tiles if self.polygons is None or len(self._polygons_in(tile))]

    def inside(self, tile: Box) -> Mask:
        """Which of a tile's pixels are mapped."""
        inside = np.zeros(tile.shape, bool)
        inside[tile.clip(self.box).within(tile)] = True
        if self.polygons is not None:
            bounds = self.grid.crop(tile.pad(1)).bounds
            shapes = shapely.clip_by_rect(self._polygons_in(tile), *bounds)
            if shapely.area(shapes).max(initial=0) >= shapely.box(*bounds).area:
                return inside
            transform = self.grid.crop(tile).transform
            inside &= ~geometry_mask(shapes[~shapely.is_empty(shapes)], tile.shape, transform)
        return inside

    def _polygons_in(self, box: Box) -> Array:
        outline = shapely.box(*self.grid.crop(box).bounds)
        return self.polygons.geometries[self.polygons.query(outline, predicate="intersects")]
