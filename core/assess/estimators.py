"""Accuracies and areas from a stratified probability sample.

Each estimate is a ratio of two stratified totals (Stehman 2014). Where the strata are the map's
classes, that equals the formulas of Olofsson and others (2014).
"""

import numpy as np

from ..arrays import Floats, Labels
from .matrix import confusion, measures
from .schema import Bounded, Weighted
from .strata import Strata, Total, share_of


def estimate(
    mapped: Labels, reference: Labels, classes: int, strata: Strata, hectares: float | None = None
) -> Weighted:
    """Estimate accuracies and areas. The areas add up to `hectares`, or to all that was sampled."""
    right = strata.count(mapped, classes, mapped == reference)
    on_map, actual = strata.count(mapped, classes), strata.count(reference, classes)
    inside = outside = None
    if strata.are_classes:  # a class is mapped only in its own strata, and missed only in others
        inside, outside = (cells | ~cells.any(axis=0) for cells in (on_map > 0, on_map == 0))
    hits = Total.estimate(right, strata, inside)
    commissions = Total.estimate(on_map - right, strata, inside)
    omissions = Total.estimate(actual - right, strata, outside)
    others = Total.estimate(actual.sum(axis=1, keepdims=True) - actual, strata)
    shares = share_of(Total.estimate(actual, strata), others, strata)
    areas = confusion(mapped, reference, classes, strata.weights[strata.of])
    return _of_areas(areas) | {
        "overall_accuracy": overall_accuracy(mapped, reference, strata),
        "users_accuracy": _entries(*share_of(hits, commissions, strata)),
        "producers_accuracy": _entries(*share_of(hits, omissions, strata)),
        "area_ha": _entries(*np.multiply(shares, hectares or areas.sum())),
    }


def overall_accuracy(mapped: Labels, reference: Labels, strata: Strata) -> Bounded:
    """Estimate the share of the area that is right."""
    right, wrong = np.hsplit(strata.count(mapped != reference, 2), 2)
    totals = Total.estimate(right, strata), Total.estimate(wrong, strata)
    return _entries(*share_of(*totals, strata))[0]


def exact(areas: Floats) -> Weighted:
    """Give the same for a matrix of hectares that covers the whole map, so nothing is in doubt."""

    def certain(values: Floats) -> list[Bounded]:
        return _entries(values, 0 * values, values, values)

    found = measures(areas)
    return _of_areas(areas) | {
        "overall_accuracy": certain(np.array([found["overall_accuracy"]]))[0],
        "users_accuracy": certain(found["users_accuracy"]),
        "producers_accuracy": certain(found["producers_accuracy"]),
        "area_ha": certain(areas.sum(axis=0)),
    }


def _of_areas(areas: Floats) -> Weighted:
    """Give the measures that have no interval."""
    found = measures(areas)
    return {
        "matrix": areas / areas.sum(),
        "average_accuracy": found["average_accuracy"],
        "kappa": found["kappa"],
        "quantity_disagreement": found["quantity_disagreement"],
        "allocation_disagreement": found["allocation_disagreement"],
        "f1": found["f1"],
        "iou": found["iou"],
        "users_kappa": found["users_kappa"],
        "producers_kappa": found["producers_kappa"],
    }


def _entries(values: Floats, errors: Floats, lows: Floats, highs: Floats) -> list[Bounded]:
    rows = np.c_[values, errors, np.minimum(lows, values), np.maximum(highs, values)].tolist()
    return [{"value": value, "se": se, "low": low, "high": high} for value, se, low, high in rows]
