"""Make up mixed neighbourhoods for the pixels of pure polygons.

A polygon shows a class only amid itself. A model that learns that loses the class wherever it is
narrow, and knows the training places by their surroundings.
"""

import numpy as np

from ..arrays import Floats
from .predictor import TrainingSet

_FEWEST = 3  # pixels of a polygon or cluster. Scattered points have real neighbourhoods
_ROWS, _MOST_REPEATS = 3000, 6
_MIXED = 0.5  # the share of the rows


def with_mixed_neighbourhoods(training: TrainingSet, foreign: Floats) -> TrainingSet:
    """Move the window features of some rows part of the way to those of other rows.

    `foreign` is the share of each feature's window that could belong to another class.
    """
    _, group, sizes = np.unique(training.groups, return_inverse=True, return_counts=True)
    pure, features = sizes[group] >= _FEWEST, np.flatnonzero(foreign)
    if not pure.any() or not len(features):
        return training
    random, count = np.random.default_rng(training.seed), len(pure)
    rows = np.arange(count).repeat(min(-(-_ROWS // count), _MOST_REPEATS))
    mixed = training.take(rows)
    chosen = np.flatnonzero(pure[rows] & (random.random(len(rows)) < _MIXED))
    others = random.integers(count, size=len(chosen))
    amounts = random.random(len(chosen)).reshape(-1, *[1] * (training.bins.ndim - 2))
    for feature in features:
        own, other = mixed.bins[feature, chosen], training.bins[feature, others]
        between = np.rint(own + foreign[feature] * amounts * (other.astype(int) - own))
        mixed.bins[feature, chosen] = np.where((own > 0) & (other > 0), between, own)
    return mixed
