"""Which grid a job works on, and which part of it is mapped."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
import shapely
from affine import Affine
from rasterio.crs import CRS
from rasterio.features import geometry_mask
from rasterio.warp import calculate_default_transform

from ..arrays import Array, Mask
from ..catalogue import Extent
from ..errors import LandweaveError
from .clipping import frame_on
from .globe import Bounds, bounds_in, period, require_linked, wrapped
from .grid import MAX_PIXELS, TILE, Grid, Window, crs_name, describe_extent, parse_crs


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
    """Choose the grid of the finest rasters, changed as asked, over all that they cover.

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
    spanned = cover or [raster for raster in fine if raster.grid.crs == usual]
    for raster in [snap_to or finest, *spanned]:
        require_linked(f"“{raster.name}”", raster.grid.crs, "the output", target)
    if target != model.crs and finest not in spanned:  # a world map has no pixel size in UTM
        near = spanned[0].grid.footprint_in(model)
        model = model.crop(near) if near.size else model
    north_up = model if target == model.crs and model.north_up else _north_up(model, target)
    lattice = north_up.transform
    if resolution:
        lattice = Affine(resolution, 0, lattice.c, 0, -resolution, lattice.f)
    # One pixel high, and as wide as the model, beside which the others are laid.
    unit = Grid(target, lattice, 1, math.ceil(north_up.width * north_up.transform.a / lattice.a))
    boxes = np.array([covering(unit, raster.grid.bounds, raster.grid.crs) for raster in spanned])
    corners = np.r_[boxes[:, :2], boxes[:, :2] + boxes[:, 2:] - 1]
    grid = unit.crop(Window.around(*corners.T))
    if grid.period and grid.width > (round_the_globe := math.ceil(grid.period / lattice.a)) + 1:
        grid = replace(grid, width=round_the_globe)
    if resolution and not 1 < grid.window.size < MAX_PIXELS:
        raise LandweaveError(
            f"The output would be {grid.width:,} by {grid.height:,} pixels: give RESOLUTION in "
            f"the unit of its CRS ({target.units_factor[0]}), for 2 to {MAX_PIXELS:,} pixels."
        )
    grid.window.check_size(max(spanned, key=lambda raster: raster.grid.window.size).name)
    return grid


def _north_up(grid: Grid, crs: CRS) -> Grid:
    """Make a north-up grid over the same ground, with about as many pixels."""
    west, south, east, north = bounds_in(grid.bounds, grid.crs, crs)
    if not np.isfinite([west, south, east, north]).all():
        raise LandweaveError(
            f"The input ({grid.describe()}) does not fit into {crs_name(crs)}: choose another CRS."
        )
    wide, high, turn = east - west, north - south, period(crs) or math.inf
    if crs == grid.crs:
        across = down = math.sqrt(abs(grid.transform.determinant))
    elif wide > 0.99 * turn and high < turn / 8 and not grid.period:
        # Around a pole the map's edge becomes a row, and the way from there to the pole a column.
        across, down = wide / (2 * (grid.width + grid.height)), high / max(grid.window.shape)
    elif east > turn / 2 or wide > 0.99 * turn:  # GDAL does not follow a map past 180 degrees
        columns = wide * math.hypot(grid.width, grid.height) / math.hypot(wide, high)
        across = down = wide / math.ceil(columns)
    else:
        default = calculate_default_transform(grid.crs, crs, grid.width, grid.height, *grid.bounds)
        return Grid(crs, default[0], default[2], default[1])
    shape = math.ceil(high / down), math.ceil(wide / across)
    return Grid(crs, Affine(across, 0, west, 0, -down, north), *shape)


def require_overlap(name: str, placed: Grid, grid: Grid, other: str) -> None:
    require_linked(f"“{name}”", placed.crs, other, grid.crs)
    if not (grid.footprint_in(placed).size or placed.footprint_in(grid).size):
        raise LandweaveError(
            f"“{name}” ({placed.describe()}) does not overlap {other} ({grid.describe()}): check "
            "their coordinate systems, and merge neighbouring tiles into one layer first."
        )


def covering(grid: Grid, bounds: Bounds, crs: CRS) -> Window:
    """Find the pixels that bounds touch, on a grid's lattice. They may lie beyond its edge."""
    west, south, east, north = bounds_in(bounds, crs, grid.crs)
    x, y = np.array([west, west, east, east]), np.array([south, north, south, north])
    if not np.isfinite([x, y]).all():
        return Window(0, 0, 0, 0)
    left, _, right, _ = grid.bounds
    if grid.period and (east <= left or west >= right):
        middle = x.mean(keepdims=True)
        x = x + (wrapped(middle, (left + right) / 2, grid.period) - middle)
    return grid.box_around(x, y)


