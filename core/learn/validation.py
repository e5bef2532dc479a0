"""What was fitted on all samples, and how the same procedure did on held-out ones."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Floats, Indices, Labels, Mask, group_weights
from ..vector.samples import Samples
from .calibration import Calibration
from .crossval import ALL, OutOfFold, Split, cross_validate
from .fitting import FitResult
from .folds import Folds
from .importance import permutation_importance
from .table import FeatureTable


@dataclass(frozen=True)
class CVResult:
    table: FeatureTable
    folds: Folds
    fits: dict[int, FitResult]
    """By the fold that was left out."""
    held: Indices
    """The samples that were scored. A class that lies in one fold alone cannot be."""
    probabilities: Floats
    """Of shape (classes, held samples), as the map would have them."""
    threads: int = 1
    rivals: Sequence[CVResult] = ()

    @property
    def samples(self) -> Samples:
        return self.table.samples

    @property
    def final(self) -> FitResult:
        return self.fits[ALL]

    @property
    def codes(self) -> Labels:
        """The class that each held sample is given."""
        return self.samples.legend.codes[self.probabilities.argmax(axis=0)]

    @property
    def right(self) -> Mask:
        return self.codes == self.samples.codes[self.held]

    @cached_property
    def calibration(self) -> Calibration:
        weights = group_weights(self.samples.groups[self.held])
        return Calibration.fit(self.probabilities.max(axis=0), self.right, weights)

    @cached_property
    def importance(self) -> Floats:
        """For each feature of the table, the mean over the folds that used it, or NaN."""

        def falls(fit: FitResult, test: Indices) -> Floats:
            features, found = fit.choice.features, np.full(len(self.table.training.bins), np.nan)
            own = self.table.only(features)
            found[features] = permutation_importance(own, fit.predictor, test, fit.learner.seed)
            return found[:, None]

        if not len(self.held):
            return np.zeros(len(self.table.training.bins))
        by_fold = self._again(lambda split: self.fits[split.fold], falls).predictions
        return np.ma.masked_invalid(by_fold).mean(axis=1).filled(np.nan)

    def variant(
        self,
        change: Callable[[FitResult, Indices], FitResult] = lambda fit, _: fit,
        table: FeatureTable | None = None,
        *,
        held_out: bool = True,
    ) -> Floats:
        """Predict the held samples in another way, or else all of a table with the final fit.

        `change` gets each fit and its training samples. `table` has other points or another vote.
        """
        own = table or self.table
        if not held_out:
            return change(self.final, np.arange(len(self.samples))).predict(
                own, np.arange(own.size)
            )
        found = self._again(
            lambda split: change(self.fits[split.fold], split.train),
            lambda fit, test: fit.predict(own, test),
        )
        return found.predictions.reshape(self.probabilities.shape)

    def _again(
        self, fit: Callable[[Split], FitResult], predict: Callable[[FitResult, Indices], Floats]
    ) -> OutOfFold[FitResult]:
        splits = self.folds.splits(self.samples.labels, self.table.scored)
        return cross_validate(fit, predict, splits, self.threads)
