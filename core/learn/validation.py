"""Score each sample with a model that never saw it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Array, Floats
from ..feedback import Feedback
from ..parallel import each
from .folds import Folds
from .learners import Learner
from .predictor import Predictor
from .selection import Choice
from .table import Table

_SHUFFLED_SAMPLES = 1024


@dataclass(frozen=True)
class HeldOut:
    samples: Array
    probabilities: Floats
    """Of shape (classes, samples), after smoothing."""
    importance: dict[str, float]
    """How far the right class's probability falls, on average, when a feature is shuffled."""


def cross_validate(
    candidates: Sequence[Table],
    names: Sequence[Sequence[str]],
    choices: Mapping[int | None, Choice],
    learner: Learner,
    folds: Folds,
    threads: int,
    feedback: Feedback,
) -> tuple[HeldOut, Predictor]:
    """Also trains on all samples, which is the turn of fold None. `names` are the features."""

    def turn(fold: int | None) -> Any:
        candidate, radius = choices[fold]
        table = candidates[candidate]
        predictor = table.fit(learner, np.flatnonzero(folds.of != fold))
        if fold is None:
            return predictor
        tested = np.flatnonzero((folds.of == fold) & table.scored)
        falls = _importance(table, predictor, tested, learner.seed)
        (probabilities,) = table.predict(predictor, tested, [radius])
        return tested, probabilities, dict(zip(names[candidate], falls, strict=True))

    turns = [fold for fold in folds.scored if candidates[0].scored[folds.of == fold].any()]
    final, *scores = each(turn, [None, *turns], threads, feedback)
    tested, probabilities, falls = zip(*scores, strict=True)
    importance = {
        name: float(np.mean([fall[name] for fall in falls if name in fall]))
        for name in dict.fromkeys(name for fall in falls for name in fall)
    }
    return HeldOut(np.concatenate(tested), np.concatenate(probabilities, axis=1), importance), final


def _importance(table: Table, predictor: Predictor, tested: Array, seed: int) -> list[float]:
    random = np.random.default_rng(seed)
    tested = random.permutation(tested)[:_SHUFFLED_SAMPLES]
    bins = table.bins[:, table.centres[tested]].copy()
    right = table.samples.labels[tested], np.arange(len(tested))
    whole, falls = predictor.probabilities(bins)[right].mean(), []
    for row, everywhere in zip(bins, table.bins, strict=True):
        kept = row.copy()
        row[:] = everywhere[random.choice(table.centres, len(row))]
        falls.append(float(whole - predictor.probabilities(bins)[right].mean()))
        row[:] = kept
    return falls
