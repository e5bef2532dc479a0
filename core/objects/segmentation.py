"""Segment an image of any size, window by window, without seams.

A window is a cell of a lattice with a margin. It merges the pixels that no earlier window took,
and keeps the objects that reach into its cell, whole. The others are made again by their own
cell's window. An object that outgrows even the margin is joined up at the end, if the scale allows.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Floats, runs
from ..feedback import Feedback
from ..raster.grid import Window
from ..raster.region import Region
from ..work.workers import Workers
from .colours import Colours
from .merging import BOTTOM, LEFT, RIGHT, TOP, Criterion, Graph

CELL = 1024
_MARGINS = 64, 448  # the widest keeps the windows of one round apart
_WHOLE = 1536**2
_MEMORY, _BYTES_PER_PIXEL = 1400 * 2**20, 150
_PER_WINDOW = 2**23  # until the end, an object's id is its window's number times this, plus its own


class _Kept(NamedTuple):
    objects: Array
    """How many."""
    cut: Array
    """The ids of the objects that reached the window's edge."""
    ids: Array
    regions: Floats
    """Of those `ids` that may yet be joined."""
    edges: Array


@dataclass
class Segmentation:
    """The objects, as runs in one small file for each window."""

    region: Region
    margin: int
    folder: Path
    cells: dict[tuple[int, int], Window]
    count: int = 0
    _done: dict[tuple[int, int], int] = field(default_factory=dict)
    _cut: Array = field(default_factory=lambda: np.empty(0, np.int64))

    @classmethod
    def run(
        cls,
        colours: Colours,
        region: Region,
        criterion: Criterion,
        reach: int,
        folder: Path,
        workers: Workers,
        feedback: Feedback,
    ) -> Segmentation:
        """Segment a region. `reach` is how long most objects get."""
        window, margin = region.window, int(np.clip(1.5 * reach, *_MARGINS))
        cells = (
            {(0, 0): window}
            if window.size <= _WHOLE
            else {(c.row // CELL, c.col // CELL): c for c in window.split(CELL)}
        )
        made, kept = cls(region, margin, folder, cells), list[_Kept]()
        size = (CELL + 2 * margin) ** 2 * (_BYTES_PER_PIXEL + 12 * len(colours))
        for turn, step in enumerate(feedback.stages(4)):
            keys = [key for key in cells if key[0] % 2 * 2 + key[1] % 2 == turn]
            numbers = dict(zip(keys, range(len(kept), len(kept) + len(keys)), strict=True))
            doing = f"Segmenting, round {turn + 1} of 4"
            threads = max(min(workers.threads, _MEMORY // size), 1)
            for arrays in workers.map(
                partial(made._segment, colours, criterion),
                list(numbers.items()),
                threads,
                doing,
                step,
            ):
                np.save(folder / f"{len(kept)}.npy", arrays["runs"])
                kept.append(_Kept(*(arrays[name] for name in _Kept._fields)))
            made._done |= numbers
            made._cut = np.concatenate(
                [made._cut, *(part.cut for part in kept[len(kept) - len(keys) :])]
            )
        made._number(kept, criterion)
        return made

    def read(self, window: Window) -> Array:
        """Read object numbers, from 1 and scattered so that neighbours differ; 0 is nodata."""
        ids, lengths = runs(self._ids(window))
        numbers = self._final(ids) * self._stride % max(self.count, 1) + 1
        return np.where(ids > 0, numbers, 0).astype(np.int32).repeat(lengths).reshape(window.shape)

    def _window(self, key: tuple[int, int]) -> Window:
        return self.cells[key].pad(self.margin).clip(self.region.window)

    def _segment(
        self, colours: Colours, criterion: Criterion, item: tuple[tuple[int, int], int]
    ) -> dict[str, Array]:
        key, number = item
        window, whole = self._window(key), self.region.window
        around = self._ids(window.pad(1))
        values, valid = colours.read(window)
        free = valid & (around[1:-1, 1:-1] == 0) & self.region.inside(window)
        graph, objects = Graph.of_pixels(
            values, free, (window.row - whole.row, window.col - whole.col)
        ).merged(criterion)
        labels, kept = np.zeros(window.shape, np.int32), np.zeros(len(graph.regions) + 1, bool)
        labels[free] = objects + 1
        kept[labels[self.cells[key].within(window)]], kept[0] = True, False
        labels = (np.cumsum(kept, dtype=np.int32) * kept).take(labels)

        regions, first = graph.regions[kept[1:]], number * _PER_WINDOW
        own = window.shift(-whole.row, -whole.col)
        sides = np.array([own.row, own.col, own.row + own.height, own.col + own.width])
        inner = sides != (0, 0, *whole.shape)
        at_edge = ((regions[:, [TOP, LEFT, BOTTOM, RIGHT]] == sides) & inner).any(axis=1)
        cut = first + 1 + np.flatnonzero(at_edge)
        edges = self._borders(around, labels, first)
        ids = np.union1d(cut, edges[:, 1])
        found = _Kept(np.array(len(regions)), cut, ids, regions[ids - first - 1], edges)
        return {**found._asdict(), "runs": np.array(runs(labels), np.int32)}

    def _borders(self, around: Array, labels: Array, first: int) -> Array:
        """List rows of (an earlier object that was cut, a new one, the length of their border)."""
        ids, lengths = runs(around)
        cut = np.isin(ids, self._cut)
        if not cut.any():
            return np.empty((0, 3), np.int64)
        around = (ids * cut).repeat(lengths).reshape(around.shape)
        pairs = []
        for beside in (around[:-2, 1:-1], around[2:, 1:-1], around[1:-1, :-2], around[1:-1, 2:]):
            touching = (beside > 0) & (labels > 0)
            pairs.append(np.c_[beside[touching], labels[touching].astype(np.int64) + first])
        return np.c_[*np.unique(np.concatenate(pairs), axis=0, return_counts=True)]

    def _number(self, kept: list[_Kept], criterion: Criterion) -> None:
        ids, edges = (
            np.concatenate([getattr(part, name) for part in kept]) for name in ("ids", "edges")
        )
        edges[:, :2] = np.searchsorted(ids, edges[:, :2])
        joined = Graph(
            np.concatenate([part.regions for part in kept]), edges.astype(np.int32)
        ).merged(criterion)[1]
        roots = ids[np.unique(joined, return_index=True)[1]][joined]
        self._absorbed, self._roots = np.r_[0, ids[roots != ids]], np.r_[0, roots[roots != ids]]
        self._starts = np.cumsum([0, *(part.objects for part in kept)])
        self.count = int(self._starts[-1]) - len(self._absorbed) + 1
        self._stride = next(
            n
            for n in range(int(0.618 * self.count), self.count + 2)
            if math.gcd(n, self.count) == 1
        )

    def _final(self, ids: Array) -> Array:
        """Convert ids to positions from 0 among the objects that are left."""
        at = np.searchsorted(self._absorbed, ids, "right") - 1
        ids = np.where(self._absorbed[at] == ids, self._roots[at], ids)
        return (
            self._starts[ids // _PER_WINDOW]
            + ids % _PER_WINDOW
            - np.searchsorted(self._absorbed, ids)
        )

    def _ids(self, wanted: Window) -> Array:
        """Read the objects' ids from the windows that are done."""
        ids = np.zeros(wanted.shape, np.int64)
        near = wanted.pad(self.margin)
        for key in (
            [(c.row // CELL, c.col // CELL) for c in near.split(CELL)]
            if len(self.cells) > 1
            else self.cells
        ):
            if key in self._done and (part := self._window(key).clip(wanted)).size:
                window = self._window(key)
                own, lengths = np.load(self.folder / f"{self._done[key]}.npy")
                rows, cols = part.within(window)
                ends = np.cumsum(lengths).clip(rows.start * window.width, rows.stop * window.width)
                own = np.where(own > 0, own + np.int64(self._done[key] * _PER_WINDOW), 0)
                ids[part.within(wanted)] += own.repeat(
                    np.diff(ends, prepend=rows.start * window.width)
                ).reshape(-1, window.width)[:, cols]
        return ids
