"""A random forest grown on bins. Bytes need no sorting, which makes it several times as fast.

It draws samples and features in scikit-learn's order, so a seed gives that library's trees.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ..arrays import Array, Bytes
from ..jit import inlined, kernel
from .predictor import TrainingSet
from .trees import Tree, Trees

_SEEDS = 2**31 - 1
_BINS = 256


def can_grow(options: Mapping[str, Any]) -> bool:
    """Tell whether these are only the usual options. scikit-learn takes, or refuses, all others."""
    counts = [options.get(name, 1) for name in ("n_estimators", "min_samples_leaf", "max_depth")]
    return (
        set(options) <= {"n_estimators", "min_samples_leaf", "max_depth", "class_weight"}
        and all(type(count) is int and 0 < count < _SEEDS for count in counts)
        and options.get("class_weight") in (None, "balanced")
    )


def grow_forest(training: TrainingSet, options: Mapping[str, Any]) -> Trees:
    return Trees.join(_trees(training, options), np.zeros(training.classes), softmax=False)


def _trees(training: TrainingSet, options: Mapping[str, Any]) -> Iterator[Tree]:
    bins, labels, present = np.array(training.bins, order="C"), training.compact, training.present
    count, chances = len(labels), None
    if options.get("class_weight"):
        chances = (count / (len(present) * np.bincount(labels)))[labels]
        chances /= chances.sum()
    limits = options.get("min_samples_leaf", 1), options.get("max_depth", count)
    random = np.random.RandomState(training.seed)
    for seed in random.randint(_SEEDS, size=options.get("n_estimators", 100)):
        random.seed(seed)
        weights = np.bincount(random.choice(count, count, p=chances), minlength=count)
        random.seed(seed)
        state = np.array([random.randint(_SEEDS) or 1], np.int64)
        splits, sums = _grow(bins, labels, weights, len(present), *limits, state)
        feature, threshold, left, right = splits.T
        yield Tree(feature, threshold, left, right, present, sums / sums.sum(axis=1, keepdims=True))


@kernel
def _grow(
    bins: Bytes, labels: Array, weights: Array, classes: int, leaf: int, deepest: int, state: Array
) -> tuple[Array, Array]:
    """Give each node's feature, threshold and children, and the weight of each class in it."""
    rows = np.flatnonzero(weights)
    most = 2 * (len(rows) // leaf) + 1
    splits, sums = np.empty((most, 4), np.int64), np.zeros((most, classes), np.int64)
    features, constants = np.arange(len(bins)), np.arange(len(bins))
    # The rows in each bin, as linked lists, and the weight of each class to the left of a cut.
    space = np.full(_BINS, -1), np.empty(len(labels), np.int64), np.empty(classes, np.int64)
    waiting, nodes = [(0, len(rows), 0, 0, 0, 0)], 0
    while waiting:
        start, end, depth, constant, parent, side = waiting.pop()
        own, total = rows[start:end], sums[nodes]
        splits[nodes, :2], splits[nodes, 2:] = -2, -1
        if depth:
            splits[parent, side] = nodes
        for row in own:
            total[labels[row]] += weights[row]
        if depth < deepest and len(own) >= 2 * leaf and total.max() < total.sum():
            feature, threshold, constant = _best_split(
                bins, labels, weights, own, total, leaf, features, constants, constant, state, space
            )
            if feature >= 0:
                splits[nodes, 0], splits[nodes, 1] = feature, threshold
                middle = start + _partition(own, bins[feature], threshold)
                waiting.append((middle, end, depth + 1, constant, nodes, 3))
                waiting.append((start, middle, depth + 1, constant, nodes, 2))
        nodes += 1
    return splits[:nodes].copy(), sums[:nodes]


@inlined
def _best_split(
    bins: Bytes,
    labels: Array,
    weights: Array,
    rows: Array,
    total: Array,
    leaf: int,
    features: Array,
    constants: Array,
    known: int,
    state: Array,
    space: tuple[Array, Array, Array],
) -> tuple[int, int, int]:
    """Try the square root of the features, drawn at random, or more until one of them varies.

    The first `known` of `features` are constant in a node above. It gives the feature or -1, its
    threshold, and how many are known to be constant now.
    """
    wanted, untried = max(int(np.sqrt(len(bins))), 1), len(bins)
    tried, drawn, found = 0, 0, 0  # all draws; those of known constants; those of new ones
    best, best_feature, best_threshold = -np.inf, -1, 0
    while untried > known + found and (tried < wanted or tried <= drawn + found):
        tried += 1
        at = drawn + _random(state) % (untried - found - drawn)
        if at < known:
            features[at], features[drawn] = features[drawn], features[at]
            drawn += 1
            continue
        at += found
        feature = features[at]
        varies, score, threshold = _best_cut(
            bins[feature], labels, weights, rows, total, leaf, space
        )
        to = untried - 1 if varies else known + found
        features[at], features[to] = features[to], feature
        untried, found = (untried - 1, found) if varies else (untried, found + 1)
        if score > best:
            best, best_feature, best_threshold = score, feature, threshold
    for at in range(known):
        features[at] = constants[at]
    for at in range(known, known + found):
        constants[at] = features[at]
    return best_feature, best_threshold, known + found


@inlined
def _best_cut(
    values: Bytes,
    labels: Array,
    weights: Array,
    rows: Array,
    total: Array,
    leaf: int,
    space: tuple[Array, Array, Array],
) -> tuple[bool, float, int]:
    """Tell whether a feature varies, and give its best cut's score by Gini and its threshold."""
    heads, links, left = space
    low, high = _BINS, 0
    for at in range(len(rows)):
        row = np.uint64(rows[at])
        value = values[row]
        links[row], heads[value] = heads[value], rows[at]
        low, high = min(low, int(value)), max(high, int(value))
    left_weight, left_squares, right_weight, right_squares = 0, 0, 0, 0
    for label in range(len(total)):
        left[label] = 0
        right_weight += total[label]
        right_squares += total[label] * total[label]
    best, threshold, passed, last = -np.inf, 0, 0, low
    for level in range(low, high + 1):
        link = heads[np.uint64(level)]
        if link < 0:
            continue
        if leaf <= passed <= len(rows) - leaf:
            score = -right_weight * (1 - right_squares / (right_weight * right_weight))
            score -= left_weight * (1 - left_squares / (left_weight * left_weight))
            if score > best:
                best, threshold = score, (last + level) // 2
        heads[np.uint64(level)], last = -1, level
        while link >= 0:
            row = np.uint64(link)
            own, weight = np.uint64(labels[row]), weights[row]
            left_squares += weight * (2 * left[own] + weight)
            right_squares -= weight * (2 * (total[own] - left[own]) - weight)
            left[own] += weight
            left_weight, right_weight = left_weight + weight, right_weight - weight
            link, passed = links[row], passed + 1
    return low < high, best, threshold


@inlined
def _partition(rows: Array, values: Bytes, threshold: int) -> int:
    """Put the rows that go left first, and count them."""
    middle = 0
    for at in range(len(rows)):
        row = rows[at]
        rows[at], rows[middle] = rows[middle], row
        middle += values[row] <= threshold
    return middle


@inlined
def _random(state: Array) -> int:
    """Step Marsaglia's xorshift generator of 32 bits, and give 31 of them."""
    bits = state[0]
    bits ^= (bits << 13) & 0xFFFFFFFF
    bits ^= bits >> 17
    bits ^= (bits << 5) & 0xFFFFFFFF
    state[0] = bits
    return bits & _SEEDS