def extent_on(extent: Extent, grid: Grid) -> Array:
    """Project an extent to polygons in the grid's CRS: two, if a world map's edge divides it."""
    crs = parse_crs(extent.crs) if extent.crs else grid.crs
    require_linked("the extent", crs, "the input", grid.crs)
    return shapely.get_parts(frame_on(shapely.box(*extent.bounds), crs, grid.crs, grid.bounds))


def _box_around(shapes: Array, grid: Grid) -> Window:
    return grid.box_around(*shapely.get_coordinates(shapes).T).clip(grid.window)


@dataclass(frozen=True)
class Region:
    """The part of a grid that is written. It selects tiles and never moves them."""

    grid: Grid
    window: Window
    polygons: shapely.STRtree | None = None

    @classmethod
    def select(
        cls, grid: Grid, extent: Extent | None = None, mask: tuple[str, Array] | None = None
    ) -> Region:
        """Select by an extent, and by a mask: a layer's name and its polygons on the grid."""
        window, shapes = grid.window, None
        if extent:
            frames = extent_on(extent, grid)
            window = _box_around(frames, grid)
            if not (window.size and shapely.intersects(frames, grid.frame).any()):
                crs = parse_crs(extent.crs) if extent.crs else grid.crs
                raise LandweaveError(
                    f"The extent ({describe_extent(extent.bounds, crs)}) does not overlap the "
                    f"input ({grid.describe()}): choose another or leave it empty."
                )
            if len(frames) > 1 or grid.transform.b or grid.transform.d:  # the box holds much more
                shapes = frames
        if mask:
            window = _box_around(mask[1], grid).clip(window)
            if shapes is None:
                shapes = mask[1]
            else:
                shapes = shapely.intersection(mask[1], shapely.union_all(shapes))
                shapes = shapes[shapely.area(shapes) > 0]
        region = cls(grid, window, None if shapes is None else shapely.STRtree(shapes))
        if mask and not (window.size and len(region._polygons_in(window))):
            raise LandweaveError(
                f"The mask “{mask[0]}” does not overlap the area to map ({grid.describe()}): "
                "choose another or leave it empty."
            )
        return region

    @property
    def output(self) -> Grid:
        return self.grid.crop(self.window)

    @property
    def outline(self) -> shapely.Geometry:
        frame = self.output.frame
        if self.polygons is None:
            return frame
        return shapely.intersection(shapely.union_all(self.polygons.geometries), frame)

    def on(self, other: Grid) -> Region:
        """Select the same ground on another grid, with a margin for the pixels on its edge."""
        window = self.output.footprint_in(other).pad(2).clip(other.window)
        outline = frame_on(self.outline, self.grid.crs, other.crs, other.bounds)
        is_whole = shapely.covers(outline, other.frame).any()
        return Region(other, window, None if is_whole else shapely.STRtree(outline))

    def tiles(self, side: int = TILE) -> list[Window]:
        """Whole tiles of the full grid, so that no value depends on what was selected."""
        tiles = (
            Window(part.row // side * side, part.col // side * side, side, side).clip(
                self.grid.window
            )
            for part in self.window.split(side)
        )
        return [tile for tile in tiles if self.polygons is None or len(self._polygons_in(tile))]

    def inside(self, tile: Window) -> Mask:
        """Tell which of a tile's pixels are mapped."""
        inside = np.zeros(tile.shape, bool)
        inside[tile.clip(self.window).within(tile)] = True
        if self.polygons is not None:
            bounds = self.grid.crop(tile.pad(1)).bounds
            shapes = shapely.clip_by_rect(self._polygons_in(tile), *bounds)
            if shapely.area(shapes).max(initial=0) >= shapely.box(*bounds).area:
                return inside
            transform = self.grid.crop(tile).transform
            inside &= ~geometry_mask(shapes[~shapely.is_empty(shapes)], tile.shape, transform)
        return inside

    def _polygons_in(self, window: Window) -> Array:
        if self.polygons is None:
            return np.empty(0, object)
        outline = self.grid.crop(window).frame
        return self.polygons.geometries[self.polygons.query(outline, predicate="intersects")]
