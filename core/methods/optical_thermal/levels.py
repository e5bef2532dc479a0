"""From the coarse level to the fine one: which coarse pixels vote in which objects."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from affine import Affine
from scipy.sparse import csr_array

from ...arrays import Array, rank_within
from ...features.pixel_sample import PixelSample
from ...features.stack import Stack
from ...feedback import Feedback
from ...parallel import thread_map
from ...raster.classmap import ClassMap
from ...raster.grid import TILE, Grid, Window
from ...raster.region import covering
from .setup import TwoLevelSetup

_COARSEST = 8  # optical pixels: past this, small things would be lost between coarse ones
_MOST_VOTERS = 100_000


@dataclass(frozen=True)
class Levels:
    """Both sensors' layers on the coarse grid, and the optical image's objects on the fine one."""

    coarse: Stack
    fine: Stack
    pixels: PixelSample
    """Of the fine image."""
    segments: ClassMap
    setup: TwoLevelSetup
    thermal: str
    """The thermal image's name, for messages."""
    moved: str
    """How the thermal image was moved, in words, if it was."""


def coarse_grid(fine: Grid, thermal: Grid) -> Grid:
    """Over the fine grid: the thermal image's own pixels if they fit it, or else their size."""
    ratio = thermal.metres / fine.metres
    if ratio < 1.05:
        return fine
    lattice = thermal.transform
    if thermal.crs != fine.crs or not thermal.north_up or ratio > _COARSEST:
        lattice = fine.transform @ Affine.scale(min(ratio, _COARSEST))
    unit = Grid(fine.crs, lattice, 1, 1)
    return unit.crop(covering(unit, fine.bounds, fine.crs))


def coarse_pixels(fine: Grid, coarse: Grid, rows: Array, cols: Array) -> tuple[Array, Array]:
    """Both grids are north up in one CRS, so rows and columns convert each by themselves."""
    down = coarse.rowcol(*fine.xy(rows + 0.5, 0 * rows))[0]
    across = coarse.rowcol(*fine.xy(0 * cols, cols + 0.5))[1]
    rows, cols = down.astype(np.int64), across.astype(np.int64)
    return rows.clip(0, coarse.height - 1), cols.clip(0, coarse.width - 1)


@dataclass(frozen=True)
class SegmentOverlap:
    """The coarse pixels under some fine ones, and under the objects of those."""

    rows: Array
    cols: Array
    own: Array
    """The coarse pixel under each fine one."""
    objects: Array
    """The object of each fine pixel, as a row of the weights."""
    weights: csr_array
    """How many fine pixels of each object lie in each coarse one."""

    @classmethod
    def find(
        cls,
        segments: ClassMap,
        coarse: Grid,
        rows: Array,
        cols: Array,
        threads: int,
        feedback: Feedback,
    ) -> SegmentOverlap:
        """Where the objects are very many and large, a random part of each stands for it."""
        fine = segments.grid
        ids, objects = np.unique(segments.at(rows, cols)[0], return_inverse=True)
        most = max(_MOST_VOTERS // len(ids), 8)

        def overlaps(tile: Window) -> Array:
            numbers, valid = segments.read(tile)
            down, across = np.nonzero(
                valid & np.isin(numbers, ids, kind="table" if ids[-1] < 2**26 else None)
            )
            at = coarse_pixels(fine, coarse, down + tile.row, across + tile.col)
            pairs = (
                np.searchsorted(ids, numbers[down, across]) * coarse.window.size
                + at[0] * coarse.width
                + at[1]
            )
            return np.array(np.unique(pairs, return_counts=True))

        pairs, counts = np.concatenate(
            list(thread_map(overlaps, fine.window.split(TILE), threads, feedback)), axis=1
        )
        order = np.random.default_rng(0).permutation(len(pairs))
        order = order[rank_within(pairs[order] // coarse.window.size) < most]
        owners, cells = np.divmod(pairs[order], coarse.window.size)
        under = coarse_pixels(fine, coarse, rows, cols)
        cells, index = np.unique(
            np.r_[cells, under[0] * coarse.width + under[1]], return_inverse=True
        )
        weights = csr_array(
            (counts[order].astype(np.float32), (owners, index[: len(owners)])),
            (len(ids), len(cells)),
        )
        return cls(*np.divmod(cells, coarse.width), index[len(owners) :], objects, weights)
