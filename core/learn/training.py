"""From features and samples to a model, with an honest score."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from ..errors import LandweaveError
from ..features.recipe import Features
from ..features.stack import Stack
from ..features.survey import Survey
from ..feedback import Feedback
from ..legends.legend import Legend
from ..vector.samples import Samples
from .calibration import Calibration
from .folds import Folds, random_split, spatial_folds
from .learners import Learner
from .model import Model
from .selection import choose
from .table import Table
from .validation import HeldOut, cross_validate

MAX_SAMPLES = 200_000


@dataclass(frozen=True)
class Plan:
    """What to train, and what is left for validation to choose."""

    learner: Learner
    candidates: Sequence[Features]
    """From plain to rich. The last holds all the others."""
    radii: list[int]
    random_split: bool = False


@dataclass(frozen=True)
class Trained:
    model: Model
    samples: Samples
    folds: Folds
    held_out: HeldOut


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
    seed, everything = plan.learner.seed, plan.candidates[-1]
    surplus = np.random.default_rng(seed).permutation(len(samples)) >= MAX_SAMPLES
    samples = samples.drop(surplus, f"beyond the limit of {MAX_SAMPLES:,} pixels, at random")
    table, bins = Table.extract(
        stack, everything, samples, max(plan.radii), threads, feedback.stage(0, 0.2)
    )
    samples = require_two_classes(table.samples, layer)
    table = replace(table, samples=samples)
    feedback.info(f"Training on {len(samples):,} pixels of {len(samples.legend)} classes.")

    metres = stack.grid.steps.mean(axis=1)
    if plan.random_split:
        folds = random_split(len(samples), seed)
    else:
        places, area = (np.c_[at.cols, at.rows] * metres for at in (samples, survey))
        folds = spatial_folds(places, samples.groups, samples.labels, area, seed)

    names = [candidate.names for candidate in plan.candidates]
    positions = [np.array([everything.names.index(name) for name in own]) for own in names]
    tables = [table.only(chosen) for chosen in positions]
    with threadpool_limits(1, "blas"):
        choices = choose(tables, plan.radii, folds, seed, threads, feedback.stage(0.2, 0.5))
        held_out, predictor = cross_validate(
            tables, names, choices, plan.learner, folds, threads, feedback.stage(0.5, 1)
        )
    final = choices[None]
    right = held_out.probabilities.argmax(axis=0) == samples.labels[held_out.samples]
    model = Model(
        samples.legend,
        tuple(stack.bands),
        plan.candidates[final.features],
        bins.take(positions[final.features]),
        predictor,
        final.radius,
        Calibration.fit(held_out.probabilities.max(axis=0), right),
        stack.grid.metres,
        {
            "learner": plan.learner.name,
            "options": plan.learner.settings,
            "samples": len(samples),
            "held_out_accuracy": float(right.mean()),
        },
    )
    return Trained(model, samples, folds, held_out)
