"""Elevation, slope and aspect."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Array, Floats
from ..jit import kernel
from .recipe import Recipe

NAMES = ("elevation", "slope", "aspect")


@dataclass(frozen=True)
class Terrain(Recipe):
    """Slope and aspect in degrees, by Horn's method. Flat ground has no aspect."""

    z_factor: float = 1.0

    @property
    def halo(self) -> int:
        return 1

    def compute(self, layers: Sequence[Floats], steps: Array) -> Iterator[Floats]:
        heights = layers[0] * np.float32(self.z_factor)
        east, south = _gradient(heights, np.ascontiguousarray(steps))
        yield heights
        yield np.degrees(np.arctan(np.sqrt(east * east + south * south)))
        aspect = np.degrees(np.arctan2(east, -south)) + np.float32(180)
        aspect[aspect >= 360] = 0
        aspect[(east == 0) & (south == 0)] = np.nan
        yield aspect


@kernel
def _gradient(z: Floats, steps: Array) -> tuple[Floats, Floats]:
    east, south = np.full_like(z, np.nan), np.full_like(z, np.nan)
    for row in range(1, z.shape[0] - 1):
        above, level, below = z[row - 1], z[row], z[row + 1]
        across, down = 1 / steps[0, row], 1 / steps[1, row]
        for col in range(z.shape[1] - 2):
            a, b, c = above[col], above[col + 1], above[col + 2]
            d, e, f = level[col], level[col + 1], level[col + 2]
            g, h, i = below[col], below[col + 1], below[col + 2]
            if e == e:
                east[row, col + 1] = _horn(_rise(a, b, c), _rise(d, e, f), _rise(g, h, i)) * across
                south[row, col + 1] = _horn(_rise(a, d, g), _rise(b, e, h), _rise(c, f, i)) * down
    return east, south


@kernel
def _rise(before: float, middle: float, after: float) -> float:
    """Per pixel along a line of three, from the two that have data if one has none."""
    rise = (np.float64(after) - before) / 2
    if rise != rise:
        rise = np.float64(after - middle if after == after else middle - before)
    return rise


@kernel
def _horn(side: float, middle: float, other_side: float) -> float:
    total = side + 2 * middle + other_side
    if total == total:
        return total / 4
    total = weights = 0.0
    for rise, weight in ((side, 1), (middle, 2), (other_side, 1)):
        if rise == rise:
            total, weights = total + weight * rise, weights + weight
    return total / weights if weights else 0.0
