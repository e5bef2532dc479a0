"""The tree of an image's bright components. One tree serves every size of filter."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, Floats
from ..jit import kernel


@dataclass(frozen=True)
class MaxTree:
    """Nodes run from bright to dark, so each comes before its parent. Nodata is in no component."""

    nodes: Array
    """Of each pixel. Nodata has the position after the last."""
    parents: Array
    """A root is its own."""
    levels: Floats

    @classmethod
    def of(cls, values: Floats, *, diagonal: bool) -> MaxTree:
        padded = np.pad(values + np.float32(0), 1, constant_values=np.nan)  # -0 becomes 0
        keys = _keys(padded.view(np.uint32).ravel(), padded.ravel())
        keys.sort()
        width = padded.shape[1]
        steps = (-1, 1, -width, width, *((-width - 1, -width + 1, width - 1, width + 1) * diagonal))
        nodes, parents, levels = _grow(keys, padded.ravel(), np.array(steps))
        return cls(np.ascontiguousarray(nodes.reshape(padded.shape)[1:-1, 1:-1]), parents, levels)

    def reconstruct(self, marker: Floats) -> Floats:
        """The marker, which lies under the image, dilated within it until nothing changes."""
        return _reconstructed(self.nodes.ravel(), self.parents, self.levels, marker.ravel()).take(
            self.nodes
        )

    def attributes(self) -> tuple[Array, Array]:
        """The area and the standard deviation of each component."""
        own = np.bincount(self.nodes.ravel(), minlength=len(self.parents))[: len(self.parents)]
        return _attributes(own.astype(float), self.parents, self.levels)

    def keep(self, wanted: Array) -> Floats:
        """The pixels of the other components sink to the nearest one that is kept."""
        return _kept(self.parents, self.levels, wanted).take(self.nodes)


@kernel
def _keys(bits: Array, values: Floats) -> Array:
    """Numbers that sort from bright to dark, with each pixel's position in their lower half."""
    keys, count = np.empty(len(bits), np.uint64), 0
    for pixel in range(len(bits)):
        own = np.uint64(bits[pixel])
        rank = own if own >> np.uint64(31) else np.uint64(0x7FFFFFFF) - own
        keys[count] = rank << np.uint64(32) | np.uint64(pixel)
        count += values[pixel] == values[pixel]
    return keys[:count]


@kernel
def _grow(keys: Array, values: Floats, steps: Array) -> tuple[Array, Array, Floats]:
    """Union-find over pixels by their rank (Berger and others 2007), with each flat zone one
    node."""
    count = len(keys)
    ranks = np.full(len(values), count, np.uint32)
    sets = np.empty(count, np.uint32)
    above = np.empty(count, np.uint32)
    tops = np.empty(count, np.uint32)
    sizes = np.zeros(count, np.uint8)
    for rank in range(count):
        place = np.int64(keys[rank] & np.uint64(0xFFFFFFFF))
        ranks[place] = sets[rank] = above[rank] = tops[rank] = own = np.uint32(rank)
        for step in steps:
            other = ranks[np.uint64(place + step)]
            if other == count:
                continue
            while sets[other] != other:
                sets[other] = sets[sets[other]]
                other = sets[other]
            if other != own:
                above[tops[other]] = rank
                if sizes[own] < sizes[other]:
                    own, other = other, own
                sets[other], tops[own] = own, rank
                sizes[own] += sizes[own] == sizes[other]
    # From dark to bright, a pixel that is as bright as the one above it shares that one's node.
    node_of, nodes = sets, 0
    parents, levels = np.empty(count, np.int32), np.empty(count, np.float32)
    for rank in range(count - 1, -1, -1):
        over = above[rank]
        if over != rank and keys[over] >> np.uint64(32) == keys[rank] >> np.uint64(32):
            node_of[rank] = node_of[over]
        else:
            node_of[rank] = nodes
            parents[nodes] = node_of[over]
            levels[nodes] = values[keys[rank] & np.uint64(0xFFFFFFFF)]
            nodes += 1
    for pixel in range(len(values)):
        ranks[pixel] = nodes if ranks[pixel] == count else nodes - 1 - node_of[ranks[pixel]]
    return ranks, (nodes - 1 - parents[:nodes][::-1]).astype(np.uint32), levels[:nodes][::-1].copy()


@kernel
def _reconstructed(nodes: Array, parents: Array, levels: Floats, marker: Floats) -> Floats:
    reached = np.full(len(parents) + 1, -np.inf, np.float32)
    for pixel in range(len(nodes)):
        reached[nodes[pixel]] = max(reached[nodes[pixel]], marker[pixel])
    for node in range(len(parents)):
        reached[parents[node]] = max(reached[parents[node]], reached[node])
    for node in range(len(parents) - 1, -1, -1):
        reached[node] = min(reached[node], levels[node])
        reached[node] = max(reached[node], reached[parents[node]])
    reached[-1] = np.nan
    return reached


@kernel
def _attributes(areas: Array, parents: Array, levels: Floats) -> tuple[Array, Array]:
    heights = levels.astype(np.float64) - (levels[len(levels) // 2] if len(levels) else 0)
    sums, squares = areas * heights, areas * heights**2
    for node in range(len(parents)):
        parent = parents[node]
        if parent != node:
            areas[parent] += areas[node]
            sums[parent] += sums[node]
            squares[parent] += squares[node]
    return areas, np.sqrt(np.maximum(squares / areas - (sums / areas) ** 2, 0))


@kernel
def _kept(parents: Array, levels: Floats, wanted: Array) -> Floats:
    out = np.full(len(parents) + 1, np.nan, np.float32)
    for node in range(len(parents) - 1, -1, -1):
        out[node] = levels[node] if wanted[node] or parents[node] == node else out[parents[node]]
    return out
