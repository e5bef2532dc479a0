"""Energies of the three-dimensional Haar transform, over rows, columns and bands."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Array, Floats
from ..catalogue.steps import MAX_WINDOW
from ..jit import kernel
from .filters import window_mean
from .recipe import Recipe

SUBBANDS = ("LLL", "LLH", "LHL", "LHH", "HLL", "HLH", "HHL", "HHH")
"""Low or high frequencies across the bands, down the rows and along the columns."""


@dataclass(frozen=True)
class Wavelets(Recipe):
    """One undecimated level. Each subband's mean square, over the bands and a window.

    The last band is followed by the first, as in PyWavelets. One band has only four subbands.
    """

    window: int

    def __post_init__(self) -> None:
        if not isinstance(self.window, int) or self.window not in range(1, MAX_WINDOW + 1, 2):
            raise ValueError(f"no window has the size {self.window}")

    @classmethod
    def of(cls, layers: Sequence[str], prefix: str, window: int) -> Wavelets:
        names = tuple(f"{prefix}wavelet {name}" for name in SUBBANDS[: 8 if len(layers) > 1 else 4])
        return cls(tuple(layers), names, window)

    @property
    def halo(self) -> int:
        return self.window // 2 + 1

    def compute(self, layers: Sequence[Floats], steps: Array) -> Iterator[Floats]:
        energies = np.zeros((len(SUBBANDS), *layers[0].shape), np.float32)
        for band, following in zip(layers, [*layers[1:], layers[0]], strict=True):
            _add_squares(np.ascontiguousarray(band), np.ascontiguousarray(following), energies)
        for energy in energies[: len(self.outputs)] / np.float32(8 * len(layers)):
            yield window_mean(energy, self.window) if self.window > 1 else energy


@kernel
def _add_squares(first: Floats, second: Floats, energies: Floats) -> None:
    """A neighbour without data counts as the pixel itself."""
    height, width = first.shape
    upper, lower = np.empty(width + 1, np.float32), np.empty(width + 1, np.float32)
    for row in range(height):
        below = min(row + 1, height - 1)
        for half in range(2):
            sign = np.float32(1 - 2 * half)
            out = energies[4 * half :, row]
            for col in range(width):
                upper[col] = first[row, col] + sign * second[row, col]
                lower[col] = first[below, col] + sign * second[below, col]
            upper[width], lower[width] = upper[width - 1], lower[width - 1]
            for col in range(width):
                a, b, c, d = upper[col], upper[col + 1], lower[col], lower[col + 1]
                b, c, d = (b if b == b else a), (c if c == c else a), (d if d == d else a)
                out[0, col] += (a + b + c + d) * (a + b + c + d)
                out[1, col] += (a - b + c - d) * (a - b + c - d)
                out[2, col] += (a + b - c - d) * (a + b - c - d)
                out[3, col] += (a - b - c + d) * (a - b - c + d)
