"""Give small patches to their largest neighbours, as GDAL's sieve does, a strip at a time.

Only the patches that touch the seam between two strips are held throughout. A small patch follows
largest neighbours until one is large enough, and takes its class. If there is none, it stays.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ..arrays import Array, Bytes, Mask
from ..jit import kernel
from ..raster.grid import Window

_CLASSES = 256


class _Strip(NamedTuple):
    """A strip's patches, with the last row of the strip above. Patch 0 stands for nodata."""

    ids: Array
    classes: Bytes
    sizes: Array
    """Without that row."""
    seam: Array
    """The patches in the first and the last row, rising."""

    @classmethod
    def read(cls, read: Callable[[Window], Bytes], window: Window) -> "_Strip":
        above = min(window.row, 1)
        labels = read(Window(window.row - above, 0, window.height + above, window.width))
        ids, classes, sizes = _patches(labels, above)
        return cls(ids, classes, sizes, np.setdiff1d(ids[[0, -1]], 0))


class _Chains(NamedTuple):
    """Where each patch of a strip leads."""

    ids: Array
    classes: Bytes
    ends: Array
    """0 for nowhere, a large patch's class, or the node of a small patch on a seam."""
    nodes: Array
    """Of the patches on a seam. The others are for each of these."""
    neighbour_sizes: Array
    neighbour_ends: Array


def sieved(
    read: Callable[[Window], Bytes], strips: Sequence[Window], pixels: int
) -> Iterator[Bytes]:
    """Give each strip without its patches of fewer `pixels`. The strips are whole rows, in order.

    0 is nodata. Patches are joined by edges, and of equal neighbours the first to be met counts.
    """
    nodes, sizes = _joined(_Strip.read(read, window) for window in strips)

    def chains() -> Iterator[_Chains]:
        for window, own in zip(strips, nodes, strict=True):
            yield _chains(_Strip.read(read, window), own, sizes, pixels)

    leads, largest = np.zeros((2, len(sizes)), np.int64)
    leads[:_CLASSES] = np.arange(_CLASSES)
    for strip in chains():
        larger = strip.neighbour_sizes > largest[strip.nodes]
        largest[strip.nodes[larger]] = strip.neighbour_sizes[larger]
        leads[strip.nodes[larger]] = strip.neighbour_ends[larger]
    leads = _followed(leads, np.arange(len(leads)) >= _CLASSES)
    for window, strip in zip(strips, chains(), strict=True):
        taken = leads[strip.ends].astype(np.uint8)
        yield np.where(taken > 0, taken, strip.classes)[strip.ids[-window.height :]]


def _joined(strips: Iterator[_Strip]) -> tuple[list[Array], Array]:
    """Number the whole patches that touch a seam, as nodes. The first nodes stand for classes.

    It gives the nodes of each strip's `seam`, and each node's size.
    """
    sizes, links = [np.zeros(_CLASSES, np.int64)], [np.empty((2, 0), np.int64)]
    count, above = _CLASSES, None
    for strip in strips:
        numbers = np.zeros(len(strip.sizes), np.int64)
        numbers[strip.seam] = count + np.arange(len(strip.seam))
        if above is not None:
            below = numbers[strip.ids[0]]
            links.append(np.array([above, below])[:, np.diff(below, prepend=0) != 0])
        count, above = count + len(strip.seam), numbers[strip.ids[-1]]
        sizes.append(strip.sizes[strip.seam])
    pairs = np.concatenate(links, axis=1)
    graph = coo_array((np.ones(pairs.shape[1], bool), tuple(pairs)), (count, count))
    nodes = connected_components(graph, directed=False)[1]
    by_strip = np.split(nodes, np.cumsum([len(part) for part in sizes[:-1]]))[1:]
    return by_strip, np.bincount(nodes, np.concatenate(sizes)).astype(np.int64)


def _chains(strip: _Strip, nodes: Array, node_sizes: Array, pixels: int) -> _Chains:
    """Follow largest neighbours as far as the strip can tell."""
    sizes, same = strip.sizes, np.arange(len(strip.sizes), dtype=np.int32)
    sizes[strip.seam] = node_sizes[nodes]
    nodes, first, parts = np.unique(nodes, return_index=True, return_inverse=True)
    seam = strip.seam[first]
    same[strip.seam] = seam[parts]  # parts that are joined outside the strip
    neighbours = _largest_neighbours(strip.ids, same, sizes)
    ends = np.where(sizes >= pixels, strip.classes, 0).astype(np.int64)
    ends[seam] = np.where(ends[seam] > 0, ends[seam], nodes)
    ends = ends[_followed(neighbours, ends == 0)[same]]
    beside = neighbours[seam]
    return _Chains(strip.ids, strip.classes, ends, nodes, sizes[beside], ends[beside])


def _followed(leads: Array, passing: Mask) -> Array:
    """Follow each lead to the first that is not `passing`. One that runs in a circle gives 0."""
    leads = np.where(passing, leads, np.arange(len(leads)))
    moving = np.flatnonzero(passing)
    for _ in range(len(leads).bit_length()):
        leads[moving] = leads[leads[moving]]
        moving = moving[passing[leads[moving]]]
    leads[moving] = 0
    return leads


@kernel
def _patches(labels: Bytes, uncounted_rows: int) -> tuple[Array, Bytes, Array]:
    """Number the patches from 1, and give each one's class and size."""
    height, width = labels.shape
    ids, parents = np.zeros((height, width), np.int32), np.empty(labels.size + 1, np.int32)
    count, parents[0] = 0, 0
    for row in range(height):
        for col in range(width):
            label, left, up = labels[row, col], 0, 0
            if label == 0:
                continue
            if col > 0 and labels[row, col - 1] == label:
                left = ids[row, col - 1]
            if row > 0 and labels[row - 1, col] == label:
                up = ids[row - 1, col]
            if left == 0 and up == 0:
                count += 1
                parents[count], left = count, count
            elif left > 0 and up > 0 and left != up:
                first, second = _root(parents, left), _root(parents, up)
                parents[max(first, second)] = min(first, second)
            ids[row, col] = max(left, up)
    patches = 0
    for part in range(1, count + 1):  # a parent comes first, so it has its number by now
        if parents[part] == part:
            patches += 1
            parents[part] = patches
        else:
            parents[part] = parents[parents[part]]
    classes, sizes = np.zeros(patches + 1, np.uint8), np.zeros(patches + 1, np.int64)
    for row in range(height):
        for col in range(width):
            patch = parents[ids[row, col]]
            ids[row, col], classes[patch] = patch, labels[row, col]
            sizes[patch] += row >= uncounted_rows
    sizes[0] = 0
    return ids, classes, sizes


@kernel
def _root(parents: Array, part: int) -> int:
    while parents[part] != part:
        parents[part] = parents[parents[part]]
        part = parents[part]
    return part


@kernel
def _largest_neighbours(ids: Array, same: Array, sizes: Array) -> Array:
    """Find each patch's largest neighbour, or 0, with `same` as the number that it goes by."""
    largest = np.zeros(len(sizes), np.int32)
    for row in range(ids.shape[0]):
        for col in range(ids.shape[1]):
            here = ids[row, col]
            for there in (ids[max(row - 1, 0), col], ids[row, max(col - 1, 0)]):
                if there != here and here and there:
                    first, second = same[here], same[there]
                    if sizes[second] > sizes[largest[first]]:
                        largest[first] = second
                    if sizes[first] > sizes[largest[second]]:
                        largest[second] = first
    return largest
