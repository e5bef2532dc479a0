"""How unlike the training photos a photo is."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Floats, Indices, Labels
from ...learn.crossval import cross_validate, leave_out
from ...learn.predictor import require, require_floats


@dataclass(frozen=True)
class Prototypes:
    """The direction of each class from the centre of the training vectors.

    A photo's dissimilarity is its cosine distance from the nearest, scaled so that one in twenty
    held-out training photos exceeds 1. The distance to the nearest photo, which serves for pixels,
    misses new kinds of landscape: all outdoor photos lie close together.
    """

    centre: Floats
    directions: Floats
    limit: float = 1.0

    @classmethod
    def fit(cls, vectors: Floats, labels: Labels, folds: Indices) -> Prototypes:
        def unscaled(rows: Indices) -> Prototypes:
            row_labels, centre = labels[rows], vectors[rows].mean(axis=0)
            means = [
                vectors[rows[row_labels == label]].mean(axis=0) for label in np.unique(row_labels)
            ]
            return cls(centre, _unit(np.array(means) - centre))

        held_out = cross_validate(
            lambda split: unscaled(split.train),
            lambda prototypes, test: prototypes.dissimilarity(vectors[test]),
            leave_out(folds),
        )
        limit = max(float(np.quantile(held_out.predictions, 0.95)), 1e-3)
        return replace(unscaled(np.arange(len(labels))), limit=limit)

    def dissimilarity(self, vectors: Floats) -> Floats:
        return (1 - (_unit(vectors - self.centre) @ self.directions.T).max(axis=1)) / self.limit

    def check(self, features: int, classes: int) -> None:
        require_floats(self.centre, features)
        require_floats(self.directions, classes, features)
        require(0 < self.limit <= 2)


def _unit(vectors: Floats) -> Floats:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)
