"""95% intervals of accuracies that are measured on a sample."""

import numpy as np

from ..arrays import Array
from .matrix import ratio
from .views import Z

_RESAMPLES = 2000
_MOST_UNITS = 2000


def wilson(right: Array, total: Array) -> Array:
    """Rows of (low, high), for independent samples."""
    share = ratio(right, total)
    with np.errstate(all="ignore"):
        half = Z * np.sqrt(total * share * (1 - share) + Z**2 / 4)
    middle = right + Z**2 / 2
    return np.stack([middle - half, middle + half], axis=-1) / (total + Z**2)[..., None]


def accuracy_intervals(
    mapped: Array, reference: Array, units: Array, classes: int
) -> dict[str, Array]:
    """Pixels of one unit, such as a polygon, err together, so whole units are resampled."""
    units = np.unique(units, return_inverse=True)[1]
    independent = units.max() + 1 == len(units)
    random = np.random.default_rng(0)
    # Pooling many units at random leaves the variance as it is, and bounds the work.
    units = random.permutation(units.max() + 1)[units] % _MOST_UNITS
    count, hit = units.max() + 1, mapped == reference
    draws = None if independent else random.multinomial(count, [1 / count] * count, _RESAMPLES)

    def interval(labels: Array, size: int) -> Array:
        right, total = (
            np.bincount(units * size + labels, weights, count * size).reshape(count, size)
            for weights in (hit, np.ones(len(hit)))
        )
        bounds = wilson(right.sum(axis=0), total.sum(axis=0))
        if draws is None:
            return bounds
        for label in np.flatnonzero(total.any(axis=0)):
            shares = ratio(draws @ right[:, label], draws @ total[:, label])
            low, high = np.nanquantile(shares, [0.025, 0.975])
            held = np.count_nonzero(total[:, label])
            if held < 5 or low == high:  # resampling cannot show what so few, or alike, units hide
                low, high = wilson(np.array(np.nanmean(shares) * held), np.array(held))
            bounds[label] = min(low, bounds[label, 0]), max(high, bounds[label, 1])
        return bounds

    return {
        "overall_interval": interval(np.zeros(len(hit), int), 1)[0].clip(0, 1),
        "users_interval": interval(mapped, classes).clip(0, 1),
        "producers_interval": interval(reference, classes).clip(0, 1),
    }
