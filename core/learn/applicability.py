"""How unlike the training samples a pixel is (Meyer and Pebesma 2021)."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, Floats
from .predictor import require, require_floats
from .stored import stored

_FEATURES, _REFERENCES = 12, 2000


@stored("applicability")
@dataclass(frozen=True)
class Applicability:
    """The distance to the nearest training sample, in features weighted by their importance.

    It is scaled so that 1 is the limit of the area of applicability: the upper whisker of those
    distances in cross-validation. It uses the features' own values, as bins have no far side.
    """

    features: Array
    means: Floats
    scales: Floats
    references: Floats
    """Of shape (features, samples), centred and scaled."""

    @classmethod
    def fit(cls, values: Floats, importance: Array, folds: Array) -> Applicability:
        """From the samples' features, of shape (features, samples)."""
        known = np.ma.masked_invalid(values)
        spread = known.std(axis=1).filled(0)
        weights = np.where(spread > 0, importance.clip(0) + 1e-6, 0)
        features = np.sort(np.argsort(-weights, kind="stable")[:_FEATURES])
        means = known.mean(axis=1).filled(0)[features].astype(np.float32)
        scales = (weights / weights.max(initial=1e-9) / np.where(spread > 0, spread, 1))[
            features
        ].astype(np.float32)
        chosen = np.random.default_rng(0).permutation(values.shape[1])[:_REFERENCES]
        points = _scaled(values[features][:, chosen], means, scales)
        folds = folds[chosen]
        distances = [
            _nearest(points[:, folds == f], points[:, folds != f]) for f in np.unique(folds)
        ]
        low, high = np.quantile(np.concatenate(distances), [0.25, 0.75])
        limit = np.float32(max(high + 1.5 * (high - low), 1e-2))
        return cls(
            features.astype(np.int64), means, scales / limit, np.ascontiguousarray(points / limit)
        )

    def check(self, features: int) -> None:
        count = len(self.features)
        require(
            self.features.dtype == np.int64
            and self.features.min() >= 0
            and self.features.max() < features
        )
        require_floats(self.means, count)
        require_floats(self.scales, count)
        require_floats(self.references, count, max(self.references.shape[1], 1))

    def dissimilarity(self, values: Floats) -> Floats:
        """For the values of `features`, of shape (features, pixels)."""
        return _nearest(_scaled(values, self.means, self.scales), self.references)


def _scaled(values: Floats, means: Floats, scales: Floats) -> Floats:
    return np.nan_to_num((values - means[:, None]) * scales[:, None]).clip(-1e6, 1e6)


def _nearest(points: Floats, references: Floats) -> Floats:
    terms = np.vstack([-2 * references, (references**2).sum(axis=0)])
    rows = np.ascontiguousarray(np.vstack([points, np.ones_like(points[0])]).T)
    least = np.empty(len(rows), np.float32)
    for first in range(0, len(rows), 64):
        least[first : first + 64] = (rows[first : first + 64] @ terms).min(axis=1, initial=np.inf)
    return np.sqrt((least + (points**2).sum(axis=0)).clip(0))
