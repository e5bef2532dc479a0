"""The learners. Each trains with its own library and hands back plain arrays."""

from __future__ import annotations

import ast
import difflib
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..arrays import Array, Bytes
from ..errors import LandweaveError
from . import exports
from .trees import Trees

_FEWEST_ROWS = 50  # fewer are repeated, or no leaf would be large enough for a split

type Options = Mapping[str, Any]


@dataclass(frozen=True)
class Learner:
    name: str
    options: Options = field(default_factory=dict)
    seed: int = 0

    @classmethod
    def parse(cls, name: str, options: str | None, seed: int) -> Learner:
        """From the LEARNER and LEARNER_OPTIONS parameters. Bad options are refused here."""
        learner = cls(name, _parse_options(options or ""), seed)
        if learner.options:
            allowed = _LIBRARIES[name].allowed
            for option in learner.options.keys() - set(allowed):
                close = difflib.get_close_matches(option, allowed, 1)
                remedy = f"did you mean {close[0]}?" if close else f"use {', '.join(allowed)}."
                raise LandweaveError(f"{name} does not take the option “{option}” here: {remedy}")
            labels = np.arange(40) % 2
            learner.fit(np.array([labels + 1] * 2, np.uint8), labels, 2, trial=True)
        return learner

    @property
    def settings(self) -> dict[str, Any]:
        return {**_LIBRARIES[self.name].defaults, **self.options}

    def fit(self, bins: Bytes, labels: Array, classes: int, *, trial: bool = False) -> Trees:
        """From bins of shape (features, samples).

        It takes one thread, and callers train several models at once. The libraries' own threads
        wait by spinning, which is many times slower whenever another program needs a core.
        """
        present, compact = np.unique(labels, return_inverse=True)
        if len(present) == 1:
            return exports.only_class(int(present[0]), classes)
        library, rows = _LIBRARIES[self.name], np.ascontiguousarray(bins.T, np.float32)
        copies = -(-_FEWEST_ROWS // len(rows))
        rows, compact = rows.repeat(copies, axis=0), compact.repeat(copies)
        try:
            trained = library.train(rows, compact, self.settings, self.seed)
        except Exception as error:
            if not trial:
                raise
            cause = re.sub(r"\[[\d:]+\] \S+| at /\S+, line.*", "", str(error).splitlines()[0])
            raise LandweaveError(
                f"{self.name} refuses LEARNER_OPTIONS ({cause.strip(' .')}): correct the value."
            ) from None
        return library.export(trained, present, classes)


def _parse_options(text: str) -> dict[str, Any]:
    options = {}
    for item in filter(None, re.split(r"[,;\s]+", re.sub(r"\s*=\s*", "=", text))):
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


def train_lightgbm(rows: Array, labels: Array, options: Options, seed: int) -> Any:
    import lightgbm

    settings = {
        **options,
        "objective": "multiclass",
        "num_class": int(labels.max()) + 1,
        "seed": seed,
        "num_threads": 1,
        "deterministic": True,
        "force_col_wise": True,
        "min_data_in_bin": 1,
        "verbosity": -1,
    }
    rounds = settings.pop("n_estimators")
    return lightgbm.train(
        settings,
        lightgbm.Dataset(rows, labels, params=settings),
        rounds,
        keep_training_booster=True,
    )


def train_forest(rows: Array, labels: Array, options: Options, seed: int) -> Any:
    from sklearn.ensemble import RandomForestClassifier

    return RandomForestClassifier(**options, random_state=seed).fit(rows, labels)


def train_xgboost(rows: Array, labels: Array, options: Options, seed: int) -> Any:
    import xgboost

    settings = {
        **options,
        "objective": "multi:softprob",
        "num_class": int(labels.max()) + 1,
        "base_score": 0.5,
        "seed": seed,
        "nthread": 1,
    }
    rounds = settings.pop("n_estimators")
    return xgboost.train(settings, xgboost.DMatrix(rows, labels, nthread=1), rounds)


@dataclass(frozen=True)
class _Library:
    train: Callable[[Array, Array, Options, int], Any]
    export: Callable[[Any, Array, int], Trees]
    defaults: Options
    others: str
    """More options that leave the model something that the kernel predicts exactly."""

    @property
    def allowed(self) -> Collection[str]:
        return [*self.defaults, *self.others.split()]


_BOOSTING = {
    "n_estimators": 100,
    "learning_rate": 0.07,
    "max_depth": 7,
    "colsample_bytree": 0.4,
    "subsample": 0.8,
    "reg_lambda": 1.0,
}
_LIBRARIES = {
    "LightGBM": _Library(
        train_lightgbm,
        exports.from_lightgbm,
        {**_BOOSTING, "num_leaves": 31, "min_child_samples": 5, "subsample_freq": 1},
        "reg_alpha min_child_weight min_split_gain extra_trees path_smooth max_delta_step "
        "feature_fraction feature_fraction_bynode bagging_fraction bagging_freq min_data_in_leaf "
        "min_sum_hessian_in_leaf min_gain_to_split lambda_l1 lambda_l2",
    ),
    "Random forest": _Library(
        train_forest,
        exports.from_forest,
        {"n_estimators": 200},
        "max_depth max_features max_leaf_nodes max_samples min_samples_leaf min_samples_split "
        "min_impurity_decrease min_weight_fraction_leaf criterion bootstrap class_weight ccp_alpha",
    ),
    "XGBoost": _Library(
        train_xgboost,
        exports.from_xgboost,
        {**_BOOSTING, "min_child_weight": 0.1},
        "gamma reg_alpha max_leaves max_delta_step colsample_bylevel colsample_bynode grow_policy",
    ),
}
