"""Everything needed to turn images into class probabilities."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Bytes, Floats, Mask
from ..features.bands import Band
from ..features.recipe import Features
from ..features.stack import Stack
from ..legends.legend import Legend
from ..objects.smoothing import Support, smooth
from ..raster.grid import Box
from .applicability import Applicability
from .bins import Bins
from .calibration import Calibration
from .predictor import Predictor
from .regions import Regions


@dataclass(frozen=True)
class Model:
    legend: Legend
    bands: tuple[Band, ...]
    features: Features
    bins: Bins
    predictor: Predictor
    radius: int
    calibration: Calibration
    metres: float
    """The pixel size that it was trained on."""
    about: dict[str, Any]
    """For people: the learner, its settings and its accuracy."""
    offsets: Floats | None = None
    regions: Regions | None = None
    applicability: Applicability | None = None
    profile: Floats | None = None
    """The quantiles of each band in the images that it was trained on."""

    @property
    def bytes_per_pixel(self) -> int:
        return 8 * len(self.bands) + len(self.features.names) + 12 * len(self.legend) + 100

    def support(self, stack: Stack, box: Box, *, applicability: bool = False) -> Support:
        wide = box.pad(self.radius)
        seen = wide.pad(self.predictor.reach)
        read = seen.pad(self.features.halo)
        block = stack.read(read)
        mappable, valid = block.mappable[wide.within(read)], block.mappable[box.within(read)]
        more = {"APPLICABILITY": np.full(box.shape, np.nan, np.float32)} if applicability else {}
        probabilities = np.zeros((len(self.legend), *wide.shape), np.float32)
        if not valid.any():
            return Support(probabilities[:, *box.within(wide)], valid, more)

        bins = np.empty((len(self.features.names), *seen.shape), np.uint8)
        kept = {}
        for position, values in self.features.compute(block):
            self.bins.fill(position, values, bins[position], self.features.halo)
            if applicability and self.applicability and position in self.applicability.features:
                kept[position] = values[box.within(read)][valid]
        del block
        if applicability and self.applicability:
            more["APPLICABILITY"][valid] = self.applicability.dissimilarity(
                np.array([kept[f] for f in self.applicability.features])
            )

        if self.regions:
            region = self.regions.zones.on(stack.grid, wide)
            for own in np.unique(region[mappable]):
                predictor = self.regions.predictors[own] if own >= 0 else self.predictor
                probabilities += probabilities_where(predictor, bins, mappable & (region == own))
        else:
            probabilities = probabilities_where(self.predictor, bins, mappable)
        if self.offsets is not None:
            probabilities *= np.exp(self.offsets)[:, None, None]
        return Support(smooth(probabilities, self.radius), valid, more)


def probabilities_where(predictor: Predictor, bins: Bytes, wanted: Mask) -> Floats:
    """Probabilities where they are wanted, and zeros elsewhere. `bins` may have a rim."""
    rim = (bins.shape[1] - wanted.shape[0]) // 2 - predictor.reach
    flat = wanted.ravel()
    bins = bins[:, rim:-rim, rim:-rim] if rim else bins
    if predictor.reach:
        return predictor.probabilities(bins) * wanted
    columns = bins.reshape(len(bins), -1)
    if flat.mean() > 0.8:  # else leaving the gaps out saves more than it costs
        probabilities = predictor.probabilities(columns)
        probabilities[:, np.flatnonzero(~flat)] = 0
    else:
        some = predictor.probabilities(columns.compress(flat, axis=1))
        probabilities = np.zeros((len(some), len(flat)), np.float32)
        probabilities[:, flat] = some
    return probabilities.reshape(-1, *wanted.shape)
