"""From features and samples to a model, with an honest score."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import shapely

from ..arrays import Array
from ..errors import LandweaveError
from ..features.recipe import Features
from ..features.stack import Stack
from ..features.survey import Survey
from ..feedback import Feedback
from ..legends.legend import Legend
from ..vector.samples import Samples
from ..vector.zones import Zones
from .applicability import Applicability
from .bins import Bins
from .calibration import Calibration
from .drift import profile
from .fitting import Choice, Fitted, Totals
from .folds import Folds, random_split, spatial_folds
from .learners import Learner
from .model import Model
from .regions import Regions
from .selection import choose
from .table import Table
from .tuning import Inner
from .validation import HeldOut, cross_validate

MAX_SAMPLES = 200_000
_MAP_PIXELS = 4000  # on which class offsets are fitted


@dataclass(frozen=True)
class Plan:
    """What to train, and what is left for validation to choose."""

    learner: Learner
    candidates: Sequence[Features]
    """From plain to rich. The last holds all the others."""
    radii: list[int]
    random_split: bool = False
    trials: int = 0
    top: int | None = None
    rivals: Sequence[Learner] = ()
    regions: Zones | None = None
    totals: Callable[[Samples], tuple[Array | None, Array]] | None = None
    """For class offsets: given shares or None, and each sample's weight."""


@dataclass(frozen=True)
class Trained:
    model: Model
    table: Table
    folds: Folds
    held_out: HeldOut
    fitted: Fitted
    candidate: int
    rivals: dict[str, HeldOut] = field(default_factory=dict)

    @property
    def samples(self) -> Samples:
        return self.table.samples

    @property
    def importance(self) -> Array:
        """Of the model's features."""
        return np.nan_to_num(self.held_out.importance[self.fitted.choice.features])


def require_two_classes(samples: Samples, layer: str) -> Samples:
    """The samples, with a legend of only the classes that are left."""
    legend = Legend(tuple(c for c in samples.legend if c.code in samples.codes))
    if len(legend) >= 2:
        return replace(samples, legend=legend)
    lost = "; ".join(f"{count} {reason}" for reason, count in samples.dropped.items())
    has = f"only one usable class, “{legend.names[0]}”" if legend else "no usable sample"
    raise LandweaveError(
        f"“{layer}” has {has}{f' (left out: {lost})' if lost else ''}: a map needs samples of at "
        "least two classes on the images."
    )


def train_model(
    stack: Stack,
    survey: Survey,
    samples: Samples,
    layer: str,
    plan: Plan,
    threads: int,
    feedback: Feedback,
) -> Trained:
    seed, everything, learners = (
        plan.learner.seed,
        plan.candidates[-1],
        [plan.learner, *plan.rivals],
    )
    radius = max(plan.radii) + max(learner.library.reach for learner in learners)

    def extract(where: Samples, step: Feedback, bins: Bins | None = None) -> tuple[Table, Bins]:
        table, bins = Table.extract(stack, everything, where, radius, threads, step, bins)
        at = table.samples.x, table.samples.y, stack.grid.crs
        return replace(table, regions=plan.regions.at(*at)) if plan.regions else table, bins

    surplus = np.random.default_rng(seed).permutation(len(samples)) >= MAX_SAMPLES
    samples = samples.drop(surplus, f"beyond the limit of {MAX_SAMPLES:,} pixels, at random")
    table, bins = extract(samples, feedback.stage(0, 0.15))
    samples = require_two_classes(table.samples, layer)
    table, totals = replace(table, samples=samples), None
    feedback.info(f"Training on {len(samples):,} pixels of {len(samples.legend)} classes.")
    if plan.totals:
        shares, weights = plan.totals(samples)
        pixels = Samples.unlabelled(*survey.some(_MAP_PIXELS), stack.grid, samples.legend)
        totals = Totals(extract(pixels, feedback.stage(0.15, 0.2), bins)[0], shares, weights)

    folds = _folds(stack, survey, samples, plan)
    positions = [
        np.array([everything.names.index(n) for n in own.names]) for own in plan.candidates
    ]
    tables = [table.only(chosen) for chosen in positions]
    picked = choose(tables, plan.radii, folds, seed, threads, feedback.stage(0.2, 0.45))

    def choice(learner: Learner, fold: int | None) -> Choice:
        (candidate, radius), inner = picked[fold], Inner.without(fold, table, folds, seed)
        features = positions[candidate]
        if plan.top:
            features = features[inner.top_features(tables[candidate], plan.top, seed)]
        if plan.trials:
            learner = inner.tune(table.only(features), learner, radius, plan.trials)
        return Choice(features, radius, learner)

    results = [
        cross_validate(
            table,
            partial(choice, learner),
            folds,
            totals,
            threads,
            feedback.stage(0.45, 1).stage(turn / len(learners), (turn + 1) / len(learners)),
        )
        for turn, learner in enumerate(learners)
    ]
    held_out, fitted = results[0]
    model = _model(stack, survey, table, bins, plan, folds, held_out, fitted)
    rivals = {learner.name: result[0] for learner, result in zip(learners, results, strict=True)}
    return Trained(
        model, table, folds, held_out, fitted, picked[None].features, rivals if plan.rivals else {}
    )


def _folds(stack: Stack, survey: Survey, samples: Samples, plan: Plan) -> Folds:
    if plan.random_split:
        return random_split(len(samples), plan.learner.seed)
    metres = stack.grid.steps.mean(axis=1)
    places, area = (np.c_[at.cols, at.rows] * metres for at in (samples, survey))
    return spatial_folds(places, samples.groups, samples.labels, area, plan.learner.seed)


def _model(
    stack: Stack,
    survey: Survey,
    table: Table,
    bins: Bins,
    plan: Plan,
    folds: Folds,
    held_out: HeldOut,
    fitted: Fitted,
) -> Model:
    (features, radius, learner), everything, regions = fitted.choice, plan.candidates[-1], None
    right = held_out.probabilities.argmax(axis=0) == table.samples.labels[held_out.samples]
    if plan.regions and (own := sorted(fitted.predictors)[1:]):
        outlines = shapely.to_wkb(plan.regions.shapes[own], hex=True).tolist()
        regions = Regions(plan.regions.crs.to_wkt(), outlines, [fitted.predictors[r] for r in own])
    about = {"learner": learner.name, "options": learner.settings, "samples": len(table.samples)}
    return Model(
        table.samples.legend,
        tuple(stack.bands),
        everything.only(everything.names[position] for position in features),
        bins.take(features),
        fitted.predictors[-1],
        radius,
        Calibration.fit(held_out.probabilities.max(axis=0), right),
        stack.grid.metres,
        about | {"held_out_accuracy": float(right.mean())},
        fitted.offsets,
        regions,
        Applicability.fit(
            table.values[features], np.nan_to_num(held_out.importance[features]), folds.of
        ),
        profile(survey, stack.bands),
    )
