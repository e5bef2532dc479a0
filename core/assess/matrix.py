"""The confusion matrix and its measures. Rows are the map, and columns the reference."""

from typing import Any

import numpy as np

from ..arrays import Array, Floats, Labels
from .schema import Assessment


def confusion(
    mapped: Labels, reference: Labels, classes: int, weights: Floats | None = None
) -> Array:
    """Count the samples of each pair of classes, or add up their weights."""
    cells = mapped.astype(np.int64) * classes + reference
    return np.bincount(cells, weights, classes * classes).reshape(classes, classes)


def ratio(above: Any, below: Any) -> Array:
    """Divide, giving NaN, which is written as null, where there is no denominator."""
    with np.errstate(all="ignore"):
        return np.where(np.abs(below) > 1e-12, np.divide(above, below), np.nan)


def measures(matrix: Array) -> Assessment:
    """Compute the measures of a matrix of counts or areas. Those of an empty one are NaN."""
    hits = matrix.diagonal()
    rows = matrix.sum(axis=1)
    columns = matrix.sum(axis=0)
    right, mapped, actual = ratio([hits, rows, columns], rows.sum())
    overall, chance = float(ratio(hits.sum(), rows.sum())), mapped @ actual
    producers = ratio(hits, columns)
    return {
        "overall_accuracy": overall,
        "average_accuracy": float(ratio(np.nansum(producers), np.count_nonzero(columns))),
        "kappa": float(ratio(overall - chance, 1 - chance)),
        "quantity_disagreement": np.abs(mapped - actual).sum() / 2,
        "allocation_disagreement": np.minimum(mapped - right, actual - right).sum(),
        "users_accuracy": ratio(hits, rows),
        "producers_accuracy": producers,
        "f1": ratio(2 * hits, rows + columns),
        "iou": ratio(hits, rows + columns - hits),
        "users_kappa": ratio(right - mapped * actual, mapped * (1 - actual)),
        "producers_kappa": ratio(right - mapped * actual, actual * (1 - mapped)),
    }
