"""A class map seen from another grid, to a fraction of its own pixels."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Bytes, by_cell, looked_up
from ..legends.legend import Legend
from ..raster.classmap import ClassMap
from ..raster.grid import TILE, Grid, Window, project
from ..vector.polygonmap import PolygonMap
from .maps import Map

NONE = 255
"""The label of nodata."""
EDGE = 1e-6
"""A place on a pixel's edge belongs to the next pixel, however it was rounded."""


class LabelPatch(NamedTuple):
    """Labels around some places, and the places' fractional rows and columns in them."""

    labels: Bytes
    rows: Array
    cols: Array
    window: Window

    def nearest(self) -> Bytes:
        from .warped_kernels import nearest

        return nearest(self.labels, self.rows, self.cols)


@dataclass(frozen=True)
class WarpedClassMap:
    source: ClassMap | PolygonMap
    grid: Grid
    table: Mapping[int, int]
    """The label of each code."""
    other: int = NONE
    """That of the codes that the table lacks."""
    shift: tuple[float, float] = (0, 0)
    """How far down and to the right, in its own pixels, the map shows what is at a place."""

    @classmethod
    def of(cls, mapped: Map, grid: Grid, legend: Legend) -> WarpedClassMap:
        """With positions in `legend` as labels."""
        position = {category.code: at for at, category in enumerate(legend)}
        return cls(
            mapped.source, grid, {own: position[code] for own, code in mapped.code_of.items()}
        )

    @cached_property
    def own(self) -> Grid:
        """The pixels that it is read in: its own, unless it has none or they are far finer."""
        own = self.source.grid
        usable = isinstance(self.source, ClassMap) and own.metres > self.grid.metres / 3.1
        return own if usable else self.grid

    def labelled(self, table: Mapping[int, int], other: int = NONE) -> WarpedClassMap:
        return replace(self, table=table, other=other)

    def in_box(self, window: Window, halo: int) -> LabelPatch:
        """For the centres of the grid's pixels, row by row."""
        from ..raster.lattice import at_centres  # it needs numba

        rows, cols = at_centres(lambda r, c: self._positions(*self.grid.xy(r, c)), window, 0.01)
        return self._patch(rows.ravel(), cols.ravel(), halo)

    def at(self, x: Array, y: Array, halo: int) -> Iterator[tuple[Array, LabelPatch]]:
        """For places in the grid's CRS, in groups that lie close together."""
        from .warped_kernels import confine

        rows, cols = self._positions(x, y)
        confine(rows, self.own.height), confine(cols, self.own.width)
        for chosen in by_cell(rows.astype(int).clip(0), cols.astype(int).clip(0), TILE):
            yield chosen, self._patch(rows[chosen], cols[chosen], halo)

    def labels(self, window: Window) -> Bytes:
        if not any(self.shift) and (offset := self.grid.offset_in(self.own)):
            return self.read(window.shift(*offset))
        return self.in_box(window, 0).nearest().reshape(window.shape)

    def labels_at(self, x: Array, y: Array) -> Bytes:
        labels = np.empty(len(x), np.uint8)
        for chosen, patch in self.at(x, y, 0):
            labels[chosen] = patch.nearest()
        return labels

    def _positions(self, x: Array, y: Array) -> Array:
        rows, cols = self.own.rowcol(*project(x, y, self.grid.crs, self.own.crs))
        return np.array([rows + self.shift[0] + EDGE, cols + self.shift[1] + EDGE])

    def _patch(self, rows: Array, cols: Array, halo: int) -> LabelPatch:
        from .warped_kernels import confine

        ends = (
            np.array(confine(at, n))
            for at, n in zip((rows, cols), self.own.window.shape, strict=True)
        )
        window = Window.around(*ends).pad(halo)
        rows -= window.row
        cols -= window.col
        return LabelPatch(self.read(window), rows, cols, window)

    def read(self, window: Window) -> Bytes:
        """Give the labels in a window of the pixels that it is read in."""
        codes, valid = self.source.read_on(self.own, window)
        labels = looked_up(codes, self.table, self.other, np.uint8)
        labels |= valid.view(np.uint8) - np.uint8(1)  # NONE has every bit set
        if self.own is self.grid and (inside := window.clip(self.grid.window)) != window:
            kept = labels[inside.within(window)].copy()
            labels.fill(NONE)
            labels[inside.within(window)] = kept
        return labels
