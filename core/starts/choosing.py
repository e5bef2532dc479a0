"""Choose the candidates whose labels will teach a model most."""

import numpy as np

from ..arrays import Array, Floats, Indices, rank_within
from .kmeans import mean_and_spread

_UNSURE = 0.15  # of the candidates
_LISTED = 800  # of those, between which distances are measured
MOST_KNOWN = 600
"""How many of the labelled points a choice looks at."""
_MOST_POINTS = 2000
_WIDTH = 0.3  # of the usual squared distance: how far a label speaks for other candidates
_NOISE = 0.5  # the variance of a label, against 1 for what it tells of


def choose(
    features: Array, probabilities: Floats | None, labelled: Array, count: int, seed: int = 0
) -> Indices:
    """Give the positions of up to `count` candidates, the most useful first.

    `features` and `labelled` have the shape (features, points), and `probabilities` the shape
    (classes, candidates). Without those, the choice is spread over the candidates' variety.
    """
    rng = np.random.default_rng(seed)
    order = rng.permutation(features.shape[1])
    if not len(order):
        return order
    if probabilities is None or len(probabilities) < 2:
        listed, pick = order[: max(_MOST_POINTS, 2 * count)], _most_varied
    else:
        listed, pick = order[_unsure(probabilities[:, order], count)], _most_telling
    mean, spread = mean_and_spread(features[:, order[:_MOST_POINTS]])
    known = labelled[:, rng.permutation(labelled.shape[1])[:MOST_KNOWN]]
    points = np.nan_to_num((np.c_[features[:, listed], known].T - mean) / spread)
    lengths = (points**2).sum(axis=1)
    distances = np.maximum(lengths[:, None] + lengths - 2 * points @ points.T, 0)
    return listed[pick(distances, len(listed), min(count, len(listed)))]


def _unsure(probabilities: Floats, count: int) -> Indices:
    """List candidates whose two likeliest classes are close.

    Each pair of classes gets room by the root of its number, so rare classes are not crowded out.
    """
    best = np.argsort(probabilities, axis=0)[-2:]
    second, first = np.take_along_axis(probabilities, best, axis=0)
    margins = (first - second) / np.maximum(probabilities.sum(axis=0), 1e-20)
    unsure = np.argsort(margins, kind="stable")[: max(int(_UNSURE * len(margins)), 2 * count)]
    pairs = best.min(axis=0)[unsure] * len(probabilities) + best.max(axis=0)[unsure]
    turns = (rank_within(pairs) + 1) / np.sqrt(np.bincount(pairs)[pairs])
    return unsure[
        np.argsort(turns, kind="stable")[: max(min(_LISTED, len(unsure) // 3), 2 * count)]
    ]


def _most_telling(distances: Floats, candidates: int, count: int) -> list[int]:
    """Take in turn the candidate whose label says most about the others that is not yet known.

    That is the one that lowers their variance most in a Gaussian process. The squared `distances`
    are those among the candidates and, after them, the labelled points.
    """
    kernel = np.exp(-np.minimum(distances / (_WIDTH * np.median(distances) + 1e-9), 15))
    own, known = slice(candidates), slice(candidates, None)
    noisy = kernel[known, known] + _NOISE * np.eye(len(kernel) - candidates, dtype=kernel.dtype)
    covariance = kernel[own, own] - kernel[own, known] @ np.linalg.solve(noisy, kernel[known, own])
    chosen: list[int] = []
    for _ in range(count):
        variances = covariance.diagonal() + _NOISE
        gains = (covariance**2).sum(axis=1) / variances
        gains[chosen] = -1
        chosen.append(best := int(gains.argmax()))
        covariance -= np.outer(covariance[best], covariance[best] / variances[best])
    return chosen


def _most_varied(distances: Floats, candidates: int, count: int) -> list[int]:
    """Take in turn the candidate that brings the others nearest to a chosen or labelled point."""
    between = distances[:candidates, :candidates]
    nearest = distances[:candidates, candidates:].min(axis=1, initial=between.max())
    chosen: list[int] = []
    for _ in range(count):
        gains = np.maximum(nearest - between, 0).sum(axis=1)
        gains[chosen] = -1
        chosen.append(int(gains.argmax()))
        nearest = np.minimum(nearest, between[chosen[-1]])
    return chosen
