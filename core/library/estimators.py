"""Any scikit-learn classifier as a learner. Its trees become ours, so that they can be saved."""

from __future__ import annotations

from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, ClassVar, Protocol

import numpy as np

from ..arrays import Array, Bytes, Floats
from ..catalogue.learners import LearnerSpec
from ..errors import LandweaveError
from ..learn.exports import from_forest, only_class
from ..learn.learners import Learner
from ..learn.predictor import Predictor, TrainingSet, look_up

_PIXELS_AT_ONCE = 32_768


class Classifier(Protocol):
    """A classifier that follows scikit-learn's conventions."""

    def fit(self, features: Any, labels: Any, /) -> Any: ...

    def predict(self, features: Any, /) -> Any: ...


@dataclass(frozen=True)
class EstimatorLearner(Learner):
    """Trains copies of a classifier, which itself is never changed."""

    estimator: Any = None

    @classmethod
    def of(cls, estimator: Classifier, seed: int) -> EstimatorLearner:
        """Copy a classifier, and seed whatever in it has no seed."""
        from sklearn.base import clone, is_classifier

        is_estimator = hasattr(estimator, "__sklearn_tags__") and not isinstance(estimator, type)
        if not (is_estimator and is_classifier(estimator)):
            raise LandweaveError(
                f"The learner cannot be {estimator!r:.60}: give a name such as “LightGBM”, or a "
                "scikit-learn classifier such as ExtraTreesClassifier()."
            )
        copy = clone(estimator)
        for name, value in copy.get_params().items():
            if name.rpartition("__")[2] == "random_state" and value is None:
                copy.set_params(**{name: seed})
        return cls(type(estimator).__name__, seed=seed, estimator=copy)

    @property
    def spec(self) -> LearnerSpec:
        return LearnerSpec("", {}, "", {}, (1.0, 1.0))

    @property
    def settings(self) -> dict[str, Any]:
        return {"estimator": " ".join(repr(self.estimator).split())}

    @property
    def is_convertible(self) -> bool:
        """Whether we predict it without scikit-learn. A subclass might predict otherwise."""
        from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
        from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier

        forests = (RandomForestClassifier, ExtraTreesClassifier)
        return type(self.estimator) in (*forests, DecisionTreeClassifier, ExtraTreeClassifier)

    def fit(self, training: TrainingSet) -> Predictor:
        """Train trees on the bins, and any other classifier on their standard scores."""
        if len(training.present) == 1:
            return only_class(int(training.labels[0]), training.classes)
        if self.is_convertible:
            fitted = self._fit_copy(training.rows, training.compact)
            forest = SimpleNamespace(estimators_=getattr(fitted, "estimators_", [fitted]))
            return from_forest(forest, training.present, training.classes)
        levels = training.levels()
        fitted = self._fit_copy(look_up(levels, training.bins).T, training.compact)
        return EstimatorPredictor(fitted, levels, training.present, training.classes)

    def _fit_copy(self, rows: Floats, labels: Array) -> Any:
        from sklearn.base import clone

        copy = clone(self.estimator)
        copy.fit(rows, labels)
        return copy


@dataclass(frozen=True)
class EstimatorPredictor:
    """A fitted classifier that only its own code can run, so no model file holds it."""

    estimator: Any
    levels: Floats
    present: Array
    """The classes that it was shown."""
    classes: int
    halo: ClassVar[int] = 0

    def check(self, features: int, classes: int) -> None:
        raise ValueError("a classifier's own code is not safe to store")

    def predict_proba(self, bins: Bytes) -> Floats:
        """Predict probabilities. A classifier without any gives all to the class that it picks."""
        probabilities = np.zeros((self.classes, bins.shape[1]), np.float32)
        for start in range(0, bins.shape[1], _PIXELS_AT_ONCE):
            part = slice(start, start + _PIXELS_AT_ONCE)
            rows = look_up(self.levels, bins[:, part]).T
            if hasattr(self.estimator, "predict_proba"):
                shares = self.estimator.predict_proba(rows)
            else:
                shares = np.eye(len(self.present))[np.ravel(self.estimator.predict(rows))]
            probabilities[self.present, part] = shares.T
        return probabilities
