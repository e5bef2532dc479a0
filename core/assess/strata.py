"""The strata of a probability sample, and the error of a total that is estimated from them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Indices, Labels, Mask
from .intervals import lower_bound
from .matrix import ratio
from .views import Z


@dataclass(frozen=True)
class Strata:
    """Every stratum here has at least one sample."""

    of: Indices
    """The stratum of each sample that lies on the map."""
    hectares: Floats
    drawn: Floats
    """Samples in each stratum, counting those that the map does not cover."""
    pixels: Floats
    """Infinite where the variance is not to be corrected for a finite population."""
    are_classes: bool = False
    """Whether the map has one class all over each stratum."""
    clustering: Floats | float = 1.0
    """How many samples of each stratum count as one."""

    def take(self, chosen: Mask) -> Strata:
        """Keep some samples. The others still count in their stratum."""
        return replace(self, of=self.of[chosen], are_classes=False)

    @cached_property
    def weights(self) -> Floats:
        """The hectares that a sample of each stratum stands for."""
        return self.hectares / self.drawn

    @cached_property
    def inflation(self) -> Floats:
        """Each stratum's variance over that of independent draws: 0 if it is sampled in full."""
        return self.clustering * (1 - self.drawn / self.pixels)

    @cached_property
    def lone(self) -> Mask:
        """The strata whose variance is unknown, because they have one sample."""
        return (self.drawn == 1) & (self.inflation > 0)

    @cached_property
    def scale(self) -> Floats:
        """What turns each stratum's sum of squared deviations into the variance of a total."""
        return self.hectares**2 * self.inflation / (self.drawn * np.maximum(self.drawn - 1, 1))

    @cached_property
    def steps(self) -> Floats:
        """The hectares of one more sample, shrunk as Wilson's interval does in a small stratum."""
        return self.hectares * self.inflation / (self.drawn + Z**2 * self.inflation)

    def count(self, labels: Labels, classes: int, among: Mask | None = None) -> Floats:
        """Count samples, with a row for each stratum and a column for each class."""
        shape = len(self.hectares), classes
        counts = np.bincount(self.of * classes + labels, among, shape[0] * classes)
        return counts.reshape(shape).astype(float)


class Total(NamedTuple):
    """The hectares of each class that meet some condition."""

    counts: Floats
    """Of samples, by stratum and class."""
    value: Floats
    variance: Floats
    below: Floats
    above: Floats
    """How far the 95% interval reaches on each side."""

    @classmethod
    def estimate(cls, counts: Floats, strata: Strata, possible: Mask | None = None) -> Total:
        """Estimate totals with a score interval. Only the `possible` cells can hold a sample.

        A large stratum in which the sample found nothing adds no variance, yet may hide much. So
        each bound takes the variance that there would be if the truth lay at that bound, with the
        difference in the stratum where it adds most.
        """
        classes = counts.shape[1]
        stratum, label = np.nonzero(counts)
        drawn, steps = strata.drawn[stratum], strata.steps[stratum]
        shares = counts[stratum, label] / drawn

        def by_class(values: Floats) -> Floats:
            return np.bincount(label, values, classes)

        value = by_class(strata.hectares[stratum] * shares)
        variance = by_class(strata.scale[stratum] * drawn * shares * (1 - shares))
        empty = counts == 0 if possible is None else (counts == 0) & possible
        rising, falling = (empty * strata.steps[:, None]).max(axis=0), np.zeros(classes)
        np.maximum.at(rising, label, steps * (1 - 2 * shares))
        np.maximum.at(falling, label, steps * (2 * shares - 1))
        # One sample shows no spread, so its stratum is given the largest that there can be.
        spread = variance + strata.scale[strata.lone].sum() / 4
        # The strata's own low bounds add up to a safe one, which is the better for a rare class.
        sizes = drawn / np.maximum(strata.inflation[stratum], 1e-12)
        least = by_class(strata.hectares[stratum] * lower_bound(shares, sizes))
        below = np.minimum(reach(spread, falling), value - least)
        return cls(counts, value, variance, below, reach(spread, rising))


def reach(variance: Floats | float, slope: Floats | float) -> Floats:
    """Solve d² = Z² (variance + slope d): the distance from an estimate to its score bound."""
    return Z**2 * slope / 2 + Z * np.sqrt(variance + (Z * slope / 2) ** 2)


def share_of(hits: Total, misses: Total, strata: Strata) -> tuple[Floats, Floats, Floats, Floats]:
    """Estimate hits / (hits + misses): the value, its standard error, and its low and high bound.

    The bounds are recovered from those of the two totals (Donner and Zou 2012).
    """
    both = hits.value + misses.value
    value = ratio(hits.value, both)
    opposed = (strata.scale / strata.drawn) @ (hits.counts * misses.counts)  # minus the covariance
    variance = (1 - value) ** 2 * hits.variance + value**2 * misses.variance
    error = ratio(np.sqrt(variance + 2 * value * (1 - value) * opposed), both)
    spread = np.sqrt(hits.variance * misses.variance)
    correlation = np.divide(opposed, spread, out=np.ones(len(both)), where=spread > 0)

    def lowest(part: Total, rest: Total) -> Floats:
        room = np.maximum(part.value**2 - part.below**2, 0)
        middle = part.value * rest.value + correlation * part.below * rest.above
        root = np.sqrt(np.maximum(middle**2 - (rest.value**2 - rest.above**2) * room, 0))
        whole = room + middle + root
        return np.divide(room, whole, out=value_of(part), where=whole > 0)

    def value_of(part: Total) -> Floats:
        return ratio(part.value, both)

    if strata.lone.any():
        error = np.full(len(both), np.nan)
    return value, error, lowest(hits, misses), 1 - lowest(misses, hits)
