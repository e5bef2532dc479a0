"""Learn the fused classes, with every choice made again without the fold that scores it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Array, Bytes, by_turns
from ..feedback import Feedback
from ..learn.bins import Bins
from ..learn.fitting import Choice
from ..learn.folds import Folds
from ..learn.forests import Options
from ..learn.learners import Learner
from ..learn.table import Table
from ..learn.training import Plan
from ..learn.tuning import Inner
from ..learn.validation import Validated, validate
from ..parallel import each
from ..raster.grid import Grid
from ..vector.samples import Samples
from .inputs import Factor, Inputs, RasterFactor, Shares, factor_values
from .shifts import Shift, Surroundings

_FOR_SHIFTS = 3000

type Shifts = dict[int | None, list[Shift]]
"""Each map's shift as found without one fold, and under None with all samples."""


def learner_defaults(samples: Samples) -> dict[str, Options]:
    """Maps are already classified, so little is left to learn: trees deepen only with the
    samples."""
    depth = int(np.clip(np.log(len(np.unique(samples.groups)) / 20) / np.log(4), 3, 6))
    boosted = {"n_estimators": 40, "learning_rate": 0.14, "max_depth": depth, "reg_lambda": 5.0}
    return {
        "LightGBM": boosted,
        "XGBoost": boosted,
        "Random forest": {"min_samples_leaf": 2},
        "Neural network": {"batch_size": max(64, len(samples) // 25)},
    }


def find_shifts(
    maps: Sequence[Shares], samples: Samples, folds: Folds, threads: int, feedback: Feedback
) -> Shifts:
    used = by_turns(samples.groups, np.arange(len(samples)), 0)[:_FOR_SHIFTS]
    some, turns = samples.take(used), [None, *folds.scored]

    def find(shares: Shares) -> list[Shift]:
        around = Surroundings.read(shares.placed, some.x, some.y)
        return [
            around.shift(np.flatnonzero(folds.of[used] != fold), some.labels, some.groups)
            for fold in turns
        ]

    found = list(each(find, maps, threads, feedback))
    return {fold: [own[turn] for own in found] for turn, fold in enumerate(turns)}


@dataclass(frozen=True)
class Measured:
    """The factors at the samples."""

    factors: list[tuple[Factor, Bins]]
    bins: list[Bytes]

    @classmethod
    def read(
        cls, factors: Sequence[Factor], samples: Samples, threads: int, feedback: Feedback
    ) -> Measured:
        steps = feedback.stages(len(factors))
        values = [
            factor_values(f, samples.rows, samples.cols, threads, step)
            for f, step in zip(factors, steps, strict=True)
        ]
        fitted = [Bins.fit(own) for own in values]
        return cls(
            list(zip(factors, fitted, strict=True)),
            [b.apply(v) for b, v in zip(fitted, values, strict=True)],
        )


@dataclass(frozen=True)
class Fused(Validated):
    inputs: Inputs

    @property
    def contributions(self) -> Array:
        """Of each map, and then of each band of the factors."""
        falls = np.ma.masked_invalid(self.held_out.importance)
        families = np.asarray(self.table.families)
        return np.array([falls[families == family].mean() for family in np.unique(families)])


def train_fusion(
    maps: Sequence[Shares],
    shifts: Shifts,
    measured: Measured,
    samples: Samples,
    grid: Grid,
    folds: Folds,
    plan: Plan,
    threads: int,
    feedback: Feedback,
    *,
    gaps: bool = True,
) -> Fused:
    """It learns from each sample's own place, and is scored on its pixel, as the map will be."""
    centres = grid.xy(samples.rows + 0.5, samples.cols + 0.5)
    seed = plan.learner.seed
    variants = sorted({pair for own in shifts.values() for pair in enumerate(own)})
    x, y = np.r_[samples.x, centres[0]], np.r_[samples.y, centres[1]]
    blocks = list(
        each(lambda v: maps[v[0]].shifted(v[1]).at(x, y), variants, threads, feedback.stage(0, 0.2))
    )
    blocks += [np.tile(bins, 2) for bins in measured.bins]
    block_of = np.repeat(np.arange(len(blocks)), [len(block) for block in blocks])
    factors = block_of >= len(variants)
    input_of = np.array(
        [*(source for source, _ in variants), *(len(maps) + np.arange(len(measured.bins)))], int
    )[block_of]
    gappy = [
        *range(len(maps)),
        *(
            len(maps) + n
            for n, (f, _) in enumerate(measured.factors)
            if isinstance(f, RasterFactor)
        ),
    ]
    families = np.where(factors, len(maps) + np.cumsum(factors) - 1, input_of)
    own, mapped = np.split(np.concatenate(blocks), 2, axis=1)
    table = Table.of_places(
        samples, own, mapped, input_of == np.array(gappy)[:, None], len(maps), families
    )

    def choice(learner: Learner, fold: int | None) -> Choice:
        used = [variants.index(pair) for pair in enumerate(shifts[fold])]
        features = np.flatnonzero(np.isin(block_of, used) | factors)
        inner = Inner.without(fold, table, folds, seed)
        own = table.only(features)
        if plan.challenger and learner is plan.learner:
            learner = inner.better(own.without_gaps(), learner, plan.challenger)
        if plan.trials:
            learner = inner.tune(own, learner, 0, plan.trials)
        return Choice(features, 0, learner)

    found = validate(
        table if gaps else table.without_gaps(),
        choice,
        plan.learners,
        folds,
        None,
        threads,
        feedback.stage(0.2, 1),
    )
    final = [shares.shifted(shift) for shares, shift in zip(maps, shifts[None], strict=True)]
    return Fused(**vars(found), inputs=Inputs(final, measured.factors))
