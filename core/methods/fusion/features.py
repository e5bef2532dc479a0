"""What a learner sees of the maps and the factors."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np

from ...arrays import Array, Bytes, Floats, Indices, by_cell
from ...assess.warped import NONE, LabelPatch, WarpedClassMap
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
    codes: Mapping[int, int] = field(default_factory=dict)
    """The bin of each code in the feature that tests their claims. The others have bin 1."""

    def __len__(self) -> int:
        return self.labels * len(self.scales)

    def shifted(self, shift: Shift) -> Shares:
        return replace(self, placed=replace(self.placed, shift=shift))

    @property
    def coded(self) -> WarpedClassMap:
        """The map with those bins as its labels."""
        return self.placed.labelled(self.codes, 1)

    def codes_in(self, patch: LabelPatch) -> Bytes:
        """Give those bins at the places of a patch, without projecting them again."""
        return patch._replace(labels=self.coded.read(patch.window)).nearest()

    def at(self, x: Array, y: Array) -> Bytes:
        bins = np.empty((len(self), len(x)), np.uint8)
        for chosen, patch in self.placed.at(x, y, HALO):
            fill_shares(patch, self.scales, part := np.empty((len(self), len(chosen)), np.uint8))
            bins[:, chosen] = part
        return bins


class MapFeatures(PointSource, RasterSource):
    """The class shares of each map, which are bins already; the factors; each map's own code."""

    def __init__(self, maps: Sequence[Shares], factors: Sequence[Factor]) -> None:
        self.maps, self.factors, self.grid = maps, factors, maps[0].placed.grid
        self.factor_names = [name for factor in factors for name in factor.names]
        self.coded = [own for own in maps if own.codes]
        self.names = [
            *(
                f"map {own.number + 1}, shift {own.placed.shift}, share {n}"
                for own in maps
                for n in range(len(own))
            ),
            *self.factor_names,
            *(f"map {own.number + 1}, shift {own.placed.shift}, code" for own in self.coded),
        ]
        self.bytes_per_pixel = 2 * len(self.names) + 50
        count, self._shares = maps[-1].number + 1, sum(map(len, maps))
        of_map = np.repeat([own.number for own in maps], [len(own) for own in maps])
        of_factor = np.arange(len(factors)).repeat([len(factor.names) for factor in factors])
        rasters = [
            count + n for n, factor in enumerate(factors) if isinstance(factor, RasterFactor)
        ]
        of_code = np.array([own.number for own in self.coded], int)
        gaps = np.r_[of_map, count + of_factor, of_code] == np.c_[[*range(count), *rasters]]
        self.inputs = Inputs(gaps, count, np.r_[of_map, count + np.arange(len(of_factor)), of_code])
        self._factors = slice(self._shares, self._shares + len(of_factor))

    def positions(self, maps: Sequence[int]) -> Indices:
        """Find the features of some of the maps, and of all factors."""
        of_map = np.arange(len(self.maps)).repeat([len(own) for own in self.maps])
        codes = np.add(self._factors.stop, maps if self.coded else []).astype(int)
        return np.r_[np.flatnonzero(np.isin(of_map, maps)), self._factors, codes]

    def fit_bins(self, values: Floats) -> Bins:
        bins = Bins.identity(self._shares).join(Bins.fit(values[self._factors]))
        return bins.join(Bins.identity(len(self.coded)))

    def describe(self, points: Floats) -> Floats:
        values = np.full((len(self.names), len(points)), np.nan, np.float32)
        shares = np.concatenate([own.at(points[:, 0], points[:, 1]) for own in self.maps])
        np.copyto(values[: self._shares], shares, where=shares > 0)
        rows, cols = pixels_of(self.grid, points)
        for chosen in by_cell(rows.clip(0), cols.clip(0), _NEAR) if self.factors else ():
            window = Window.around(rows[chosen], cols[chosen])
            planes = np.concatenate([factor.read(window) for factor in self.factors])
            values[self._factors, chosen] = planes[
                :, rows[chosen] - window.row, cols[chosen] - window.col
            ]
        for own, row in zip(self.coded, values[self._factors.stop :], strict=True):
            codes = own.coded.labels_at(points[:, 0], points[:, 1])
            np.copyto(row, codes, where=codes != NONE)
        return values

    def window(self, window: Window, bins: Bins, keep: Collection[int] = ()) -> Tile:
        """Read a window, which is valid where at least one map has data, as given too."""
        flat, first = np.empty((len(self.names), window.size), np.uint8), 0
        valid = np.zeros(window.size, bool)
        covered, moved = valid.copy(), []
        for n, own in enumerate(self.maps):
            patch = own.placed.in_box(window, HALO)
            fill_shares(patch, own.scales, flat[first : first + len(own)])
            has_data = flat[first] > 0
            if own.codes:
                codes = own.codes_in(patch)
                np.multiply(codes, has_data, out=flat[self._factors.stop + n])
            valid |= has_data
            if any(own.placed.shift):
                moved.append(own.shifted((0, 0)).placed)
            else:
                covered |= has_data
            first += len(own)
        for given in moved:  # a map that was moved must not reach beyond what was given
            if (valid & ~covered).any():
                covered |= given.labels(window).ravel() != NONE
        valid &= covered
        planes = flat.reshape(len(flat), *window.shape)
        kept = {
            n: np.where(planes[n], planes[n], np.float32(np.nan))
            for n in keep
            if not first <= n < self._factors.stop
        }
        factors = (plane for factor in self.factors for plane in factor.read(window))
        for position, values in enumerate(factors if valid.any() else (), first):
            bins.fill(position, values, planes[position])
            if position in keep:
                kept[position] = values
        return Tile(planes, valid.reshape(window.shape), kept)
