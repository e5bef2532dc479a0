"""All that is learnt from one set of samples: the predictors, and the class offsets."""

from __future__ import annotations

import time
from dataclasses import dataclass, field, replace

import numpy as np

from ..arrays import Floats, Indices
from .details import Details
from .learners import Learner
from .offsets import fit_offsets, shifted
from .predictor import Predictor
from .regions import has_enough
from .search import FeatureChoice
from .table import FeatureTable

_BY_PIXEL = {"n_estimators": 20, "max_leaf_nodes": 128}


@dataclass(frozen=True)
class ClassTotals:
    """What the map's class totals should be, and map pixels on which to see what they are."""

    pixels: FeatureTable
    shares: Floats | None
    """If the user gave them."""
    weights: Floats
    """Else they are the samples' own shares, with these weights."""


@dataclass(frozen=True)
class FitResult:
    choice: FeatureChoice
    learner: Learner
    predictor: Predictor
    seconds: float = 0.0
    regional: dict[int, Predictor] = field(default_factory=dict)
    """For the regions with enough samples."""
    offsets: Floats | None = None
    shares: Floats | None = None
    """With offsets: each class's target share, and its share of the map without and with them."""
    details: Details | None = None

    @classmethod
    def fit(
        cls,
        table: FeatureTable,
        choice: FeatureChoice,
        learner: Learner,
        train: Indices,
        totals: ClassTotals | None = None,
    ) -> FitResult:
        start, samples = time.thread_time(), table.samples
        table, regional, final = table.only(choice.features), {}, len(train) == len(samples)
        if table.regions is not None:
            for region in np.setdiff1d(table.regions[train], [-1]).tolist():
                own = train[table.regions[train] == region]
                if has_enough(samples.codes[own], samples.groups[own]):
                    regional[region] = table.fit(learner, own, final=final)
        predictor = table.fit(learner, train, final=final)
        fitted = cls(choice, learner, predictor, time.thread_time() - start, regional)
        fitted = replace(fitted, details=_fit_details(table, train, learner.seed, final=final))
        if totals is None:
            return fitted
        target, classes = totals.shares, len(samples.legend)
        if target is None:
            target = np.bincount(samples.labels[train], totals.weights[train], classes)
        target = target / target.sum()
        on_map = fitted.predict(totals.pixels, np.flatnonzero(totals.pixels.scored))
        offsets = fit_offsets(on_map, target)
        mapped = [
            np.bincount(own.argmax(axis=0), minlength=classes) / own.shape[1]
            for own in (on_map, shifted(on_map, offsets))
        ]
        return replace(fitted, offsets=offsets, shares=np.array([target, *mapped]))

    def predict(self, table: FeatureTable, samples: Indices) -> Floats:
        """Predict the map's probabilities, of shape (classes, samples)."""
        regions = np.full(len(samples), -1) if table.regions is None else table.regions[samples]
        regions = np.where(np.isin(regions, list(self.regional)), regions, -1)
        table, parts = table.only(self.choice.features), []
        for region in np.unique(regions).tolist():
            predictor = self.regional.get(region, self.predictor)
            own = samples[regions == region]
            parts.append(table.predict(predictor, own, [self.choice.radius], self.details))
        back = np.argsort(np.argsort(regions, kind="stable"))
        probabilities = np.concatenate(parts, axis=-1)[0][:, back]
        return probabilities if self.offsets is None else shifted(probabilities, self.offsets)


def _fit_details(table: FeatureTable, train: Indices, seed: int, *, final: bool) -> Details | None:
    image = table.inputs.image
    if not image or image.steps is None:
        return None
    features = np.flatnonzero(image.foreign == image.foreign.min())  # 0, unless all have windows
    learner = Learner("Extra trees", _BY_PIXEL, seed)
    predictor = table.only(features).fit(learner, train, final=final)
    return Details.of(table.training.binner, image.steps, features, predictor)
