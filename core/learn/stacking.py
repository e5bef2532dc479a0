"""Stacking: one learner on the probabilities of others."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from ..arrays import Bytes, Floats
from .crossval import ALL, cross_validate, leave_out
from .folds import group_folds
from .forests import Options, fit_xgboost
from .kernel import BINS
from .learners import Learner
from .predictor import Predictor, TrainingSet, require
from .stored import stored
from .trees import Trees

_FOLDS = 3


@stored("stacked")
@dataclass(frozen=True)
class Stacked:
    members: Sequence[Predictor]
    top: Predictor
    halo: ClassVar[int] = 0

    def check(self, features: int, classes: int) -> None:
        require(self.members and all(isinstance(part, Trees) for part in (*self.members, self.top)))
        for member in self.members:
            member.check(features, classes)
        self.top.check(classes * len(self.members), classes)

    def predict_proba(self, bins: Bytes) -> Floats:
        return self.top.predict_proba(_opinions(self.members, bins))


def fit_stacking(training: TrainingSet, options: Options) -> Stacked:
    """Train XGBoost on what a forest and LightGBM say of groups that they have not seen."""
    learners = [Learner(name, seed=training.seed) for name in ("Random forest", "LightGBM")]
    groups = np.unique(training.groups, return_inverse=True)[1]
    folds = group_folds(groups, training.labels, np.random.default_rng(training.seed), count=_FOLDS)
    found = cross_validate(
        lambda split: [learner.fit(training.take(split.train)) for learner in learners],
        lambda members, test: _opinions(members, training.bins[:, test]).astype(np.float32),
        [*leave_out(folds.of, [ALL]), *folds.splits(training.labels)],
    )
    opinions = _opinions(found.models[ALL], training.bins)
    opinions[:, found.tested] = found.predictions
    return Stacked(found.models[ALL], fit_xgboost(replace(training, bins=opinions), options))


def _opinions(members: Sequence[Predictor], bins: Bytes) -> Bytes:
    """Probabilities as bins, in equal steps."""
    return np.concatenate(
        [(m.predict_proba(bins) * (BINS - 2) + 1.5).astype(np.uint8) for m in members]
    )
