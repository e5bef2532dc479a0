"""Hectares of any sets of classes, in the whole map or in one zone, and their differences."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Floats, Indices, Labels, Mask
from .schema import Bounded
from .strata import Strata, Total, share_of

_LOPSIDED = 0.7
_SAME_AREA = 0.03  # by which a zone's outline and the pixels of its strata may differ


class Areas(NamedTuple):
    """Estimated hectares, with a column for each set of classes."""

    value: Floats
    variance: Floats
    below: Floats
    above: Floats
    """How far the 95% interval reaches on each side."""

    def take(self, columns: slice) -> Areas:
        return Areas(*(part[columns] for part in self))

    def minus(self, other: Areas, variance: Floats) -> Areas:
        """Subtract, given the variance of the difference (Zou and Donner 2008)."""
        spread = 2 * np.sqrt(self.variance * other.variance)
        shared = self.variance + other.variance - variance
        correlation = np.divide(shared, spread, out=np.zeros(len(spread)), where=spread > 0)
        # A few samples may show a correlation by chance, so none is allowed to narrow the interval.
        correlation = correlation.clip(-1, 0)

        def reach(falling: Areas, rising: Areas) -> Floats:
            down, up = falling.below, rising.above
            joined = np.sqrt(down**2 + up**2 - 2 * correlation * down * up)
            # An area that rests on two or three samples is too lopsided for that rule.
            return np.where(down > _LOPSIDED * falling.value, down + up, joined)

        return Areas(self.value - other.value, variance, reach(self, other), reach(other, self))

    def within(self, most: Floats | float) -> Areas:
        """Cut the intervals to what lies between nothing and `most`."""
        above = np.minimum(self.above, np.maximum(most - self.value, 0))
        return self._replace(below=np.minimum(self.below, self.value).clip(0), above=above)

    def entries(self, mapped_ha: Floats | None = None) -> list[Bounded]:
        rows = np.c_[self.value, np.sqrt(self.variance), self.below, self.above].tolist()
        entries: list[Bounded] = [
            {"value": value, "se": se, "low": value - below, "high": value + above}
            for value, se, below, above in rows
        ]
        if mapped_ha is not None:
            for entry, hectares in zip(entries, mapped_ha.tolist(), strict=True):
                entry["mapped_ha"] = hectares
        return entries


class Doubt(NamedTuple):
    """Ground that no label speaks for, and that may be of any class."""

    hectares: float = 0
    share: float = 0
    """The largest part of any stratum that it is."""

    def widen(self, areas: Areas) -> Areas:
        lost = np.minimum(self.hectares, self.share * (areas.value - areas.below))
        return areas._replace(below=areas.below + lost, above=areas.above + self.hectares)


@dataclass(frozen=True)
class WholeMap:
    """Estimates as `estimators` does, so that they agree with the areas of the classes.

    `sets` are of shape (classes, sets), and say which classes each set holds.
    """

    reference: Labels
    strata: Strata
    hectares: float
    doubt: Doubt

    def areas(self, sets: Mask) -> Areas:
        counts = self.strata.count(self.reference, len(sets))
        hits, misses = (Total.estimate(counts @ own, self.strata) for own in (sets, ~sets))
        value, _, low, high = np.multiply(share_of(hits, misses, self.strata), self.hectares)
        found = Areas(value, self.variance(sets), (value - low).clip(0), (high - value).clip(0))
        return self.doubt.widen(found).within(self.hectares)

    def variance(self, values: Array) -> Floats:
        """Give the variance of totals to which each class adds its `values`."""
        weights = self.strata.weights[self.strata.of]
        own = values[self.reference].astype(float)
        centred = own - np.average(own, axis=0, weights=weights)
        return _variance(centred, self.strata) * (self.hectares / weights.sum()) ** 2


@dataclass(frozen=True)
class OneZone:
    """Corrects a zone's mapped hectares by the errors that its samples show.

    Each error moves its sample's weight from the mapped class to the true one, so the classes add
    up to the zone. This is the difference estimator (Särndal and others 1992), for any strata.
    """

    mapped: Labels
    reference: Labels
    strata: Strata
    """Those that may reach into the zone, with the samples that lie in it."""
    mapped_ha: Floats
    holds: Mask | None
    """The mapped classes in each stratum, if the samples leave no doubt of them."""
    doubt: Doubt

    @classmethod
    def of(
        cls,
        mapped: Labels,
        reference: Labels,
        strata: Strata,
        inside: Indices,
        mapped_ha: Floats,
        doubt: Doubt,
    ) -> OneZone:
        """Take the samples `inside` from all of them."""
        own = np.unique(strata.of[inside])
        is_drawn_in_zone = np.isin(strata.of, own).sum() == len(inside) and np.isclose(
            strata.hectares[own].sum(), mapped_ha.sum(), _SAME_AREA, 0
        )
        if not is_drawn_in_zone:
            own = np.arange(len(strata.hectares))
        holds = strata.count(mapped, len(mapped_ha))[own] > 0
        is_nested = strata.are_classes or holds.sum(axis=0).max() <= 1
        part = replace(
            strata,
            of=np.searchsorted(own, strata.of[inside]),
            hectares=strata.hectares[own],
            drawn=strata.drawn[own],
            pixels=strata.pixels[own],
            clustering=np.broadcast_to(strata.clustering, strata.drawn.shape)[own],
        )
        known = holds if is_nested else None
        return cls(mapped[inside], reference[inside], part, mapped_ha, known, doubt)

    def areas(self, sets: Mask) -> Areas:
        on_map, total = self.mapped_ha @ sets, float(self.mapped_ha.sum())
        if not len(self.mapped):
            return Areas(on_map, np.full(len(on_map), np.nan), on_map, total - on_map)
        said, true = sets[self.mapped], sets[self.reference]
        omitted = self._errors(true & ~said, ~sets).within(total - on_map)
        committed = self._errors(said & ~true, sets).within(on_map)
        found = omitted.minus(committed, self.variance(sets))
        value = (on_map + self._moved() @ (true.astype(float) - said)).clip(0)
        # Where weights were cut, the interval still spans that of the plain estimate.
        shift = value - on_map - found.value
        below, above = (found.below + shift).clip(0), (found.above - shift).clip(0)
        return self.doubt.widen(Areas(value, found.variance, below, above)).within(total)

    def variance(self, values: Array) -> Floats:
        """Give the variance of totals to which each class adds its `values`."""
        if not len(self.mapped):
            return np.full(values.shape[1], np.nan)
        return _variance(values[self.reference].astype(float) - values[self.mapped], self.strata)

    def _errors(self, wrong: Mask, where: Mask) -> Areas:
        """Estimate the hectares of errors that can lie only in the mapped classes `where`."""
        possible = None
        unseen: Floats | float = 0
        if self.holds is not None:
            possible = self.holds @ where
            unseen = (self.mapped_ha * ~self.holds.any(axis=0)) @ where
        total = Total.estimate(_by_stratum(wrong, self.strata), self.strata, possible)
        return Areas(total.value, total.variance, total.below, total.above + unseen)

    def _moved(self) -> Floats:
        """Give the hectares that each sample moves. No class gives more than the zone has of it."""
        weights = self.strata.weights[self.strata.of] * (self.mapped != self.reference)
        asked = np.bincount(self.mapped, weights, len(self.mapped_ha))
        return weights * (self.mapped_ha / np.maximum(asked, 1e-12)).clip(0, 1)[self.mapped]


def _by_stratum(values: Array, strata: Strata) -> Floats:
    sums = np.zeros((len(strata.hectares), values.shape[1]))
    np.add.at(sums, strata.of, values)
    return sums


def _variance(values: Array, strata: Strata) -> Floats:
    """Give the variance of the stratified totals of the samples' values. Other samples have 0."""
    squares, sums = _by_stratum(values**2, strata), _by_stratum(values, strata)
    return (strata.scale @ (squares - sums**2 / strata.drawn[:, None])).clip(0)
