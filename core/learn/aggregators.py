"""The vote that turns the probabilities of points into those of parcels or segments.

The other way to aggregate, smoothing, needs only a radius.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Floats, Indices
from ..catalogue.fusing import MAJORITY
from ..objects.combining import combine


@dataclass(frozen=True)
class Vote:
    weights: Any
    """A sparse matrix of shape (zones, points): the say that each point has in each zone."""
    soft: bool
    """Whether a point votes with its probabilities, or only with its class."""

    @classmethod
    def among(cls, zones: Indices, points: Indices, weights: Floats, *, soft: bool) -> Vote:
        from scipy.sparse import csr_array

        return cls(csr_array((weights.astype(np.float32), (zones, points))), soft)

    def of(self, zones: Indices) -> tuple[Indices, Vote]:
        """Find the points that vote in some zones, and their vote."""
        weights = self.weights[zones]
        points = np.unique(weights.indices)
        return points, Vote(weights[:, points], self.soft)

    def count(self, probabilities: Floats) -> Floats:
        """Give each class's share of the vote, of shape (classes, zones)."""
        votes = (self.weights @ ballots(probabilities, soft=self.soft).T).T
        return votes / np.maximum(votes.sum(axis=0), np.float32(1e-20))


def ballots(probabilities: Floats, *, soft: bool) -> Floats:
    return probabilities if soft else combine([probabilities], MAJORITY)
