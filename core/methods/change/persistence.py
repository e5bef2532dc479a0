"""Whether a pixel's surface is still the same, judged by how its class as a whole has moved.

An unchanged pixel's later values follow from its earlier ones and its neighbours', by a linear
rule for each class. That rule absorbs season, light, sensor and a shift of up to a pixel. A new
surface has values that owe nothing to the earlier ones. Both are Student's t distributions, and
are fitted together as a mixture, without labels of change.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logsumexp, softmax

from ...arrays import Floats
from ...jit import kernel

_FREEDOM = 4.0
_ROUNDS = 6
_BORROWED = 60  # pixels' worth of the whole image in each class's rule, which steadies a rare one
_FLOOR = 1e-4  # of a band's variance: no two images agree better
_CHUNK = 1024


def pair_values(earlier: Floats, later: Floats) -> Floats:
    """Stack what the rules take: later components, 1, earlier ones, and the neighbours' of those.

    `earlier` has one more pixel on each side.
    """
    centre = earlier[:, 1:-1, 1:-1]
    around = (
        earlier[:, :-2, 1:-1],
        earlier[:, 2:, 1:-1],
        earlier[:, 1:-1, :-2],
        earlier[:, 1:-1, 2:],
    )
    steps = [np.nan_to_num(neighbour - centre) for neighbour in around]
    return np.concatenate([later, np.ones_like(later[:1]), centre, *steps])


class _Rules(NamedTuple):
    """For each class, a regression of the later components on the values that follow them."""

    whitening: Floats
    """Of shape (classes, components, values): it turns values into standard residuals."""
    log_scales: Floats

    @classmethod
    def fit(cls, values: Floats, components: int, weights: Floats) -> _Rules:
        """Fit by least squares. `weights` are of shape (classes, pixels)."""
        values = values.astype(float)
        moments = np.array([(values * own) @ values.T for own in weights])
        totals = weights.sum(axis=1)
        moments += moments.sum(axis=0) * _BORROWED / totals.sum()
        whitening, log_scales = [], []
        for own in moments / (totals + _BORROWED)[:, None, None]:
            given = own[components:, components:] + _FLOOR * np.eye(len(own) - components)
            slopes = np.linalg.solve(given, own[components:, :components])
            residual = np.c_[np.eye(components), -slopes.T]
            root = np.linalg.cholesky(residual @ own @ residual.T + _FLOOR * np.eye(components))
            whitening.append(np.linalg.solve(root, residual))
            log_scales.append(np.log(root.diagonal()).sum())
        return cls(np.array(whitening, np.float32), np.array(log_scales, np.float32))

    def distances(self, values: Floats) -> Floats:
        """Give each pixel's squared Mahalanobis distance under each class's rule."""
        return _distances(self.whitening, np.ascontiguousarray(values[: self.whitening.shape[2]]))

    def log_densities(self, distances: Floats) -> Floats:
        """Give the log densities, but for a constant that all rules share."""
        power = (_FREEDOM + self.whitening.shape[1]) / 2
        return -self.log_scales[:, None] - power * np.log1p(distances / _FREEDOM)

    def shares(self, values: Floats) -> Floats:
        """Give rough class probabilities, by how well each class's rule fits."""
        return softmax(self.log_densities(self.distances(values)), axis=0)

    def weights(self, distances: Floats) -> Floats:
        """Give the weights with which least squares fits a t distribution."""
        return (_FREEDOM + self.whitening.shape[1]) / (_FREEDOM + distances)


@dataclass(frozen=True)
class Persistence:
    same: _Rules
    """The later values of an unchanged pixel, given the earlier ones."""
    fresh: _Rules
    """The later values of each class, given nothing."""
    expected: float
    """The share of pixels that have a new surface, before the images are seen."""

    @classmethod
    def fit(cls, values: Floats, components: int, shares: Floats, expected: float) -> Persistence:
        """Fit on pixels of which `shares` gives the earlier class probabilities.

        The start is the half of each class that follows one rule best. Pixels that have come to
        look like another class count half, so up to about 60% of a class may have changed.
        """
        alone = values[: components + 1]
        fresh = _Rules.fit(alone, components, shares)
        trusted = shares * (1 + fresh.shares(alone))
        weights = shares * _nearer_half(_from_median(alone, trusted), trusted)
        for _ in range(_ROUNDS):
            same = _Rules.fit(values, components, weights)
            weights = shares * _nearer_half(same.distances(values), trusted)
        for _ in range(_ROUNDS):
            kept = shares * expit(-cls(same, fresh, expected).log_odds(values, shares))
            same = _Rules.fit(values, components, kept * same.weights(same.distances(values)))
            fresh = _Rules.fit(alone, components, kept * fresh.weights(fresh.distances(alone)))
        return cls(same, fresh, expected)

    def log_odds(self, values: Floats, shares: Floats) -> Floats:
        """Give the log odds that each pixel has a new surface."""
        same = self.same.log_densities(self.same.distances(values))
        fresh = self.fresh.log_densities(self.fresh.distances(values))
        prior = np.float32(np.log(self.expected / (1 - self.expected) / len(fresh)))
        return prior + logsumexp(fresh, axis=0) - logsumexp(same, axis=0, b=shares)

    def sensitivity(self, values: Floats, shares: Floats) -> Floats:
        """Give the share of each class's pixels that would be noticed if they became another.

        To find it, each pixel takes the later values of a random pixel of another class.
        """
        components, labels = self.same.whitening.shape[1], shares.argmax(axis=0)
        random, noticed = np.random.default_rng(0), np.full(len(shares), np.nan)
        for own in np.unique(labels):
            pixels, others = np.flatnonzero(labels == own), np.flatnonzero(labels != own)
            if len(others):
                swapped = values[:, pixels]
                swapped[:components] = values[:components, random.choice(others, len(pixels))]
                noticed[own] = (self.log_odds(swapped, shares[:, pixels]) > 0).mean()
        return noticed


def _from_median(values: Floats, shares: Floats) -> Floats:
    """Give each pixel's squared distance from each class's median."""
    medians = [[_median(row, own) for row in values] for own in shares]
    return np.array([((values.T - median) ** 2).sum(axis=1) for median in medians])


def _nearer_half(distances: Floats, shares: Floats) -> Floats:
    return np.array([row <= _median(row, own) for row, own in zip(distances, shares, strict=True)])


def _median(values: Floats, weights: Floats) -> float:
    return float(np.quantile(values, 0.5, weights=weights + 1e-12, method="inverted_cdf"))


@kernel
def _distances(whitening: Floats, values: Floats) -> Floats:
    classes, components, count = whitening.shape
    distances = np.zeros((classes, values.shape[1]), np.float32)
    for start in range(0, values.shape[1], _CHUNK):
        stop = min(start + _CHUNK, values.shape[1])
        for label in range(classes):
            for component in range(components):
                residuals = np.zeros(stop - start, np.float32)
                for row in range(count):
                    weight, given = whitening[label, component, row], values[row, start:stop]
                    for pixel in range(stop - start):
                        residuals[pixel] += weight * given[pixel]
                distances[label, start:stop] += residuals * residuals
    return distances
