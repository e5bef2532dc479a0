"""Learn from the pixels beside a lone point that look like it.

They are nearly always of its class, and they show how the class varies. A rare class with a few
points gains most.
"""

import numpy as np

from ..arrays import Floats, Mask
from ..vector.samples import Samples
from .details import edge_levels
from .picked import FEWEST_PIXELS
from .predictor import look_up
from .table import Neighbours, PointFeatures

REACH = 2
_MOST_ROWS, _MOST_EACH = 3000, 5
_ALIKE = 0.5  # of the squared difference that is an edge


def neighbours_each(samples: Samples) -> int:
    """Tell how many neighbours a lone point gets. Many samples need none."""
    return min(_MOST_ROWS // max(len(samples), 1), _MOST_EACH) if _is_lone(samples).any() else 0


def alike_neighbours(
    samples: Samples, points: PointFeatures, steps: Floats, count: int, seed: int
) -> Neighbours:
    """Draw `count` pixels for each lone point. `points` are the samples', with squares.

    A point stands in for the neighbours that it lacks, so that the classes keep their shares.
    """
    lone = np.flatnonzero(_is_lone(samples) & (points.square_of >= 0))
    down, across = np.mgrid[-REACH : REACH + 1, -REACH : REACH + 1].reshape(2, -1)
    pixels, own = points.around(lone, REACH).reshape(-1, len(down)), points.centres[lone, None]
    guides, levels = edge_levels(points.binner, steps)
    bins = points.bins[guides]
    apart = ((look_up(levels, bins[:, pixels]) - look_up(levels, bins[:, own])) ** 2).sum(axis=0)
    places = samples.rows.astype(np.int64) * 2**32 + samples.cols
    is_sample = np.isin(places[lone, None] + down * 2**32 + across, places)
    is_near = np.hypot(down, across) < REACH + 0.5
    is_fit = (apart < _ALIKE) & points.valid[pixels] & is_near & ~is_sample
    order = np.argsort(np.random.default_rng(seed).random(pixels.shape) - is_fit)[:, :count]
    drawn = np.take_along_axis(np.where(is_fit, pixels, own), order, axis=1)
    return Neighbours(lone.repeat(count), drawn.ravel())


def _is_lone(samples: Samples) -> Mask:
    _, group, sizes = np.unique(samples.groups, return_inverse=True, return_counts=True)
    return ~samples.in_polygon & (sizes[group] < FEWEST_PIXELS)
