"""What a learner sees of the maps and the factors."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from ...arrays import Array, Bytes, Floats, Indices, by_cell
from ...assess.warped import WarpedClassMap
from ...learn.bins import Bins
from ...learn.sources import Inputs, PointSource, RasterSource, Tile, pixels_of
from ...raster.aligned import Aligned
from ...raster.grid import Grid, Window
from ...raster.source import Raster
from .shares import HALO, Scale, fill_shares
from .shifts import Shift

_NEAR = 128


class Factor(Protocol):
    names: list[str]

    def read(self, window: Window) -> Floats:
        """A plane for each name."""


class RasterFactor:
    def __init__(self, raster: Raster, grid: Grid) -> None:
        self._aligned = Aligned(raster, grid)
        described = raster.dataset.descriptions
        bands = [f"{raster.name}, {described[band - 1] or f'band {band}'}" for band in raster.bands]
        self.names = bands if len(bands) > 1 else [raster.name]

    def read(self, window: Window) -> Floats:
        return self._aligned.read(window, self._aligned.raster.bands)


@dataclass(frozen=True)
class Shares:
    """One map's features: the shares of its first `labels` labels, at each scale."""

    number: int
    """Which of the job's maps it is."""
    placed: WarpedClassMap
    labels: int
    scales: Sequence[Scale]

    def __len__(self) -> int:
        return self.labels * len(self.scales)

    def shifted(self, shift: Shift) -> Shares:
        return replace(self, placed=replace(self.placed, shift=shift))

    def at(self, x: Array, y: Array) -> Bytes:
        bins = np.empty((len(self), len(x)), np.uint8)
        for chosen, patch in self.placed.at(x, y, HALO):
            fill_shares(patch, self.scales, part := np.empty((len(self), len(chosen)), np.uint8))
            bins[:, chosen] = part
        return bins


class MapFeatures(PointSource, RasterSource):
    """The class shares of each map, which are bins already, and then the factors."""

    def __init__(self, maps: Sequence[Shares], factors: Sequence[Factor]) -> None:
        self.maps, self.factors, self.grid = maps, factors, maps[0].placed.grid
        self.factor_names = [name for factor in factors for name in factor.names]
        self.names = [
            *(
                f"map {own.number + 1}, shift {own.placed.shift}, share {n}"
                for own in maps
                for n in range(len(own))
            ),
            *self.factor_names,
        ]
        self.bytes_per_pixel = 2 * len(self.names) + 50
        count, self._shares = maps[-1].number + 1, sum(map(len, maps))
        of_map = np.repeat([own.number for own in maps], [len(own) for own in maps])
        of_factor = np.arange(len(factors)).repeat([len(factor.names) for factor in factors])
        rasters = [
            count + n for n, factor in enumerate(factors) if isinstance(factor, RasterFactor)
        ]
        gaps = np.r_[of_map, count + of_factor] == np.c_[[*range(count), *rasters]]
        self.inputs = Inputs(gaps, count, np.r_[of_map, count + np.arange(len(of_factor))])

    def positions(self, maps: Sequence[int]) -> Indices:
        """Find the features of some of the maps, and of all factors."""
        of_map = np.arange(len(self.maps)).repeat([len(own) for own in self.maps])
        return np.r_[np.flatnonzero(np.isin(of_map, maps)), self._shares : len(self.names)]

    def fit_bins(self, values: Floats) -> Bins:
        return Bins.identity(self._shares).join(Bins.fit(values[self._shares :]))

    def describe(self, points: Floats) -> Floats:
        values = np.full((len(self.names), len(points)), np.nan, np.float32)
        shares = np.concatenate([own.at(points[:, 0], points[:, 1]) for own in self.maps])
        np.copyto(values[: self._shares], shares, where=shares > 0)
        rows, cols = pixels_of(self.grid, points)
        for chosen in by_cell(rows.clip(0), cols.clip(0), _NEAR) if self.factors else ():
            window = Window.around(rows[chosen], cols[chosen])
            planes = np.concatenate([factor.read(window) for factor in self.factors])
            values[self._shares :, chosen] = planes[
                :, rows[chosen] - window.row, cols[chosen] - window.col
            ]
        return values

    def window(self, window: Window, bins: Bins, keep: Collection[int] = ()) -> Tile:
        """Read a window, which is valid where at least one map has data."""
        flat, first = np.empty((len(self.names), window.size), np.uint8), 0
        valid = np.zeros(window.size, bool)
        for own in self.maps:
            fill_shares(own.placed.in_box(window, HALO), own.scales, flat[first : first + len(own)])
            valid |= flat[first] > 0
            first += len(own)
        planes = flat.reshape(len(flat), *window.shape)
        kept = {n: np.where(planes[n], planes[n], np.float32(np.nan)) for n in keep if n < first}
        factors = (plane for factor in self.factors for plane in factor.read(window))
        for position, values in enumerate(factors if valid.any() else (), first):
            bins.fill(position, values, planes[position])
            if position in keep:
                kept[position] = values
        return Tile(planes, valid.reshape(window.shape), kept)
