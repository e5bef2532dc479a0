"""A raster whose values are class codes."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import NoReturn

import numpy as np
from rasterio.crs import CRS

from ..arrays import Array, Mask, by_cell
from ..errors import LandweaveError
from ..legends.fill import fill_codes
from ..legends.legend import MAX_CLASSES, MAX_CODE, Legend
from ..legends.stored import Stored, stored_legend
from ..legends.styles import Entry, Style, is_outdated, style_of
from .grid import TILE, Grid, Window, project
from .source import Raster
from .warping import warp

_MOST_PIXELS = 8_000_000


class ClassMap:
    def __init__(self, raster: Raster, band: int = 1) -> None:
        raster.check_band(band)
        self.raster, self.band = raster, band
        self.name, self.grid = raster.name, raster.grid
        self.fill: tuple[int, ...] = ()
        """Values that are no class, though the file does not declare them nodata."""

    @classmethod
    def of_land_cover(cls, raster: Raster, band: int = 1) -> ClassMap:
        """Open a map that may be another program's, with its fill values masked."""
        opened = cls(raster, band)
        if not opened.stored.is_ours:
            opened.fill = fill_codes(raster.dataset, band, opened.known, opened.stored)
        return opened

    @cached_property
    def stored(self) -> Stored:
        return stored_legend(self.raster.dataset, self.band)

    @cached_property
    def styled(self) -> Legend:
        """The classes of the layer's style, or of the .qml beside its file."""
        layer = self.raster.layer
        entries = tuple(Entry(str(code), name, colour) for code, name, colour in layer.classes)
        shown = Style(entries).legend()
        saved = (style_of(layer) or Style(())).legend()
        if self.stored.is_ours and is_outdated(layer) and shown.names in ([], saved.names):
            return Legend(())
        return shown or saved

    @cached_property
    def known(self) -> Legend:
        """The classes that the file names, and then its style. The pixels may hold others."""
        return self.stored.legend.in_style(self.styled)

    def legend(self, codes: Iterable[int]) -> Legend:
        """These codes, with their names and colours where the map has any."""
        names = {int(code): str(code) for code in codes}
        self.check_count(len(names))
        names |= {c.code: c.name for c in self.known if c.code in names}
        return Legend.named(names, {c.code: c.colour for c in self.known})

    def check_count(self, classes: int) -> None:
        if classes > MAX_CLASSES:
            self._refuse(f"more than {MAX_CLASSES} different values")

    def read(self, window: Window) -> tuple[Array, Mask]:
        """Read the codes, and where they are valid. Beyond the edge none is."""
        inside = window.clip(self.grid.window)
        if not inside.size:
            return np.zeros(window.shape, np.uint8), np.zeros(window.shape, bool)
        codes, valid = self._whole(*self.raster.read_stored(inside, self.band))
        if inside == window:
            return codes, valid
        padded = np.zeros(window.shape, codes.dtype), np.zeros(window.shape, bool)
        padded[0][inside.within(window)], padded[1][inside.within(window)] = codes, valid
        return padded

    def at(self, rows: Array, cols: Array) -> tuple[Array, Mask]:
        """Read the codes of single pixels."""
        codes, valid = np.zeros(len(rows), np.int64), np.zeros(len(rows), bool)
        for chosen in by_cell(rows, cols, TILE):
            window = Window.around(rows[chosen], cols[chosen])
            at = rows[chosen] - window.row, cols[chosen] - window.col
            codes[chosen], valid[chosen] = (array[at] for array in self.read(window))
        return codes, valid

    def at_places(self, x: Array, y: Array, crs: CRS) -> tuple[Array, Mask]:
        rows, cols = self.grid.rowcol(*project(x, y, crs, self.grid.crs))
        inside = self.grid.holds(rows, cols)
        codes, valid = np.zeros(len(x), np.int64), np.zeros(len(x), bool)
        codes[inside], valid[inside] = self.at(rows[inside].astype(int), cols[inside].astype(int))
        return codes, valid

    def read_on(self, grid: Grid, window: Window) -> tuple[Array, Mask]:
        """Read the code under each pixel's centre, on any grid."""
        if offset := grid.offset_in(self.grid):
            return self.read(window.shift(*offset))
        target = grid.crop(window)
        needed = target.footprint_in(self.grid).pad(1).clip(self.grid.window)
        if needed.size > _MOST_PIXELS:  # far finer than the grid
            rows, cols = np.indices(window.shape).reshape(2, -1) + 0.5
            codes, valid = self.at_places(*target.xy(rows, cols), grid.crs)
            return codes.reshape(window.shape), valid.reshape(window.shape)
        codes, valid = self.read(needed)
        source = self.grid.crop(needed)
        # Warp each pixel's number, which serves codes of any type and their mask at once.
        index = np.full(window.shape, -1, np.int32)
        warp(np.arange(needed.size, dtype=np.int32).reshape(needed.shape), source, index, target)
        return codes.take(index), valid.take(index) & (index >= 0)

    def shrunk(self, shape: tuple[int, int]) -> tuple[Array, Mask]:
        """Read the whole map in few pixels."""
        return self._whole(*self.raster.read_stored(self.grid.window, self.band, shape))

    def _whole(self, stored: Array, valid: Mask) -> tuple[Array, Mask]:
        if self.fill and not stored.min() > max(self.fill):
            for code in self.fill:
                valid = valid & (stored != code)
        if stored.dtype.kind != "f" and stored.dtype.itemsize <= 2:
            return stored, valid
        values = np.where(valid, stored, 0)
        codes = values.clip(max=MAX_CODE).astype(np.int32)
        if (wrong := codes != values).any():
            self._refuse(f"values such as {values[wrong][0]:g}")
        return codes, valid

    def _refuse(self, holds: str) -> NoReturn:
        raise LandweaveError(
            f"“{self.name}” holds {holds}, so it is no class map: choose a classified raster, or "
            "set its nodata value."
        )
