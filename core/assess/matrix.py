"""The confusion matrix and its measures. Rows are the map, and columns the reference."""

from typing import Any

import numpy as np

from ..arrays import Array


def confusion(mapped: Array, reference: Array, classes: int, weights: Array | None = None) -> Array:
    cells = mapped.astype(np.int64) * classes + reference
    return np.bincount(cells, weights, classes * classes).reshape(classes, classes)


def ratio(above: Any, below: Any) -> Array:
    """NaN, which is written as null, where there is no denominator."""
    with np.errstate(all="ignore"):
        return np.where(np.abs(below) > 1e-12, np.divide(above, below), np.nan)


def measures(matrix: Array) -> dict[str, Any]:
    """For counts or for area proportions."""
    shares = matrix / matrix.sum()
    right = shares.diagonal()
    mapped = shares.sum(axis=1)
    actual = shares.sum(axis=0)
    overall, chance = matrix.trace() / matrix.sum(), mapped @ actual
    hits = matrix.diagonal()
    rows = matrix.sum(axis=1)
    columns = matrix.sum(axis=0)
    producers = ratio(hits, columns)
    return {
        "overall_accuracy": overall,
        "average_accuracy": np.nanmean(producers),
        "kappa": ratio(overall - chance, 1 - chance),
        "quantity_disagreement": np.abs(mapped - actual).sum() / 2,
        "allocation_disagreement": np.minimum(mapped - right, actual - right).sum(),
        "users_accuracy": ratio(hits, rows),
        "producers_accuracy": producers,
        "f1": ratio(2 * hits, rows + columns),
        "iou": ratio(hits, rows + columns - hits),
        "users_kappa": ratio(right - mapped * actual, mapped * (1 - actual)),
        "producers_kappa": ratio(right - mapped * actual, actual * (1 - mapped)),
    }
