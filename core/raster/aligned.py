"""A raster seen through another grid."""

import math
from collections.abc import Sequence

import numpy as np
from rasterio.enums import Resampling

from ..arrays import Floats
from .grid import Grid, Window
from .source import Source
from .warping import warp

_MOST_VALUES = 8_000_000  # read at once for a warp


class Aligned:
    """Measurements on `grid`: as they are if the pixels coincide, else interpolated or averaged."""

    def __init__(self, raster: Source, grid: Grid) -> None:
        self.raster, self.grid = raster, grid
        self._offset = grid.offset_in(raster.grid)
        self._shrink = 1.0 if self._offset else grid.metres / raster.grid.metres

    def read(self, window: Window, bands: Sequence[int]) -> Floats:
        """Read values, with NaN for nodata and beyond the edge of the raster or of the grid."""
        inside = window.clip(self.grid.window)
        if self._offset and inside == window:
            return self.raster.read(window.shift(*self._offset), bands)
        out = np.full((len(bands), *window.shape), np.nan, np.float32)
        if self._offset:
            out[:, *inside.within(window)] = self.raster.read(inside.shift(*self._offset), bands)
            return out
        side = max(int(math.sqrt(_MOST_VALUES / len(bands)) / max(self._shrink, 1)), 1)
        for part in [inside] if max(inside.shape) <= side else inside.split(side):
            if part.size:
                out[:, *part.within(window)] = self._warp(self.grid.crop(part), bands)
        return out

    def _warp(self, target: Grid, bands: Sequence[int]) -> Floats:
        out = np.full((len(bands), target.height, target.width), np.nan, np.float32)
        for footprint in target.footprints_in(self.raster.grid):
            needed = footprint.pad(3).clip(self.raster.grid.window)
            values = self.raster.read(needed, bands)
            gaps = bool(np.isnan(values).any())  # without any, GDAL takes a much quicker path
            warp(
                values,
                self.raster.grid.crop(needed),
                out,
                target,
                src_nodata=np.nan if gaps else None,
                resampling=Resampling.average if self._shrink > 1.5 else Resampling.bilinear,
                XSCALE=1,  # else GDAL guesses the kernel's width from each window's shape
                YSCALE=1,
                UNIFIED_SRC_NODATA="NO",
            )
        return out
