"""What a learner sees of the maps and the factors."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from ..arrays import Array, Bytes, Floats, Mask, by_cell
from ..feedback import Feedback
from ..learn.bins import Bins
from ..parallel import each
from ..raster.aligned import Aligned
from ..raster.grid import Box, Grid
from ..raster.source import Raster
from .placed import Placed
from .shares import HALO, Scale, fill_shares
from .shifts import Shift

_NEAR = 128


class Factor(Protocol):
    names: list[str]

    def read(self, box: Box) -> Floats:
        """A plane for each name."""


class RasterFactor:
    def __init__(self, raster: Raster, grid: Grid) -> None:
        self._aligned = Aligned(raster, grid)
        described = raster.dataset.descriptions
        bands = [f"{raster.name}, {described[band - 1] or f'band {band}'}" for band in raster.bands]
        self.names = bands if len(bands) > 1 else [raster.name]

    def read(self, box: Box) -> Floats:
        return self._aligned.read(box, self._aligned.raster.bands)


def factor_values(
    factor: Factor, rows: Array, cols: Array, threads: int, feedback: Feedback
) -> Floats:
    """At single pixels, of shape (names, pixels)."""
    groups = by_cell(rows, cols, _NEAR)
    values = np.empty((len(factor.names), len(rows)), np.float32)

    def read(chosen: Array) -> Floats:
        box = Box.around(rows[chosen], cols[chosen])
        return factor.read(box)[:, rows[chosen] - box.row, cols[chosen] - box.col]

    values[:, np.concatenate(groups)] = np.concatenate(
        list(each(read, groups, threads, feedback)), axis=1
    )
    return values


@dataclass(frozen=True)
class Shares:
    """One map's features: the shares of its first `labels` labels, at each scale."""

    placed: Placed
    labels: int
    scales: Sequence[Scale]

    def __len__(self) -> int:
        return self.labels * len(self.scales)

    def shifted(self, shift: Shift) -> Shares:
        return replace(self, placed=replace(self.placed, shift=shift))

    def at(self, x: Array, y: Array) -> Bytes:
        bins = np.empty((len(self), len(x)), np.uint8)
        for chosen, window in self.placed.at(x, y, HALO):
            fill_shares(window, self.scales, part := np.empty((len(self), len(chosen)), np.uint8))
            bins[:, chosen] = part
        return bins


@dataclass(frozen=True)
class Inputs:
    maps: Sequence[Shares]
    factors: Sequence[tuple[Factor, Bins]]

    def __len__(self) -> int:
        return sum(map(len, self.maps)) + sum(len(factor.names) for factor, _ in self.factors)

    def read(self, box: Box) -> tuple[Bytes, Mask]:
        """Bins of shape (features, rows, columns), and where at least one map has data."""
        bins, first = np.empty((len(self), box.size), np.uint8), 0
        valid = np.zeros(box.size, bool)
        for shares in self.maps:
            fill_shares(
                shares.placed.in_box(box, HALO), shares.scales, bins[first : first + len(shares)]
            )
            valid |= bins[first] > 0
            first += len(shares)
        planes = bins.reshape(len(bins), *box.shape)
        for factor, own in self.factors if valid.any() else ():
            for band, values in enumerate(factor.read(box)):
                own.fill(band, values, planes[first + band])
            first += len(factor.names)
        return planes, valid.reshape(box.shape)
