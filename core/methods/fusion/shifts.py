"""How far a map is out of register, as its agreement with the samples tells."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from ...arrays import Array, Bytes, is_significant
from ...assess.warped import NONE, WarpedClassMap

MAX_SHIFT = 3
_REACH = MAX_SHIFT + 2
_CLEARLY = 3.0  # standard errors: the best of many shifts often gains two by chance

type Shift = tuple[float, float]


@dataclass(frozen=True)
class Surroundings:
    """A map's labels in a square around each sample, and where in the middle pixel that lies."""

    patches: Bytes
    rows: Array
    cols: Array

    @classmethod
    def read(cls, placed: WarpedClassMap, x: Array, y: Array) -> "Surroundings":
        near = np.arange(-_REACH, _REACH + 1)
        patches, within = np.empty((len(x), len(near), len(near)), np.uint8), np.empty((2, len(x)))
        for chosen, (labels, rows, cols, _) in placed.at(x, y, _REACH):
            down, across = (at.astype(int)[:, None] + near for at in (rows, cols))
            patches[chosen] = labels[down[:, :, None], across[:, None, :]]
            within[:, chosen] = rows % 1, cols % 1
        return cls(patches, *within)

    def shift(self, chosen: Array, classes: Array, groups: Array) -> Shift:
        """From some of the samples, in half pixels. No shift, unless one is clearly better."""
        chosen = chosen[self.patches[chosen, _REACH, _REACH] != NONE]
        if len(np.unique(groups[chosen])) < 10:
            return 0, 0
        classes, groups = classes[chosen], np.unique(groups[chosen], return_inverse=True)[1]
        weights, fits = 1 / np.bincount(groups)[groups], {}

        def total(shift: Shift) -> float:
            fits[shift] = np.bincount(groups, weights * self._fit(chosen, classes, weights, shift))
            return float(fits[shift].sum())

        whole = range(-MAX_SHIFT, MAX_SHIFT + 1)
        down, across = max(product(whole, whole), key=total)
        best = max(product(down + np.arange(-1, 2) / 2, across + np.arange(-1, 2) / 2), key=total)
        clear = is_significant(fits[best] - fits[0, 0], _CLEARLY)
        return (float(best[0]), float(best[1])) if clear else (0, 0)

    def _fit(self, chosen: Array, classes: Array, weights: Array, shift: Shift) -> Array:
        """The logarithm of the chance that the shifted map gives to each sample's class."""
        (rows, down), (cols, across) = (
            _spline(at[chosen] + _REACH + by)
            for at, by in zip((self.rows, self.cols), shift, strict=True)
        )
        labels = self.patches[chosen[:, None, None], rows[:, :, None], cols[:, None, :]]
        shares, count = down[:, :, None] * across[:, None, :], int(classes.max()) + 1
        cells = labels.astype(np.intp) * count + classes[:, None, None]
        sums = np.bincount(cells.ravel(), (shares * weights[:, None, None]).ravel(), 256 * count)
        table = sums.reshape(256, count)
        table += table.sum(axis=0) / table.sum()  # one sample's worth of doubt for each label
        chances = (table / table.sum(axis=1, keepdims=True)).take(cells)
        return np.log((chances * shares).sum(axis=(1, 2)))


def _spline(positions: Array) -> tuple[Array, Array]:
    """Three pixels and their weights. These blur alike at any position, so none is favoured."""
    part = positions % 1
    weights = np.c_[(1 - part) ** 2 / 2, 0.5 + part * (1 - part), part**2 / 2]
    return positions.astype(int)[:, None] + np.arange(-1, 2), weights
