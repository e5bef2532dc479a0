"""Whether two maps differ in accuracy on the same samples, and by how much."""

import math
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Indices, Mask
from .schema import Pair
from .strata import Strata, reach

LEVEL = 0.05


class _Lead(NamedTuple):
    """How far the first map is ahead, in samples or in hectares."""

    value: float
    total: float
    variance: float
    step: float
    """The most that one more sample or unit would change it."""
    hidden: float
    """How much more than those on which the maps differ a sample elsewhere weighs."""
    correction: float
    """For continuity."""


def mcnemar(first: Mask, second: Mask, units: Indices, strata: Strata | None = None) -> Pair:
    """Test the first map's accuracy less the second's, from where each is right.

    This is McNemar's test: exact for independent points, on the sums of whole units where samples
    err together (Eliasziw and Donner 1991), and weighted by area where there are strata.
    """
    only_first, only_second = int((first & ~second).sum()), int((second & ~first).sum())
    leads = first.astype(float) - second
    units = np.unique(units, return_inverse=True)[1]
    independent = bool(units.max(initial=-1) + 1 == len(units))
    lead = _weighted(leads, strata) if strata else _by_units(leads, units, independent=independent)
    size = max(abs(lead.value) - lead.correction, 0)
    if independent and not strata:
        from scipy.special import bdtr

        p = min(2 * bdtr(min(only_first, only_second), only_first + only_second, 0.5), 1)
    elif variance := lead.variance + lead.hidden * size:
        p = math.erfc(size / math.sqrt(2 * variance))
    else:
        p = 0 if size else 1
    # The bound on the side of 0 inverts the test, so that the two never disagree.
    outward = reach(lead.variance, lead.step)
    inward = lead.correction + reach(lead.variance, lead.hidden) if size else outward
    if p >= LEVEL:  # the exact test is a little stricter than the normal curve
        inward = np.maximum(inward, abs(lead.value))
    below, above = (inward, outward) if lead.value >= 0 else (outward, inward)
    return {
        "only_first_right": only_first,
        "only_second_right": only_second,
        "difference": lead.value / lead.total,
        "low": max(float(lead.value - below) / lead.total, -1),
        "high": min(float(lead.value + above) / lead.total, 1),
        "p_value": float(p),
    }


def _by_units(leads: Floats, units: Indices, *, independent: bool) -> _Lead:
    sums, total = np.bincount(units, leads), max(len(leads), 1)
    usual_size = float(np.bincount(units)[units].sum()) / total
    correction = 0.5 if independent else 0
    return _Lead(float(sums.sum()), total, float(sums @ sums), usual_size, 0, correction)


def _weighted(leads: Floats, strata: Strata) -> _Lead:
    """Estimate the first map's lead, weighted by area.

    A large stratum in which the sample found the maps alike may hide the other map's lead.
    """
    weights, steps = strata.weights[strata.of], strata.weights * strata.inflation
    total, value = float(weights.sum()), float(weights @ leads)
    residuals, count = leads - value / total, len(strata.drawn)
    sums, squares = (np.bincount(strata.of, part, count) for part in (residuals, residuals**2))
    deviations = np.where(strata.lone, 1, squares - sums**2 / strata.drawn).clip(0)
    usual = float(np.average(steps[strata.of], weights=weights * abs(leads))) if leads.any() else 0
    step = float(steps.max())
    return _Lead(
        value, total, float(strata.scale @ deviations), step, max(step - usual, 0), usual / 2
    )
