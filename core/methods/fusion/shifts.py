"""How far a map is out of register, as its agreement with the samples tells."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from ...arrays import Array, Bytes, is_significant
from ...assess.warped import NONE, WarpedClassMap
from ...jit import inlined, kernel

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
        patches, classes = self.patches[chosen], classes.astype(np.int64)
        rows, cols = self.rows[chosen] + _REACH, self.cols[chosen] + _REACH
        weights, fits = 1 / np.bincount(groups)[groups], {}
        usual = np.bincount(classes, weights) / weights.sum()

        def total(shift: Shift) -> float:
            chances = _chances(patches, rows + shift[0], cols + shift[1], classes, weights, usual)
            fits[shift] = np.bincount(groups, weights * np.log(chances))
            return float(fits[shift].sum())

        whole = range(-MAX_SHIFT, MAX_SHIFT + 1)
        down, across = max(product(whole, whole), key=total)
        best = max(product(down + np.arange(-1, 2) / 2, across + np.arange(-1, 2) / 2), key=total)
        clear = is_significant(fits[best] - fits[0, 0], _CLEARLY)
        return (float(best[0]), float(best[1])) if clear else (0, 0)


@kernel
def _chances(
    patches: Bytes, rows: Array, cols: Array, classes: Array, weights: Array, usual: Array
) -> Array:
    """Give the chance of each sample's class, if the map is read at these places in its patches."""
    count = len(classes)
    labels, shares = np.empty((count, 9), np.uint8), np.empty((count, 9))
    table, totals = np.zeros((len(usual), 256)), np.zeros(256)
    for sample in range(count):
        row, col = int(rows[sample]), int(cols[sample])
        down, across = _spline(rows[sample] - row), _spline(cols[sample] - col)
        for at in range(9):
            labels[sample, at] = patches[sample, row + at // 3 - 1, col + at % 3 - 1]
            shares[sample, at] = down[at // 3] * across[at % 3]
            table[classes[sample], labels[sample, at]] += shares[sample, at] * weights[sample]
            totals[labels[sample, at]] += shares[sample, at] * weights[sample]
    out = np.zeros(count)
    for sample in range(count):
        own = classes[sample]
        for at in range(9):  # each label has one sample's worth of doubt
            label = labels[sample, at]
            out[sample] += (
                shares[sample, at] * (table[own, label] + usual[own]) / (totals[label] + 1)
            )
    return out


@inlined
def _spline(part: float) -> tuple[float, float, float]:
    """Weigh three pixels. These weights blur alike at any position, so that none is favoured."""
    return (1 - part) ** 2 / 2, 0.5 + part * (1 - part), part**2 / 2
