"""How many pixels and hectares each class of a map has, or each pair of classes of two maps."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..arrays import Array, Mask
from ..feedback import Feedback
from ..parallel import thread_map
from ..raster.grid import TILE, Grid, Window
from ..raster.ground import pixel_areas, uniform_area
from ..raster.region import Region

ENDLESS = 2**53
"""The pixels of a class in a polygon map, where any number of points can be drawn."""
_FEW_CODES = 16  # up to here, comparing many bytes at once is quicker than binning each


@dataclass
class Census:
    """By class code. Nodata is no class and has no area."""

    pixels: Counter[Any] = field(default_factory=Counter)
    hectares: Counter[Any] = field(default_factory=Counter)
    masked: int = 0

    @classmethod
    def count(cls, codes: Array, valid: Mask, areas: float | Array) -> Census:
        """Count the classes of one tile, given the area in m² of all its pixels or of each."""
        whole = valid.all()
        index = codes.ravel() if whole else codes[valid]
        found = None
        if index.dtype not in (np.uint8, np.uint16):
            found, index = _compact(index)
        pixels = _histogram(index)
        if isinstance(areas, np.ndarray):
            metres = np.bincount(index, areas.ravel() if whole else areas[valid])
        else:
            metres = pixels * areas
        present = np.flatnonzero(pixels)
        keys = (present if found is None else found[present]).tolist()
        pixels_by_code = dict(zip(keys, pixels[present].tolist(), strict=True))
        hectares_by_code = dict(zip(keys, (metres[present] / 1e4).tolist(), strict=True))
        return cls(Counter(pixels_by_code), Counter(hectares_by_code), valid.size - len(index))

    def add(self, other: Census) -> None:
        self.pixels.update(other.pixels)
        self.hectares.update(other.hectares)
        self.masked += other.masked

    def recoded(self, code_of: Mapping[Any, Any]) -> Census:
        merged = Census(masked=self.masked)
        for code, pixels in self.pixels.items():
            merged.pixels[code_of[code]] += pixels
            merged.hectares[code_of[code]] += self.hectares[code]
        return merged


def tally(
    grid: Grid,
    read: Callable[[Window], tuple[Array, Mask]],
    threads: int,
    feedback: Feedback,
    check: Callable[[int], None] = lambda classes: None,
    within: Region | None = None,
) -> Census:
    """Count what `read` gives over a whole grid. `check` sees how many classes there are so far.

    `within` limits the hectares. The pixels then also count the rest of its box.
    """
    uniform, total = uniform_area(grid), Census()

    def count(tile: Window) -> Census:
        areas = uniform or pixel_areas(grid, tile)
        if within and not (inside := within.inside(tile)).all():
            areas = areas * inside
        return Census.count(*read(tile), areas)

    for part in thread_map(count, (within or grid).window.split(2 * TILE), threads, feedback):
        total.add(part)
        check(len(total.pixels))
    return total


def _compact(codes: Array) -> tuple[Array, Array]:
    """List the codes that may occur, and each pixel's position among them."""
    low, high = int(codes.min(initial=0)), int(codes.max(initial=0))
    if high - low < 2**16:
        return np.arange(low, high + 1), np.subtract(codes, low, dtype=np.intp)
    return np.unique(codes, return_inverse=True)


def _histogram(index: Array) -> Array:
    """Count each value. Few are counted one by one, and bytes in pairs, which halves the work."""
    if index.dtype != np.uint8 or len(index) < 2**16:
        return np.bincount(index)
    if (highest := int(index.max())) <= _FEW_CODES:
        return np.array([np.count_nonzero(index == code) for code in range(highest + 1)])
    if len(index) % 2:
        return np.bincount(index)
    pairs = np.bincount(index.view(np.uint16), minlength=2**16).reshape(256, 256)
    return pairs.sum(axis=0) + pairs.sum(axis=1)
