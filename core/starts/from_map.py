"""Draw training pixels from an existing map, and find those that it plainly has wrong."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..arrays import Array, Bytes, Floats, Indices, Labels, Mask, rank_within
from ..assess.warped import NONE, WarpedClassMap
from ..features.stack import Stack
from ..feedback import Feedback
from ..learn.bins import Bins
from ..learn.crossval import Split, cross_validate, leave_out
from ..learn.folds import group_folds
from ..learn.learners import Learner
from ..learn.predictor import Predictor, TrainingSet
from ..parallel import thread_map
from ..raster.grid import Window
from ..raster.region import Region
from ..work.tiles import plan

_WIDEST_EDGE = 32  # pixels
_BLOCKS = 8  # along each side of the area
_JUDGE = {"n_estimators": 50, "min_samples_leaf": 10}
_PLAUSIBLE = 0.5  # of the probability of the likeliest class
_TYPICAL = 5  # times the share that the class has of the map
_FEWEST = 5  # pixels that a class keeps, however it looks


@dataclass(frozen=True)
class Candidates:
    """Pixels of each class, in random order, but with those on an edge last."""

    rows: Indices
    cols: Indices
    labels: Labels
    on_edge: Mask
    weights: Floats
    """How many of the images' pixels each stands for."""

    @classmethod
    def draw(
        cls,
        placed: WarpedClassMap,
        stack: Stack,
        region: Region,
        counts: Array,
        seed: int,
        threads: int,
        feedback: Feedback,
    ) -> Self:
        """Draw up to `counts` pixels inside each class, and half as many on its edges.

        An edge reaches half of one of the map's pixels, and at least one of the images'.
        """
        edge = int(np.clip(round(placed.own.metres / stack.grid.metres / 2), 1, _WIDEST_EDGE))
        side, threads = plan(8 * len(stack.bands) + 60, threads)
        quotas = np.c_[counts, counts // 2].ravel()  # a stratum is a class's inside or its edge
        # A key above that of a full stratum's last pixel cannot win, so it need not be sorted.
        limits = np.ones(len(quotas))

        def read(tile: Window) -> tuple[Array, Array]:
            """Give rows of (key, stratum, row, column), and the size of each stratum."""
            wide = tile.pad(edge)
            around = placed.labels(wide)
            labels = around[tile.within(wide)]
            usable = region.inside(tile) & (labels != NONE)
            if usable.any():
                usable &= stack.read(tile).mappable
            strata = 2 * labels[usable].astype(np.intp) + is_mixed(around, edge)[usable]
            keys = np.random.default_rng([seed, tile.row, tile.col]).random(len(strata))
            low = keys <= limits[strata]
            rows, cols = np.divmod(np.flatnonzero(usable)[low], tile.width)
            table = np.c_[keys[low], strata[low], rows + tile.row, cols + tile.col]
            return table, np.bincount(strata, minlength=len(quotas))

        table, sizes = np.empty((0, 4)), np.zeros(len(quotas), np.int64)
        for found, counted in thread_map(read, region.tiles(side), threads, feedback):
            table, sizes = np.r_[table, found], sizes + counted
            table = table[np.argsort(table[:, 0], kind="stable")]
            strata = table[:, 1].astype(np.int16)  # which NumPy sorts by counting
            spare = quotas[strata] - 1 - rank_within(strata)
            limits[strata[spare == 0]] = table[spare == 0, 0]
            table = table[spare >= 0]
        table = table[np.argsort(table[:, 1] % 2, kind="stable")]
        strata, rows, cols = table[:, 1:].astype(np.int64).T
        weights = sizes[strata] / np.bincount(strata)[strata]
        return cls(rows, cols, strata // 2, strata % 2 == 1, weights)

    def plausible(self, values: Floats, seed: int, threads: int, feedback: Feedback) -> Mask:
        """Mark those that look like their class, by `values` of shape (features, candidates).

        A rare class is seldom the likeliest, so it is enough if it is far likelier than elsewhere.
        """
        probabilities = self._probabilities(values, seed, threads, feedback)
        own = probabilities[self.labels, np.arange(len(self.labels))]
        shares = np.bincount(self.labels, self.weights)[self.labels] / self.weights.sum()
        likeness = own / np.minimum(_PLAUSIBLE * probabilities.max(axis=0), _TYPICAL * shares)
        order = np.argsort(-likeness, kind="stable")
        likeness[order[rank_within(self.labels[order]) < _FEWEST]] = 1
        return likeness >= 1

    def _probabilities(self, values: Floats, seed: int, threads: int, feedback: Feedback) -> Floats:
        """Predict each block of ground from the others: a wrong patch must not vouch for itself."""
        down, across = (
            (at - at.min()) * _BLOCKS // (np.ptp(at) + 1) for at in (self.rows, self.cols)
        )
        blocks = np.unique(down * _BLOCKS + across, return_inverse=True)[1]
        rng = np.random.default_rng(seed)
        folds = group_folds(blocks, self.labels, rng)
        bins, classes = Bins.fit(values).apply(values), int(self.labels.max()) + 1
        everything = TrainingSet(bins, self.labels, blocks, classes, seed)

        def fit(split: Split) -> Predictor:
            return Learner("Random forest", _JUDGE, seed).fit(everything.take(split.train))

        def predict(predictor: Predictor, test: Indices) -> Floats:
            return predictor.predict_proba(np.ascontiguousarray(bins[:, test]))

        found = cross_validate(fit, predict, leave_out(folds.of), threads, feedback)
        # Rare classes were drawn more often than the map has them.
        priors = np.bincount(self.labels, self.weights) / np.bincount(self.labels).clip(1)
        probabilities = found.predictions[:, np.argsort(found.tested)] * priors[:, None]
        return probabilities / probabilities.sum(axis=0)


def is_mixed(labels: Bytes, radius: int) -> Mask:
    """Mark the pixels with another label within `radius`, leaving out a border of that width."""
    low = high = labels
    for _ in range(2 * radius):
        low, high = np.minimum(low[1:], low[:-1]), np.maximum(high[1:], high[:-1])
        low, high = np.minimum(low[:, 1:], low[:, :-1]), np.maximum(high[:, 1:], high[:, :-1])
    return low != high
