"""Trees, flattened into the lists of operations that the kernel runs."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from ..arrays import Array, Bytes, Mask
from ..jit import kernel
from .kernel import BINS, EVERYBODY, GROUP, NOBODY, PIXELS, PLANES, run

_MOST_SPLITS = 400  # of a piece, so that its masks stay in the processor's cache


class Program(NamedTuple):
    """A slot holds the mask of the pixels at a node. A piece is a tree, or part of a big one."""

    features: Array
    """The features that some split uses."""
    splits: Array
    """Rows of (slot, left slot, right slot, threshold's mask)."""
    adds: Array
    """Rows of (bit plane, where the `slots` end whose exclusive or is added to it)."""
    slots: Array
    ends: Array
    """For each piece, where its splits and adds end."""
    depths: Array
    """For each class, the bit planes that its score can fill."""
    slot_count: int

    @classmethod
    def compile(cls, nodes: Array, roots: Array, leaves: Array, classes: int) -> Program:
        """From consistent trees, as `Trees` describes them."""
        is_used = np.bincount(nodes[:, 0] + 1, minlength=1)[1:] > 0
        thresholds = np.r_[np.cumsum(is_used) - 1, 0][nodes[:, 0]] * BINS + nodes[:, 1] + 1
        node_bounds = np.append(roots, len(nodes))
        leaf_bounds = np.searchsorted(leaves[:, 0], node_bounds)
        bounds = node_bounds[:-1], node_bounds[1:], leaf_bounds[:-1], leaf_bounds[1:]
        trees = np.column_stack(bounds)
        # Class by class, since boosted trees of one class share thresholds and sums.
        first_class = np.append(leaves[:, 1], 0)[leaf_bounds[:-1]]
        trees = trees[np.argsort(first_class, kind="stable")]
        own_root = np.repeat(roots, np.diff(node_bounds))[:, None]
        children = np.where(nodes[:, :1] < 0, -1, nodes[:, 2:] - own_root)
        layout = PLANES, GROUP, NOBODY, EVERYBODY
        flat = _flatten(children, thresholds, leaves, trees, classes, layout, _MOST_SPLITS)
        return cls(np.flatnonzero(is_used), *flat)

    def scores(self, bins: Bytes, start: int, count: int) -> Array:
        """Sum the leaves' values for some of the pixels in bins of shape (features, pixels).

        The result has the shape (classes, count), with the count rounded up to whole masks.
        """
        out = np.empty((len(self.depths), count + -count % PIXELS), np.int32)
        run(bins, start, out, *self)
        return out


@kernel
def _flatten(
    all_children: Array,
    thresholds: Array,
    leaves: Array,
    trees: Array,
    classes: int,
    layout: tuple[int, int, int, int],
    most: int,
) -> tuple[Array, Array, Array, Array, Array, int]:
    planes, group, nobody, everybody = layout
    splits, adds, slots, ends = _list(), _list(), _list(), _list()
    totals, depths = np.zeros(classes, np.int64), np.zeros(classes, np.int64)
    terms = np.empty((classes * planes, 2 * most + group), np.int64)  # the slots of each plane
    counts = np.zeros(classes * planes, np.int64)
    slot_count = everybody + 1
    for root, end, first_leaf, last_leaf in trees:
        children = all_children[root:end]
        labels, values = _leaf_values(leaves[first_leaf:last_leaf], root, end)
        for column, label in enumerate(labels):
            totals[label] += values[:, column].max()
            while totals[label] >> depths[label]:
                depths[label] += 1
        is_top = _piece_tops(children, most)
        values, tops = _inner_values(children, is_top, values), np.flatnonzero(is_top)
        slot_of = np.full(len(children), nobody)
        slot_of[tops] = everybody + np.arange(len(tops))
        for top in tops:
            queue, free = [(top, top)], everybody + len(tops)
            # Level by level, so that a split seldom waits for the one before it.
            for node, parent in queue:
                slot, is_needed = slot_of[node], node == top
                is_beyond = is_top[node] and node != top
                for column in range(len(labels)):
                    bits = 0 if is_beyond else values[node, column]
                    bits ^= 0 if node == top else values[parent, column]
                    while bits:
                        plane = labels[column] * planes + trailing_zeros(bits)
                        terms[plane, counts[plane]] = slot
                        counts[plane] += 1
                        bits, is_needed = bits & (bits - 1), True
                if is_beyond or children[node, 0] < 0:
                    continue
                splits.append(slot)
                for side in range(2):
                    child = children[node, side]
                    if not is_top[child]:
                        slot_of[child] = free if is_needed else slot
                        free, is_needed = free + is_needed, True
                    queue.append((child, node))
                    splits.append(slot_of[child])
                splits.append(thresholds[root + node])
            for label in labels:
                carrying = False  # from the lowest bit in use up to the highest of the score
                for plane in range(label * planes, label * planes + depths[label]):
                    count, counts[plane] = counts[plane], 0
                    carrying = carrying or count > 0
                    for at in range(count + -count % group):
                        slots.append(terms[plane, at] if at < count else nobody)
                    if carrying:
                        adds.extend((plane, len(slots)))
            ends.extend((len(splits) // 4, len(adds) // 2))
            slot_count = max(slot_count, free)
    return (
        _rows(splits, 4),
        _rows(adds, 2),
        _rows(slots, 1).ravel(),
        _rows(ends, 2),
        depths,
        slot_count,
    )


@kernel
def _leaf_values(leaves: Array, root: int, end: int) -> tuple[Array, Array]:
    """Give the classes that a tree adds to, and its values as (nodes, those classes)."""
    is_used = np.bincount(leaves[:, 1]) > 0
    columns = np.cumsum(is_used) - 1
    values = np.zeros((end - root, is_used.sum()), np.int32)
    for entry in range(len(leaves)):
        values[leaves[entry, 0] - root, columns[leaves[entry, 1]]] = leaves[entry, 2]
    return np.flatnonzero(is_used), values


@kernel
def _piece_tops(children: Array, most: int) -> Mask:
    """Mark the nodes at which a tree is cut into pieces of at most so many splits."""
    is_top, sizes = np.zeros(len(children), np.bool_), np.zeros(len(children), np.int64)
    is_top[0] = True
    for node in range(len(children) - 1, -1, -1):
        left, right = children[node, 0], children[node, 1]
        if left >= 0:
            while sizes[left] + sizes[right] >= most:
                larger = left if sizes[left] > sizes[right] else right
                is_top[larger], sizes[larger] = True, 0
            sizes[node] = sizes[left] + sizes[right] + 1
    return is_top


@kernel
def _inner_values(children: Array, is_top: Mask, values: Array) -> Array:
    """Give inner nodes values such that the fewest bits change on the way down (Fitch's parsimony).

    Each piece stands alone, so to the piece above, its top is a leaf of zeros.
    """
    may_be_0, may_be_1 = ~values, values.copy()
    for node in range(len(children) - 1, -1, -1):
        if children[node, 0] >= 0:
            for column in range(values.shape[1]):
                both_0 = both_1 = -1
                for side in range(2):
                    child = children[node, side]
                    both_0 &= -1 if is_top[child] else may_be_0[child, column]
                    both_1 &= 0 if is_top[child] else may_be_1[child, column]
                may_be_0[node, column], may_be_1[node, column] = both_0 | ~both_1, both_1 | ~both_0
    chosen = np.zeros_like(values)  # a node's row first holds its parent's values
    for node in range(len(children)):
        for column in range(values.shape[1]):
            value = chosen[node, column] & may_be_1[node, column] | ~may_be_0[node, column]
            chosen[node, column] = value
            for side in range(2):
                child = children[node, side]
                if child >= 0 and not is_top[child]:
                    chosen[child, column] = value
    return chosen


@kernel
def _list() -> list[int]:
    return list(range(0))  # numba must see what an empty list will hold


@kernel
def _rows(values: list[int], width: int) -> Array:
    return np.array(values, np.uint32).reshape(-1, width)
