"""Features of the window around a pixel."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Array, Floats
from ..catalogue.steps import MAX_LEVELS, MAX_WINDOW
from .filters import deviation, window_mean
from .glcm import STEPS, glcm
from .recipe import Recipe


@dataclass(frozen=True)
class _Windowed(Recipe):
    window: int

    def __post_init__(self) -> None:
        if not isinstance(self.window, int) or self.window not in range(3, MAX_WINDOW + 1, 2):
            raise ValueError(f"no window has the size {self.window}")

    @property
    def halo(self) -> int:
        return self.window // 2


@dataclass(frozen=True)
class Mean(_Windowed):
    def compute(self, layers: Sequence[Floats], steps: Array) -> Iterator[Floats]:
        yield window_mean(layers[0], self.window)


@dataclass(frozen=True)
class Deviation(_Windowed):
    """The standard deviation in the window."""

    def compute(self, layers: Sequence[Floats], steps: Array) -> Iterator[Floats]:
        mean, squares = (window_mean(values, self.window) for values in (layers[0], layers[0] ** 2))
        yield deviation(mean, squares)


@dataclass(frozen=True)
class Texture(_Windowed):
    """The eight GLCM measures, with `levels` equal steps from `low` to `high`."""

    levels: int
    low: float
    high: float
    directions: Sequence[int]

    def __post_init__(self) -> None:
        super().__post_init__()
        if (
            self.levels not in range(2, MAX_LEVELS + 1)
            or not np.isfinite([self.low, self.high]).all()
            or not set(self.directions) <= set(STEPS)
        ):
            raise ValueError("the texture's settings are out of range")

    def compute(self, layers: Sequence[Floats], steps: Array) -> Iterator[Floats]:
        low, high = float(self.low), float(self.high)
        yield from glcm(layers[0], low, high, self.levels, self.window, self.directions)


def grey_range(values: Floats) -> tuple[float, float]:
    """All but the extreme 1% of the values, which would otherwise take most of the grey levels."""
    if not values.size:
        return 0.0, 1.0
    low, high = np.quantile(values, [0.005, 0.995], method="nearest")
    return (float(low), float(high)) if low < high else (float(values.min()), float(values.max()))
