"""Choose the candidates whose labels will teach a model most."""

import numpy as np

from ..arrays import Array, Floats, Indices
from .kmeans import mean_and_spread

_SHORTLIST = 20  # candidates for each one that is wanted
_MOST_POINTS = 2000  # of the candidates, and of what is labelled, that distances are measured to


def choose(
    features: Array, probabilities: Floats | None, labelled: Array, count: int, seed: int = 0
) -> Indices:
    """Give the positions of up to `count` candidates, the most useful first.

    `features` and `labelled` have the shape (features, points), and `probabilities` the shape
    (classes, candidates). Without those, the choice is spread over the candidates' variety.
    """
    rng = np.random.default_rng(seed)
    order = rng.permutation(features.shape[1])
    if probabilities is None or len(probabilities) < 2:
        listed = order[: max(_MOST_POINTS, 2 * count)]
    else:
        listed = order[np.argsort(_margins(probabilities)[order], kind="stable")]
        listed = listed[: min(_SHORTLIST * count, _MOST_POINTS)]
    if not len(listed):
        return listed
    mean, spread = mean_and_spread(features[:, order[:_MOST_POINTS]])
    known = labelled[:, rng.permutation(labelled.shape[1])[:_MOST_POINTS]]
    own, known = (np.nan_to_num((part.T - mean) / spread) for part in (features[:, listed], known))
    return listed[_cover(own, known, count)]


def _margins(probabilities: Floats) -> Floats:
    """Measure how far each candidate's likeliest class leads the next."""
    second, first = np.sort(probabilities, axis=0)[-2:]
    return (first - second) / np.maximum(probabilities.sum(axis=0), 1e-20)


def _cover(points: Floats, known: Floats, count: int) -> Indices:
    """Take in turn the point that brings the others most nearer to a chosen or known one."""
    between = _squared_distances(points, points)
    nearest = _squared_distances(points, known).min(axis=1, initial=between.max())
    chosen: list[int] = []
    for _ in range(min(count, len(points))):
        gains = np.maximum(nearest - between, 0).sum(axis=1)
        gains[chosen] = -1
        chosen.append(int(gains.argmax()))
        nearest = np.minimum(nearest, between[chosen[-1]])
    return np.array(chosen, np.int64)


def _squared_distances(a: Floats, b: Floats) -> Floats:
    return np.maximum((a**2).sum(axis=1)[:, None] + (b**2).sum(axis=1) - 2 * a @ b.T, 0)
