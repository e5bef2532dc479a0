"""Extra trees averaged with a kernel logistic regression. Their errors differ, so they cancel."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ..arrays import Bytes, Floats, interleave_groups
from ..jit import inlined, kernel
from .forests import Options, fit_extra_trees
from .predictor import TrainingSet, require, require_floats
from .stored import stored
from .trees import Trees

_OWN_OPTIONS = ("n_components", "gamma", "C", "kernel_share")
_MOST_ROWS = 8000  # for the regression, which has few weights
_CHUNK = 128


@stored("kernel regression")
@dataclass(frozen=True)
class KernelRegression:
    """Logistic regression on a pixel's likeness to some samples (Nyström's approximation).

    Likeness is the rational quadratic kernel (1 + d²)⁻⁸, a Gaussian's quick relative.
    """

    means: Floats
    """Of each feature's bins. It stands in for a missing value."""
    scales: Floats
    landmarks: Floats
    """Of shape (landmarks, features), centred and scaled."""
    weights: Floats
    """Of shape (classes, landmarks)."""
    bias: Floats
    halo: ClassVar[int] = 0

    def check(self, features: int, classes: int) -> None:
        require_floats(self.means, features)
        require_floats(self.scales, features)
        require_floats(self.landmarks, len(self.landmarks), features)
        require_floats(self.weights, classes, len(self.landmarks))
        require_floats(self.bias, classes)

    def predict_proba(self, bins: Bytes) -> Floats:
        bins = np.ascontiguousarray(bins)
        shares = _weighted_likeness(bins, self.means, self.scales, self.landmarks, self.weights)
        shares += self.bias[:, None]
        shares -= shares.max(axis=0)
        np.exp(np.maximum(shares, -50, out=shares), out=shares)  # no slow subnormal numbers
        shares /= shares.sum(axis=0)
        return shares


@stored("blend")
@dataclass(frozen=True)
class Blend:
    trees: Trees
    regression: KernelRegression
    share: float
    """The regression's part in the mean."""
    halo: ClassVar[int] = 0

    def check(self, features: int, classes: int) -> None:
        require(isinstance(self.trees, Trees) and isinstance(self.regression, KernelRegression))
        require(0 <= self.share <= 1)
        self.trees.check(features, classes)
        self.regression.check(features, classes)

    def predict_proba(self, bins: Bytes) -> Floats:
        first, second = self.trees.predict_proba(bins), self.regression.predict_proba(bins)
        first *= np.float32(1 - self.share)
        second *= np.float32(self.share)
        first += second
        return first


def fit_blend(training: TrainingSet, options: Options) -> Blend:
    if not (0 <= options["kernel_share"] <= 1 and options["gamma"] > 0 < options["n_components"]):
        raise ValueError("kernel_share is from 0 to 1, and gamma and n_components are above 0")
    of_trees = {name: value for name, value in options.items() if name not in _OWN_OPTIONS}
    trees, regression = fit_extra_trees(training, of_trees), _fit_regression(training, options)
    return Blend(trees, regression, float(options["kernel_share"]))


def _fit_regression(training: TrainingSet, options: Options) -> KernelRegression:
    from sklearn.linear_model import LogisticRegression

    # Each class in turn gives a row, so rare ones are among the landmarks and are not thinned.
    order = interleave_groups(training.labels, np.arange(len(training.labels)), training.seed)
    some, every = training.take(order[:_MOST_ROWS]), training.weights
    weights = every[order[:_MOST_ROWS]]
    weights *= (
        np.bincount(training.labels, every)[some.labels]
        / np.bincount(some.labels, weights)[some.labels]
    )
    known = np.ma.masked_equal(training.bins[:, order[:: -(-len(order) // _MOST_ROWS)]], 0)
    means = known.mean(axis=1).filled(0).astype(np.float32)
    spreads = np.maximum(known.std(axis=1).filled(1), 1)
    scales = (np.sqrt(options["gamma"] / 8 / len(means)) / spreads).astype(np.float32)
    bins, count = np.ascontiguousarray(some.bins), options["n_components"]
    first = bins[:, :count].T
    landmarks = np.ascontiguousarray(np.where(first, (first - means) * scales, 0), np.float32)

    identity = np.eye(len(landmarks), dtype=np.float32)
    likeness = _weighted_likeness(bins, means, scales, landmarks, identity).T.astype(float)
    values, vectors = np.linalg.eigh(likeness[:count])
    whitening = vectors / np.sqrt(np.maximum(values, 1e-4))
    fitted = LogisticRegression(C=options["C"], tol=1e-3, max_iter=500)
    fitted.fit(likeness @ whitening, some.labels, weights)

    coefficients = np.zeros((training.classes, len(landmarks)), np.float32)
    bias = np.full(training.classes, -1000, np.float32)
    scored = some.present[-len(fitted.coef_) :]  # of two classes, only the second has weights
    bias[some.present] = 0
    coefficients[scored], bias[scored] = fitted.coef_ @ whitening.T, fitted.intercept_
    return KernelRegression(means, scales, landmarks, coefficients, bias)


@kernel
def _weighted_likeness(
    bins: Bytes, means: Floats, scales: Floats, landmarks: Floats, weights: Floats
) -> Floats:
    """A matrix product would round differently for tiles of different shapes."""
    features, pixels = bins.shape
    out = np.empty((len(weights), pixels), np.float32)
    padded = -(-features // 4) * 4
    values, factors = np.zeros((padded, _CHUNK), np.float32), np.zeros(padded, np.float32)
    lengths, near = np.empty(_CHUNK, np.float32), np.empty(_CHUNK, np.float32)
    sums, own_lengths = np.empty((len(weights), _CHUNK), np.float32), (landmarks**2).sum(axis=1)
    one = np.float32(1)
    for first in range(0, pixels, _CHUNK):
        size = min(_CHUNK, pixels - first)
        lengths[:], sums[:] = one, 0
        for feature in range(features):
            row, mean, scale = bins[feature, first:], means[feature], scales[feature]
            for i in range(size):
                value = (np.float32(row[i]) - mean) * scale if row[i] else np.float32(0)
                values[feature, i] = value
                lengths[i] += value * value
        for landmark in range(len(landmarks)):
            for feature in range(features):
                factors[feature] = -2 * landmarks[landmark, feature]
            for i in range(size):
                near[i] = lengths[i] + own_lengths[landmark]
            _add_products(near, values, factors, size)
            for i in range(size):
                likeness = one / near[i]
                likeness *= likeness
                likeness *= likeness
                near[i] = likeness * likeness
            for label in range(len(weights)):
                weight = weights[label, landmark]
                for i in range(size):
                    sums[label, i] += weight * near[i]
        for label in range(len(weights)):
            target = out[label, first:]
            for i in range(size):
                target[i] = sums[label, i]
    return out


@inlined
def _add_products(target: Floats, values: Floats, factors: Floats, size: int) -> None:
    """Four rows at a time, because the speed is bound by stores."""
    for row in range(0, len(factors), 4):
        a, b, c, d = factors[row], factors[row + 1], factors[row + 2], factors[row + 3]
        for i in range(size):
            target[i] += (a * values[row, i] + b * values[row + 1, i]) + (
                c * values[row + 2, i] + d * values[row + 3, i]
            )
