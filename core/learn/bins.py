"""Feature values as 64 bins, with bin 0 for a missing value.

Learners train on the bins, so their thresholds are exact.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, Bytes, Floats
from ..jit import kernel
from .kernel import BINS
from .stored import stored

CELLS = 4096
_EVEN_SHARE = 0.25  # of the bins are spread evenly, so that gaps between classes get edges too


@stored("bins")
@dataclass(frozen=True)
class Bins:
    """For each feature, a scale onto equal cells, and a table from cell to bin."""

    scales: Floats
    """Rows of (lowest value, cells per unit)."""
    tables: Bytes

    @classmethod
    def fit(cls, values: Floats) -> Bins:
        """From values of shape (features, samples). It never sees the labels."""
        fitted = [_fit(row) for row in values]
        scales = np.array([scale for scale, _ in fitted], np.float32).reshape(-1, 2)
        return cls(scales, np.array([table for _, table in fitted], np.uint8).reshape(-1, CELLS))

    @classmethod
    def identity(cls, features: int) -> Bins:
        """Make bins for features whose values are bins already."""
        table = np.minimum(np.arange(CELLS), BINS - 1).astype(np.uint8)
        return cls(np.ones((features, 2), np.float32), np.tile(table, (features, 1)))

    def join(self, other: Bins) -> Bins:
        return Bins(np.r_[self.scales, other.scales], np.r_[self.tables, other.tables])

    def centres(self) -> Floats:
        """Of shape (features, BINS): the middle of each bin, on a scale from 0 to 1."""
        ends = np.array([np.searchsorted(table, np.arange(BINS + 1)) for table in self.tables])
        return ((ends[:, :-1] + ends[:, 1:]) / (2 * CELLS)).astype(np.float32)

    def middles(self) -> Floats:
        """Of shape (features, BINS): the middle of each bin, in the feature's own unit."""
        low, per_unit = self.scales.T[..., None]
        return low + self.centres() * CELLS / np.where(per_unit, per_unit, np.inf)

    def take(self, features: Array) -> Bins:
        return Bins(self.scales[features], self.tables[features])

    def fill(self, feature: int, values: Floats, out: Bytes, halo: int = 0) -> None:
        """Bin one feature's image into `out`, which is smaller by `halo` on each side."""
        low, per_unit = self.scales[feature]
        _fill(values, low, per_unit, self.tables[feature], out, halo)

    def apply(self, values: Floats) -> Bytes:
        """Bin values of shape (features, pixels)."""
        out = np.empty(values.shape, np.uint8)
        for feature, row in enumerate(values):
            self.fill(feature, np.ascontiguousarray(row)[None], out[feature][None])
        return out


def _fit(values: Floats) -> tuple[tuple[float, float], Array]:
    known = np.sort(values[np.isfinite(values)]).astype(np.float64)
    if not len(known) or known[0] == known[-1]:
        return (0, 0), np.r_[0, np.ones(CELLS - 1)]
    # A few wild values must not squeeze all the others into one cell.
    lower, upper = np.quantile(known, [0.02, 0.98])
    reach = 4 * (upper - lower) or np.inf
    low = max(known[0], lower - reach)
    high = min(known[-1], upper + reach)
    per_unit = (CELLS - 2) / (high - low)
    cells = np.clip((known - low) * per_unit + 0.5, 0, CELLS - 2).astype(np.int64)
    used, counts = np.unique(cells, return_counts=True)
    middles = (np.cumsum(counts) - counts / 2) / len(known)
    every = np.arange(CELLS - 1)
    share = (1 - _EVEN_SHARE) * np.interp(every, used, middles) + _EVEN_SHARE * every / CELLS
    share = (share - share[0]) / (share[-1] - share[0])
    return (low, per_unit), np.r_[0, 1 + np.minimum(share * (BINS - 1), BINS - 2).astype(int)]


@kernel
def _fill(values: Floats, low: float, per_unit: float, table: Bytes, out: Bytes, halo: int) -> None:
    cells = np.empty(out.shape[1], np.int32)
    first, last = np.float32(1), np.float32(CELLS - 1)
    for row in range(out.shape[0]):
        source, target = values[row + halo, halo:], out[row]
        for col in range(len(cells)):
            cell = (source[col] - low) * per_unit + np.float32(1.5)
            cell = first if cell < first else cell
            cell = last if cell > last else cell
            cells[col] = np.int32(cell if cell == cell else np.float32(0))
        for col in range(len(cells)):
            target[col] = table[np.uint32(cells[col])]
