"""Fit a logistic regression as scikit-learn does, which takes longer to import than this to run."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.optimize import minimize

from ..arrays import Array, Floats, Labels


def logistic_regression(
    rows: Array, labels: Labels, weights: Floats, options: Mapping[str, Any]
) -> tuple[Array, Array]:
    """Give coefficients of shape (features, classes), and intercepts, for the classes present.

    `options` are scikit-learn's C, and any of its max_iter, tol and class_weight.
    """
    if not (options["C"] > 0 and options.get("max_iter", 1) > 0):
        raise ValueError("C and max_iter are above 0")
    present, compact = np.unique(labels, return_inverse=True)
    if by_class := options.get("class_weight"):
        from sklearn.utils import compute_class_weight

        factors = compute_class_weight(by_class, classes=present, y=labels, sample_weight=weights)
        weights = weights * factors[compact]
    columns = np.vstack([rows.T, np.ones(len(rows))])
    shares, right = weights / weights.sum(), (compact, np.arange(len(rows)))
    penalty = np.r_[np.full(rows.shape[1], 1 / (options["C"] * weights.sum())), 0]
    shape = len(present), len(columns)

    def cost(flat: Array) -> tuple[float, Array]:
        coefficients = flat.reshape(shape)
        scores = coefficients @ columns
        scores -= scores.max(axis=0)
        errors = np.exp(scores)
        sums = errors.sum(axis=0)
        errors *= shares / sums
        errors[right] -= shares
        pull = penalty * coefficients
        gradient = errors @ columns.T + pull
        if len(present) == 2:  # only the second class has coefficients
            gradient[0] = 0
        loss = shares @ (np.log(sums) - scores[right]) + np.vdot(pull, coefficients) / 2
        return float(loss), gradient.ravel()

    limits = {
        "maxiter": options.get("max_iter", 100),
        "maxls": 50,
        "gtol": options.get("tol", 1e-4),
        "ftol": 64 * np.finfo(float).eps,
    }
    start = np.zeros(shape).ravel()
    found = minimize(cost, start, method="L-BFGS-B", jac=True, options=limits).x.reshape(shape)
    return found[:, :-1].T, found[:, -1]
