"""From features and samples to a model, with an honest score."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import shapely

from ..arrays import Array
from ..errors import LandweaveError
from ..features.recipe import Features
from ..features.stack import Stack
from ..features.survey import Survey
from ..feedback import Feedback
from ..legends.legend import Legend
from ..raster.grid import Grid
from ..vector.samples import Samples
from ..vector.zones import Zones
from .applicability import Applicability
from .bins import Bins
from .drift import profile
from .fitting import Choice, Totals
from .folds import Folds, random_split, spatial_folds
from .learners import Learner
from .model import Model
from .regions import Regions
from .selection import choose
from .table import Table
from .tuning import Inner
from .validation import Validated, validate

MAX_SAMPLES = 200_000
_MAP_PIXELS = 4000  # on which class offsets are fitted


@dataclass(frozen=True)
class Plan:
    """What to train, and what is left for validation to choose."""

    learner: Learner
    candidates: Sequence[Features] = ()
    """From plain to rich. The last holds all the others."""
    radii: list[int] = field(default_factory=lambda: [0])
    random_split: bool = False
    trials: int = 0
    top: int | None = None
    rivals: Sequence[Learner] = ()
    regions: Zones | None = None
    totals: Callable[[Samples], tuple[Array | None, Array]] | None = None
    """For class offsets: given shares or None, and each sample's weight."""
    challenger: Learner | None = None
    """It takes the learner's place if it is clearly better on inner folds."""

    @property
    def learners(self) -> list[Learner]:
        return [self.learner, *self.rivals]


@dataclass(frozen=True)
class Trained(Validated):
    model: Model
    candidate: int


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
    seed, everything, learners = plan.learner.seed, plan.candidates[-1], plan.learners
    radius = max(plan.radii) + max(learner.library.reach for learner in learners)

    def extract(where: Samples, step: Feedback, bins: Bins | None = None) -> tuple[Table, Bins]:
        table, bins = Table.extract(stack, everything, where, radius, threads, step, bins)
        at = table.samples.x, table.samples.y, stack.grid.crs
        return replace(table, regions=plan.regions.at(*at)) if plan.regions else table, bins

    table, bins = extract(thinned(samples, seed), feedback.stage(0, 0.15))
    samples = require_two_classes(table.samples, layer)
    table, totals = replace(table, samples=samples), None
    feedback.info(f"Training on {len(samples):,} pixels of {len(samples.legend)} classes.")
    if plan.totals:
        shares, weights = plan.totals(samples)
        pixels = Samples.unlabelled(*survey.some(_MAP_PIXELS), stack.grid, samples.legend)
        totals = Totals(extract(pixels, feedback.stage(0.15, 0.2), bins)[0], shares, weights)

    folds = make_folds(stack.grid, samples, survey.rows, survey.cols, plan)
    positions = [
        np.array([everything.names.index(n) for n in own.names]) for own in plan.candidates
    ]
    tables = [table.only(chosen) for chosen in positions]
    picked = choose(tables, plan.radii, folds, seed, threads, feedback.stage(0.2, 0.45))

    def choice(learner: Learner, fold: int | None) -> Choice:
        candidate, radius = picked[fold]
        inner = Inner.without(fold, table, folds, seed)
        features = positions[candidate]
        if plan.top:
            features = features[inner.top_features(tables[candidate], plan.top, seed)]
        if plan.trials:
            learner = inner.tune(table.only(features), learner, radius, plan.trials)
        return Choice(features, radius, learner)

    found = validate(table, choice, learners, folds, totals, threads, feedback.stage(0.45, 1))
    model = _model(stack, survey, bins, plan, found)
    return Trained(**vars(found), model=model, candidate=picked[None].features)


def thinned(samples: Samples, seed: int) -> Samples:
    surplus = np.random.default_rng(seed).permutation(len(samples)) >= MAX_SAMPLES
    return samples.drop(surplus, f"beyond the limit of {MAX_SAMPLES:,} pixels, at random")


def make_folds(grid: Grid, samples: Samples, rows: Array, cols: Array, plan: Plan) -> Folds:
    """`rows` and `cols` are some of the pixels to map."""
    if plan.random_split:
        return random_split(len(samples), plan.learner.seed)
    metres = grid.steps.mean(axis=1)
    places, area = np.c_[samples.cols, samples.rows] * metres, np.c_[cols, rows] * metres
    return spatial_folds(places, samples.groups, samples.labels, area, plan.learner.seed)


def _model(stack: Stack, survey: Survey, bins: Bins, plan: Plan, found: Validated) -> Model:
    table, fitted = found.table, found.fitted
    (features, radius, _), everything, regions = fitted.choice, plan.candidates[-1], None
    if plan.regions and (own := sorted(fitted.predictors)[1:]):
        outlines = shapely.to_wkb(plan.regions.shapes[own], hex=True).tolist()
        regions = Regions(plan.regions.crs.to_wkt(), outlines, [fitted.predictors[r] for r in own])
    return Model(
        table.samples.legend,
        tuple(stack.bands),
        everything.only(everything.names[position] for position in features),
        bins.take(features),
        fitted.predictors[-1],
        radius,
        found.tested.calibration,
        stack.grid.metres,
        found.about,
        fitted.offsets,
        regions,
        Applicability.fit(table.values[features], found.importance, found.folds.of),
        profile(survey, stack.bands),
    )
