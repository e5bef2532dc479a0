"""The aggregator that removes speckle, but keeps edges, roads, rivers and ponds."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Bytes, Floats, Indices
from ..jit import kernel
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
        return cls(*edge_levels(bins, steps), features, predictor)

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
        lines = line_contrast(by_pixel, radius, self.least_contrast)
        rows = [own.reshape(*own.shape[:2], -1) for own in (sums, lines, probabilities)]
        least, gain = np.float32(self.least_contrast), np.float32(self.gain)
        _add_lines(rows[0], rows[1], np.ascontiguousarray(rows[2]), least, gain)
        return sums


def edge_levels(bins: Bins, steps: Floats) -> tuple[Indices, Floats]:
    """Give the guides, and the value of their bins in a unit in which 1 is an edge."""
    guides = np.flatnonzero(steps)
    unit = _EDGE * np.sqrt(len(guides)) * steps[guides, None]
    return guides, (bins.middles()[guides] / unit).astype(np.float32)


@kernel
def _add_lines(
    sums: Floats, lines: Floats, probabilities: Floats, least: np.float32, gain: np.float32
) -> None:
    """Raise the `sums` of each class on its lines. `probabilities` have a rim all round."""
    classes, height, width = sums.shape
    down, across = (probabilities.shape[1] - height) // 2, (probabilities.shape[2] - width) // 2
    total, possible = np.empty(width, np.float32), np.float32(_POSSIBLE)
    for row in range(height):
        total[:] = 0
        for label in range(classes):
            for col in range(width):
                total[col] += sums[label, row, col]
        for label in range(classes):
            own, line = sums[label, row], lines[label, row]
            middle = probabilities[label, row + down, across:]
            for col in range(width):
                excess = (line[col] - least) * np.float32(middle[col] > possible)
                own[col] += excess * (total[col] * gain)
