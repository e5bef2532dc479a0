"""Choose the features, the learner and its options, without the outer fold."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Indices, group_means, interleave_groups, is_significant
from .crossval import Split, cross_validate
from .folds import Folds
from .importance import permutation_importance
from .learners import Learner
from .table import FeatureTable

_QUICK = {"n_estimators": 40, "learning_rate": 0.15, "num_leaves": 15}
_MOST_POINTS = 4000
_INNER_FOLDS = 3


class FeatureChoice(NamedTuple):
    features: Indices
    """Positions in the table of all features."""
    radius: int = 0


@dataclass(frozen=True)
class InnerCV:
    """The samples outside one outer fold, in folds of their own."""

    splits: list[Split]
    radius: int

    @classmethod
    def without(
        cls, outer: int, table: FeatureTable, folds: Folds, radius: int, seed: int
    ) -> InnerCV:
        used = _inner_samples(table, seed)
        used = used[folds.of[used] != outer]
        of = np.unique(folds.of[used], return_inverse=True)[1] % _INNER_FOLDS
        inner = np.unique(of).tolist() if of.any() else []
        return cls([Split(fold, used[of != fold], used[of == fold]) for fold in inner], radius)

    def top_features(self, table: FeatureTable, count: int, seed: int) -> Indices:
        """Find the positions of the most important features, in their own order."""
        learner = Learner("LightGBM", _QUICK, seed)
        falls = cross_validate(
            lambda split: table.fit(learner, split.train),
            lambda predictor, test: permutation_importance(table, predictor, test, seed)[:, None],
            self.splits,
        )
        return np.sort(np.argsort(-falls.predictions.sum(axis=1), kind="stable")[:count])

    def better(self, table: FeatureTable, plain: Learner, rich: Learner) -> Learner:
        """Keep the plain learner, unless the other is clearly better. A group counts once."""
        (tested, before), (_, after) = (_losses(table, one, self) for one in (plain, rich))
        gains = group_means(before - after, table.samples.groups[tested])
        return rich if is_significant(gains, 2) else plain

    def tune(self, table: FeatureTable, learner: Learner, trials: int) -> Learner:
        """Search the options that the user left open, with Optuna. The defaults compete too."""
        import optuna

        ranges = {k: v for k, v in learner.spec.search.items() if k not in learner.options}

        def score(options: dict[str, float]) -> float:
            candidate = replace(learner, options={**learner.options, **options})
            return float(_losses(table, candidate, self)[1].mean())

        def attempt(trial: optuna.Trial) -> float:
            for name, (low, high) in ranges.items():
                suggest = trial.suggest_int if isinstance(low, int) else trial.suggest_float
                suggest(name, low, high, log=True)
            return score(trial.params)

        if not ranges:
            return learner
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=learner.seed))
        study.optimize(attempt, trials)
        if score({}) <= study.best_value:
            return learner
        return replace(learner, options={**learner.options, **study.best_params})


def _losses(table: FeatureTable, learner: Learner, inner: InnerCV) -> tuple[Indices, Floats]:
    """Give the tested samples a loss: 1 for a wrong label and, for less noise, less if near."""
    found = cross_validate(
        lambda split: table.fit(learner, split.train),
        lambda predictor, test: table.predict(predictor, test, [inner.radius])[0],
        inner.splits,
    )
    sharp = found.predictions.astype(float) ** 4
    right = sharp[table.samples.labels[found.tested], np.arange(len(found.tested))]
    return found.tested, 1 - right / np.maximum(sharp.sum(axis=0), 1e-30)


def _inner_samples(table: FeatureTable, seed: int) -> Indices:
    """Take a bounded share of the scored samples, from as many groups as possible."""
    most = _MOST_POINTS * len(table.samples) // len(table.owners)
    return interleave_groups(table.samples.groups, np.flatnonzero(table.scored), seed)[:most]
