"""The votes within each segment of a raster."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Array, Floats, Mask, runs
from ..feedback import Feedback
from ..parallel import thread_map
from ..raster.classmap import ClassMap
from ..raster.grid import TILE, Window
from ..raster.ground import pixel_areas, uniform_area
from ..raster.region import Region


def winners(sums: Array) -> Array:
    """Find each column's leading class, or the position after the last if none has a vote."""
    if not len(sums):
        return np.zeros(sums.shape[1:], np.int64)
    return np.where(sums.any(axis=0), sums.argmax(axis=0), len(sums))


@dataclass(frozen=True)
class Tally:
    ids: Array
    """Rising."""
    sums: Array
    """Square metres, of shape (classes, segments)."""

    def of(self, ids: Array) -> Array:
        """Look up the sums of any segments, in their shape."""
        stretches, lengths = runs(ids)
        at, known = self._find(stretches)
        return (self.sums[:, at] * known).repeat(lengths, axis=1).reshape(-1, *ids.shape)

    def labels(self, ids: Array, valid: Mask) -> Array:
        """Give each pixel its segment's winning class, or the position after the last."""
        stretches, lengths = runs(ids)
        at, known = self._find(stretches)
        by_stretch = np.where(known, self._winners[at], len(self.sums)).astype(np.uint8)
        labels = by_stretch.repeat(lengths)
        return np.where(valid, labels.reshape(ids.shape), np.uint8(len(self.sums)))

    @cached_property
    def _winners(self) -> Array:
        return winners(self.sums)

    def _find(self, ids: Array) -> tuple[Array, Mask]:
        at = np.searchsorted(self.ids, ids).clip(max=len(self.ids) - 1)
        return at, self.ids[at] == ids


def segment_tally(
    region: Region,
    segments: Callable[[Window], tuple[Array, Mask]],
    votes: Callable[[Window], Array],
    classes: int,
    threads: int,
    feedback: Feedback,
) -> Tally:
    """Sum the votes for each class in each segment.

    `votes` gives labels, of which those past the classes do not vote, or a plane for each class.
    """
    uniform = uniform_area(region.grid)

    def count(tile: Window) -> tuple[Array, Array]:
        (ids, valid), given = segments(tile), votes(tile)
        weights = (valid * (uniform or pixel_areas(region.grid, tile))).ravel()
        stretches, lengths = runs(ids)
        part_ids, index = np.unique(stretches, return_inverse=True)
        index = index.repeat(lengths)
        if given.ndim == 3:
            sums = np.array([np.bincount(index, weights * plane.ravel()) for plane in given])
        else:
            cells = np.minimum(given.ravel(), classes).astype(np.intp) * len(part_ids) + index
            flat = np.bincount(cells, weights, (classes + 1) * len(part_ids))
            sums = flat.reshape(-1, len(part_ids))[:classes]
        held = np.bincount(index, weights) > 0
        return part_ids[held], sums[:, held].astype(np.float32)

    parts = list(thread_map(count, region.window.split(TILE), threads, feedback))
    ids = np.unique(np.concatenate([part_ids for part_ids, _ in parts]))
    sums = np.zeros((classes, max(len(ids), 1)), np.float32)
    for part_ids, part_sums in parts:
        sums[:, np.searchsorted(ids, part_ids)] += part_sums
    return Tally(ids if len(ids) else np.zeros(1, int), sums)


def object_means(
    region: Region,
    segments: ClassMap,
    read: Callable[[Window], Floats],
    planes: int,
    threads: int,
    feedback: Feedback,
) -> Callable[[Window], Floats]:
    """Give what reads the mean of each pixel's object, in each of the planes that are `read`."""

    def counted(window: Window) -> Floats:
        values = read(window)
        return np.concatenate([np.nan_to_num(values), np.isfinite(values)])

    tally = segment_tally(
        region,
        lambda window: segments.read_on(region.grid, window),
        counted,
        2 * planes,
        threads,
        feedback,
    )

    def means(window: Window) -> Floats:
        ids, valid = segments.read_on(region.grid, window)
        sums, counts = np.split(tally.of(ids), 2)
        return sums / np.where(valid & (counts > 0), counts, np.float32(np.nan))

    return means
