"""Parts of the map with a model of their own."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely
from rasterio.crs import CRS

from ..arrays import Array
from ..vector.zones import Zones
from .predictor import Predictor, require
from .stored import stored

MAX_REGIONS = 200
FEWEST_SAMPLES = 30  # polygons or points, of two classes or more


@stored("regions")
@dataclass(frozen=True)
class Regions:
    """Only the regions that had enough samples. The global model serves everywhere else."""

    crs: str
    outlines: Sequence[str]
    """As hexadecimal WKB."""
    predictors: Sequence[Predictor]

    @cached_property
    def zones(self) -> Zones:
        return Zones(shapely.from_wkb(np.array(self.outlines)), CRS.from_wkt(self.crs))

    def check(self, features: int, classes: int, halo: int) -> None:
        require(0 < len(self.zones.shapes) == len(self.predictors) <= MAX_REGIONS)
        for predictor in self.predictors:
            predictor.check(features, classes)
            require(predictor.halo <= halo)


def has_enough(labels: Array, groups: Array) -> bool:
    return len(np.unique(groups)) >= FEWEST_SAMPLES and len(np.unique(labels)) > 1
