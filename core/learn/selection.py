"""Choose the features and the smoothing, on inner folds only."""

from collections.abc import Sequence
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from ..arrays import Array, rank_within
from ..feedback import Feedback
from ..parallel import each
from .folds import Folds
from .learners import Learner
from .table import Table

_QUICK = {"n_estimators": 40, "learning_rate": 0.15, "num_leaves": 15}
_MOST_SAMPLES = 4000
_PER_CLASS = 10  # independent samples, from which on the best inner score simply wins


class Choice(NamedTuple):
    features: int
    """A position among the candidate sets, which run from plain to rich."""
    radius: int


def choose(
    candidates: Sequence[Table],
    radii: list[int],
    folds: Folds,
    seed: int,
    threads: int,
    feedback: Feedback,
) -> dict[int | None, Choice]:
    """A choice for each outer fold, made without that fold, and for None, one made with all.

    A quick model stands in for the learner. Trained without two folds, it serves as an inner
    model for both.
    """
    if len(candidates) == len(radii) == 1 or folds.count < 3:
        return dict.fromkeys([None, *folds.scored], Choice(0, radii[-1]))
    samples, scored = candidates[0].samples, candidates[0].scored
    labels, learner = samples.labels, Learner("LightGBM", _QUICK, seed)
    shuffled = np.random.default_rng(seed).permutation(np.flatnonzero(scored))
    used = shuffled[
        np.argsort(rank_within(samples.groups[shuffled]), kind="stable")[:_MOST_SAMPLES]
    ]
    fold_of = folds.of[used]
    left_out: list[tuple[int, ...]] = [(fold,) for fold in range(folds.count)]
    left_out += [p for p in combinations(range(folds.count), 2) if set(p) & set(folds.scored)]

    def losses(task: tuple[Table, tuple[int, ...]]) -> Array:
        """Of shape (radii, samples), for the samples that were left out."""
        table, tested = task[0], np.isin(fold_of, task[1])
        out = np.zeros((len(radii), len(used)))
        if tested.any() and not tested.all():
            predicted = table.predict(table.fit(learner, used[~tested]), used[tested], radii)
            out[:, tested] = [_loss(p, labels[used[tested]]) for p in predicted]
        return out

    tasks = list(product(candidates, left_out))
    results = np.array(list(each(losses, tasks, threads, feedback)))
    results = results.reshape(len(candidates), len(left_out), len(radii), len(used))

    def decide(outer: int | None) -> Choice:
        inner = [len(p) == 1 if outer is None else len(p) == 2 and outer in p for p in left_out]
        seen = fold_of != outer
        loss = results[:, inner].sum(axis=1)[:, :, seen]
        features, radius = _best(
            loss, samples.groups[used[seen]], len(np.unique(labels[used[seen]]))
        )
        return Choice(features, radii[radius])

    return {fold: decide(fold) for fold in [None, *folds.scored]}


def _loss(probabilities: Array, labels: Array) -> Array:
    """One for a wrong label, and less for a near miss: the error rate, with less noise."""
    sharp = probabilities.astype(float) ** 4
    return 1 - sharp[labels, np.arange(len(labels))] / sharp.sum(axis=0)


def _best(loss: Array, groups: Array, classes: int) -> tuple[int, int]:
    """From losses of shape (candidates, radii, samples). Each polygon or point counts once."""
    groups = np.unique(groups, return_inverse=True)[1]
    loss = np.apply_along_axis(lambda row: np.bincount(groups, row), 2, loss) / np.bincount(groups)
    means = loss.mean(axis=2)
    if loss.shape[2] >= _PER_CLASS * classes:
        return divmod(int(means.argmin()), means.shape[1])
    # A few polygons are mostly drawn in pure places. There, rich features score well by learning
    # those places, and speckle costs nothing. So the plainest features with the widest smoothing
    # give way only to a choice that halves their errors, beyond chance.
    best = 0, loss.shape[1] - 1
    for features, radius in enumerate(means.argmin(axis=1)):
        gain = loss[best] - loss[features, radius]
        if gain.mean() > max(means[best] / 2, 2 * gain.std() / np.sqrt(len(gain)), 0.01):
            best = features, int(radius)
    return best
