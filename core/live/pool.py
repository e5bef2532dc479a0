"""Small patches from all over the images, which stand for the whole map."""

from collections import deque
from collections.abc import Collection

import numpy as np

from ..arrays import Floats, Indices, Labels, by_cell
from ..learn.bins import Bins
from ..learn.model import Model
from ..learn.sources import Tile, centres_of
from ..objects.smoothing import normalised
from ..raster.grid import TILE, Window
from ..starts.choosing import choose
from .images import Learning
from .sources import Served, Unbinned

_PATCHES, _SIDE = 400, 8
_HALO = 5  # enough for the smoothing to be nearly the map's
_PADDED = _SIDE + 2 * _HALO
_MOST_BYTES = 64 * 2**20
_RECENT = 5  # labels


class Pool:
    """The patches lie one below another, so that a model maps them as one window."""

    def __init__(self, learning: Learning) -> None:
        self.learning, level = learning, learning.level(1)
        rows, cols = _corners(learning)
        windows = (Window(row, col, _SIDE, _SIDE) for row, col in np.c_[rows, cols].tolist())
        parts = [Unbinned.read(level.source, own.pad(_HALO), level.wanted) for own in windows]
        values = {at: np.concatenate([part.values[at] for part in parts]) for at in level.wanted}
        self._patches = Unbinned(values, np.concatenate([part.valid for part in parts]))
        down, across = np.indices(self._patches.valid.shape)
        patch, down, across = down // _PADDED, down % _PADDED - _HALO, across - _HALO
        inside = (np.minimum(down, across) >= 0) & (np.maximum(down, across) < _SIDE)
        self._inner = inner = self._patches.valid & inside
        self._rows, self._cols = (rows[patch] + down)[inner], (cols[patch] + across)[inner]
        self._maps: deque[Labels] = deque(maxlen=_RECENT + 1)
        self._last: tuple[Model, Floats] | None = None

    def change(self, model: Model) -> float | None:
        """Measure the share of the map that has changed since a few models ago."""
        self._maps.append(model.legend.codes[self._probabilities(model).argmax(axis=0)])
        return float(np.mean(self._maps[0] != self._maps[-1])) if len(self._maps) > 2 else None

    def suggest(self, model: Model | None, rows: Indices, cols: Indices, count: int) -> Floats:
        """Choose the next places to label, given the pixels that were labelled or skipped."""
        source = self.learning.source
        free = np.flatnonzero(~np.isin(self._rows * 2**31 + self._cols, rows * 2**31 + cols))
        features = np.array([own[self._inner][free] for own in self._patches.values.values()])
        labelled = source.memo.at(rows, cols)[:-1] if len(rows) else features[:, :0]
        probabilities = self._probabilities(model)[:, free] if model else None
        chosen = free[choose(features, probabilities, labelled, count, len(rows))]
        return centres_of(source.grid, self._rows[chosen], self._cols[chosen])

    def _probabilities(self, model: Model) -> Floats:
        if not (self._last and self._last[0] is model):
            served = Served(self.learning.source, self._padded)
            sums, valid = model.support(served, Window(0, 0, *self._inner.shape))[:2]
            self._last = model, normalised(sums, valid)[:, self._inner]
        return self._last[1]

    def _padded(self, window: Window, bins: Bins, keep: Collection[int]) -> Tile:
        halo, tile = -window.row, self._patches.binned(slice(None), slice(None), bins, keep)
        values = {at: np.pad(own, halo) for at, own in tile.values.items()}
        return Tile(np.pad(tile.bins, ((0,), (halo,), (halo,))), np.pad(tile.valid, halo), values)


def _corners(learning: Learning) -> tuple[Indices, Indices]:
    """Choose distinct patches with data, in the order in which a file is quickest to read."""
    rows, cols = (at // _SIDE * _SIDE for at in learning.prepared.pixel_sample.some(20 * _PATCHES))
    most = min(_PATCHES, _MOST_BYTES // (4 * len(learning.source.names) * _PADDED**2))
    first = np.sort(np.unique(rows * 2**31 + cols, return_index=True)[1])[:most]
    first = first[np.concatenate(by_cell(rows[first], cols[first], TILE))]
    return rows[first], cols[first]
