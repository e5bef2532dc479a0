"""A random forest grown on bins. Bytes need no sorting, which makes it several times as fast.

It draws samples and features in scikit-learn's order, so a seed gives that library's trees.
"""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from ..arrays import Array, Bytes
from ..jit import inlined, kernel
from .predictor import TrainingSet
from .trees import Tree, Trees

_SEEDS = 2**31 - 1
_BINS = 64
_ROW = 2**32  # one number counts rows in its high half, and their weight in its low half
# For each bin in use: itself, all that lies up to it, and the squared class weights on each side.
_LEVEL, _PASSED, _LEFT, _RIGHT = range(4)


def can_grow(options: Mapping[str, Any]) -> bool:
    """Tell whether these are only the usual options. scikit-learn takes, or refuses, all others."""
    counts = [options.get(name, 1) for name in ("n_estimators", "min_samples_leaf", "max_depth")]
    return (
        set(options) <= {"n_estimators", "min_samples_leaf", "max_depth", "class_weight"}
        and all(type(count) is int and 0 < count < _SEEDS for count in counts)
        and options.get("class_weight") in (None, "balanced")
    )


class Grown(NamedTuple):
    tree: Tree
    weights: Array
    """Of each node."""
    draws: Array
    """How often each sample was drawn for it."""


def grow_forest(training: TrainingSet, options: Mapping[str, Any]) -> Trees:
    trees = (grown.tree for grown in grown_trees(training, options))
    return Trees.join(trees, np.zeros(training.classes), softmax=False)


def grown_trees(training: TrainingSet, options: Mapping[str, Any]) -> Iterator[Grown]:
    bins, labels, present = np.array(training.bins, order="C"), training.compact, training.present
    if bins.max() >= _BINS:
        raise ValueError(f"there are more than {_BINS} bins")
    count, random = len(labels), np.random.RandomState(training.seed)
    balanced = (count / (len(present) * np.bincount(labels)))[labels]
    ends = np.cumsum(balanced / balanced.sum())
    ends /= ends[-1]
    guide = np.searchsorted(ends, (np.arange(4 * count) - 0.5) / (4 * count))
    limits = options.get("min_samples_leaf", 1), options.get("max_depth", count)
    for seed in random.randint(_SEEDS, size=options.get("n_estimators", 100)).tolist():
        random.seed(seed)
        if options.get("class_weight"):
            draws = _count_draws(ends, guide, random.random_sample(count))
        else:
            draws = np.bincount(random.randint(count, size=count), minlength=count)
        random.seed(seed)
        state = np.array([random.randint(_SEEDS) or 1], np.int64)
        splits, shares, weights = _grow(bins, labels, draws, len(present), *limits, state)
        tree = Tree(splits[0], splits[1], splits[2], splits[3], present, shares)
        yield Grown(tree, weights, draws)


@kernel
def _count_draws(ends: Array, guide: Array, fractions: Array) -> Array:
    """Count the fractions in each sample's stretch from 0 to 1. `guide` has where to search."""
    draws = np.zeros(len(ends), np.int64)
    for fraction in fractions:
        row = guide[int(fraction * len(guide))]
        row += ends[row] <= fraction
        while ends[row] <= fraction:
            row += 1
        draws[row] += 1
    return draws


