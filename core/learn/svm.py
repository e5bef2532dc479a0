"""A support vector machine with an RBF kernel."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any, ClassVar

import numpy as np

from ..arrays import Array, Bytes, Floats, interleave_groups
from . import rbf, smo
from .forests import Options
from .kernel import BINS
from .predictor import TrainingSet, look_up, require, require_floats
from .stored import stored

MAX_ROWS = 10_000  # training time grows with their square
_CHUNK = 2048  # pixels whose decisions stay in the processor's cache
_GOLDEN = (5**0.5 - 1) / 2  # its multiples mix a list most evenly
_STEEPNESS = 2.0  # log odds at the margin


@stored("svm")
@dataclass(frozen=True)
class Svm:
    """One machine for each pair of the classes that were present, as in LIBSVM."""

    levels: Floats
    vectors: Floats
    """Times (x, |x|², 1), a row gives -gamma |x - v|² for one support vector v."""
    weights: Floats
    """Of shape (pairs, vectors)."""
    intercepts: Floats
    present: Array
    classes: int
    halo: ClassVar[int] = 0

    @classmethod
    def export(
        cls, machine: Any, gamma: float, levels: Floats, present: Array, classes: int
    ) -> Svm:
        support, count = machine.support_vectors_, len(present)
        owner = np.repeat(np.arange(count), machine.n_support_)
        weights = np.array(
            [
                machine.dual_coef_[b - 1] * (owner == a) + machine.dual_coef_[a] * (owner == b)
                for a, b in combinations(range(count), 2)
            ]
        )
        sign = -1 if count == 2 else 1  # scikit-learn turns the sign round for two classes
        vectors = _as_vectors(support, gamma)
        vectors, weights, intercepts = (
            np.asarray(a, np.float32) for a in (vectors, sign * weights, sign * machine.intercept_)
        )
        return cls(levels, vectors, weights, intercepts, present.astype(np.int64), classes)

    def check(self, features: int, classes: int) -> None:
        present = self.present
        pairs = len(self.present) * (len(self.present) - 1) // 2
        require(self.classes == classes and present.dtype == np.int64 and pairs > 0)
        require(present.ndim == 1 and present.min() >= 0 and present.max() < classes)
        require_floats(self.levels, features, BINS)
        require_floats(self.vectors, len(self.vectors), features + 2)
        require_floats(self.weights, pairs, len(self.vectors))
        require_floats(self.intercepts, pairs)

    @cached_property
    def _terms(self) -> tuple[Floats, Array, Array, Floats]:
        """List the vectors with their weights: each has a say in only a few pairs.

        The classes take turns, so that sums stay small and keep their precision.
        """
        order = np.argsort(np.arange(len(self.vectors)) * _GOLDEN % 1)
        vectors, weights = rbf.padded(self.vectors[order]), self.weights.T[order]
        owners, pairs = np.nonzero(weights)
        starts = np.searchsorted(owners, np.arange(len(vectors) + 1))
        return vectors, starts, np.ascontiguousarray(pairs), weights[owners, pairs]

    def decisions(self, bins: Bytes) -> Floats:
        """Of shape (pairs, pixels). Positive speaks for the first class of a pair."""
        bins, levels = np.array(bins, order="C"), np.array(self.levels, order="C")
        return rbf.decisions(bins, levels, *self._terms, self.intercepts.copy())

    def predict_proba(self, bins: Bytes) -> Floats:
        out = np.zeros((self.classes, bins.shape[1]), np.float32)
        for first in range(0, bins.shape[1], _CHUNK):
            part = slice(first, first + _CHUNK)
            odds = np.exp((_STEEPNESS * self.decisions(bins[:, part])).clip(-20, 20))
            out[self.present, part] = rbf.coupled(odds, len(self.present))
        return out


def fit_svm(training: TrainingSet, options: Options) -> Svm:
    # Past the limit, the commonest classes give up samples first.
    every = np.arange(len(training.labels))
    kept = interleave_groups(training.labels, every, training.seed)[:MAX_ROWS]
    training = training.take(kept[np.argsort(training.labels[kept], kind="stable")])
    levels, present, classes = training.levels(), training.present, training.classes
    gamma = 1 / len(levels) if options["gamma"] in ("auto", "scale") else options["gamma"]
    scores, settings = look_up(levels, training.bins), {**options, "gamma": gamma}
    if len(kept) > smo.MOST_ROWS or not _is_usual(settings):
        from sklearn.svm import SVC

        machine = SVC(**settings).fit(scores.T, training.compact)
        return Svm.export(machine, gamma, levels, present, classes)
    vectors = _as_vectors(scores.T, gamma)
    starts = np.r_[np.searchsorted(training.labels, present), len(kept)]
    weights, intercepts = smo.fit_pairs(_gram(scores, vectors), starts, float(options["C"]))
    used = weights.any(axis=0)
    weights = weights.compress(used, axis=1)
    return Svm(levels, vectors[used], weights, intercepts, present.astype(np.int64), classes)


def _is_usual(options: Options) -> bool:
    """Tell whether our own solver takes these. scikit-learn takes, or refuses, all others."""
    return set(options) == {"C", "gamma"} and all(
        type(value) in (int, float) and 0 < value <= smo.MOST_COST for value in options.values()
    )


def _as_vectors(rows: Array, gamma: float) -> Floats:
    terms = np.column_stack([-2 * rows, np.ones(len(rows)), (rows**2).sum(axis=1)])
    return np.ascontiguousarray(-gamma * terms, np.float32)


def _gram(scores: Floats, vectors: Floats) -> Floats:
    """Compute the kernel between all samples."""
    lengths = np.einsum("fp,fp->p", scores, scores)
    exponents = vectors @ np.vstack([scores, lengths, np.ones_like(lengths)])
    return np.exp(np.maximum(exponents, -40, out=exponents), out=exponents)  # no subnormals
