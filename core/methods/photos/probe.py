"""Logistic regression on a frozen network's vectors."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats, Indices, Labels
from ...feedback import Feedback
from ...learn.crossval import ALL, OutOfFold, cross_validate, leave_out
from ...learn.linear import fit_logistic
from .classifier import Layers, predict_proba

DEFAULT_C = 10.0
"""scikit-learn's C, for vectors at a mean distance of 1 from their centre."""


@dataclass(frozen=True)
class Probe:
    layers: Layers
    c: float


@dataclass(frozen=True)
class Embeddings:
    """The vectors of labelled photos. Those of one spot weigh as one, and share a fold."""

    vectors: Floats
    labels: Labels
    spots: Indices
    folds: Indices
    classes: int

    def cross_validate(self, trials: int, feedback: Feedback) -> OutOfFold[Probe]:
        """Fit a probe without each fold, and one on all photos. Each searches for its own C."""
        return cross_validate(
            lambda split: self._fit(split.train, self._search(split.train, trials)),
            self._predict,
            leave_out(self.folds, [*np.unique(self.folds).tolist(), ALL]),
            feedback=feedback,
        )

    def _fit(self, rows: Indices, c: float) -> Probe:
        vectors = self.vectors[rows]
        centre = vectors.mean(axis=0)
        scale = max(float(np.linalg.norm(vectors - centre, axis=1).mean()), 1e-6)
        options = {"C": c, "max_iter": 1000}
        weights, bias = fit_logistic(
            vectors, self.labels[rows], self.classes, centre, scale, options, self.spots[rows]
        )
        return Probe([(np.ascontiguousarray(weights.T), bias)], c)

    def _predict(self, probe: Probe, rows: Indices) -> Floats:
        return predict_proba(probe.layers, self.vectors[rows])

    def _search(self, rows: Indices, trials: int) -> float:
        """Find the C with the least log loss on the folds of these photos. The default competes."""

        def loss(c: float) -> float:
            result = cross_validate(
                lambda split: self._fit(rows[split.train], c),
                lambda probe, test: self._predict(probe, rows[test]),
                leave_out(self.folds[rows]),
            )
            right = result.predictions[self.labels[rows[result.tested]], np.arange(len(rows))]
            return float(-np.log(right + 1e-9).mean())

        candidates = np.geomspace(0.03, 3000, trials + 2)[1:-1].tolist()
        return min([DEFAULT_C, *candidates], key=loss) if trials else DEFAULT_C