@kernel
def _grow(
    bins: Bytes, labels: Array, draws: Array, classes: int, leaf: int, deepest: int, state: Array
) -> tuple[Array, Array, Array]:
    """Give the nodes' features, thresholds and children, their classes' shares, and their weights.

    The square root of the features is tried, drawn at random, or more until one of them varies.
    """
    rows, count = np.empty(len(draws), np.uint32), 0
    for row in range(len(draws)):
        rows[count] = row
        count += draws[row] > 0
    most = 2 * (count // leaf) + 1
    splits, shares, weights = np.full((4, most), -1), np.empty((most, classes)), np.empty(most)
    features, constants = np.arange(len(bins)), np.arange(len(bins))
    sums, places = np.empty(classes, np.int64), np.empty(classes, np.int64)
    cells, amounts = np.empty(count, np.uint32), np.empty(count, np.int64)
    histogram, space = np.zeros(classes * _BINS, np.int64), np.empty((4, _BINS), np.int64)
    waiting, node, wanted = [(0, count, 0, 0, 0, 0)], -1, max(int(np.sqrt(len(bins))), 1)
    while waiting:
        start, end, depth, known, parent, side = waiting.pop()
        own, node = rows[start:end], node + 1
        if depth:
            splits[side, parent] = node
        sums[:] = 0
        for row in own:
            sums[np.uint64(labels[row])] += draws[row]
        weights[node], present = sums.sum(), 0
        for label in range(classes):  # from here on, only the classes that are present count
            shares[node, label], places[label] = sums[label] / weights[node], present * _BINS
            sums[present] = sums[label]
            present += sums[label] > 0
        if depth >= deepest or len(own) < 2 * leaf or present == 1:
            continue
        for at, row in enumerate(own):
            cells[at], amounts[at] = places[np.uint64(labels[row])], draws[row] + _ROW

        # The first `known` of `features` are constant in a node above.
        untried, best = len(bins), -np.inf
        tried, drawn, found = 0, 0, 0  # all draws; those of known constants; those of new ones
        while untried > known + found and (tried < wanted or tried <= drawn + found):
            tried += 1
            at = drawn + _random(state) % (untried - found - drawn)
            if at < known:
                features[at], features[drawn] = features[drawn], features[at]
                drawn += 1
                continue
            at += found
            feature, filled = features[at], np.uint64(0)
            for position in range(len(own)):
                level = bins[np.uint64(feature), own[position]] & np.uint8(_BINS - 1)
                histogram[cells[position] + level] += amounts[position]
                filled |= np.uint64(1) << level
            score, threshold = _best_cut(histogram, filled, sums, present, leaf, space)
            varies = filled & (filled - np.uint64(1)) > 0
            to = untried - 1 if varies else known + found
            features[at], features[to] = features[to], feature
            untried, found = (untried - 1, found) if varies else (untried, found + 1)
            if score > best:
                best, splits[0, node], splits[1, node] = score, feature, threshold
        for at in range(known):
            features[at] = constants[at]
        for at in range(known, known + found):
            constants[at] = features[at]
        if splits[0, node] >= 0:
            middle = start + _partition(own, bins[splits[0, node]], splits[1, node])
            waiting.append((middle, end, depth + 1, known + found, node, 3))
            waiting.append((start, middle, depth + 1, known + found, node, 2))
    return splits[:, : node + 1].copy(), shares[: node + 1], weights[: node + 1]


@inlined
def _best_cut(
    histogram: Array, filled: np.uint64, sums: Array, classes: int, leaf: int, space: Array
) -> tuple[float, int]:
    """Give the best cut's score by Gini and its threshold, and empty the histogram.

    That has the bins of one class after those of another, and `filled` has a bit for each in use.
    """
    count = 0
    while filled:
        space[_LEVEL, count] = trailing_zeros(filled)
        space[_PASSED, count], space[_LEFT, count], space[_RIGHT, count] = 0, 0, 0
        filled, count = filled & (filled - np.uint64(1)), count + 1
    for label in range(classes):
        passed, total = 0, sums[label]
        for at in range(count):
            cell = np.uint64(label * _BINS + space[_LEVEL, at])
            passed, histogram[cell] = passed + histogram[cell], 0
            left = passed & (_ROW - 1)
            space[_PASSED, at] += passed
            space[_LEFT, at] += left * left
            space[_RIGHT, at] += (total - left) * (total - left)
    best, cut, whole = -np.inf, 0, space[_PASSED, count - 1]
    for at in range(count - 1):
        passed, rest = space[_PASSED, at], whole - space[_PASSED, at]
        left, right = passed & (_ROW - 1), rest & (_ROW - 1)
        score = -right * (1 - space[_RIGHT, at] / (right * right))
        score -= left * (1 - space[_LEFT, at] / (left * left))
        is_better = (score > best) & (min(passed, rest) >= leaf * _ROW)
        best, cut = score if is_better else best, at if is_better else cut
    return best, (space[_LEVEL, cut] + space[_LEVEL, min(cut + 1, count - 1)]) // 2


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
