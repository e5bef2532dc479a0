"""95% intervals of shares that are measured on a sample, without weights."""

import numpy as np

from ..arrays import Array, Floats, Indices, Labels, Mask
from .matrix import ratio
from .schema import Assessment
from .views import Z


def wilson(right: Array, total: Array) -> Floats:
    """Give Wilson's interval for independent samples, as rows of (low, high)."""
    share = ratio(right, total)
    with np.errstate(all="ignore"):
        half = Z * np.sqrt(total * share * (1 - share) + Z**2 / 4)
    middle = right + Z**2 / 2
    return np.stack([middle - half, middle + half], axis=-1) / (total + Z**2)[..., None]


def binomial_bounds(share: Floats, size: Floats) -> Floats:
    """Give Wilson's interval with a correction for continuity, as rows of (low, high).

    Without the correction, a share near 0 or 1 lies outside it up to one time in six.
    """
    return np.stack([lower_bound(share, size), 1 - lower_bound(1 - share, size)], axis=-1)


def lower_bound(share: Floats, size: Floats) -> Floats:
    """Give the low end of `binomial_bounds`."""
    return wilson(np.maximum(share * size - 0.5, 0), np.asarray(size))[..., 0].clip(0)


def accuracy_intervals(
    mapped: Labels, reference: Labels, units: Indices, classes: int
) -> Assessment:
    """Bound the overall, user's and producer's accuracy. Samples of one unit err together."""
    units = np.unique(units, return_inverse=True)[1]
    right = mapped == reference
    return {
        "overall_interval": _share_bounds(right, np.zeros(len(right), int), units, 1)[0],
        "users_interval": _share_bounds(right, mapped, units, classes),
        "producers_interval": _share_bounds(right, reference, units, classes),
    }


def _share_bounds(right: Mask, labels: Labels, units: Indices, classes: int) -> Floats:
    """Bound each class's share of right samples, on its effective sample size.

    That size (Korn and Graubard 1998) lies between the number of units and that of samples.
    """
    cells, cell = np.unique(units * classes + labels, return_inverse=True)
    label, sizes, hits = cells % classes, np.bincount(cell), np.bincount(cell, right)

    def by_class(values: Array) -> Floats:
        return np.bincount(label, values, classes)

    total, squares, found = by_class(sizes), by_class(sizes**2.0), by_class(hits)
    share, fewest = ratio(found, total), ratio(total**2, squares)
    freedom = np.maximum(fewest - 1, 0)
    # The variance between units, as a share of what it is if each is all right or all wrong.
    observed = fewest * by_class((hits - share[label] * sizes) ** 2)
    likeness = np.fmin(ratio(observed, freedom * share * (1 - share) * squares), 1)
    # A few mixed units do not rule out the worst case, so it counts as much as one of them.
    evidence = np.minimum(np.minimum(by_class(hits > 0), by_class(hits < sizes)), freedom)
    likeness = (evidence * likeness + 1) / (evidence + 1)
    low, high = binomial_bounds(share, np.minimum(fewest / likeness, total)).T
    # A class may be seen only in stray pixels, while whole units of it went unsampled.
    unit = ratio(np.bincount(units)[units].sum(), len(units))
    unseen = Z**2 * unit
    low = np.minimum(low, found / (total + unit))
    return np.c_[low, np.maximum(high, (found + unseen) / (total + unseen))]
