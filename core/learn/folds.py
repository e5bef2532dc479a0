"""Folds in which a test sample lies as far from the training data as a map pixel does.

This follows kNNDM (Linnenbrink and others, 2024), with square blocks as the clusters.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ..arrays import Floats, Indices, Labels, Mask
from .crossval import ALL, Split, leave_out

if TYPE_CHECKING:
    from scipy.spatial import KDTree

FOLDS = 5
_QUANTILES = np.linspace(0.01, 0.99, 50)
_MOST = 5000  # places whose distances are measured


@dataclass(frozen=True)
class Folds:
    of: Indices
    """Each sample's fold."""
    scored: list[int]
    """The folds that take a turn as the test set."""
    units: Indices
    """What was dealt out whole: each sample's polygon, point or block."""
    block_metres: float = 0.0

    @property
    def count(self) -> int:
        return int(self.of.max()) + 1

    def splits(self, labels: Labels, scored: Mask | None = None) -> list[Split]:
        """Leave out each scored fold in turn. A class that is only in that fold is not tested."""
        testable = ~np.isin(labels, stranded_classes(self, labels))
        if scored is not None:
            testable &= scored
        splits = leave_out(self.of, self.scored if self.count > 1 else [ALL])
        return [split._replace(test=split.test[testable[split.test]]) for split in splits]


def random_split(count: int, seed: int) -> Folds:
    """Deal 30% of the pixels into fold 0. The other folds serve only as inner ones."""
    rank = np.random.default_rng(seed).permutation(count)
    folds = np.where(rank < 0.3 * count, 0, 1 + rank % (FOLDS - 1))
    return Folds(np.unique(folds, return_inverse=True)[1], [0], np.arange(count))


def spatial_folds(
    places: Floats, groups: Indices, labels: Labels, area: Floats, seed: int
) -> Folds:
    """Deal whole groups, or blocks of them, into folds.

    `places` are the samples and `area` the map's pixels, as rows of coordinates in metres.
    """
    rng = np.random.default_rng(seed)
    groups = np.unique(groups, return_inverse=True)[1]
    centres = np.c_[*(np.bincount(groups, axis) / np.bincount(groups) for axis in places.T)]
    probes = rng.permutation(len(places))[:_MOST]
    target = _tree(places).query(area[rng.permutation(len(area))[:_MOST]])[0]
    target = np.quantile(target, _QUANTILES)

    def mismatch(folds: Folds) -> float:
        tested = folds.of[probes]
        distances = [
            _tree(places[folds.of != fold]).query(places[probes[tested == fold]])[0]
            for fold in folds.scored
        ]
        gap = np.abs(np.quantile(np.concatenate(distances), _QUANTILES) - target).mean()
        # A class within one fold is never learnt when it is tested, unlike on the map.
        stranded = np.isin(labels, stranded_classes(folds, labels)).mean()
        return float(gap * (1 + 4 * stranded))

    best = group_folds(groups, labels, rng, 0)
    least, span = mismatch(best), np.ptp(centres, axis=0).max()
    for side in np.geomspace(target.mean() / 2 + 1e-9, span / 2 + 1e-9, 10):
        cells = ((centres - centres.min(axis=0)) // side).astype(np.int64)
        blocks = np.unique(cells[:, 0] * 2**31 + cells[:, 1], return_inverse=True)[1]
        if blocks.max() + 1 >= FOLDS:
            candidate = group_folds(blocks[groups], labels, rng, side)
            if (score := mismatch(candidate)) < 0.9 * least:  # larger blocks must clearly help
                best, least = candidate, score
    return best


def _tree(places: Floats) -> KDTree:
    """Build the kind that is quickest to build, as each is asked only once."""
    from scipy.spatial import KDTree  # slow to import, and only training needs it

    return KDTree(places, balanced_tree=False, compact_nodes=False)


def stranded_classes(folds: Folds, labels: Labels) -> Indices:
    """Find the classes whose samples all lie in one fold."""
    spread = np.bincount(np.unique(labels * FOLDS + folds.of) // FOLDS)
    return np.flatnonzero(spread == 1)


def group_folds(
    units: Indices, labels: Labels, rng: np.random.Generator, side: float = 0, count: int = FOLDS
) -> Folds:
    """Deal units round the folds, by their rarest class, so that each class is spread out."""
    pairs = np.unique(np.c_[units, labels], axis=0)
    rarity = np.argsort(np.argsort(np.bincount(pairs[:, 1]), kind="stable"))
    rarest = np.full(units.max() + 1, len(rarity))
    np.minimum.at(rarest, pairs[:, 0], rarity[pairs[:, 1]])
    folds = np.argsort(np.lexsort((rng.random(len(rarest)), rarest))) % count
    return Folds(folds[units], list(range(folds.max() + 1)), units, side)
