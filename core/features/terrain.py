"""Elevation, slope and aspect."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Array, Floats
from ..jit import inlined, kernel
from .recipe import Recipe

NAMES = ("elevation", "slope", "aspect")
# Abramowitz and Stegun 4.4.49, highest power first and in degrees. It errs by 2e-8 radians.
_ARCTANGENT = tuple(
    np.float32(np.degrees(factor))
    for factor in (
        *(0.0028662257, -0.0161657367, 0.0429096138, -0.0752896400, 0.1065626393),
        *(-0.1420889944, 0.1999355085, -0.3333314528, 1),
    )
)


@dataclass(frozen=True)
class Terrain(Recipe):
    """Slope and aspect in degrees, by Horn's method. Flat ground has no aspect."""

    z_factor: float = 1.0

    @property
    def halo(self) -> int:
        return 1

    def compute(self, layers: Sequence[Floats], steps: Array) -> Iterator[Floats]:
        heights = layers[0] * np.float32(self.z_factor)
        yield heights
        yield from _angles(*_gradient(heights, np.ascontiguousarray(steps)))


@kernel
def _angles(east: Floats, south: Floats) -> tuple[Floats, Floats]:
    slope, aspect = np.empty_like(east), np.empty_like(east)
    for row in range(len(east)):
        for col in range(east.shape[1]):
            x, y = east[row, col], south[row, col]
            slope[row, col] = _degrees(np.sqrt(x * x + y * y), np.float32(1))
            turn = _degrees(abs(x), abs(y))
            turn = np.float32(180) - turn if y < 0 else turn
            turn = np.float32(360) - turn if x > 0 else turn
            aspect[row, col] = np.float32(0) if turn >= 360 else turn
    return slope, aspect


@inlined
def _degrees(rise: np.float32, run: np.float32) -> np.float32:
    """The arctangent for sides of 0 or more, and NaN if both are 0. The C library's takes one
    value at a time."""
    steep = rise > run
    ratio = (run if steep else rise) / (rise if steep else run)
    series = np.float32(0)
    for factor in _ARCTANGENT:
        series = series * (ratio * ratio) + factor
    return np.float32(90) - series * ratio if steep else series * ratio


@kernel
def _gradient(z: Floats, steps: Array) -> tuple[Floats, Floats]:
    east, south = np.full_like(z, np.nan), np.full_like(z, np.nan)
    for row in range(1, z.shape[0] - 1):
        above, level, below = z[row - 1], z[row], z[row + 1]
        across, down = 1 / steps[0, row], 1 / steps[1, row]
        easts, souths = east[row, 1:-1], south[row, 1:-1]
        for col in range(len(easts)):  # right where there is no gap, and quick without branches
            a, b, c = np.float64(above[col]), np.float64(above[col + 1]), np.float64(above[col + 2])
            d, e, f = np.float64(level[col]), np.float64(level[col + 1]), np.float64(level[col + 2])
            g, h, i = np.float64(below[col]), np.float64(below[col + 1]), np.float64(below[col + 2])
            easts[col] = ((c - a) + 2 * (f - d) + (i - g)) / 8 * across + 0 * e
            souths[col] = ((g - a) + 2 * (h - b) + (i - c)) / 8 * down + 0 * e
        for col in range(len(easts)):
            if np.isnan(easts[col] + souths[col]) and not np.isnan(level[col + 1]):
                near = z[row - 1 : row + 2, col : col + 3]
                easts[col], souths[col] = _beside_gaps(near) * across, _beside_gaps(near.T) * down
    return east, south


@kernel
def _beside_gaps(near: Floats) -> float:
    """The rise per column in 3 by 3 pixels, from those that have data."""
    total = weights = 0.0
    for row in range(3):
        before, middle, after = near[row, 0], near[row, 1], near[row, 2]
        rise, weight = (np.float64(after) - before) / 2, 2 if row == 1 else 1
        if rise != rise:
            rise = np.float64(after - middle if after == after else middle - before)
        if rise == rise:
            total, weights = total + weight * rise, weights + weight
    return total / weights if weights else 0.0
