"""A tree ensemble as plain arrays, whichever library grew it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np

from ..arrays import Array, Bytes, Floats
from ..jit import kernel
from ..lanes import LANES, exp, full, load, store
from .kernel import BINS, PLANES
from .predictor import require
from .program import Program
from .stored import stored

_BOOSTED_UNIT, _FOREST_UNIT = 1 / 4096, 1 / 256
_LARGEST = 30.0  # of a boosted leaf, in either direction
_CHUNK = 16_384  # pixels whose scores stay in the processor's cache


class Tree(NamedTuple):
    """One tree. Children follow their parent, and a leaf's left child is negative."""

    feature: Array
    last_left_bin: Array
    left: Array
    right: Array
    labels: Array
    values: Array
    """What each node adds to each of `labels`, if it is a leaf."""


@stored("trees")
@dataclass(frozen=True)
class Trees:
    """Class scores are `base` plus `unit` times the sum of the leaves' values."""

    nodes: Array
    """Rows of (feature or -1 for a leaf, last bin that goes left, left child, right child)."""
    roots: Array
    leaves: Array
    """Rows of (node, class, value), by rising node."""
    base: Array
    unit: float
    softmax: bool
    halo: ClassVar[int] = 0

    @classmethod
    def join(cls, trees: Iterable[Tree], base: Array, *, softmax: bool) -> Trees:
        """Round boosted scores, or a forest's class shares, to whole numbers of one unit."""
        unit = _BOOSTED_UNIT if softmax else _FOREST_UNIT
        base = np.array(base, np.float64)
        nodes, leaves = [np.empty((0, 4), np.int32)], [np.empty((0, 3), np.int32)]
        roots, start = [], 0
        for *numbers, values in trees:
            feature, last_bin, left, right, labels = (
                np.ascontiguousarray(array, np.int64) for array in numbers
            )
            floats = np.ascontiguousarray(values, np.float64)
            own_nodes, own_leaves = _rows(
                feature, last_bin, left, right, labels, floats, start, base, unit, softmax
            )
            nodes.append(own_nodes)
            leaves.append(own_leaves)
            roots.append(start)
            start += len(own_nodes)
        arrays = np.concatenate(nodes), np.array(roots, np.int32), np.concatenate(leaves)
        return cls(*arrays, base, unit, softmax)

    def check(self, features: int, classes: int) -> None:
        """Raise ValueError for anything that would take the kernel outside its arrays."""
        nodes, roots, leaves = self.nodes, self.roots, self.leaves
        require(nodes.dtype == roots.dtype == leaves.dtype == np.int32)
        require(nodes.shape[1:] == (4,) and leaves.shape[1:] == (3,) and roots.ndim == 1)
        require(self.base.shape == (classes,) and np.isfinite(self.base).all())
        require(0 < self.unit <= 1)
        ends = np.r_[roots, len(nodes)]
        require(ends[0] == 0 and (np.diff(ends) > 0).all())
        tree_of = np.repeat(np.arange(len(roots)), np.diff(ends))
        require((nodes[:, 0] >= -1).all())
        inner = np.flatnonzero(nodes[:, 0] >= 0)
        feature, threshold, children = nodes[inner, 0], nodes[inner, 1], nodes[inner, 2:]
        require(((feature < features) & (threshold >= 0) & (threshold < BINS - 1)).all())
        require(((children > inner[:, None]) & (children < ends[tree_of[inner] + 1, None])).all())
        require(np.array_equal(np.sort(np.r_[roots, children.ravel()]), np.arange(len(nodes))))
        node, label, value = leaves.T.astype(np.int64)
        require(((node >= 0) & (node < len(nodes)) & (label >= 0) & (label < classes)).all())
        require((np.diff(node * classes + label) > 0).all() and (nodes[node, 0] < 0).all())
        pairs, pair = np.unique(tree_of[node] * classes + label, return_inverse=True)
        largest = np.zeros(len(pairs), np.int64)
        np.maximum.at(largest, pair, value)
        require((value > 0).all() and (np.bincount(pairs % classes, largest) < 2**PLANES).all())

    @cached_property
    def _program(self) -> Program:
        return Program.compile(self.nodes, self.roots, self.leaves, len(self.base))

    def predict_proba(self, bins: Bytes) -> Floats:
        """Of shape (classes, pixels), for bins of shape (features, pixels)."""
        bins, base = np.ascontiguousarray(bins), (self.base / self.unit).astype(np.float32)
        out = np.empty((len(base), bins.shape[1]), np.float32)
        for start in range(0, bins.shape[1], _CHUNK):
            sums = self._program.scores(bins, start, min(_CHUNK, bins.shape[1] - start))
            _shares(sums, base, float(self.unit), bool(self.softmax), out, start)
        return out


@kernel
def _shares(sums: Array, base: Floats, unit: float, softmax: bool, out: Floats, start: int) -> None:
    """Turn scores into probabilities, and write them from the pixel `start` on."""
    scores = np.empty((len(sums), LANES), np.float32)
    for first in range(0, min(sums.shape[1], out.shape[1] - start), LANES):
        top, total = full(-np.inf), full(0)
        for label in range(len(sums)):
            score = load(sums, (label, first)) + full(base[label])
            store(scores, (label, 0), score)
            top = max(top, score)
        for label in range(len(sums)):
            score = load(scores, (label, 0))
            if softmax:  # with no slow subnormal numbers
                score = exp(max((score - top) * full(unit), full(-50)))
                store(scores, (label, 0), score)
            total += score
        at, total = start + first, max(total, full(1))
        for label in range(len(sums)):
            share = load(scores, (label, 0)) / total
            if at + LANES <= out.shape[1]:
                store(out, (label, at), share)
            else:
                store(scores, (label, 0), share)
                for lane in range(out.shape[1] - at):
                    out[label, at + lane] = scores[label, lane]


@kernel
def _rows(
    feature: Array,
    last_left_bin: Array,
    left: Array,
    right: Array,
    labels: Array,
    values: Array,
    start: int,
    base: Array,
    unit: float,
    softmax: bool,
) -> tuple[Array, Array]:
    """Give one tree's rows of nodes and of leaves. A boosted tree's least values go into `base`."""
    least = np.zeros(len(labels))
    for column in range(len(labels) if softmax else 0):
        lowest = _LARGEST
        for node in range(len(left)):
            lowest = min(lowest, values[node, column]) if left[node] < 0 else lowest
        least[column] = max(lowest, -_LARGEST)
        base[labels[column]] += least[column]
    nodes, leaves = np.full((len(left), 4), -1, np.int32), np.empty((values.size, 3), np.int32)
    count = 0
    for node in range(len(left)):
        if left[node] >= 0:
            nodes[node, 0], nodes[node, 1] = feature[node], last_left_bin[node]
            nodes[node, 2], nodes[node, 3] = left[node] + start, right[node] + start
            continue
        for column in range(len(labels)):
            value = min(max(values[node, column], -_LARGEST), _LARGEST) - least[column]
            leaves[count, 0], leaves[count, 1] = node + start, labels[column]
            leaves[count, 2] = np.rint(value / unit)
            count += leaves[count, 2] != 0
    return nodes, leaves[:count].copy()
