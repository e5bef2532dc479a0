"""A job's input bands on one grid."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Array, Floats, Mask
from ..raster.aligned import Aligned
from ..raster.classmap import ClassMap
from ..raster.grid import Grid, Window
from ..raster.source import Raster
from ..scenes.view import unit_vectors
from .bands import Band, Entry
from .series import fill_series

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
    def __init__(
        self, grid: Grid, bands: Sequence[Entry], table: Sequence[tuple[str, ...]] = ()
    ) -> None:
        """`table` says how the images were read, for the report. Its first row is the header."""
        self.grid, self.entries, self.table = grid, list(bands), list(table)
        self.bands = [band for band, _, _ in bands]
        by_source = defaultdict(list)
        for band, source, number in bands:
            by_source[source].append((band, number))
        self._sources = [(Aligned(source, grid), wanted) for source, wanted in by_source.items()]
        self.scenes: dict[int, list[Band]] = defaultdict(list)
        """The bands that a gap takes together."""
        self.views: dict[int, list[Band]] = defaultdict(list)
        """The bands that were taken together."""
        for band in self.bands:
            self.scenes[band.scene].append(band)
            self.views[band.scene if band.view is None else band.view].append(band)

    def read(self, window: Window) -> Block:
        layers: dict[str, Floats] = {}
        for source, wanted in self._sources:
            labels = (band.label for band, _ in wanted)
            layers |= zip(labels, self._read_from(source, wanted, window), strict=True)
        gaps = {scene: _gaps(bands, layers) for scene, bands in self.scenes.items()}
        for bands in self.views.values():
            # Scraps at a swath's edge, or a temperature under a cloud, are no view of the ground.
            optical = [band.scene for band in bands if band.quantity == "reflectance"]
            scenes = {band.scene for band in bands}
            if optical and len(scenes) > 1:
                scraps = 2 * np.sum([gaps[scene] for scene in optical], axis=0) > len(optical)
                gaps |= {scene: gaps[scene] | scraps for scene in scenes}
        unmappable = np.ones(window.shape, bool)
        for scene, bands in self.scenes.items():
            if gaps[scene].any():
                for band in bands:
                    np.copyto(layers[band.label], np.nan, where=gaps[scene])
            if scene != ELEVATION.scene or len(self.scenes) == 1:
                unmappable &= gaps[scene]
        fill_series(self.bands, layers)
        rows = np.arange(window.row, window.row + window.height).clip(0, self.grid.height - 1)
        return Block(layers, self.grid.steps[:, rows], ~unmappable)

    def _read_from(self, source: Aligned, wanted: list[tuple[Band, int]], window: Window) -> Floats:
        first, numbers = wanted[0][0], [number for _, number in wanted]
        if first.quantity == "class" and isinstance(source.raster, Raster):
            codes, valid = ClassMap(source.raster).read_on(self.grid, window)  # a mean is no class
            return np.where(valid, codes, np.nan).astype(np.float32)[None]
        values = source.read(window, numbers)
        is_embedding = first.quantity == "embedding" and len(numbers) == first.of > 1
        if is_embedding and not self.grid.offset_in(source.raster.grid):
            return unit_vectors(values)
        return values


def _gaps(bands: Sequence[Band], layers: dict[str, Floats]) -> Mask:
    gaps = np.isnan(layers[bands[0].label])
    for band in bands[1:]:
        gaps |= np.isnan(layers[band.label])
    return gaps
