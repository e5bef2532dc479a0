"""The aggregator that removes speckle, but keeps edges, roads, rivers and ponds."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Bytes, Floats, Indices
from ..objects.details import line_contrast, smooth_within_edges
from .bins import Bins
from .kernel import BINS
from .predictor import Predictor, look_up, require, require_floats
from .stored import stored

_EDGE = 2.0  # times the usual difference between neighbours, at which one counts a quarter
_LEAST_CONTRAST = 0.15  # of a line's probability over its surroundings. Less is noise
_GAIN = 5.0
_POSSIBLE = 0.03  # below this probability, no line brings a class back


@stored("details")
@dataclass(frozen=True)
class Details:
    """A model that sees neighbourhoods overlooks thin things, so a second one sees only pixels.

    Where that finds a class along a line and not beside it, the class gains.
    """

    guides: Indices
    """The features in which edges are seen."""
    levels: Floats
    """The value of each guide's bins, in a unit in which 1 is an edge."""
    features: Indices
    """What `predictor` sees."""
    predictor: Predictor
    least_contrast: float = _LEAST_CONTRAST
    gain: float = _GAIN

    @classmethod
    def of(cls, bins: Bins, steps: Floats, features: Indices, predictor: Predictor) -> Details:
        """`steps` is the usual difference between neighbours for each guide, and else 0."""
        guides = np.flatnonzero(steps)
        unit = _EDGE * np.sqrt(len(guides)) * steps[guides, None]
        return cls(guides, (bins.middles()[guides] / unit).astype(np.float32), features, predictor)

    def check(self, features: int, classes: int) -> None:
        for positions in (self.guides, self.features):
            require(positions.ndim == 1 and positions.dtype == np.int64)
            require(((positions >= 0) & (positions < features)).all())
        require_floats(self.levels, len(self.guides), BINS)
        require(0 <= self.least_contrast <= 1 and 0 <= self.gain <= 100)
        require(len(self.features) and self.predictor.halo == 0)
        self.predictor.check(len(self.features), classes)

    def smooth(self, probabilities: Floats, by_pixel: Floats, guides: Bytes, radius: int) -> Floats:
        """Combine the model's probabilities with those of `predictor`, given the guides' bins.

        All have the shape (layers, rows, columns, images), with zeros where there is no data.
        """
        sums = smooth_within_edges(probabilities, look_up(self.levels, guides), radius)
        total = np.zeros_like(sums[0])
        for own in sums:  # NumPy's own order of addition depends on the shape
            total += own
        total *= np.float32(self.gain)
        middles = probabilities[:, radius:-radius, radius:-radius]
        for label, line in enumerate(line_contrast(by_pixel, radius)):
            excess = np.maximum(line - np.float32(self.least_contrast), 0)
            sums[label] += excess * (middles[label] > _POSSIBLE) * total
        return sums
