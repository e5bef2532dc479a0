"""Stacking: one learner on the probabilities of others."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from ..arrays import Bytes, Floats
from .exports import only_class
from .folds import deal
from .kernel import BINS
from .predictor import Lesson, Predictor, require
from .trees import Trees

_FOLDS = 3

type Fit = Callable[[Lesson], Predictor]


@dataclass(frozen=True)
class Stacked:
    members: Sequence[Predictor]
    top: Predictor
    reach: ClassVar[int] = 0

    def check(self, features: int, classes: int) -> None:
        require(self.members and all(isinstance(part, Trees) for part in (*self.members, self.top)))
        for member in self.members:
            member.check(features, classes)
        self.top.check(classes * len(self.members), classes)

    def probabilities(self, bins: Bytes) -> Floats:
        return self.top.probabilities(_opinions(self.members, bins))


def fit_stacking(lesson: Lesson, members: Sequence[Fit], top: Fit) -> Stacked:
    """The top learns from opinions on polygons that the members had not seen."""
    fitted = [fit(lesson) for fit in members]
    opinions = _opinions(fitted, lesson.bins)
    groups = np.unique(lesson.groups, return_inverse=True)[1]
    folds = deal(groups, lesson.labels, np.random.default_rng(lesson.seed), count=_FOLDS).of
    for fold in np.unique(folds):
        part = lesson.take(folds != fold)
        # A class that is only in this fold would teach the top to expect no support for it.
        tested = (folds == fold) & np.isin(lesson.labels, part.present)
        if tested.any():
            alone = len(part.present) == 1
            inner = [
                only_class(part.present[0], part.classes) if alone else fit(part) for fit in members
            ]
            opinions[:, tested] = _opinions(inner, lesson.bins[:, tested])
    return Stacked(fitted, top(replace(lesson, bins=opinions)))


def _opinions(members: Sequence[Predictor], bins: Bytes) -> Bytes:
    """Probabilities as bins, in equal steps."""
    return np.concatenate(
        [(m.probabilities(bins) * (BINS - 2) + 1.5).astype(np.uint8) for m in members]
    )
