"""k-means on features that may have gaps."""

import warnings

import numpy as np
from threadpoolctl import threadpool_limits

from ..arrays import Array, Floats


def mean_and_spread(values: Array) -> tuple[Floats, Floats]:
    """Measure each row of (features, points), whatever its gaps. The spread is never 0."""
    with warnings.catch_warnings(action="ignore"):  # about a feature that is all gaps
        mean, spread = np.nanmean(values, 1, float), np.nanstd(values, 1, float)
    return np.nan_to_num(mean).astype(np.float32), np.where(spread > 0, spread, 1).astype(
        np.float32
    )


def fit_centres(
    rows: Floats, count: int, seed: int, weights: Floats | None = None, tries: int = 1
) -> Floats:
    """Find up to `count` centres for standard scores of shape (points, features).

    A gap takes the value of its point's centre, so that gaps form no cluster (Chi and others 2016).
    """
    from sklearn.cluster import KMeans  # slow to import, and `suggest` does without

    gaps = np.isnan(rows)
    filled = np.where(gaps, np.float32(0), rows)
    count = min(count, len(rows))
    # OpenMP would add in another order with more threads. The warning is about equal points.
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        found = KMeans(count, n_init=tries, random_state=seed).fit(filled, sample_weight=weights)
        for _ in range(10 if gaps.any() else 0):
            filled[gaps] = found.cluster_centers_[found.labels_][gaps]
            found = KMeans(count, init=found.cluster_centers_, max_iter=5)
            found.fit(filled, sample_weight=weights)
    return found.cluster_centers_[np.unique(found.labels_)]
