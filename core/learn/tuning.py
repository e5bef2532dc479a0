"""The top features and the learner's options, found without the outer fold."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array, stands_out
from .folds import Folds
from .importance import importance
from .learners import Learner
from .selection import inner_samples, loss, quick_learner
from .table import Table

_INNER_FOLDS = 3


@dataclass(frozen=True)
class Inner:
    """The samples outside one outer fold, in folds of their own."""

    splits: list[tuple[Array, Array]]

    @classmethod
    def without(cls, outer: int | None, table: Table, folds: Folds, seed: int) -> Inner:
        used = inner_samples(table, seed)
        used = used[folds.of[used] != outer]
        of = np.unique(folds.of[used], return_inverse=True)[1] % _INNER_FOLDS
        return cls([(used[of != fold], used[of == fold]) for fold in np.unique(of) if of.any()])

    def top_features(self, table: Table, count: int, seed: int) -> Array:
        """Positions, in their own order."""
        falls = np.zeros(len(table.bins))
        for train, test in self.splits:
            falls += importance(table, table.fit(quick_learner(seed), train), test, seed)
        return np.sort(np.argsort(-falls, kind="stable")[:count])

    def better(self, table: Table, plain: Learner, rich: Learner) -> Learner:
        """The plain learner, unless the other is clearly better. A polygon counts once."""
        if not self.splits:
            return plain
        tested = np.concatenate([test for _, test in self.splits])
        groups = np.unique(table.samples.groups[tested], return_inverse=True)[1]
        gain = self._losses(table, plain, 0) - self._losses(table, rich, 0)
        gain = np.bincount(groups, gain) / np.bincount(groups)
        return rich if stands_out(gain, 2) else plain

    def tune(self, table: Table, learner: Learner, radius: int, trials: int) -> Learner:
        """Optuna's search, over the options that the user left open. The defaults compete too."""
        import optuna

        ranges = {k: v for k, v in learner.library.search.items() if k not in learner.options}
        if not (ranges and self.splits):
            return learner

        def score(candidate: Learner) -> float:
            return float(self._losses(table, candidate, radius).mean())

        def attempt(trial: optuna.Trial) -> float:
            for name, (low, high) in ranges.items():
                (trial.suggest_int if isinstance(low, int) else trial.suggest_float)(
                    name, low, high, log=True
                )
            return score(replace(learner, options={**learner.options, **trial.params}))

        optuna.logging.set_verbosity(optuna.logging.ERROR)
        study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=learner.seed))
        study.optimize(attempt, trials)
        if score(learner) <= study.best_value:
            return learner
        return replace(learner, options={**learner.options, **study.best_params})

    def _losses(self, table: Table, learner: Learner, radius: int) -> Array:
        return np.concatenate(
            [
                loss(
                    table.predict(table.fit(learner, train), test, [radius])[0],
                    table.samples.labels[test],
                )
                for train, test in self.splits
            ]
        )
