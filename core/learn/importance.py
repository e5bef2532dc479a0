"""How much a predictor relies on each feature."""

import numpy as np

from ..arrays import Array, Bytes
from .predictor import Predictor
from .table import Table

_MOST_SAMPLES = 1024


def importance(table: Table, predictor: Predictor, tested: Array, seed: int) -> Array:
    """How far the right class's probability falls, on average, when a feature is shuffled."""
    random = np.random.default_rng(seed)
    tested = random.permutation(tested)[: _MOST_SAMPLES // (1 + 3 * predictor.reach)]
    bins, labels = table.inputs(tested, predictor.reach), table.samples.labels[tested]
    others = table.inputs(random.choice(np.flatnonzero(table.scored), len(tested)), predictor.reach)

    def support(values: Bytes) -> float:
        shares = predictor.probabilities(values).reshape(-1, len(tested))
        return float(shares[labels, np.arange(len(tested))].mean())

    whole, falls = support(bins), np.empty(len(bins))
    for feature, kept in enumerate(bins.copy()):
        bins[feature] = others[feature]
        falls[feature] = whole - support(bins)
        bins[feature] = kept
    return falls
