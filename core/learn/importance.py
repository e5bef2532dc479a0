"""How much a predictor relies on each feature."""

import numpy as np

from ..arrays import Array, Bytes, members
from .predictor import Predictor
from .table import Table

_MOST_SAMPLES = 1024


def importance(table: Table, predictor: Predictor, tested: Array, seed: int) -> Array:
    """How far the right class's probability falls, on average, when a feature is shuffled.

    The features of one family are shuffled together.
    """
    rng = np.random.default_rng(seed)
    tested = rng.permutation(tested)[: _MOST_SAMPLES // (1 + 3 * predictor.reach)]
    bins = table.inputs(tested, predictor.reach)
    labels = table.samples.labels[tested]
    others = table.inputs(rng.choice(np.flatnonzero(table.scored), len(tested)), predictor.reach)

    def support(values: Bytes) -> float:
        shares = predictor.probabilities(values).reshape(-1, len(tested))
        return float(shares[labels, np.arange(len(tested))].mean())

    whole, falls = support(bins), np.empty(len(bins))
    for features in members(np.arange(len(bins)) if table.families is None else table.families):
        kept, bins[features] = bins[features], others[features]
        falls[features] = whole - support(bins)
        bins[features] = kept
    return falls
