"""Whether validation samples lie as far from the training samples as the map's pixels do."""

import numpy as np

from ..arrays import Floats
from ..raster.grid import Grid
from ..vector.samples import Samples
from .assessment import ScoredSamples
from .intervals import lower_bound
from .maps import Map

_PLACES = 20_000
_NEAREST = 0.1  # the share of the map that counts as near the training samples
_TOO_MANY = 0.2


def some_places(mapped: Map) -> tuple[Floats, Floats]:
    """Give x and y of evenly spaced places where a map has data."""
    grid = mapped.source.grid
    x, y = _lattice(grid)
    valid = mapped.at(x, y, grid.crs)[1]
    return x[valid], y[valid]


def _lattice(grid: Grid) -> tuple[Floats, Floats]:
    step = max(np.sqrt(grid.window.size / _PLACES), 1)
    down, across = (np.arange(min(step, side) / 2, side, step) for side in grid.window.shape)
    rows, cols = np.meshgrid(down.astype(int), across.astype(int))
    return grid.xy(rows.ravel() + 0.5, cols.ravel() + 0.5)


def nearness(scored: ScoredSamples, training: Samples, mapped: Map | None) -> str:
    """Give a warning if the samples lie much nearer to the training samples than the map does.

    A tenth of a random sample falls in the nearest tenth of the map. Clearly more than a fifth is
    too much.
    """
    from scipy.spatial import KDTree

    grid, samples, strata = scored.grid, scored.samples, scored.strata
    rows, cols = grid.rowcol(*(some_places(mapped) if mapped else _lattice(grid)))
    metres = grid.steps.mean(axis=1)
    tree = KDTree(np.c_[training.cols, training.rows] * metres)
    of_map = tree.query(np.c_[cols, rows] * metres)[0]
    of_map = of_map[of_map > 0]  # a sample on a training pixel has been left out too
    if not len(of_map):
        return ""
    of_samples = tree.query(np.c_[samples.cols, samples.rows] * metres)[0]
    weights = strata.weights[strata.of] if strata else np.ones(len(samples))
    near = np.average(of_samples < np.quantile(of_map, _NEAREST) * (1 - 1e-9), weights=weights)
    of_units = np.bincount(scored.units, weights)
    if lower_bound(near, of_units.sum() ** 2 / (of_units @ of_units)) <= _TOO_MANY:
        return ""
    return (
        f"{near:.0%} of the validation samples lie nearer to a training sample than nine tenths of "
        f"the map does (half of them within {np.median(of_samples):,.0f} m, and half of the map "
        f"within {np.median(of_map):,.0f} m). So they flatter the map, and no area is estimated."
    )
