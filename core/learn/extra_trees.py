"""Extremely randomised trees (Geurts and others, 2006), grown on bins with scikit-learn's rules."""

from collections.abc import Iterator, Mapping
from heapq import heappop, heappush
from typing import Any

import numpy as np

from ..arrays import Array, Bytes
from ..jit import inlined, kernel
from .predictor import TrainingSet
from .trees import Tree, Trees

_COUNTS = {"n_estimators": 1, "min_samples_leaf": 1, "max_depth": 1, "max_leaf_nodes": 2}
_ALL_WEIGHT = 2**40  # whole numbers add up the same in any order


def can_grow(options: Mapping[str, Any]) -> bool:
    """Tell whether these are only the usual options. scikit-learn takes, or refuses, all others."""
    return all(
        name in _COUNTS and type(value) is int and _COUNTS[name] <= value < 2**31
        for name, value in options.items()
    )


def grow_extra_trees(training: TrainingSet, options: Mapping[str, Any]) -> Trees:
    return Trees.join(_trees(training, options), np.zeros(training.classes), softmax=False)


def _trees(training: TrainingSet, options: Mapping[str, Any]) -> Iterator[Tree]:
    bins, labels, present = np.array(training.bins, order="C"), training.compact, training.present
    weights, count = training.weights, len(labels)
    weights = np.ceil(weights * (_ALL_WEIGHT / weights.sum())).astype(np.int64)
    limits = (
        options.get("min_samples_leaf", 1),
        options.get("max_depth", count),
        min(options.get("max_leaf_nodes", count), count),
    )
    random = np.random.default_rng(training.seed)
    for state in random.integers(2**63, size=(options.get("n_estimators", 100), 1), dtype="uint64"):
        splits, shares = _grow(bins, labels, weights, len(present), *limits, state)
        yield Tree(splits[0], splits[1], splits[2], splits[3], present, shares)


@kernel
def _grow(
    bins: Bytes,
    labels: Array,
    weights: Array,
    classes: int,
    leaf: int,
    deepest: int,
    most_leaves: int,
    state: Array,
) -> tuple[Array, Array]:
    """Give the nodes' features, thresholds and children, and each class's share of each node.

    The leaf whose split gains most is split next.
    """
    count, most = len(labels), 2 * most_leaves - 1
    splits, shares = np.full((4, most), -1), np.empty((most, classes))
    spans = np.empty((most, 3), np.int64)  # where a node's rows start and end, and its depth
    rows, features = np.arange(count).astype(np.uint32), np.arange(len(bins))
    own_labels, own_weights = np.empty(count, np.uint32), np.empty(count, np.int64)
    values, total, left = (
        np.empty(count, np.uint8),
        np.empty(classes, np.int64),
        np.empty(classes, np.int64),
    )
    waiting = [(0.0, 0)][:0]  # numba must see what an empty list will hold
    spans[0], node, nodes, wanted = (0, count, 0), 0, 1, max(int(np.sqrt(len(bins))), 1)
    while node < nodes or (len(waiting) > 0 and nodes < most):
        if node == nodes:
            parent = heappop(waiting)[1]
            start, end, depth = spans[parent, 0], spans[parent, 1], spans[parent, 2]
            middle = start
            for at in range(start, end):
                row = rows[np.uint64(at)]
                rows[np.uint64(at)], rows[np.uint64(middle)] = rows[np.uint64(middle)], row
                middle += bins[np.uint64(splits[0, parent]), row] <= splits[1, parent]
            spans[nodes], spans[nodes + 1] = (start, middle, depth + 1), (middle, end, depth + 1)
            splits[2, parent], splits[3, parent] = nodes, nodes + 1
            nodes += 2
        start, size = np.uint64(spans[node, 0]), np.uint64(spans[node, 1] - spans[node, 0])
        total[:] = 0
        for at in range(size):
            row = rows[start + at]
            own_labels[at], own_weights[at] = labels[row], weights[row]
            total[own_labels[at]] += weights[row]
        weight, squares, present = float(total.sum()), 0.0, 0
        for label in range(classes):
            shares[node, label] = total[label] / weight
            squares += float(total[label]) ** 2
            present += total[label] > 0
        can_split = present > 1 and size >= 2 * leaf and spans[node, 2] < deepest and nodes < most
        best, has_varied = -1.0, False
        for tried in range(len(bins) if can_split else 0):
            if has_varied and tried >= wanted:
                break
            drawn = tried + _below(len(bins) - tried, state)
            features[tried], features[drawn] = features[drawn], features[tried]
            feature, low, high = np.uint64(features[tried]), np.uint8(255), np.uint8(0)
            for at in range(size):
                values[at] = value = bins[feature, rows[start + at]]
                low, high = min(low, value), max(high, value)
            if low == high:
                continue
            threshold = np.int64(low) + _below(np.int64(high) - np.int64(low), state)
            has_varied, passed = True, np.int64(0)
            left[:] = 0
            for at in range(size):
                goes_left = np.int64(values[at] <= threshold)
                left[own_labels[at]] += own_weights[at] & -goes_left
                passed += goes_left
            score = _purity(left, total)
            if score > best and leaf <= passed <= np.int64(size) - leaf:
                best, splits[0, node], splits[1, node] = score, feature, threshold
        if best >= 0:
            heappush(waiting, (squares / weight - best, node))
        node += 1
    return splits[:, :nodes].copy(), shares[:nodes]


@inlined
def _purity(left: Array, total: Array) -> float:
    """Give the weight of both sides of a cut, less their Gini impurity."""
    left_weight, right_weight, left_squares, right_squares = 0.0, 0.0, 0.0, 0.0
    for label in range(len(total)):
        own, other = float(left[label]), float(total[label] - left[label])
        left_weight, right_weight = left_weight + own, right_weight + other
        left_squares, right_squares = left_squares + own * own, right_squares + other * other
    return left_squares / left_weight + right_squares / right_weight


@inlined
def _below(limit: int | np.int64, state: Array) -> int:
    """Draw a whole number from 0 up, with the high bits of Knuth's congruential generator."""
    state[0] = state[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return int(np.int64(state[0] >> np.uint64(32)) * limit >> 32)
