"""How many pixels and hectares each class of a map has."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from ..arrays import Array, Mask
from ..feedback import Feedback
from ..parallel import each
from ..raster.classmap import ClassMap
from ..raster.grid import TILE, Box
from ..raster.ground import pixel_areas, uniform_area


@dataclass
class Census:
    """By class code. Nodata is no class and has no area."""

    pixels: Counter[int] = field(default_factory=Counter)
    hectares: Counter[int] = field(default_factory=Counter)
    masked: int = 0

    @classmethod
    def count(cls, codes: Array, valid: Mask, areas: float | Array) -> Census:
        """Of one tile, with the area in m² of all its pixels or of each."""
        codes = codes.ravel() if valid.all() else codes[valid]
        weights = areas[valid] if isinstance(areas, np.ndarray) else None
        if codes.dtype.kind == "u":
            found, index = np.arange(2 ** (8 * codes.itemsize)), codes
        else:
            found, index = np.unique(codes, return_inverse=True)
        pixels = np.bincount(index)
        metres = pixels * areas if weights is None else np.bincount(index, weights)
        present = np.flatnonzero(pixels)
        keys = found[present].tolist()
        return cls(
            Counter(dict(zip(keys, pixels[present].tolist(), strict=True))),
            Counter(dict(zip(keys, (metres[present] / 1e4).tolist(), strict=True))),
            valid.size - len(codes),
        )

    def add(self, other: Census) -> None:
        self.pixels.update(other.pixels)
        self.hectares.update(other.hectares)
        self.masked += other.masked


def take_census(classes: ClassMap, threads: int, feedback: Feedback) -> Census:
    grid, total = classes.grid, Census()
    uniform = uniform_area(grid)

    def count(tile: Box) -> Census:
        return Census.count(*classes.read(tile), uniform or pixel_areas(grid, tile))

    for part in each(count, grid.box.split(TILE), threads, feedback):
        total.add(part)
        classes.check_count(len(total.pixels))
    return total
