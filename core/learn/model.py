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
from ..objects.smoothing import smooth
from ..raster.grid import Box
from .bins import Bins
from .calibration import Calibration
from .predictor import Predictor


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

    @property
    def bytes_per_pixel(self) -> int:
        return 8 * len(self.bands) + len(self.features.names) + 12 * len(self.legend) + 100

    def support(self, stack: Stack, box: Box) -> tuple[Floats, Mask]:
        """Each class's smoothed probability, not yet normalised, and where there is data."""
        halo, wide = self.features.halo, box.pad(self.radius)
        block = stack.read(wide.pad(halo))
        mappable = block.mappable[wide.within(wide.pad(halo))]
        valid = mappable[box.within(wide)]
        if not valid.any():
            return np.zeros((len(self.legend), *box.shape), np.float32), valid
        bins: Bytes = np.empty((len(self.features.names), *wide.shape), np.uint8)
        for position, values in self.features.compute(block):
            self.bins.fill(position, values, bins[position], halo)
        del block
        bins, flat = bins.reshape(len(bins), -1), mappable.ravel()
        if flat.mean() > 0.8:  # else leaving the gaps out saves more than it costs
            probabilities = self.predictor.probabilities(bins)
            probabilities[:, np.flatnonzero(~flat)] = 0
        else:
            probabilities = np.zeros((len(self.legend), wide.size), np.float32)
            probabilities[:, flat] = self.predictor.probabilities(bins.compress(flat, axis=1))
        return smooth(probabilities.reshape(-1, *wide.shape), self.radius), valid
