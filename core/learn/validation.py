"""Score each sample with a model that never saw it."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array, Floats, Mask
from ..feedback import Feedback
from ..parallel import each
from ..vector.samples import Samples
from .calibration import Calibration
from .fitting import Choice, Fitted, Totals
from .folds import Folds
from .importance import importance
from .learners import Learner
from .offsets import shifted
from .predictor import Predictor
from .table import Table

_TIMED_PIXELS = 128 * 128


@dataclass(frozen=True)
class HeldOut:
    samples: Array
    probabilities: Floats
    """Of shape (classes, samples), as the map would have them."""
    without_offsets: Array
    """Labels."""
    without_regions: Array
    """The global model's labels, also without offsets."""
    importance: Array
    """For each feature of the table. NaN for one that no fold used."""
    train_seconds: float
    seconds_per_mpx: float
    predictors: dict[int, Predictor]
    """The global one that was trained without each fold."""


@dataclass(frozen=True)
class Tested:
    """The result at held-out samples, however it was made."""

    samples: Samples
    folds: Folds
    held: Array
    """The samples that were scored."""
    probabilities: Floats

    @property
    def right(self) -> Mask:
        return self.probabilities.argmax(axis=0) == self.samples.labels[self.held]

    @property
    def calibration(self) -> Calibration:
        return Calibration.fit(self.probabilities.max(axis=0), self.right)


@dataclass(frozen=True)
class Validated:
    """What was fitted on all samples, and how the same procedure did on held-out ones."""

    table: Table
    folds: Folds
    held_out: HeldOut
    fitted: Fitted
    rivals: dict[str, HeldOut]
    """With other learners: every learner's, by name."""

    @property
    def samples(self) -> Samples:
        return self.table.samples

    @property
    def importance(self) -> Array:
        """Of the chosen features."""
        return np.nan_to_num(self.held_out.importance[self.fitted.choice.features])

    @property
    def tested(self) -> Tested:
        return Tested(self.samples, self.folds, self.held_out.samples, self.held_out.probabilities)

    @property
    def about(self) -> dict[str, Any]:
        learner = self.fitted.choice.learner
        return {
            "learner": learner.name,
            "options": learner.settings,
            "samples": len(self.samples),
            "held_out_accuracy": float(self.tested.right.mean()),
        }


class _Turn(NamedTuple):
    fitted: Fitted
    seconds: float
    tested: Array
    own: Floats
    overall: Floats
    falls: Array


def validate(
    table: Table,
    choose: Callable[[Learner, int | None], Choice],
    learners: Sequence[Learner],
    folds: Folds,
    totals: Totals | None,
    threads: int,
    feedback: Feedback,
) -> Validated:
    """The first learner is the one that maps."""
    results = [
        cross_validate(table, partial(choose, learner), folds, totals, threads, step)
        for learner, step in zip(learners, feedback.stages(len(learners)), strict=True)
    ]
    names = [learner.name for learner in learners]
    if results[0][1].choice.learner.name != names[0]:
        names[0] = f"Chosen on inner folds ({results[0][1].choice.learner.name})"
    rivals = {name: result[0] for name, result in zip(names, results, strict=True)}
    return Validated(table, folds, *results[0], rivals if len(learners) > 1 else {})


def cross_validate(
    table: Table,
    choose: Callable[[int | None], Choice],
    folds: Folds,
    totals: Totals | None,
    threads: int,
    feedback: Feedback,
) -> tuple[HeldOut, Fitted]:
    """`choose` must not look at the fold that it is given. Fold None trains on all samples."""

    def turn(fold: int | None) -> _Turn:
        choice = choose(fold)
        own, start = table.only(choice.features), time.thread_time()
        fitted = Fitted.fit(own, choice, np.flatnonzero(folds.of != fold), totals)
        seconds = time.thread_time() - start
        tested = np.flatnonzero((folds.of == fold) & own.scored)
        shares = fitted.predict(own, tested)
        falls = np.full(len(table.bins), np.nan)
        if len(tested):
            falls[choice.features] = importance(
                own, fitted.predictors[-1], tested, choice.learner.seed
            )
        overall = (
            fitted.predict(own, tested, regional=False) if len(fitted.predictors) > 1 else shares
        )
        return _Turn(fitted, seconds, tested, shares, overall, falls)

    final, *turns = each(turn, [None, *folds.scored], threads, feedback)
    shares = [
        t.own if t.fitted.offsets is None else shifted(t.own, t.fitted.offsets) for t in turns
    ]
    held_out = HeldOut(
        np.concatenate([t.tested for t in turns]),
        np.concatenate(shares, axis=1),
        np.concatenate([t.own.argmax(axis=0) for t in turns]),
        np.concatenate([t.overall.argmax(axis=0) for t in turns]),
        np.ma.masked_invalid([t.falls for t in turns]).mean(axis=0).filled(np.nan),
        final.seconds,
        _speed(table, final.fitted),
        {fold: t.fitted.predictors[-1] for fold, t in zip(folds.scored, turns, strict=True)},
    )
    return held_out, final.fitted


def _speed(table: Table, fitted: Fitted) -> float:
    predictor = fitted.predictors[-1]
    pixels = np.resize(np.arange(table.bins.shape[1]), _TIMED_PIXELS)
    bins = np.ascontiguousarray(table.bins[np.ix_(fitted.choice.features, pixels)])
    bins = bins.reshape(len(bins), 128, 128) if predictor.reach else bins
    predictor.probabilities(bins[:, :8].copy())  # what it prepares once is not timed
    start = time.thread_time()
    predictor.probabilities(bins)
    return (time.thread_time() - start) * 1e6 / _TIMED_PIXELS
