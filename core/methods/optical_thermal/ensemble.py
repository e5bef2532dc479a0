"""Level 1: train a classifier for each member of the strategy, on the coarse pixels."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Floats, interleave_groups, rank_within
from ...learn.ensemble import Ensemble, Member
from ...learn.learners import Learner
from ...learn.predictor import Metric, TrainingSet
from .members import Classifier, Strategy

# Coarse pixels: there are many classifiers, and an SVM's time grows with its samples.
_PER_CLASS = 300


@dataclass(frozen=True, kw_only=True)
class EnsembleLearner(Learner):
    """The first two features are a band of the optical image and one of the thermal."""

    strategy: Strategy
    others: Sequence[Classifier]
    """They are trained too, but have no vote."""
    names: Sequence[str]
    centres: Floats
    spatial_share: float | None
    """Of the distance between two pixels. If None, every feature weighs the same."""

    def fit(self, training: TrainingSet) -> Ensemble:
        training = _one_for_each_pixel(training)
        voters, stand_ins, rule = self.strategy
        fitted = (
            self._fit(own, training) for own in dict.fromkeys([*voters, *stand_ins, *self.others])
        )
        names = [own.name for own in voters], [own.name for own in stand_ins]
        return Ensemble(list(filter(None, fitted)), *names, rule, training.classes, self.spec.halo)

    def _fit(self, classifier: Classifier, training: TrainingSet) -> Member | None:
        """Train one member, unless its sensor covers samples of fewer than two classes."""
        required, halo = np.arange(2 if classifier.thermal else 1), self.spec.halo
        centres = training.bins[required, :, halo, halo] if halo else training.bins[required]
        usable = training.take(centres.all(axis=0))
        if len(usable.present) < min(2, len(training.present)):
            return None
        features = np.array([self.names.index(name) for name in classifier.features])
        weights, sizes = np.ones(len(features)), [len(classifier.spectral), len(classifier.spatial)]
        if self.spatial_share and classifier.spatial:
            shares = np.array([1 - self.spatial_share, self.spatial_share])
            weights = np.sqrt(shares * len(features) / sizes).repeat(sizes)
        metric = Metric(self.centres[features], weights)
        predictor = super().fit(replace(usable, bins=usable.bins[features], metric=metric))
        return Member(classifier.name, features, required, predictor)


def _one_for_each_pixel(training: TrainingSet) -> TrainingSet:
    """Keep each coarse pixel once, with its commonest class, and at most so many of a class."""
    rows = np.ascontiguousarray(training.bins.swapaxes(0, 1)).reshape(len(training.labels), -1)
    pixels = np.unique(rows.view(f"V{rows.shape[1]}").ravel(), return_inverse=True)[1]
    cells = pixels * training.classes + training.labels
    _, first, counts = np.unique(cells, return_index=True, return_counts=True)
    first = first[np.lexsort((-counts, pixels[first]))]
    chosen = interleave_groups(
        training.groups, first[rank_within(pixels[first]) == 0], training.seed
    )
    return training.take(chosen[rank_within(training.labels[chosen]) < _PER_CLASS])
