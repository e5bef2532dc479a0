"""Multinomial logistic regression on the bins as they are, which suits shares."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ..arrays import Array, Bytes, Floats, group_weights
from ..jit import kernel
from .forests import Options
from .kernel import BINS
from .predictor import TrainingSet, require_floats
from .stored import stored

_CHUNK = 256


@stored("linear")
@dataclass(frozen=True)
class Linear:
    weights: Floats
    """Of shape (features, classes), for each bin above the first."""
    bias: Floats
    means: Floats
    """What stands in for a missing value."""
    halo: ClassVar[int] = 0

    def check(self, features: int, classes: int) -> None:
        require_floats(self.weights, features, classes)
        require_floats(self.bias, classes)
        require_floats(self.means, features)

    def predict_proba(self, bins: Bytes) -> Floats:
        shares = _scores(np.ascontiguousarray(bins), self.weights, self.bias, self.means)
        np.exp(shares, out=shares)
        shares /= shares.sum(axis=0)
        return shares


def fit_linear(training: TrainingSet, options: Options) -> Linear:
    """Features are not standardised, so the penalty holds back most those that are seldom set.

    A polygon or point counts once against it, however many rows it has.
    """
    known = np.ma.masked_less(training.rows - 1, 0)
    means = known.mean(axis=0).filled(0).astype(np.float32)
    weights, bias = fit_logistic(
        known.filled(means),
        training.labels,
        training.classes,
        means,
        BINS - 2,
        options,
        training.groups,
    )
    return Linear(weights, bias, means)


def fit_logistic(
    rows: Array,
    labels: Array,
    classes: int,
    centre: Floats,
    scale: float,
    options: Options,
    groups: Array,
) -> tuple[Floats, Floats]:
    """Fit on centred and scaled rows, and give the weights and bias for the rows as they are.

    Each group weighs the same, and a class without rows is never chosen.
    """
    from .logistic import logistic_regression

    present = np.unique(labels)
    weights, bias = np.zeros((len(centre), classes)), np.full(classes, -1000.0)
    bias[present] = 0
    if len(present) > 1:
        scaled = (rows - centre) / scale
        coefficients, intercepts = logistic_regression(
            scaled, labels, group_weights(groups), options
        )
        weights[:, present] = coefficients / scale
        bias[present] = intercepts - centre @ weights[:, present]
    return weights.astype(np.float32), bias.astype(np.float32)


@kernel
def _scores(bins: Bytes, weights: Floats, bias: Floats, means: Floats) -> Floats:
    """Less each pixel's highest. A feature is skipped wherever it adds nothing for a stretch."""
    classes, pixels = len(bias), bins.shape[1]
    out, sums = np.empty((classes, pixels), np.float32), np.empty((classes, _CHUNK), np.float32)
    values = np.empty(_CHUNK, np.float32)
    for first in range(0, pixels, _CHUNK):
        size = min(_CHUNK, pixels - first)
        for label in range(classes):
            sums[label] = bias[label]
        for feature in range(len(bins)):
            row = bins[feature, first:]
            mean = means[feature]
            other = np.uint8(0)
            for i in range(size):
                other = np.uint8(other | (row[i] ^ np.uint8(1)))
            if not other:
                continue
            for i in range(size):
                values[i] = np.float32(row[i]) - np.float32(1) if row[i] else mean
            for label in range(classes):
                own, weight = sums[label], weights[feature, label]
                for i in range(size):
                    own[i] += weight * values[i]
        values[:] = -np.inf
        for label in range(classes):
            own = sums[label]
            for i in range(size):
                values[i] = own[i] if own[i] > values[i] else values[i]
        for label in range(classes):
            own, target = sums[label], out[label, first:]
            for i in range(size):
                score = own[i] - values[i]
                target[i] = score if score > np.float32(-50) else np.float32(-50)
    return out
