"""A job's input bands on one grid."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Array, Floats, Mask
from ..raster.aligned import Aligned
from ..raster.grid import Box, Grid
from ..raster.source import Raster
from .bands import Band

ELEVATION = Band("DEM", 1, 1, "elevation", scene=-1, label="elevation (DEM)")


@dataclass(frozen=True)
class Block:
    """Layers of one shape, by label."""

    layers: dict[str, Floats]
    steps: Array
    """For each row, the metres between columns and between rows."""
    mappable: Mask
    """Where at least one scene has all its bands."""

    def patches(self, rows: Array, cols: Array, reach: int) -> Block:
        """The squares around these pixels, one below another."""
        offsets = np.arange(-reach, reach + 1)
        down = (rows[:, None] + offsets).ravel()
        at = down[:, None] * self.mappable.shape[1] + cols.repeat(len(offsets))[:, None] + offsets
        layers = {label: values.take(at) for label, values in self.layers.items()}
        return Block(layers, self.steps[:, down], self.mappable.take(at))


class Stack:
    def __init__(self, grid: Grid, bands: Sequence[tuple[Band, Raster, int]]) -> None:
        """Each band comes with the raster and the band number that hold it."""
        self.grid = grid
        self.bands = [band for band, _, _ in bands]
        by_raster = defaultdict(list)
        for band, raster, number in bands:
            by_raster[raster].append((band.label, number))
        self._sources = [(Aligned(raster, grid), wanted) for raster, wanted in by_raster.items()]
        self.scenes: dict[int, list[Band]] = defaultdict(list)
        for band in self.bands:
            self.scenes[band.scene].append(band)

    @classmethod
    def of(
        cls, grid: Grid, bands: Sequence[Band], rasters: Sequence[Raster], dem: Raster | None = None
    ) -> Stack:
        """For all the bands of the rasters, in a row."""
        held = [(band, *place) for band, place in zip(bands, places(rasters), strict=True)]
        return cls(grid, [*held, (ELEVATION, dem, 1)] if dem else held)

    def read(self, box: Box) -> Block:
        layers: dict[str, Floats] = {}
        for source, wanted in self._sources:
            labels, numbers = zip(*wanted, strict=True)
            layers |= zip(labels, source.read(box, numbers), strict=True)
        unmappable = np.ones(box.shape, bool)
        for scene, bands in self.scenes.items():
            gaps = np.zeros(box.shape, bool)
            for band in bands:
                gaps |= np.isnan(layers[band.label])
            if gaps.any():
                for band in bands:
                    np.copyto(layers[band.label], np.nan, where=gaps)
            if scene != ELEVATION.scene or len(self.scenes) == 1:
                unmappable &= gaps
        rows = np.arange(box.row, box.row + box.height).clip(0, self.grid.height - 1)
        return Block(layers, self.grid.steps[:, rows], ~unmappable)


def places(rasters: Sequence[Raster]) -> list[tuple[Raster, int]]:
    """The raster and band number of all bands in a row."""
    return [(raster, number) for raster in rasters for number in raster.bands]
