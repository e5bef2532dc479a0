"""Trees, flattened into the lists of operations that the kernel runs."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..arrays import Array, Bytes
from ..jit import kernel
from .kernel import BINS, EVERYBODY, GROUP, NOBODY, PIXELS, PLANES, run

# Once a tree holds this many leaves for each bit plane in use, their masks are merged, so that
# the slots of a large tree stay in the processor's first cache.
_LEAVES_PER_PLANE = 20


class Program(NamedTuple):
    """A slot holds the mask of the pixels at a node. A stretch is a tree, or part of a big one."""

    features: Array
    """The features that some split uses."""
    splits: Array
    """Rows of (slot, left slot, right slot, threshold's mask)."""
    unions: Array
    """Rows of (slot, how many of `slots` are merged into it)."""
    adds: Array
    """Rows of (bit plane, how many of `slots` are added to it)."""
    slots: Array
    ends: Array
    """For each stretch, where its splits, unions and adds end."""
    depths: Array
    """For each class, the bit planes that its score can fill."""
    slot_count: int

    @classmethod
    def compile(cls, nodes: Array, roots: Array, leaves: Array, classes: int) -> Program:
        """From consistent trees, as `Trees` describes them."""
        inner = nodes[:, 0] >= 0
        features, position = np.unique(nodes[inner, 0], return_inverse=True)
        masks = np.zeros(len(nodes), np.int64)
        masks[inner] = position * BINS + nodes[inner, 1] + 1
        firsts = np.searchsorted(leaves[:, 0], np.arange(len(nodes) + 1))
        layout = PLANES, GROUP, NOBODY, EVERYBODY
        splits, unions, adds, slots, ends, depths, slot_count = _flatten(
            nodes, masks, roots, leaves, firsts, classes, layout
        )
        # Level by level within a stretch, so that a split seldom waits for the one before it.
        splits, ends = splits.reshape(-1, 5), ends.reshape(-1, 3)
        stretch = np.searchsorted(ends[:, 0], np.arange(len(splits)), "right")
        splits = np.ascontiguousarray(splits[np.lexsort((splits[:, 4], stretch)), :4])
        unions, adds = unions.reshape(-1, 2), adds.reshape(-1, 2)
        return cls(features.astype(np.int64), splits, unions, adds, slots, ends, depths, slot_count)

    def scores(self, bins: Bytes) -> Array:
        """The sums of leaf values, as (classes, pixels), for bins of shape (features, pixels)."""
        count = bins.shape[1]
        out = np.zeros((len(self.depths), count + -count % PIXELS), np.int32)
        run(np.ascontiguousarray(bins), out, *self)
        return out[:, :count]


@kernel
def _flatten(
    nodes: Array,
    masks: Array,
    roots: Array,
    leaves: Array,
    firsts: Array,
    classes: int,
    layout: tuple[int, int, int, int],
) -> tuple[Array, Array, Array, Array, Array, Array, int]:
    planes, group, nobody, everybody = layout
    splits, unions, adds, slots, ends = _list(), _list(), _list(), _list(), _list()
    totals, depths = np.zeros(classes, np.int64), np.zeros(classes, np.int64)
    sources = [_list() for _ in range(classes * planes)]  # the slots that go into each plane
    top = np.full(1, everybody + 1)
    for root in roots:
        free = list(range(top[0] - 1, everybody, -1))
        held = _list()
        in_use = _list()
        merged, largest = np.zeros(classes * planes, np.int64), np.zeros(classes, np.int64)
        stack = [(np.int64(root), everybody, 0)]
        while stack:
            node, slot, level = stack.pop()
            if nodes[node, 0] >= 0:
                left = slot if level else _new_slot(free, top)
                right = _new_slot(free, top)
                splits.extend([slot, left, right, masks[node], level])
                stack.append((np.int64(nodes[node, 3]), right, level + 1))
                stack.append((np.int64(nodes[node, 2]), left, level + 1))
                continue
            held.append(slot)
            for entry in range(firsts[node], firsts[node + 1]):
                label, value = leaves[entry, 1], leaves[entry, 2]
                largest[label] = max(largest[label], value)
                for bit in range(planes):
                    if value >> bit & 1:
                        plane = label * planes + bit
                        if not sources[plane]:
                            in_use.append(plane)
                        sources[plane].append(slot)
            if stack and len(held) >= _LEAVES_PER_PLANE * max(len(in_use), 5):
                for plane in in_use:
                    merged[plane] = merged[plane] or _new_slot(free, top)
                    _emit(unions, merged[plane], sources[plane], slots, group, nobody)
                    sources[plane].append(merged[plane])
                free.extend(held)
                held.clear()
                ends.extend([len(splits) // 5, len(unions) // 2, len(adds) // 2])
        for label in range(classes):
            totals[label] += largest[label]
            while totals[label] >> depths[label]:
                depths[label] += 1
            carrying = False  # from the lowest bit in use up to the highest that a carry reaches
            for plane in range(label * planes, label * planes + depths[label]):
                carrying = carrying or len(sources[plane]) > 0
                if carrying:
                    _emit(adds, plane, sources[plane], slots, group, nobody)
        ends.extend([len(splits) // 5, len(unions) // 2, len(adds) // 2])
    return _array(splits), _array(unions), _array(adds), _array(slots), _array(ends), depths, top[0]


@kernel
def _list() -> list[int]:
    return list(range(0))  # numba must see what an empty list will hold


@kernel
def _array(values: list[int]) -> Array:
    return np.array(values, np.uint32)


@kernel
def _new_slot(free: list[int], top: Array) -> int:
    if free:
        return free.pop()
    top[0] += 1
    return int(top[0] - 1)


@kernel
def _emit(
    operations: list[int], target: int, sources: list[int], slots: list[int], group: int, pad: int
) -> None:
    while len(sources) % group:
        sources.append(pad)
    operations.extend([target, len(sources)])
    slots.extend(sources)
    sources.clear()
