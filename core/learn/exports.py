"""Each library's trained model as `Trees`. `labels` are the classes that it was shown."""

import json
from typing import Any

import numpy as np

from ..arrays import Array
from .trees import Tree, Trees

_NEVER = -1000.0  # the score of a class that was absent from training


def only_class(label: int, classes: int) -> Trees:
    return Trees.join([], _base(np.array([label]), classes), softmax=True)


def from_lightgbm(booster: Any, labels: Array, classes: int) -> Trees:
    """The text format is read because `dump_model` takes many times longer."""
    sections = booster.model_to_string().split("end of trees")[0].split("\nTree=")[1:]
    trees = []
    for number, section in enumerate(sections):
        fields = dict(line.split("=") for line in section.splitlines() if "=" in line)
        feature, threshold, left, right, values = (
            np.array(fields[name].split(), float)
            for name in ("split_feature", "threshold", "left_child", "right_child", "leaf_value")
        )
        # Leaf i is written as -1 - i. We number the leaves after the splits.
        left, right = (np.where(side < 0, len(feature) - 1 - side, side) for side in (left, right))
        blank = np.full(len(values), -1)
        feature, threshold, left, right = np.c_[[feature, threshold // 1, left, right], [blank] * 4]
        values = np.r_[np.zeros(len(feature) - len(values)), values][:, None]
        trees.append(Tree(feature, threshold, left, right, labels[[number % len(labels)]], values))
    return Trees.join(trees, _base(labels, classes), softmax=True)


def from_xgboost(booster: Any, labels: Array, classes: int) -> Trees:
    """For a booster that was trained with equal base scores."""
    model = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]
    trees = []
    for tree, label in zip(model["trees"], model["tree_info"], strict=True):
        feature, left, right, values = (
            np.array(tree[name])
            for name in ("split_indices", "left_children", "right_children", "split_conditions")
        )
        # A split sends values below its condition left; a leaf's condition is its value.
        trees.append(
            Tree(feature, np.ceil(values) - 1, left, right, labels[[label]], values[:, None])
        )
    return Trees.join(trees, _base(labels, classes), softmax=True)


def from_forest(forest: Any, labels: Array, classes: int) -> Trees:
    trees = (
        Tree(t.feature, t.threshold // 1, t.children_left, t.children_right, labels, t.value[:, 0])
        for t in (estimator.tree_ for estimator in forest.estimators_)
    )
    return Trees.join(trees, np.zeros(classes), softmax=False)


def _base(labels: Array, classes: int) -> Array:
    return np.where(np.isin(np.arange(classes), labels), 0.0, _NEVER)
