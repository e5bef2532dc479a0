"""Grow trees with each library."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ..arrays import Array
from . import exports
from .predictor import TrainingSet
from .trees import Trees

type Options = Mapping[str, Any]

_SHARE_STEP = 1 / 16


def fit_lightgbm(training: TrainingSet, options: Options) -> Trees:
    booster = train_lightgbm(training.rows, training.compact, options, training.seed)
    return exports.from_lightgbm(booster, training.present, training.classes)


def fit_forest(training: TrainingSet, options: Options) -> Trees:
    from .random_forest import can_grow, grow_forest

    if can_grow(options):
        return grow_forest(training, options)
    forest = train_forest(training.rows, training.compact, options, training.seed)
    return exports.from_forest(forest, training.present, training.classes)


def fit_extra_trees(training: TrainingSet, options: Options) -> Trees:
    from .extra_trees import can_grow, grow_extra_trees

    if can_grow(options):
        return _coarsened(grow_extra_trees(training, options))

    from sklearn.ensemble import ExtraTreesClassifier

    forest = ExtraTreesClassifier(**options, random_state=training.seed)
    forest.fit(training.rows, training.compact, training.weights)
    return _coarsened(exports.from_forest(forest, training.present, training.classes))


def _coarsened(forest: Trees) -> Trees:
    """Round the leaves' class shares. Each bit of them costs time, and the errors average out."""
    leaves, step = forest.leaves.copy(), round(_SHARE_STEP / forest.unit)
    leaves[:, 2] = np.rint(leaves[:, 2] / step) * step
    return replace(forest, leaves=leaves[leaves[:, 2] > 0])


def fit_xgboost(training: TrainingSet, options: Options) -> Trees:
    booster = train_xgboost(training.rows, training.compact, options, training.seed)
    return exports.from_xgboost(booster, training.present, training.classes)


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
