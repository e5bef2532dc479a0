"""Logistic regression on a frozen network's vectors."""

import numpy as np
from sklearn.linear_model import LogisticRegression

from ..arrays import Array, Floats
from .classifier import Layers, through

_LOOSENESS = 10  # scikit-learn's C, for vectors at a mean distance of 1 from their centre


def fit_probe(vectors: Floats, labels: Array, classes: int) -> Layers:
    """A class that has no photo here is never chosen."""
    weights = np.zeros((classes, vectors.shape[1]))
    biases = np.full(classes, -1000.0)
    present = np.unique(labels)
    biases[present] = 0
    if len(present) > 1:
        centre = vectors.mean(axis=0)
        scale = max(float(np.linalg.norm(vectors - centre, axis=1).mean()), 1e-6)
        fit = LogisticRegression(C=_LOOSENESS, max_iter=1000)
        fit.fit((vectors - centre) / scale, labels)
        scored = present[-len(fit.coef_) :]  # of two classes, only the second has a score
        weights[scored] = fit.coef_ / scale
        biases[scored] = fit.intercept_ - weights[scored] @ centre
    return [(weights.astype(np.float32), biases.astype(np.float32))]


def out_of_fold(vectors: Floats, labels: Array, classes: int, folds: Array) -> Floats:
    """Each photo's probabilities, from a probe that has not seen its fold."""
    found = np.empty((len(labels), classes), np.float32)
    for own in (folds == fold for fold in np.unique(folds)):
        found[own] = through(fit_probe(vectors[~own], labels[~own], classes), vectors[own])
    return found
