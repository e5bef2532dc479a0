"""Choose the features, the smoothing, the learner and its options, without the outer fold."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Indices, Labels, group_means, interleave_groups, is_significant
from ..feedback import Feedback
from .crossval import ALL, Split, cross_validate
from .folds import Folds
from .importance import permutation_importance
from .learners import Learner
from .table import FeatureTable

_QUICK = {"n_estimators": 40, "learning_rate": 0.15, "num_leaves": 15}
_MOST_POINTS = 4000
_INNER_FOLDS = 3
_FOUND = 0.4  # of a class's samples, from which on it is worth protecting
# From this many points, or polygons, for each class, the best inner score simply wins.
_POINTS, _POLYGONS = 10, 30


class FeatureChoice(NamedTuple):
    features: Indices
    """Positions in the table of all features."""
    radius: int = 0


def choose_features(
    table: FeatureTable,
    candidates: Sequence[Indices],
    radii: Sequence[int],
    folds: Folds,
    seed: int,
    threads: int,
    feedback: Feedback,
) -> dict[int, FeatureChoice]:
    """Choose for each outer fold among feature sets, from plain to rich, and smoothing radii.

    A quick model stands in for the learner. Trained without two folds, it serves as an inner
    model for both.
    """
    outer = [ALL, *folds.scored]
    if len(candidates) == len(radii) == 1 or folds.count < 3:
        return dict.fromkeys(outer, FeatureChoice(candidates[0], radii[-1]))
    used, learner = _inner_samples(table, seed), Learner("LightGBM", _QUICK, seed)
    pairs = [(fold, ALL) for fold in range(folds.count)]
    pairs += [p for p in combinations(range(folds.count), 2) if set(p) & set(folds.scored)]
    left_out = (np.isin(folds.of[used], pair) for pair in pairs)
    splits = [Split(n, used[~out], used[out]) for n, out in enumerate(left_out) if not out.all()]

    losses = []
    for features, step in zip(candidates, feedback.stages(len(candidates)), strict=True):
        found = _validate(table.only(features), learner, splits, radii, threads, step)
        losses.append(found.losses)
    first, second = np.array(pairs)[found.splits].T
    other_fold = np.where(folds.of[found.tested] == first, second, first)

    def choose(fold: int) -> FeatureChoice:
        own = other_fold == fold
        samples = table.samples.take(found.tested[own])
        candidate, radius = _best(np.array(losses)[..., own], samples.groups, samples.labels)
        return FeatureChoice(candidates[candidate], radii[radius])

    return {fold: choose(fold) for fold in outer}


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
        before, after = (_validate(table, one, self.splits, [self.radius]) for one in (plain, rich))
        gains = group_means(before.losses[0] - after.losses[0], table.samples.groups[after.tested])
        return rich if is_significant(gains, 2) else plain

    def tune(self, table: FeatureTable, learner: Learner, trials: int) -> Learner:
        """Search the options that the user left open, with Optuna. The defaults compete too."""
        import optuna

        ranges = {k: v for k, v in learner.spec.search.items() if k not in learner.options}

        def score(options: dict[str, float]) -> float:
            candidate = replace(learner, options={**learner.options, **options})
            return float(_validate(table, candidate, self.splits, [self.radius]).losses.mean())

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


class _Losses(NamedTuple):
    tested: Indices
    splits: Indices
    losses: Floats
    """Of shape (radii, tested samples)."""


def _validate(
    table: FeatureTable,
    learner: Learner,
    splits: Sequence[Split],
    radii: Sequence[int],
    threads: int = 1,
    feedback: Feedback | None = None,
) -> _Losses:
    """Measure a loss that is 1 for a wrong label and, for less noise, less for a near miss."""
    found = cross_validate(
        lambda split: table.fit(learner, split.train),
        lambda predictor, test: table.predict(predictor, test, radii),
        splits,
        threads,
        feedback,
    )
    sharp = found.predictions.astype(float) ** 4
    right = sharp[:, table.samples.labels[found.tested], np.arange(len(found.tested))]
    return _Losses(found.tested, found.folds, 1 - right / np.maximum(sharp.sum(axis=1), 1e-30))


def _inner_samples(table: FeatureTable, seed: int) -> Indices:
    """Take a bounded share of the scored samples, from as many groups as possible."""
    most = _MOST_POINTS * len(table.samples) // len(table.owners)
    return interleave_groups(table.samples.groups, np.flatnonzero(table.scored), seed)[:most]


def _best(losses: Floats, groups: Indices, labels: Labels) -> tuple[int, int]:
    """Choose from losses of shape (candidates, radii, samples). Each group counts once."""
    classes = np.unique(labels)
    # Smoothing can win on the whole and erase a class of small patches, such as ponds.
    found = np.stack([1 - losses[:, :, labels == label].mean(axis=2) for label in classes], axis=2)
    erases = ((found[:, :1] > _FOUND) & (found < found[:, :1] / 2)).any(axis=2)
    losses = np.apply_along_axis(group_means, 2, losses, groups)
    means = np.where(erases, np.inf, losses.mean(axis=2))
    enough = _POLYGONS if len(labels) > 2 * losses.shape[2] else _POINTS
    if losses.shape[2] >= enough * len(classes):
        return divmod(int(means.argmin()), means.shape[1])

    def clearly(better: tuple[int, int], than: tuple[int, int], least: float) -> bool:
        return is_significant(losses[than] - losses[better], 2, least)

    # Polygons are mostly drawn in pure places. There, speckle costs nothing, and rich features
    # score well by learning the places. So smoothing is the widest that is not clearly worse than
    # the best, and plain features give way only to a set that halves their errors.
    picks = []
    for features, top in enumerate(means.argmin(axis=1).tolist()):
        allowed = np.flatnonzero(~erases[features]).tolist()
        widest = max(r for r in allowed if not clearly((features, top), (features, r), 0.01))
        picks.append((features, widest))
    best = picks[0]
    for pick in picks[1:]:
        if clearly(pick, best, max(means[best] / 2, 0.01)):
            best = pick
    return best
