"""Choose the features and the smoothing, on inner folds only."""

from collections.abc import Sequence
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from ..arrays import Array, by_turns, stands_out
from ..feedback import Feedback
from ..parallel import each
from .folds import Folds
from .learners import Learner
from .table import Table

_QUICK = {"n_estimators": 40, "learning_rate": 0.15, "num_leaves": 15}
_MOST_SAMPLES = 4000
_FOUND = 0.4  # of a class's samples, from which on it is worth protecting
# From this many points, or polygons, for each class, the best inner score simply wins.
_POINTS, _POLYGONS = 10, 30


class Pick(NamedTuple):
    features: int
    """A position among the candidate sets, which run from plain to rich."""
    radius: int


def quick_learner(seed: int) -> Learner:
    return Learner("LightGBM", _QUICK, seed)


def inner_samples(table: Table, seed: int) -> Array:
    """A bounded share of the scored samples, with as many polygons as possible."""
    return by_turns(table.samples.groups, np.flatnonzero(table.scored), seed)[:_MOST_SAMPLES]


def choose(
    candidates: Sequence[Table],
    radii: list[int],
    folds: Folds,
    seed: int,
    threads: int,
    feedback: Feedback,
) -> dict[int | None, Pick]:
    """A choice for each outer fold, made without that fold, and for None, one made with all.

    A quick model stands in for the learner. Trained without two folds, it serves as an inner
    model for both.
    """
    if len(candidates) == len(radii) == 1 or folds.count < 3:
        return dict.fromkeys([None, *folds.scored], Pick(0, radii[-1]))
    samples = candidates[0].samples
    used = inner_samples(candidates[0], seed)
    labels, learner = samples.labels, quick_learner(seed)
    fold_of = folds.of[used]
    left_out: list[tuple[int, ...]] = [(fold,) for fold in range(folds.count)]
    left_out += [p for p in combinations(range(folds.count), 2) if set(p) & set(folds.scored)]

    def losses(task: tuple[Table, tuple[int, ...]]) -> Array:
        """Of shape (radii, samples), for the samples that were left out."""
        table, tested = task[0], np.isin(fold_of, task[1])
        out = np.zeros((len(radii), len(used)))
        if tested.any() and not tested.all():
            predicted = table.predict(table.fit(learner, used[~tested]), used[tested], radii)
            out[:, tested] = [loss(p, labels[used[tested]]) for p in predicted]
        return out

    tasks = list(product(candidates, left_out))
    results = np.array(list(each(losses, tasks, threads, feedback)))
    results = results.reshape(len(candidates), len(left_out), len(radii), len(used))

    def decide(outer: int | None) -> Pick:
        inner = [len(p) == 1 if outer is None else len(p) == 2 and outer in p for p in left_out]
        seen = fold_of != outer
        own = results[:, inner].sum(axis=1)[:, :, seen]
        features, radius = _best(own, samples.groups[used[seen]], labels[used[seen]])
        return Pick(features, radii[radius])

    return {fold: decide(fold) for fold in [None, *folds.scored]}


def loss(probabilities: Array, labels: Array) -> Array:
    """One for a wrong label, and less for a near miss: the error rate, with less noise."""
    sharp = probabilities.astype(float) ** 4
    return 1 - sharp[labels, np.arange(len(labels))] / sharp.sum(axis=0)


def _best(losses: Array, groups: Array, labels: Array) -> tuple[int, int]:
    """From losses of shape (candidates, radii, samples). Each polygon or point counts once."""
    groups = np.unique(groups, return_inverse=True)[1]
    classes = np.unique(labels)
    # Smoothing can win on the whole and erase a class of small patches, such as ponds.
    found = np.stack([1 - losses[:, :, labels == label].mean(axis=2) for label in classes], axis=2)
    erases = ((found[:, :1] > _FOUND) & (found < found[:, :1] / 2)).any(axis=2)
    sums = np.apply_along_axis(lambda row: np.bincount(groups, row), 2, losses)
    losses = sums / np.bincount(groups)
    means = np.where(erases, np.inf, losses.mean(axis=2))
    enough = _POLYGONS if len(labels) > 2 * losses.shape[2] else _POINTS
    if losses.shape[2] >= enough * len(classes):
        return divmod(int(means.argmin()), means.shape[1])

    def clearly(better: tuple[int, int], than: tuple[int, int], least: float) -> bool:
        return stands_out(losses[than] - losses[better], 2, least)

    # Polygons are mostly drawn in pure places. There, speckle costs nothing, and rich features
    # score well by learning the places. So smoothing is the widest that is not clearly worse than
    # the best, and plain features give way only to a set that halves their errors.
    picks = []
    for features, top in enumerate(means.argmin(axis=1).tolist()):
        allowed = np.flatnonzero(~erases[features]).tolist()
        widest = max(r for r in allowed if not clearly((features, top), (features, r), 0.01))
        picks.append((features, widest))
    best = picks[0]
    for pick in picks[1:]:
        if clearly(pick, best, max(means[best] / 2, 0.01)):
            best = pick
    return best
