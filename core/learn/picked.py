"""Make up for the two ways in which hand-picked samples differ from the map's pixels.

They show a class only amid itself, so a model loses it wherever it is narrow. And they give each
class about as much room, so a model sees too much of the rare ones.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..arrays import Bytes, Floats, group_weights, interleave_groups
from .predictor import Predictor, TrainingSet, require, require_floats
from .stored import stored

FEWEST_PIXELS = 3  # of a polygon or cluster
_FEW_PLACES = 8  # for each class
_ROWS, _MOST_REPEATS = 3000, 6
_MIXED = 0.7  # the share of the rows that get a mixed neighbourhood
_LEAST_FACTOR = 0.5  # so that a rare class keeps the places where it is clear
_CLEAR, _OVERLAPPING = 0.05, 0.25  # shares of the samples that look like another class's
_FURTHER = 1.0  # how much further windows are mixed where the classes are clear
_COMPARED = 500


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
    fit: Callable[[TrainingSet], Predictor],
    training: TrainingSet,
    picked: float,
    foreign: Floats,
    image: Bytes,
) -> Predictor:
    """Train with both remedies, as far as the samples are `picked` by hand.

    `foreign` is the share of each feature's window that another class could fill, and `image`
    holds the bins of some of the map's pixels.

    Where a pixel's own values tell the classes apart, its surroundings can only mislead, and so
    can the classes' shares of the image. Then windows are mixed more, and shares count less.
    """
    overlap = float(np.interp(confusion(training, foreign), (_CLEAR, _OVERLAPPING), (0, 1)))
    share, reach = picked * (1 - (1 - _MIXED) * overlap), 1 + _FURTHER * (1 - overlap)
    predictor = fit(with_mixed_neighbourhoods(training, image, foreign, share, reach))
    if predictor.halo:
        return predictor
    factors = _prior_factors(predictor, training, image) ** np.float32(picked * overlap)
    return WithPriors(predictor, factors)


def with_mixed_neighbourhoods(
    training: TrainingSet, image: Bytes, foreign: Floats, share: float, reach: float = 1
) -> TrainingSet:
    """Move the window features of a share of the rows part of the way to those of `image` pixels.

    All classes are mixed alike, or those that are would claim every mixed place of the map.
    """
    random, count = np.random.default_rng(training.seed), len(training.labels)
    mixed = training.take(np.arange(count).repeat(min(-(-_ROWS // count), _MOST_REPEATS)))
    chosen = np.flatnonzero(random.random(len(mixed.labels)) < share)
    shape = -1, *[1] * (training.bins.ndim - 2)
    others = random.integers(image.shape[1], size=len(chosen)).reshape(shape)
    amounts = np.minimum(reach * random.random(len(chosen)), 1).reshape(shape)
    for feature in np.flatnonzero(foreign):
        own, other = mixed.bins[feature, chosen], image[feature, others]
        between = np.rint(own + foreign[feature] * amounts * (other.astype(int) - own))
        mixed.bins[feature, chosen] = np.where((own > 0) & (other > 0), between, own)
    return mixed


def picked_share(training: TrainingSet) -> float:
    """Find the share of the rows in polygons and clusters. Very few points count wholly too."""
    sizes = np.unique(training.groups, return_counts=True)[1]
    if len(sizes) < _FEW_PLACES * len(training.present):
        return 1.0
    return float(sizes[sizes >= FEWEST_PIXELS].sum() / sizes.sum())


def confusion(training: TrainingSet, foreign: Floats) -> float:
    """Find how often the likest pixel of another polygon or point is of another class.

    Windows are left out, and every class counts the same. One with a single polygon cannot tell.
    """
    order = interleave_groups(training.groups, np.arange(len(training.labels)), training.seed)
    some = training.take(order[:_COMPARED])
    bins = some.bins[foreign == foreign.min()]
    middles = bins.reshape(*bins.shape[:2], -1)[..., bins[0, 0].size // 2].T
    values = (middles - middles.mean(axis=0)) / np.maximum(middles.std(axis=0), 1)
    distances = (values**2).sum(axis=1) - 2 * values @ values.T
    is_other = some.groups[:, None] != some.groups
    can_tell = (is_other & (some.labels[:, None] == some.labels)).any(axis=1)
    is_wrong = some.labels[np.where(is_other, distances, np.inf).argmin(axis=1)] != some.labels
    weights = group_weights(some.groups)
    weights *= can_tell / np.bincount(some.labels, weights)[some.labels]
    return float(weights @ is_wrong / weights.sum()) if can_tell.any() else 0.0


def _prior_factors(predictor: Predictor, training: TrainingSet, image: Bytes) -> Floats:
    """Set each class's share of the image against its share of the samples.

    This is one bounded step of the method of Saerens and others (2002).
    """
    sharp = predictor.predict_proba(image).astype(float) ** 2
    found = (sharp / sharp.sum(axis=0)).mean(axis=1)
    taught = np.bincount(training.labels, training.weights, training.classes)
    ratios = found / np.where(taught > 0, taught, np.inf)
    return np.maximum(ratios / ratios.max(), _LEAST_FACTOR).astype(np.float32)
