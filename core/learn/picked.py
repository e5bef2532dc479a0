"""Make up for the two ways in which hand-picked samples differ from the map's pixels.

They show a class only amid itself, so a model loses it wherever it is narrow. And they give each
class about as much room, so a model sees too much of the rare ones.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..arrays import Bytes, Floats
from .predictor import Predictor, TrainingSet, require, require_floats
from .stored import stored

_FEWEST_PIXELS = 3  # of a polygon or cluster
_FEW_PLACES = 8  # for each class
_ROWS, _MOST_REPEATS = 3000, 6
_MIXED = 0.7  # the share of the rows that get a mixed neighbourhood
_LEAST_FACTOR = 0.5  # so that a rare class keeps the places where it is clear


@stored("priors")
@dataclass(frozen=True)
class WithPriors:
    predictor: Predictor
    factors: Floats
    """Of each class's probability."""

    @property
    def halo(self) -> int:
        return 0

    def check(self, features: int, classes: int) -> None:
        require_floats(self.factors, classes)
        require(self.factors.min() > 0 and self.predictor.halo == 0)
        self.predictor.check(features, classes)

    def predict_proba(self, bins: Bytes) -> Floats:
        shares = self.predictor.predict_proba(bins)
        shares *= self.factors[:, None]
        shares /= shares.sum(axis=0)
        return shares


def fit_picked(
    fit: Callable[[TrainingSet], Predictor], training: TrainingSet, foreign: Floats, image: Bytes
) -> Predictor:
    """Train with both remedies, as far as the samples look hand-picked.

    `foreign` is the share of each feature's window that another class could fill, and `image`
    holds the bins of some of the map's pixels.
    """
    picked = _picked_share(training)
    if not picked:
        return fit(training)
    predictor = fit(with_mixed_neighbourhoods(training, foreign, _MIXED * picked))
    if predictor.halo:
        return predictor
    return WithPriors(predictor, _prior_factors(predictor, training, image) ** np.float32(picked))


def with_mixed_neighbourhoods(training: TrainingSet, foreign: Floats, share: float) -> TrainingSet:
    """Move the window features of a share of the rows part of the way to those of other rows.

    All classes are mixed alike, or those that are would claim every mixed place of the map.
    """
    random, count = np.random.default_rng(training.seed), len(training.labels)
    mixed = training.take(np.arange(count).repeat(min(-(-_ROWS // count), _MOST_REPEATS)))
    chosen = np.flatnonzero(random.random(len(mixed.labels)) < share)
    others = random.integers(count, size=len(chosen))
    amounts = random.random(len(chosen)).reshape(-1, *[1] * (training.bins.ndim - 2))
    for feature in np.flatnonzero(foreign):
        own, other = mixed.bins[feature, chosen], training.bins[feature, others]
        between = np.rint(own + foreign[feature] * amounts * (other.astype(int) - own))
        mixed.bins[feature, chosen] = np.where((own > 0) & (other > 0), between, own)
    return mixed


def _picked_share(training: TrainingSet) -> float:
    """Find the share of the rows in polygons and clusters. Very few points count wholly too."""
    sizes = np.unique(training.groups, return_counts=True)[1]
    if len(sizes) < _FEW_PLACES * len(training.present):
        return 1.0
    return float(sizes[sizes >= _FEWEST_PIXELS].sum() / sizes.sum())


def _prior_factors(predictor: Predictor, training: TrainingSet, image: Bytes) -> Floats:
    """Set each class's share of the image against its share of the samples.

    This is one bounded step of the method of Saerens and others (2002).
    """
    sharp = predictor.predict_proba(image).astype(float) ** 2
    found = (sharp / sharp.sum(axis=0)).mean(axis=1)
    taught = np.bincount(training.labels, training.weights, training.classes)
    ratios = found / np.where(taught > 0, taught, np.inf)
    return np.maximum(ratios / ratios.max(), _LEAST_FACTOR).astype(np.float32)
