"""Features of radar backscatter."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Array, Floats
from ..scenes.names import band_id
from .bands import Band
from .pixel_sample import PixelSample
from .recipe import Recipe

_PAIRS = (("vh", "vv"), ("hv", "hh"))  # cross-polarised, and co-polarised
_MOST_NEGATIVE = 0.2  # of linear values, after noise removal. Most decibels are negative


@dataclass(frozen=True)
class Decibels(Recipe):
    """Backscatter on a logarithmic scale, on which speckle is alike in all classes."""

    floor: float
    """What stands in for lower values."""

    def compute(self, layers: Sequence[Floats], steps: Array) -> Iterator[Floats]:
        yield 10 * np.log10(np.maximum(layers[0], np.float32(self.floor)))


@dataclass(frozen=True)
class Difference(Recipe):
    def compute(self, layers: Sequence[Floats], steps: Array) -> Iterator[Floats]:
        first, second = layers
        yield first - second


def in_decibels(bands: Sequence[Band], pixel_sample: PixelSample) -> dict[str, Decibels]:
    """Convert each radar band that holds power or amplitude. The keys are the bands' labels."""
    recipes = {}
    for label in (band.label for band in bands if band.quantity == "radar"):
        values = pixel_sample.values((label,))
        if values.size and np.mean(values <= 0) < _MOST_NEGATIVE:
            floor = float(np.quantile(values[values > 0], 0.001))
            recipes[label] = Decibels((label,), (f"{label} in dB",), floor)
    return recipes


def cross_ratios(bands: Sequence[Band], layer: dict[str, str], prefix: str) -> dict[str, Recipe]:
    """Compare a scene's polarisations, which shows vegetation. `layer` names each band in dB."""
    named = {band_id(band.name or band.file): layer[band.label] for band in bands}
    return {
        name: Difference((named[cross], named[co]), (prefix + name,))
        for cross, co in _PAIRS
        if cross in named and co in named
        for name in [f"{cross}/{co}".upper()]
    }
