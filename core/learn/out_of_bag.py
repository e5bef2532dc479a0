"""What a plain random forest says of itself: its out-of-bag error and its Gini importance."""

import numpy as np

from ..arrays import Array, Floats
from .predictor import TrainingSet
from .random_forest import grown_trees
from .trees import Tree, Trees


def forest_figures(training: TrainingSet, trees: int) -> tuple[float, Floats]:
    """Give the error, and each feature's share of the importance, as scikit-learn defines them."""
    bins = np.ascontiguousarray(training.bins)
    votes, importance = np.zeros((training.classes, bins.shape[1])), np.zeros(len(bins))
    for tree, weights, draws in grown_trees(training, {"n_estimators": trees}):
        alone = Trees.join([tree], np.zeros(training.classes), softmax=False)
        unseen = np.flatnonzero(draws == 0)
        votes[:, unseen] += alone.predict_proba(bins)[:, unseen]
        importance += _shares(_gains(tree, weights, len(bins)))
    return float(np.mean(votes.argmax(axis=0) != training.labels)), _shares(importance)


def _gains(tree: Tree, weights: Array, features: int) -> Array:
    """Sum the impurity that each feature's splits remove."""
    impurity, inner = weights * (1 - (tree.values**2).sum(axis=1)), tree.left >= 0
    removed = impurity[inner] - impurity[tree.left[inner]] - impurity[tree.right[inner]]
    return np.bincount(tree.feature[inner], removed, features)


def _shares(values: Array) -> Array:
    return values / (values.sum() or 1)
