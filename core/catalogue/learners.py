"""The learners. An entry here, and the function that it names, adds one to every method."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class LearnerSpec:
    fit: str
    """A function under `core.learn` that takes a training set and options, as module.name."""
    defaults: Mapping[str, Any]
    others: str
    """More options that leave the model something that we predict exactly."""
    search: Mapping[str, tuple[float, float]]
    """Ranges, searched on a logarithmic scale. Whole numbers if the limits are."""
    cost: tuple[float, float]
    """Roughly, seconds on one core to cross-validate 1,000 samples, and to map a million pixels."""
    halo: int = 0
    """How many pixels it sees on each side of the one that it labels."""

    @property
    def allowed(self) -> list[str]:
        return [*self.defaults, *self.others.split()]


_BOOSTING = {
    "n_estimators": 100,
    "learning_rate": 0.07,
    "max_depth": 7,
    "colsample_bytree": 0.4,
    "subsample": 0.8,
    "reg_lambda": 1.0,
}
_BOOSTING_SEARCH = {
    "learning_rate": (0.02, 0.2),
    "max_depth": (3, 10),
    "colsample_bytree": (0.15, 1.0),
    "reg_lambda": (0.1, 20.0),
}
_XGBOOST = (
    "gamma reg_alpha max_leaves max_delta_step colsample_bylevel colsample_bynode grow_policy"
)
_FOREST = (
    "max_depth max_features max_leaf_nodes max_samples min_samples_leaf min_samples_split "
    "min_impurity_decrease min_weight_fraction_leaf criterion bootstrap class_weight ccp_alpha"
)
_FOREST_SEARCH = {"max_features": (0.05, 0.7), "min_samples_leaf": (1, 8)}
BLEND = "Blend"

# Processing models store a learner by its position, so a new one goes last.
LEARNERS = {
    "LightGBM": LearnerSpec(
        "forests.fit_lightgbm",
        {**_BOOSTING, "num_leaves": 31, "min_child_samples": 5, "subsample_freq": 1},
        "reg_alpha min_child_weight min_split_gain extra_trees path_smooth max_delta_step "
        "feature_fraction feature_fraction_bynode bagging_fraction bagging_freq min_data_in_leaf "
        "min_sum_hessian_in_leaf min_gain_to_split lambda_l1 lambda_l2",
        {**_BOOSTING_SEARCH, "num_leaves": (7, 150), "min_child_samples": (2, 40)},
        (1.25, 0.05),
    ),
    "Random forest": LearnerSpec(
        "forests.fit_forest",
        {"n_estimators": 200},
        _FOREST,
        _FOREST_SEARCH,
        (0.7, 0.33),
    ),
    "XGBoost": LearnerSpec(
        "forests.fit_xgboost",
        {**_BOOSTING, "min_child_weight": 0.1},
        _XGBOOST,
        {**_BOOSTING_SEARCH, "min_child_weight": (0.05, 10.0)},
        (2.9, 0.08),
    ),
    "Stacking": LearnerSpec(
        "stacking.fit_stacking",
        {**_BOOSTING, "max_depth": 2, "n_estimators": 60, "min_child_weight": 1.0},
        _XGBOOST,
        {"learning_rate": (0.02, 0.2), "max_depth": (1, 5), "min_child_weight": (0.1, 10.0)},
        (6.5, 0.4),
    ),
    "SVM": LearnerSpec(
        "svm.fit_svm",
        {"C": 3.0, "gamma": "auto"},
        "class_weight tol",
        {"C": (0.3, 300.0), "gamma": (0.002, 0.5)},
        (1.0, 3.5),
    ),
    "Neural network": LearnerSpec(
        "networks.fit_dense",
        {"hidden_layer_sizes": (64, 32), "alpha": 1.0, "learning_rate_init": 0.003, "max_iter": 60},
        "batch_size",
        {"alpha": (0.001, 10.0), "learning_rate_init": (0.0005, 0.02)},
        (0.5, 0.17),
    ),
    "CNN": LearnerSpec(
        "networks.fit_convolutional",
        {"channels": 32, "steps": 500, "lr": 0.003, "weight_decay": 0.3, "dropout": 0.3},
        "",
        {"lr": (0.0005, 0.02), "weight_decay": (0.01, 3.0), "dropout": (0.05, 0.6)},
        (6.0, 2.0),
        halo=2,
    ),
    "Logistic regression": LearnerSpec(
        "linear.fit_linear",
        {"C": 2.0, "max_iter": 500},
        "class_weight",
        {"C": (0.05, 50.0)},
        (0.18, 0.01),
    ),
    "Extra trees": LearnerSpec(
        "forests.fit_extra_trees", {"n_estimators": 100}, _FOREST, _FOREST_SEARCH, (0.75, 0.33)
    ),
    BLEND: LearnerSpec(
        "blend.fit_blend",
        {
            "n_estimators": 32,
            "max_leaf_nodes": 768,
            "n_components": 64,
            "gamma": 0.8,
            "C": 50.0,
            "kernel_share": 0.35,
        },
        "max_depth max_features min_samples_leaf min_samples_split criterion class_weight",
        {**_FOREST_SEARCH, "gamma": (0.2, 5.0), "C": (2.0, 300.0), "kernel_share": (0.1, 0.9)},
        (0.38, 0.1),
    ),
}
