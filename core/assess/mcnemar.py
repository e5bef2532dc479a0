"""Whether two maps differ in accuracy on the same samples."""

import math
from typing import Any

import numpy as np

from ..arrays import Array, Mask


def mcnemar(first: Mask, second: Mask, units: Array) -> dict[str, Any]:
    """From where each map is right. The exact test, or Durkalski's (2003) for whole polygons."""
    only_first, only_second = int((first & ~second).sum()), int((second & ~first).sum())
    units = np.unique(units, return_inverse=True)[1]
    if units.max() + 1 == len(units):
        from scipy.special import bdtr

        p = min(2 * bdtr(min(only_first, only_second), only_first + only_second, 0.5), 1)
    else:
        leads = np.bincount(units, first.astype(int) - second) / np.bincount(units)
        p = math.erfc(abs(leads.sum()) / math.sqrt(2 * (leads @ leads))) if leads.any() else 1
    return {"only_first_right": only_first, "only_second_right": only_second, "p_value": float(p)}
