"""The pixel lattice that every input is read through."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyproj
import shapely
from affine import Affine
from rasterio import windows
from rasterio.crs import CRS
from rasterio.errors import CRSError

from ..arrays import Array, Mask
from ..errors import LandweaveError
from .clipping import clip_and_project, frame_on
from .globe import Bounds as Bounds
from .globe import period, transformer, wrapped
from .globe import project as project

TILE = 512
MAX_PIXELS = 100_000_000_000


class Window(NamedTuple):
    """Whole pixels of a grid. It may reach beyond the grid's edge."""

    row: int
    col: int
    height: int
    width: int

    @classmethod
    def around(cls, rows: Array, cols: Array) -> Window:
        top, left = math.floor(rows.min()), math.floor(cols.min())
        return cls(top, left, math.floor(rows.max()) - top + 1, math.floor(cols.max()) - left + 1)

    @property
    def shape(self) -> tuple[int, int]:
        return self.height, self.width

    @property
    def size(self) -> int:
        return self.height * self.width

    @property
    def for_rasterio(self) -> windows.Window:
        return windows.Window(self.col, self.row, self.width, self.height)

    def pad(self, halo: int) -> Window:
        return Window(
            self.row - halo, self.col - halo, self.height + 2 * halo, self.width + 2 * halo
        )

    def shift(self, rows: int, cols: int) -> Window:
        return Window(self.row + rows, self.col + cols, self.height, self.width)

    def clip(self, other: Window) -> Window:
        """Intersect two windows. The result has size 0 if they share nothing."""
        top, left = max(self.row, other.row), max(self.col, other.col)
        bottom = min(self.row + self.height, other.row + other.height)
        right = min(self.col + self.width, other.col + other.width)
        return Window(top, left, max(bottom - top, 0), max(right - left, 0))

    def within(self, outer: Window) -> tuple[slice, slice]:
        """Give the slices of this window in an array that covers `outer`."""
        top, left = self.row - outer.row, self.col - outer.col
        return slice(top, top + self.height), slice(left, left + self.width)

    def check_size(self, name: str = "") -> None:
        """Refuse to work through as many pixels as the limit. A larger raster may give a part."""
        if int(self.height) * int(self.width) >= MAX_PIXELS:
            called = f"“{name}”" if name else "The raster"
            raise LandweaveError(
                f"{called} spans {self.width:,} by {self.height:,} pixels, and the limit is "
                f"{MAX_PIXELS // 10**6:,} million: clip it to the area that you need."
            )

    def split(self, size: int) -> list[Window]:
        """Split this window along a lattice that starts at the grid's corner."""
        self.check_size()
        return [
            Window(row, col, size, size).clip(self)
            for row in range(self.row // size * size, self.row + self.height, size)
            for col in range(self.col // size * size, self.col + self.width, size)
        ]


def reprojected(shapes: Any, source: CRS, target: CRS) -> Any:
    """Project each vertex. For lines and polygons that may lie anywhere, use `Grid.place`."""
    return shapely.transform(shapes, lambda x, y: project(x, y, source, target), interleaved=False)


@dataclass(frozen=True)
class Grid:
    """A CRS, a transform and a shape."""

    crs: CRS
    transform: Affine
    height: int
    width: int

    @property
    def window(self) -> Window:
        return Window(0, 0, self.height, self.width)

    @property
    def north_up(self) -> bool:
        t = self.transform
        return bool(t.b == t.d == 0 and t.a > 0 > t.e)

    @property
    def bounds(self) -> Bounds:
        x, y = self.xy(np.array([0, 0, 1, 1]) * self.height, np.array([0, 1, 0, 1]) * self.width)
        return x.min(), y.min(), x.max(), y.max()

    @property
    def frame(self) -> shapely.Polygon:
        """The outline of all pixels."""
        rows, cols = np.array([0, 0, 1, 1]) * self.height, np.array([0, 1, 1, 0]) * self.width
        return shapely.Polygon(np.c_[*self.xy(rows, cols)])

    @cached_property
    def period(self) -> float | None:
        """After how many units x has gone round the globe, if it repeats."""
        return period(self.crs)

    def crop(self, window: Window) -> Grid:
        transform = self.transform @ Affine.translation(window.col, window.row)
        return replace(self, transform=transform, height=window.height, width=window.width)

    def xy(self, rows: Array, cols: Array) -> tuple[Array, Array]:
        """Convert pixel positions to coordinates. A pixel's centre is half a step in."""
        t = self.transform
        return t.c + t.a * cols + t.b * rows, t.f + t.d * cols + t.e * rows

    def rowcol(self, x: Array, y: Array) -> tuple[Array, Array]:
        """Fractional pixel positions of points. Longitudes a whole turn apart are one place."""
        if self.period:
            west, _, east, _ = self.bounds
            x = wrapped(x, (west + east) / 2, self.period)
        return self.unwrapped_rowcol(x, y)

    def unwrapped_rowcol(self, x: Array, y: Array) -> tuple[Array, Array]:
        """Fractional pixel positions of coordinates as they stand, such as a placed polygon's."""
        t = self.transform
        with np.errstate(invalid="ignore"):
            x, y = x - t.c, y - t.f
            if self.north_up:  # exact for a point on a pixel's edge
                return y / t.e, x / t.a
            return (t.a * y - t.d * x) / t.determinant, (t.e * x - t.b * y) / t.determinant

    def holds(self, rows: Array, cols: Array) -> Mask:
        return (rows >= 0) & (rows < self.height) & (cols >= 0) & (cols < self.width)

    def in_pixels(self, shapes: Array) -> Array:
        """Convert geometries' coordinates to columns and rows."""
        return shapely.transform(
            shapes, lambda x, y: self.unwrapped_rowcol(x, y)[::-1], interleaved=False
        )

    def place(self, shapes: Array, crs: CRS) -> Array:
        """Project geometries to this grid's CRS. What is far from the grid is cut off, or None."""
        return clip_and_project(shapes, crs, self.crs, self.bounds)

    def box_around(self, x: Array, y: Array, slack: float = 1e-4) -> Window:
        """Find the pixels that coordinates span, but for those entered by less than `slack`."""
        if not len(x):
            return Window(0, 0, 0, 0)
        rows, cols = self.unwrapped_rowcol(x, y)
        top, left = math.floor(rows.min() + slack), math.floor(cols.min() + slack)
        bottom, right = math.ceil(rows.max() - slack), math.ceil(cols.max() - slack)
        return Window(top, left, max(bottom - top, 1), max(right - left, 1))

    def offset_in(self, other: Grid) -> tuple[int, int] | None:
        """Find the row and column of this grid's corner in `other`, if their pixels coincide."""
        if self.crs != other.crs:
            return None
        if self.transform == other.transform:
            return 0, 0
        corners = np.array([[0, self.height, 0], [0, 0, self.width]])
        x, y = self.xy(*corners)
        if self.period:  # where one counts from 0 to 360, pixels may coincide only in part
            (west, _, east, _), (left, _, right, _) = self.bounds, other.bounds
            if max(east - left, right - west) > self.period * (1 + 1e-9):
                return None
        shifts = np.array(other.unwrapped_rowcol(x, y)) - corners
        whole = np.round(shifts[:, :1])
        return (int(whole[0, 0]), int(whole[1, 0])) if abs(shifts - whole).max() < 1e-3 else None

    def footprint_in(self, other: Grid) -> Window:
        """Find the pixels of `other` that this grid covers."""
        boxes = np.array(self.footprints_in(other))
        if not len(boxes):
            return Window(0, 0, 0, 0)
        return Window.around(*np.r_[boxes[:, :2], boxes[:, :2] + boxes[:, 2:] - 1].T)

    def footprints_in(self, other: Grid) -> list[Window]:
        """Find the footprint as a window for each side, where a world map's edge divides it."""
        rows, cols = np.meshgrid(np.linspace(0, self.height, 21), np.linspace(0, self.width, 21))
        x, y = project(*self.xy(rows, cols), self.crs, other.crs)
        if other.period:
            x = wrapped(x, sum(other.bounds[::2]) / 2, other.period)
        if _is_smooth(x, y):
            parts = [(x, y)]
        else:
            frames = shapely.get_parts(frame_on(self.frame, self.crs, other.crs, other.bounds))
            parts = [tuple(shapely.get_coordinates(frame).T) for frame in frames]
        boxes = (other.box_around(x, y, 1e-6).clip(other.window) for x, y in parts)
        return [window for window in boxes if window.size]

    @cached_property
    def geodetic(self) -> Any:
        """The longitudes and latitudes behind the CRS, or None for a local one."""
        return pyproj.CRS.from_wkt(self.crs.to_wkt()).geodetic_crs

    def lonlat(self, rows: Array, cols: Array) -> tuple[Array, Array]:
        """Convert pixel positions to degrees on the CRS's own ellipsoid."""
        lon, lat = transformer(self.crs.to_wkt(), self.geodetic.to_wkt()).transform(
            *self.xy(rows, cols)
        )
        degrees = math.degrees(self.geodetic.axis_info[0].unit_conversion_factor)
        return lon * degrees, lat * degrees

    @cached_property
    def steps(self) -> Array:
        """Metres from one column, and from one row, to the next: shape (2, height).

        A projection's own distances count where they are true to 1%, as in UTM. Elsewhere, as in
        degrees or Web Mercator, they are measured on the ellipsoid down the middle of the grid.
        """
        t = self.transform
        nominal = np.array([[math.hypot(t.a, t.d)], [math.hypot(t.b, t.e)]])
        nominal = np.repeat(nominal * self.crs.units_factor[1], self.height, axis=1)
        if self.geodetic is None:
            return nominal
        rows = np.linspace(0.5, self.height - 0.5, min(self.height, 512))
        cols = np.full_like(rows, self.width / 2)
        geod = self.geodetic.get_geod()
        measured = [
            geod.inv(*self.lonlat(rows - r, cols - c), *self.lonlat(rows + r, cols + c))[2]
            for r, c in ((0, 0.5), (0.5, 0))
        ]
        true = np.array([np.interp(np.arange(self.height) + 0.5, rows, m) for m in measured])
        if not self.crs.is_geographic and np.allclose(true, nominal, rtol=0.01):
            return nominal
        return np.where(np.isfinite(true), true, nominal)

    @property
    def metres(self) -> float:
        """The side of a square with the area of the middle pixel."""
        return math.sqrt(self.steps[:, self.height // 2].prod())

    def describe(self) -> str:
        return describe_extent(self.bounds, self.crs)


def _is_smooth(x: Array, y: Array) -> bool:
    """Tell whether a projected lattice is neither torn nor much bent, and so gives the bounds."""
    points = np.array([x, y])
    return bool(np.isfinite(points).all()) and all(
        abs(np.diff(points, 2, axis)).max() <= abs(np.diff(points, 1, axis)).max() / 100
        for axis in (1, 2)
    )


def parse_crs(text: str) -> CRS:
    try:
        return CRS.from_user_input(text)
    except CRSError:
        raise LandweaveError(
            f"“{text}” is not a known coordinate system: give one such as EPSG:32633."
        ) from None


def crs_name(crs: CRS) -> str:
    authority = crs.to_authority(confidence_threshold=90)
    return ":".join(authority) if authority else "a custom CRS"


def describe_extent(bounds: Bounds, crs: CRS) -> str:
    west, south, east, north = (f"{value:.7g}" for value in bounds)
    return f"x {west} to {east}, y {south} to {north} in {crs_name(crs)}"
