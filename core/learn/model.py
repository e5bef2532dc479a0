"""Everything needed to turn a method's inputs into class probabilities."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np

from ..arrays import Bytes, Floats, Mask
from ..features.bands import Band
from ..features.recipe import Features
from ..legends.legend import Legend
from ..objects.smoothing import Support, smooth
from ..raster.grid import Window
from .applicability import Applicability
from .bins import Bins
from .calibration import Calibration
from .details import Details
from .fitting import FitResult
from .predictor import Predictor
from .regions import Regions
from .sources import RasterSource
from .table import FeatureTable
from .validation import CVResult


class Setup(Protocol):
    """What a method needs, besides bands and recipes, to make its features again."""

    @property
    def layers(self) -> Sequence[str]:
        """The names of what it gives to the recipes, or to the predictor."""

    def check(self) -> None:
        """Raise ValueError unless it is safe to run."""


@dataclass(frozen=True)
class Model:
    legend: Legend
    features: Features
    bins: Bins
    predictor: Predictor
    radius: int
    calibration: Calibration
    about: dict[str, Any]
    """For people: the learner, its settings and its agreement with the samples."""
    metres: float
    """The pixel size that it was trained on."""
    bands: tuple[Band, ...] = ()
    setup: Setup | None = None
    offsets: Floats | None = None
    regions: Regions | None = None
    applicability: Applicability | None = None
    profile: Floats | None = None
    """The quantiles of each band in the images that it was trained on."""
    details: Details | None = None
    """With it, smoothing keeps edges and lines. Without, it is a plain Gaussian mean."""

    @classmethod
    def of(cls, result: CVResult, features: Features, metres: float) -> Model:
        """Take the fit on all samples. `features` are those of the whole table."""
        model = cls.of_fit(result.final, result.table, features, metres)
        accuracy = float(result.right.mean()) if len(result.held) else None
        about = {**model.about, "held_out_accuracy": accuracy}
        return replace(model, calibration=result.calibration, about=about)

    @classmethod
    def of_fit(
        cls, fit: FitResult, table: FeatureTable, features: Features, metres: float
    ) -> Model:
        """Take a fit that was not validated. Its confidence is not calibrated."""
        chosen, radius = fit.choice
        about = {
            "learner": fit.learner.name,
            "options": fit.learner.settings,
            "samples": len(table.samples),
        }
        return cls(
            table.samples.legend,
            features.only(features.names[position] for position in chosen),
            table.training.binner.take(chosen),
            fit.predictor,
            radius,
            Calibration(),
            about,
            metres,
            offsets=fit.offsets,
            details=fit.details,
        )

    def with_applicability(self, result: CVResult) -> Model:
        """Add the training samples that a pixel is compared with, which takes some time."""
        table, chosen = result.table, result.final.choice.features
        importance = np.nan_to_num(result.importance[chosen])
        folds = result.folds.of[table.owners]
        found = Applicability.fit(table.training.values[chosen], importance, folds)
        return replace(self, applicability=found)

    def bytes_per_pixel(self, source: RasterSource) -> int:
        return source.bytes_per_pixel + (20 if self.details else 12) * len(self.legend) + 100

    def support(
        self, source: RasterSource, window: Window, *, applicability: bool = False
    ) -> Support:
        """Predict a window's smoothed class probabilities."""
        wide = window.pad(self.radius)
        seen = wide.pad(self.predictor.halo)
        compared = self.applicability if applicability else None
        tile = source.window(seen, self.bins, compared.features.tolist() if compared else ())
        mappable, valid = tile.valid[wide.within(seen)], tile.valid[window.within(seen)]
        more = {"APPLICABILITY": np.full(window.shape, np.nan, np.float32)} if compared else {}
        if not valid.any():
            return Support(np.zeros((len(self.legend), *window.shape), np.float32), valid, more)
        if compared:
            values = [
                tile.values[feature][window.within(seen)][valid] for feature in compared.features
            ]
            more["APPLICABILITY"][valid] = compared.dissimilarity(np.array(values, np.float32))
        if self.regions:
            region = self.regions.zones.on(source.grid, wide)
            probabilities = np.zeros((len(self.legend), *wide.shape), np.float32)
            for own in np.unique(region[mappable]):
                predictor = self.regions.predictors[own] if own >= 0 else self.predictor
                probabilities += _predict_where(predictor, tile.bins, mappable & (region == own))
        else:
            probabilities = _predict_where(self.predictor, tile.bins, mappable)
        if not self.details:
            return Support(smooth(self._shifted(probabilities), self.radius), valid, more)
        bins = tile.bins[:, *wide.within(seen)]
        by_pixel = _predict_where(self.details.predictor, bins[self.details.features], mappable)
        guides = bins[self.details.guides, ..., None]
        sums = self.details.smooth(
            probabilities[..., None], by_pixel[..., None], guides, self.radius
        )
        return Support(self._shifted(sums[..., 0]), valid, more)

    def _shifted(self, sums: Floats) -> Floats:
        if self.offsets is not None:
            sums *= np.exp(self.offsets)[:, None, None]
        return sums


def _predict_where(predictor: Predictor, bins: Bytes, wanted: Mask) -> Floats:
    """Predict probabilities where they are wanted, and zeros elsewhere. `bins` may have a halo."""
    spare = (bins.shape[1] - wanted.shape[0]) // 2 - predictor.halo
    flat = wanted.ravel()
    bins = bins[:, spare:-spare, spare:-spare] if spare else bins
    if predictor.halo:
        return predictor.predict_proba(bins) * wanted
    columns = bins.reshape(len(bins), -1)
    if flat.mean() > 0.8:  # else leaving the gaps out saves more than it costs
        probabilities = predictor.predict_proba(columns)
        probabilities[:, np.flatnonzero(~flat)] = 0
    else:
        some = predictor.predict_proba(columns.compress(flat, axis=1))
        probabilities = np.zeros((len(some), len(flat)), np.float32)
        probabilities[:, flat] = some
    return probabilities.reshape(-1, *wanted.shape)
