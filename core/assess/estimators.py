"""Accuracies and areas from a stratified probability sample.

Each estimate is a ratio of two stratified totals (Stehman 2014). Where the strata are the map's
classes, that equals the formulas of Olofsson and others (2014).
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Array
from .matrix import confusion, measures, ratio


@dataclass(frozen=True)
class Strata:
    """Every stratum here has at least one sample."""

    of: Array
    """The stratum of each sample that lies on the map."""
    hectares: Array
    drawn: Array
    """Samples in each stratum, counting those that the map does not cover."""
    pixels: Array
    """Infinite where the variance is not to be corrected for a finite population."""


def estimate(mapped: Array, reference: Array, classes: int, strata: Strata) -> dict[str, Any]:
    count, drawn = len(strata.hectares), strata.drawn[:, None]
    weights = strata.hectares / strata.drawn
    unsampled = 1 - strata.drawn / strata.pixels
    scale = ratio(strata.hectares**2 * unsampled, strata.drawn * (strata.drawn - 1.0))
    scale[unsampled == 0] = 0  # a stratum that was sampled in full has no error

    def tally(labels: Array, marked: Array) -> Array:
        cells = strata.of * classes + labels
        return np.bincount(cells, marked, count * classes).reshape(count, classes)

    def error(sums: Array, squares: Array) -> Array:
        """Of the total of a variable, from its sums and sums of squares in each stratum."""
        return np.sqrt(scale @ (squares - sums**2 / drawn).clip(0))

    def share(hits: Array, among: Array) -> list[dict[str, Any]]:
        value = ratio(weights @ hits, weights @ among)
        misses = among - hits
        residuals = hits - value * among, hits * (1 - value) ** 2 + misses * value**2
        return _entries(value, ratio(error(*residuals), weights @ among))

    everything = np.ones(len(mapped))
    right = tally(mapped, mapped == reference)
    on_map, actual = tally(mapped, everything), tally(reference, everything)
    areas = confusion(mapped, reference, classes, weights[strata.of])
    return {
        **measures(areas),
        "overall_accuracy": share(right.sum(axis=1)[:, None], on_map.sum(axis=1)[:, None])[0],
        "users_accuracy": share(right, on_map),
        "producers_accuracy": share(right, actual),
        "area_ha": _entries(weights @ actual, error(actual, actual)),
        "matrix": areas / areas.sum(),
    }


def exact(areas: Array) -> dict[str, Any]:
    """The same for a matrix of hectares that covers the whole map, so nothing is in doubt."""
    found = measures(areas)
    return {
        **found,
        "overall_accuracy": {"value": found["overall_accuracy"], "se": 0.0},
        **{
            key: _entries(found[key], 0 * found[key])
            for key in ("users_accuracy", "producers_accuracy")
        },
        "area_ha": _entries(areas.sum(axis=0), np.zeros(len(areas))),
        "matrix": areas / areas.sum(),
    }


def _entries(values: Array, errors: Array) -> list[dict[str, Any]]:
    return [{"value": value, "se": se} for value, se in zip(values, errors, strict=True)]
