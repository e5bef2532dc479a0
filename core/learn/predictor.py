"""What every learner is given, and what it gives back."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from ..arrays import Array, Bytes, Floats, Indices, Labels, group_weights
from .kernel import BINS

_BALANCE = 0.6  # at 1, all classes would weigh the same


class Predictor(Protocol):
    """A dataclass of arrays and numbers, so that the model file can hold it."""

    @property
    def halo(self) -> int:
        """How many pixels it sees on each side of the one that it labels."""

    def predict_proba(self, bins: Bytes) -> Floats:
        """Of shape (classes, pixels), for bins of shape (features, pixels).

        With a reach, the pixels are (..., rows, columns), and come back without their rim.
        """

    def check(self, features: int, classes: int) -> None:
        """Raise ValueError unless it is safe to run on that many features and classes."""


class Metric(NamedTuple):
    """For learners that measure distances. Without one, bins are equally far apart."""

    centres: Floats
    """The value of each feature's bins."""
    weights: Floats
    """Of each feature. Their mean square is 1."""


@dataclass(frozen=True)
class TrainingSet:
    bins: Bytes
    """Of shape (features, samples), followed by a patch's rows and columns if there is a reach."""
    labels: Labels
    groups: Indices
    classes: int
    seed: int
    metric: Metric | None = None

    @cached_property
    def present(self) -> Array:
        return np.unique(self.labels)

    @property
    def compact(self) -> Array:
        """Labels as positions among the classes that are present."""
        return np.searchsorted(self.present, self.labels)

    @property
    def rows(self) -> Floats:
        return np.ascontiguousarray(self.bins.T, np.float32)

    @property
    def weights(self) -> Floats:
        """Weigh the rows so that each polygon or point counts once, and rare classes more."""
        by_group = group_weights(self.groups)
        weights = by_group / np.bincount(self.labels, by_group)[self.labels] ** _BALANCE
        # The total sets a penalty's strength: a polygon tells more than a point, but not by size.
        return weights * (np.sqrt(by_group).sum() / weights.sum())

    def take(self, chosen: Array) -> TrainingSet:
        return replace(
            self, bins=self.bins[:, chosen], labels=self.labels[chosen], groups=self.groups[chosen]
        )

    def levels(self) -> Floats:
        """Each bin's standard score, of shape (features, BINS). A missing value gets the mean."""
        flat = self.bins.reshape(len(self.bins), -1)
        centres, weights = self.metric or (
            np.tile(np.arange(BINS), (len(flat), 1)),
            np.ones(len(flat)),
        )
        known = np.ma.masked_where(flat == 0, np.take_along_axis(centres, flat, axis=1))
        least = np.maximum(np.ptp(centres[:, 1:], axis=1) / (BINS - 2), 1e-30)
        mean = known.mean(axis=1).filled(0)
        spread = np.maximum(known.std(axis=1).filled(0), least)
        scores = (centres - mean[:, None]) * (weights / spread)[:, None]
        scores[:, 0] = 0
        return scores.astype(np.float32)


def look_up(levels: Floats, bins: Bytes) -> Floats:
    """Bins as their standard scores."""
    out = np.empty(bins.shape, np.float32)
    for table, row, target in zip(levels, bins, out, strict=True):
        table.take(row, out=target, mode="clip")
    return out


def require(condition: object) -> None:
    if not condition:
        raise ValueError("the predictor is not consistent")


def require_floats(array: Array, *shape: int) -> None:
    require(array.dtype == np.float32 and array.shape == shape and np.isfinite(array).all())
