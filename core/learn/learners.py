"""A learner with its options. Whatever library trains it, it hands back plain arrays."""

from __future__ import annotations

import ast
import difflib
import re
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

import numpy as np

from ..catalogue.learners import LEARNERS, LearnerSpec
from ..errors import LandweaveError
from .exports import only_class
from .forests import Options
from .predictor import Predictor, TrainingSet

_FEWEST_ROWS = 50  # fewer are repeated, or no leaf would be large enough for a split


@dataclass(frozen=True)
class Learner:
    name: str
    options: Options = field(default_factory=dict)
    seed: int = 0
    defaults: Options = field(default_factory=dict)
    """A method's own, in place of the library's. Tuning may change them."""

    @classmethod
    def parse(cls, name: str, options: str | None, seed: int) -> Learner:
        """Read the LEARNER and LEARNER_OPTIONS parameters, and refuse what cannot train."""
        learner = cls(name, _parse_options(options or ""), seed)
        allowed = learner.spec.allowed
        side = 2 * learner.spec.halo + 1
        for option in learner.options.keys() - set(allowed):
            close = difflib.get_close_matches(option, allowed, 1)
            remedy = f"did you mean {close[0]}?" if close else f"use {', '.join(allowed)}."
            raise LandweaveError(f"{name} does not take the option “{option}” here: {remedy}")
        if learner.options or side > 1:
            labels = np.arange(_FEWEST_ROWS) % 2
            bins = np.array([labels + 1] * 2, np.uint8)
            if side > 1:
                bins = np.tile(bins[..., None, None], (side, side))
            try:
                learner.fit(TrainingSet(bins, labels, np.arange(_FEWEST_ROWS), 2, seed))
            except LandweaveError:
                raise
            except Exception as error:  # noqa: BLE001  # each library has errors of its own
                cause = re.sub(r"\[[\d:]+\] \S+| at /\S+, line.*", "", str(error).splitlines()[0])
                raise LandweaveError(
                    f"{name} refuses LEARNER_OPTIONS ({cause.strip(' .')}): correct the value."
                ) from None
        return learner

    @property
    def spec(self) -> LearnerSpec:
        return LEARNERS[self.name]

    @property
    def settings(self) -> dict[str, Any]:
        return {**self.spec.defaults, **self.defaults, **self.options}

    def fit(self, training: TrainingSet) -> Predictor:
        """Train on one thread. Callers train several models at once.

        The libraries' own threads wait by spinning, which is many times slower whenever another
        program needs a core.
        """
        count = len(training.labels)
        if len(training.present) == 1:
            return only_class(int(training.labels[0]), training.classes)
        module, function = self.spec.fit.split(".")
        fit = getattr(import_module(f".{module}", __package__), function)
        return fit(training.take(np.arange(count).repeat(-(-_FEWEST_ROWS // count))), self.settings)


def _parse_options(text: str) -> dict[str, Any]:
    options = {}
    for item in filter(None, re.split(r"[,;\s]+(?![^(]*\))", re.sub(r"\s*=\s*", "=", text))):
        name, _, value = item.partition("=")
        if not value:
            raise LandweaveError(
                f"LEARNER_OPTIONS cannot hold “{item}”: write name=value, with a point in decimals."
            )
        try:
            options[name] = ast.literal_eval(value.capitalize() if value.isalpha() else value)
        except (ValueError, SyntaxError):
            options[name] = value
    return options
