"""Extra trees averaged with a kernel logistic regression. Their errors differ, so they cancel."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from ..arrays import Array, Bytes, Floats, Labels, interleave_groups
from ..jit import inlined, kernel
from ..lanes import LANES, Lanes, exp, full, load, multiply_add, runs, store, where, widened
from .forests import Options, fit_extra_trees
from .predictor import TrainingSet, require, require_floats
from .stored import stored
from .trees import Trees

_OWN_OPTIONS = ("n_components", "gamma", "C", "kernel_share")
_MOST_ROWS = 8000  # for the regression, which has few weights
_DISCOUNTED = 8  # directions
_HALVED = 3.0  # times the usual variance within classes, at which a direction counts half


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
    discounts: Floats | None = None
    """Of shape (directions, features). The square of a difference along each is taken off d²."""
    halo: ClassVar[int] = 0

    def check(self, features: int, classes: int) -> None:
        require_floats(self.means, features)
        require_floats(self.scales, features)
        require_floats(self.landmarks, len(self.landmarks), features)
        require_floats(self.weights, classes, len(self.landmarks))
        require_floats(self.bias, classes)
        if self.discounts is not None:
            require_floats(self.discounts, len(self.discounts), features)
            require(np.linalg.norm(self.discounts, 2) <= 1)  # or a distance could be negative

    def predict_proba(self, bins: Bytes) -> Floats:
        shares = np.zeros((len(self.bias), bins.shape[1]), np.float32)
        return self.mixed_into(shares, bins, 1.0)

    def mixed_into(self, others: Floats, bins: Bytes, share: float) -> Floats:
        """Average its probabilities with `others`, which it may overwrite."""
        out = widened(others)
        _mix(widened(bins), *self._terms, self.weights, self.bias, float(share), out)
        return np.ascontiguousarray(out[:, : bins.shape[1]])

    @cached_property
    def _terms(self) -> tuple[Floats, Floats, Floats, Floats, Floats]:
        """Multiply d² out into a pixel's part, a product, and a landmark's part."""
        discounts = self.landmarks[:0] if self.discounts is None else self.discounts
        along = np.einsum("lf,df->ld", self.landmarks, discounts)
        rest = self.landmarks - np.einsum("ld,df->lf", along, discounts)
        return self.means, self.scales, discounts, -2 * rest, (rest * self.landmarks).sum(axis=1)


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
        return self.regression.mixed_into(self.trees.predict_proba(bins), bins, self.share)


def fit_blend(training: TrainingSet, options: Options) -> Blend:
    if not (0 <= options["kernel_share"] <= 1 and options["gamma"] > 0 < options["n_components"]):
        raise ValueError("kernel_share is from 0 to 1, and gamma and n_components are above 0")
    of_trees = {name: value for name, value in options.items() if name not in _OWN_OPTIONS}
    trees, regression = fit_extra_trees(training, of_trees), _fit_regression(training, options)
    return Blend(trees, regression, float(options["kernel_share"]))


def _fit_regression(training: TrainingSet, options: Options) -> KernelRegression:
    from .logistic import logistic_regression  # mapping needs no scipy.optimize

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
    scores = np.where(some.bins.T, (some.bins.T - means) / spreads, 0)
    discounts = _discounts(scores, some.labels, weights)
    along = scores @ discounts.T
    variance = max(scores.var(axis=0).sum() - along.var(axis=0).sum(), 1)
    unit, count = np.sqrt(options["gamma"] / 8 / variance), options["n_components"]

    products = scores @ scores[:count].T - along @ along[:count].T
    lengths = (scores**2).sum(axis=1) - (along**2).sum(axis=1)
    likeness = 1 / (1 + unit**2 * (lengths[:, None] + lengths[:count] - 2 * products))
    for _ in range(3):
        likeness *= likeness
    values, vectors = np.linalg.eigh(likeness[:count])
    whitening = vectors / np.sqrt(np.maximum(values, 1e-4))
    settings = {"C": options["C"], "tol": 1e-3, "max_iter": 500}
    found, intercepts = logistic_regression(likeness @ whitening, some.labels, weights, settings)

    coefficients = np.zeros((training.classes, len(values)))
    bias = np.full(training.classes, -1000.0)
    coefficients[some.present], bias[some.present] = (whitening @ found).T, intercepts
    parts = means, unit / spreads, unit * scores[:count], coefficients, bias, discounts
    return KernelRegression(*(np.ascontiguousarray(part, np.float32) for part in parts))


def _discounts(scores: Array, labels: Labels, weights: Floats) -> Array:
    """Find the directions in which rows of one class differ most, such as brightness.

    Discounting them gives a shrunk Mahalanobis distance, in which features that say the same
    thing do not count many times over.
    """
    members = (labels == np.unique(labels)[:, None]) * weights
    means = members @ scores / members.sum(axis=1, keepdims=True)
    rests = scores - means[members.argmax(axis=0)]
    variances, directions = np.linalg.eigh((rests.T * weights) @ rests)
    variances = np.maximum(variances, 1e-9)
    shares = variances / (variances + _HALVED * variances.mean())
    return (directions * np.sqrt(shares)).T[-_DISCOUNTED:]


@kernel
def _mix(
    bins: Bytes,
    means: Floats,
    scales: Floats,
    discounts: Floats,
    factors: Floats,
    own_lengths: Floats,
    weights: Floats,
    bias: Floats,
    share: float,
    out: Floats,
) -> None:
    """Predict run by run. A matrix product would round differently for different tiles."""
    features, pixels = bins.shape
    values = runs(features)
    along = runs(len(discounts))
    likeness = runs(len(factors))
    scores = runs(len(bias))
    last_run = out[:, pixels - LANES :].copy()  # the run before it may overwrite a part
    for first in range(0, pixels, LANES):
        col, length = min(first, pixels - LANES), full(1)
        for feature in range(features):
            own = load(bins, (feature, col))
            value = where(own == full(0), own, (own - full(means[feature])) * full(scales[feature]))
            store(values, (feature, 0), value)
            length = multiply_add(value, value, length)
        _products(discounts, values, along)
        for direction in range(len(discounts)):
            length = length - load(along, (direction, 0)) * load(along, (direction, 0))
        _products(factors, values, likeness)
        for landmark in range(len(factors)):
            distance = load(likeness, (landmark, 0)) + (length + full(own_lengths[landmark]))
            store(likeness, (landmark, 0), _eighth_power(full(1) / distance))
        _products(weights, likeness, scores)
        top, total = full(-np.inf), full(0)
        for label in range(len(bias)):
            score = load(scores, (label, 0)) + full(bias[label])
            store(scores, (label, 0), score)
            top = max(score, top)
        for label in range(len(bias)):
            odds = exp(max(load(scores, (label, 0)) - top, full(-50)))
            store(scores, (label, 0), odds)
            total += odds
        for label in range(len(bias)):
            other = load(out, (label, col)) if col == first else load(last_run, (label, 0))
            own = load(scores, (label, 0)) * (full(share) / total)
            store(out, (label, col), multiply_add(other, full(1 - share), own))


@inlined
def _products(matrix: Floats, values: Floats, out: Floats) -> None:
    """Multiply a matrix by runs of pixels. Three rows at a time keep the processor busy."""
    last = len(matrix) - 1
    for one in range(0, len(matrix), 3):
        two, three = min(one + 1, last), min(one + 2, last)
        first = second = third = full(0)
        for column in range(len(values)):
            run = load(values, (column, 0))
            first = multiply_add(full(matrix[one, column]), run, first)
            second = multiply_add(full(matrix[two, column]), run, second)
            third = multiply_add(full(matrix[three, column]), run, third)
        store(out, (one, 0), first)
        store(out, (two, 0), second)
        store(out, (three, 0), third)


@inlined
def _eighth_power(values: Lanes) -> Lanes:
    squares = values * values
    fourths = squares * squares
    return fourths * fourths
