"""How much a predictor relies on each feature."""

import numpy as np

from ..arrays import Bytes, Floats, Indices, members
from .predictor import Predictor
from .table import FeatureTable

_MOST_POINTS = 1024


def permutation_importance(
    table: FeatureTable, predictor: Predictor, tested: Indices, seed: int
) -> Floats:
    """Measure how far the right class's probability falls when a feature is shuffled.

    The features of one family are shuffled together.
    """
    random, halo = np.random.default_rng(seed), predictor.halo
    usable = np.flatnonzero(table.training.square_of >= 0)
    points = random.permutation(usable[np.isin(table.owners[usable], tested)])
    points = points[: _MOST_POINTS // (1 + 3 * halo)]
    bins, labels = table.training.seen(points, halo), table.samples.labels[table.owners[points]]
    others = table.training.seen(random.choice(usable, len(points)), halo)

    def support(values: Bytes) -> float:
        probabilities = predictor.predict_proba(values).reshape(-1, len(points))
        return float(probabilities[labels, np.arange(len(points))].mean())

    whole, falls, families = support(bins), np.empty(len(bins)), table.inputs.families
    for features in members(np.arange(len(bins)) if families is None else families):
        kept, bins[features] = bins[features], others[features]
        falls[features] = whole - support(bins)
        bins[features] = kept
    return falls
