"""All that is learnt from one set of samples: the models, and the class offsets."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Floats
from .learners import Learner
from .offsets import fit_offsets
from .predictor import Predictor
from .regions import has_enough
from .table import Table


class Choice(NamedTuple):
    features: Array
    """Positions in the table of all features."""
    radius: int
    learner: Learner


@dataclass(frozen=True)
class Totals:
    """What the map's class totals should be, and map pixels on which to see what they are."""

    pixels: Table
    shares: Array | None
    """If the user gave them."""
    weights: Array
    """Else they are the samples' own shares, with these weights."""


@dataclass(frozen=True)
class Fitted:
    choice: Choice
    predictors: dict[int, Predictor]
    """By region, with the global one under -1."""
    offsets: Floats | None = None
    totals: Array | None = None
    """With offsets: each class's target share, and its share of the map without and with them."""

    @classmethod
    def fit(cls, table: Table, choice: Choice, train: Array, totals: Totals | None) -> Fitted:
        """`table` has only the chosen features."""
        samples = table.samples
        final = len(train) == len(table.samples)
        predictors = {-1: table.fit(choice.learner, train, final=final)}
        for region in np.setdiff1d(table.regions[train], [-1]).tolist():
            own = train[table.regions[train] == region]
            if has_enough(samples.codes[own], samples.groups[own]):
                predictors[region] = table.fit(choice.learner, own, final=final)
        fitted, classes = cls(choice, predictors), len(samples.legend)
        if totals is None:
            return fitted
        shares = totals.shares
        if shares is None:
            shares = np.bincount(samples.labels[train], totals.weights[train], classes)
        shares = shares / shares.sum()
        pixels = totals.pixels.only(choice.features)
        on_map = fitted.predict(pixels, np.flatnonzero(pixels.scored))
        offsets = fit_offsets(on_map, shares)
        labels = (on_map.argmax(axis=0), (on_map * np.exp(offsets)[:, None]).argmax(axis=0))
        mapped = [np.bincount(own, minlength=classes) / len(own) for own in labels]
        return replace(fitted, offsets=offsets, totals=np.array([shares, *mapped]))

    def predict(self, table: Table, chosen: Array, *, regional: bool = True) -> Floats:
        """Smoothed probabilities, before offsets."""
        regions = table.regions[chosen]
        regions = np.where(np.isin(regions, list(self.predictors)) & regional, regions, -1)
        out = np.empty((len(table.samples.legend), len(chosen)), np.float32)
        for region in np.unique(regions):
            own = regions == region
            (out[:, own],) = table.predict(
                self.predictors[region], chosen[own], [self.choice.radius]
            )
        return out
