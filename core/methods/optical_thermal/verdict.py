"""Whether the thermal image earned its cost: the map against the best step without it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...arrays import Floats, Indices, Mask
from ...assess.mcnemar import LEVEL, mcnemar
from ...learn.ensemble import Ensemble
from ...learn.fitting import FitResult
from ...learn.table import FeatureTable
from ...learn.validation import CVResult
from .members import Classifier


class Step(NamedTuple):
    """One rung of the paper's ladder."""

    voters: Sequence[Classifier]
    in_objects: bool
    stand_ins: Sequence[Classifier] = ()

    def predict(self, result: CVResult, validation: FeatureTable | None = None) -> Floats:
        """Predict the held-out samples, or else the validation samples."""

        def change(fit: FitResult, _: Indices) -> FitResult:
            names = ([own.name for own in part] for part in (self.voters, self.stand_ins))
            return replace(fit, predictor=ensemble_of(fit).only(*names))

        table = validation or result.table
        if not self.in_objects:
            table = replace(table, mapped=table.training.take(np.arange(table.size)), vote=None)
        return result.variant(change, table, held_out=not validation)


class Verdict(NamedTuple):
    rival: str
    with_thermal: float
    without: float
    is_clear: bool
    repeats: int = 1
    """How often the folds were dealt."""


def ensemble_of(fit: FitResult) -> Ensemble:
    if not isinstance(fit.predictor, Ensemble):
        raise TypeError("only an ensemble has members")
    return fit.predictor


def judge(right: Mask, rivals: Mapping[str, Mask], groups: Indices) -> Verdict:
    """Test the map against its best rival, from where each is right in each repeat of the folds.

    The samples of one group count together, however often they were tested.
    """
    best = max(rivals, key=lambda name: rivals[name].mean())
    test = mcnemar(right, rivals[best], groups)
    is_clear = test["difference"] > 0 and test["p_value"] < LEVEL
    return Verdict(best, float(right.mean()), float(rivals[best].mean()), is_clear)
