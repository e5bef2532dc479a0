"""The one cross-validation loop. Scoring, choosing, tuning and stacking all run through it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Indices
from ..feedback import Feedback
from ..parallel import thread_map

ALL = -1
"""The fold of the split that trains on all samples."""


class Split(NamedTuple):
    fold: int
    train: Indices
    test: Indices


@dataclass(frozen=True)
class OutOfFold[M]:
    """What each split's model says of the samples that it never saw."""

    models: dict[int, M]
    tested: Indices
    folds: Indices
    """The fold of each tested sample."""
    predictions: Floats
    """The last axis is that of the tested samples."""


def leave_out(fold_of: Indices, folds: Iterable[int] | None = None) -> list[Split]:
    """Make a split for each of these folds, or of all. `ALL` gives one with nothing to test."""
    return [
        Split(fold, np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold))
        for fold in (np.unique(fold_of).tolist() if folds is None else folds)
    ]


def cross_validate[M](
    fit: Callable[[Split], M],
    predict: Callable[[M, Indices], Floats],
    splits: Sequence[Split],
    threads: int = 1,
    feedback: Feedback | None = None,
) -> OutOfFold[M]:
    """Fit on each split's training samples, and predict its test samples."""

    def run(split: Split) -> tuple[M, Floats | None]:
        model = fit(split)
        return model, predict(model, split.test) if len(split.test) else None

    results = list(thread_map(run, splits, threads, feedback or Feedback()))
    predictions = [predicted for _, predicted in results if predicted is not None]
    return OutOfFold(
        {split.fold: model for split, (model, _) in zip(splits, results, strict=True)},
        np.concatenate([split.test for split in splits]),
        np.concatenate([np.full(len(split.test), split.fold) for split in splits]),
        np.concatenate(predictions, axis=-1) if predictions else np.empty(0, np.float32),
    )
