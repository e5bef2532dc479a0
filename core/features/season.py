"""Features of a time series' course, which hold where single dates shift from field to field."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise

import numpy as np

from ..arrays import Array, Floats
from .recipe import Recipe

_MEASURES = ("lowest", "highest", "mean", "spread", "mean change", "middle of the season")


@dataclass(frozen=True)
class Season(Recipe):
    """The middle of the season is the mean of the days, weighted by the rise above the lowest."""

    days: Sequence[int]
    """Of each input, from the first."""

    def __post_init__(self) -> None:
        if not len(self.days) == len(self.inputs) > 1 or not np.isfinite(self.days).all():
            raise ValueError("each input needs a day")

    @classmethod
    def of(cls, name: str, dated: Sequence[tuple[int, str]]) -> Season:
        """From the day and the label of each layer."""
        days, labels = zip(*sorted(dated), strict=True)
        outputs = tuple(f"{name} over time, {measure}" for measure in _MEASURES)
        return cls(labels, outputs, tuple(day - days[0] for day in days))

    def compute(self, layers: Sequence[Floats], steps: Array) -> Iterator[Floats]:
        count, lowest = len(layers), reduce(np.minimum, layers)
        mean = reduce(np.add, layers) / count
        yield lowest
        yield reduce(np.maximum, layers)
        yield mean
        yield np.sqrt(reduce(np.add, ((layer - mean) ** 2 for layer in layers)) / count)
        yield reduce(np.add, (np.abs(b - a) for a, b in pairwise(layers))) / (count - 1)
        rises = ((layer - lowest) * day for layer, day in zip(layers, self.days, strict=True))
        yield reduce(np.add, rises) / np.maximum((mean - lowest) * count, np.float32(1e-12))
