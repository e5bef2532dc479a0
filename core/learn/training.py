"""The one way from a table of features to a trained and cross-validated model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Indices
from ..errors import LandweaveError
from ..feedback import Feedback
from ..legends.legend import Legend
from ..raster.grid import Grid
from ..vector.samples import Samples
from .crossval import ALL, Split, cross_validate
from .fitting import ClassTotals, FitResult
from .folds import Folds, random_split, spatial_folds
from .learners import Learner
from .search import FeatureChoice, InnerCV
from .table import FeatureTable
from .validation import CVResult

MAX_SAMPLES = 200_000


@dataclass(frozen=True)
class Plan:
    """What to train, and what is left for inner folds to choose."""

    learner: Learner
    rivals: Sequence[Learner] = ()
    """They are scored on the same folds, and make no map."""
    challenger: Learner | None = None
    """It takes the learner's place if it is clearly better."""
    trials: int = 0
    top_features: int | None = None
    random_split: bool = False

    @property
    def seed(self) -> int:
        return self.learner.seed

    @property
    def halo(self) -> int:
        return max(learner.spec.halo for learner in (self.learner, *self.rivals))

    def folds(
        self, grid: Grid, samples: Samples, rows: Indices, cols: Indices, repeat: int = 0
    ) -> Folds:
        """Deal the samples into folds. `rows` and `cols` are some of the pixels to map."""
        seed = self.seed + repeat
        if self.random_split:
            return random_split(len(samples), seed)
        metres = grid.steps.mean(axis=1)
        places, area = np.c_[samples.cols, samples.rows] * metres, np.c_[cols, rows] * metres
        return spatial_folds(places, samples.groups, samples.labels, area, seed)


def train(
    table: FeatureTable,
    plan: Plan,
    folds: Folds,
    threads: int,
    feedback: Feedback,
    choices: Mapping[int, FeatureChoice] | None = None,
    totals: ClassTotals | None = None,
    *,
    final: bool = True,
) -> CVResult:
    """Train on all samples, and again without each fold, with every choice made again.

    `choices` are the features for each fold, found without it. By default all are used.
    Without a `final` fit, the result is only a score.
    """
    everything = FeatureChoice(np.arange(len(table.training.bins)))
    splits = folds.splits(table.samples.labels, table.scored)
    if final:
        splits.insert(0, Split(ALL, np.arange(len(table.samples)), np.arange(0)))

    def validate(own: Plan, step: Feedback) -> CVResult:
        def fit(split: Split) -> FitResult:
            choice = choices[split.fold] if choices else everything
            choice, learner = _search(table, own, folds, split.fold, choice)
            return FitResult.fit(table, choice, learner, split.train, totals)

        found = cross_validate(fit, lambda f, test: f.predict(table, test), splits, threads, step)
        probabilities = found.predictions.reshape(len(table.samples.legend), len(found.tested))
        return CVResult(table, folds, found.models, found.tested, probabilities, threads)

    plans = [plan, *(replace(plan, learner=rival, challenger=None) for rival in plan.rivals)]
    result, *rivals = map(validate, plans, feedback.stages(len(plans)))
    return replace(result, rivals=rivals)


def _search(
    table: FeatureTable, plan: Plan, folds: Folds, fold: int, choice: FeatureChoice
) -> tuple[FeatureChoice, Learner]:
    """Make the plan's open choices on the samples outside one fold."""
    learner, inner = plan.learner, InnerCV.without(fold, table, folds, choice.radius, plan.seed)
    if not inner.splits:
        return choice, learner
    if plan.top_features:
        top = inner.top_features(table.only(choice.features), plan.top_features, plan.seed)
        choice = choice._replace(features=choice.features[top])
    if plan.challenger:
        learner = inner.better(table.only(choice.features).without_gaps(), learner, plan.challenger)
    if plan.trials:
        learner = inner.tune(table.only(choice.features), learner, plan.trials)
    return choice, learner


def require_two_classes(samples: Samples, layer: str) -> Samples:
    """Give the samples a legend of only the classes that are left, which must be two or more."""
    legend = Legend(tuple(c for c in samples.legend if c.code in samples.codes))
    if len(legend) >= 2:
        return replace(samples, legend=legend)
    lost = "; ".join(f"{count} {reason}" for reason, count in samples.dropped.items())
    has = f"only one usable class, “{legend.names[0]}”" if legend else "no usable sample"
    raise LandweaveError(
        f"“{layer}” has {has}{f' (left out: {lost})' if lost else ''}: a map needs samples of at "
        "least two classes on the images."
    )


def thinned(samples: Samples, seed: int) -> Samples:
    surplus = np.random.default_rng(seed).permutation(len(samples)) >= MAX_SAMPLES
    return samples.drop(surplus, f"beyond the limit of {MAX_SAMPLES:,} pixels, at random")
