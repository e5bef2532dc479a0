"""Multiresolution region merging (Baatz and Schäpe 2000), by mutual best fit on a graph.

A region's heterogeneity is its pixels times a blend of its spread in colour, its compactness and
its smoothness. Two neighbours merge if each is the other's cheapest partner and the rise in
heterogeneity is under the square of the scale.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array, Floats, Mask
from ..jit import inlined, kernel

# The columns of a region's row. Each band's mean and sum of squared deviations follow.
PIXELS, PERIMETER, TOP, LEFT, BOTTOM, RIGHT, _OWN, COLOUR = range(8)


class Criterion(NamedTuple):
    scale: float
    shape: float
    compactness: float


@dataclass(frozen=True)
class Graph:
    regions: Floats
    edges: Array
    """Rows of (region, higher region, length of their common border)."""

    @classmethod
    def of_pixels(cls, values: Floats, free: Mask, corner: tuple[int, int] = (0, 0)) -> Graph:
        """Make a region of each free pixel, row by row. `values` are (bands, rows, columns)."""
        return cls(*_pixel_graph(values, free, *corner))

    def merged(self, criterion: Criterion) -> tuple[Graph, Array]:
        """Merge, and give the new graph and where each region went. This graph is used up."""
        count, parents = _merge(self.regions, self.edges, *map(np.float32, criterion))
        kept = parents == np.arange(len(parents))
        new = (np.cumsum(kept, dtype=np.int32) - 1)[parents]
        edges = self.edges[:count].copy()
        edges[:, :2] = new[edges[:, :2]]
        return Graph(self.regions[kept], edges), new


@kernel
def _pixel_graph(values: Floats, free: Mask, top: int, left: int) -> tuple[Floats, Array]:
    bands, height, width = values.shape
    count = np.count_nonzero(free)
    regions = np.zeros((count, COLOUR + 2 * bands), np.float32)
    edges = np.empty((2 * count, 3), np.int32)
    last, region, edge = np.full(width + 1, -1, np.int32), 0, 0
    for row in range(height):
        for col in range(width):
            if not free[row, col]:
                last[col + 1] = -1
                continue
            record = regions[region]
            record[PIXELS], record[PERIMETER] = 1, 4
            record[TOP] = top + row
            record[LEFT] = left + col
            record[BOTTOM] = top + row + 1
            record[RIGHT] = left + col + 1
            for band in range(bands):
                record[COLOUR + band] = values[band, row, col]
            for neighbour in (last[col], last[col + 1]):
                if neighbour >= 0:
                    edges[edge, 0], edges[edge, 1], edges[edge, 2] = neighbour, region, 1
                    edge += 1
            last[col + 1] = region
            region += 1
    return regions, edges[:edge]


@kernel
def _merge(
    regions: Floats, edges: Array, scale: Any, shape: Any, compactness: Any
) -> tuple[int, Array]:
    """Merge regions, and give the count of edges left and each one's root, never above itself."""
    count, bands = len(edges), (regions.shape[1] - COLOUR) // 2
    weights = (
        (np.float32(1) - shape) / np.float32(bands),
        shape * compactness,
        shape - shape * compactness,
    )
    parents = np.arange(len(regions)).astype(np.int32)
    costs = np.empty(count, np.float32)
    for region in range(len(regions)):
        record = regions[region]
        spread = (
            np.sqrt(record[COLOUR + bands :] * record[PIXELS]).sum()
            if record[PIXELS] > 1
            else np.float32(0)
        )
        around = record[BOTTOM] - record[TOP] + record[RIGHT] - record[LEFT]
        record[_OWN] = _heterogeneity(spread, record[PIXELS], record[PERIMETER], around, weights)
    for edge in range(count):
        costs[edge] = _cost(regions, edges[edge, 0], edges[edge, 1], edges[edge, 2], weights)
    bits = costs.view(np.uint32)
    limit = scale * scale
    never = np.uint64(2**64 - 1)
    best = np.full(len(regions), never)
    changed = np.zeros(len(regions), np.bool_)
    heads, marks = np.full(len(regions), -1, np.int32), np.full(len(regions), -1, np.int32)
    chain = np.empty(count, np.int32)
    open_edges = np.empty(count, np.int32)
    keys = np.empty(count, np.uint64)
    winners = np.empty(len(regions) // 2 + 1, np.int32)
    while True:
        # Equal costs are ranked by a scramble of the edge's number, which favours no direction.
        cheap = merges = 0
        for edge in range(count):
            open_edges[cheap] = edge
            cheap += costs[edge] < limit
        for turn in range(cheap):
            edge = open_edges[turn]
            scrambled = np.uint32(np.uint32(edge) * np.uint32(2654435761))
            keys[turn] = key = np.uint64(bits[edge]) << np.uint64(32) | np.uint64(
                np.uint32(scrambled ^ (scrambled >> np.uint32(15)))
            )
            a, b = np.uint32(edges[edge, 0]), np.uint32(edges[edge, 1])
            best[a], best[b] = min(best[a], key), min(best[b], key)
        for turn in range(cheap):
            edge = open_edges[turn]
            a, b = np.uint32(edges[edge, 0]), np.uint32(edges[edge, 1])
            if (best[a] == keys[turn]) & (best[b] == keys[turn]):
                _join(regions, a, b, edges[edge, 2], weights)
                parents[b], changed[a], winners[merges] = a, True, a
                merges += 1
        if not merges:
            break
        for turn in range(cheap):
            edge = open_edges[turn]
            best[np.uint32(edges[edge, 0])] = best[np.uint32(edges[edge, 1])] = never
        count = _rewire(
            regions,
            edges,
            costs,
            count,
            parents,
            changed,
            winners[:merges],
            heads,
            marks,
            chain,
            weights,
        )
    for region in range(len(regions)):
        parents[region] = parents[parents[region]]
    return count, parents


@kernel
def _rewire(
    regions: Floats,
    edges: Array,
    costs: Floats,
    count: int,
    parents: Array,
    changed: Mask,
    winners: Array,
    heads: Array,
    marks: Array,
    chain: Array,
    weights: Any,
) -> int:
    """Point the edges at the merged regions, join those that now coincide, and price them anew."""
    kept = 0
    for edge in range(count):
        a = parents[np.uint32(edges[edge, 0])]
        b = parents[np.uint32(edges[edge, 1])]
        length = edges[edge, 2]
        if a == b or not length:
            continue
        a, b = min(a, b), max(a, b)
        edges[kept, 0], edges[kept, 1], edges[kept, 2], costs[kept] = a, b, length, costs[edge]
        if changed[a] | changed[b]:
            owner = a if changed[a] else b
            chain[kept], heads[owner] = heads[owner], kept
        kept += 1
    for owner in winners:
        edge = heads[owner]
        while edge >= 0:
            other = edges[edge, 0] + edges[edge, 1] - owner
            if marks[other] < 0:
                marks[other] = edge
            else:
                edges[marks[other], 2] += edges[edge, 2]
                edges[edge, 2], costs[edge] = 0, np.inf
            edge = chain[edge]
        edge = heads[owner]
        while edge >= 0:
            if edges[edge, 2]:
                marks[edges[edge, 0] + edges[edge, 1] - owner] = -1
                costs[edge] = _cost(
                    regions, edges[edge, 0], edges[edge, 1], edges[edge, 2], weights
                )
            edge = chain[edge]
        heads[owner], changed[owner] = -1, False
    return kept


@inlined
def _cost(regions: Floats, a: Any, b: Any, border: int, weights: Any) -> Any:
    bands = (regions.shape[1] - COLOUR) // 2
    a, b = np.uint32(a), np.uint32(b)
    pixels = regions[a, PIXELS] + regions[b, PIXELS]
    pairs = regions[a, PIXELS] * regions[b, PIXELS]
    spread = np.float32(0)
    for band in range(COLOUR, COLOUR + bands):
        mean, squares = np.uint32(band), np.uint32(band + bands)
        gap = regions[a, mean] - regions[b, mean]
        spread += np.sqrt(pixels * (regions[a, squares] + regions[b, squares]) + gap * gap * pairs)
    height = max(regions[a, BOTTOM], regions[b, BOTTOM]) - min(regions[a, TOP], regions[b, TOP])
    width = max(regions[a, RIGHT], regions[b, RIGHT]) - min(regions[a, LEFT], regions[b, LEFT])
    perimeter = regions[a, PERIMETER] + regions[b, PERIMETER] - np.float32(2 * border)
    rise = (
        _heterogeneity(spread, pixels, perimeter, height + width, weights)
        - regions[a, _OWN]
        - regions[b, _OWN]
    )
    return rise if rise > 0 else np.float32(0)  # so that its bits rank as it does


@inlined
def _join(regions: Floats, a: Any, b: Any, border: int, weights: Any) -> None:
    bands = (regions.shape[1] - COLOUR) // 2
    pixels = regions[a, PIXELS] + regions[b, PIXELS]
    spread = np.float32(0)
    share = regions[b, PIXELS] / pixels
    for band in range(COLOUR, COLOUR + bands):
        gap = regions[b, band] - regions[a, band]
        regions[a, band] += gap * share
        regions[a, band + bands] += (
            regions[b, band + bands] + gap * gap * share * regions[a, PIXELS]
        )
        spread += np.sqrt(pixels * regions[a, band + bands])
    regions[a, PIXELS] = pixels
    regions[a, PERIMETER] += regions[b, PERIMETER] - np.float32(2 * border)
    regions[a, TOP] = min(regions[a, TOP], regions[b, TOP])
    regions[a, LEFT] = min(regions[a, LEFT], regions[b, LEFT])
    regions[a, BOTTOM] = max(regions[a, BOTTOM], regions[b, BOTTOM])
    regions[a, RIGHT] = max(regions[a, RIGHT], regions[b, RIGHT])
    around = regions[a, BOTTOM] - regions[a, TOP] + regions[a, RIGHT] - regions[a, LEFT]
    regions[a, _OWN] = _heterogeneity(spread, pixels, regions[a, PERIMETER], around, weights)


@inlined
def _heterogeneity(
    spread: Any, pixels: float, perimeter: float, around: float, weights: Any
) -> float:
    """Compute a region's heterogeneity. `around` is half the perimeter of its bounding box."""
    return weights[0] * spread + perimeter * (
        weights[1] * np.sqrt(pixels) + weights[2] * pixels / (around + around)
    )
