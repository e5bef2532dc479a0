"""Each library's trained model as `Trees`. `labels` are the classes that it was shown."""

import json
import re
from itertools import cycle, pairwise, starmap
from typing import Any

import numpy as np

from ..arrays import Array
from .trees import Tree, Trees

_NEVER = -1000.0  # the score of a class that was absent from training


def only_class(label: int, classes: int) -> Trees:
    return Trees.join([], _base(np.array([label]), classes), softmax=True)


def from_lightgbm(booster: Any, labels: Array, classes: int) -> Trees:
    """The text format is read because `dump_model` takes many times longer."""
    text = booster.model_to_string().split("end of trees")[0]

    def field(name: str) -> Array:
        return np.fromstring(" ".join(re.findall(f"\n{name}=(.*)", text)), sep=" ")

    # Leaf i is written as -1 - i. We number each tree's leaves after its splits.
    inner = field("num_leaves").astype(np.int64) - 1
    is_split = np.tile([True, False], len(inner)).repeat(np.c_[inner, inner + 1].ravel())
    splits, values = np.full((4, len(is_split)), -1), np.zeros((len(is_split), 1))
    children = np.array([field("left_child"), field("right_child")])
    children = np.where(children < 0, inner.repeat(inner) - 1 - children, children)
    splits[:, is_split] = [field("split_feature"), field("threshold") // 1, *children]
    values[~is_split, 0] = field("leaf_value")
    nodes = starmap(slice, pairwise([0, *np.cumsum(2 * inner + 1).tolist()]))
    trees = (
        Tree(splits[0, own], splits[1, own], splits[2, own], splits[3, own], label, values[own])
        for own, label in zip(nodes, cycle(labels[:, None]))
    )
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
