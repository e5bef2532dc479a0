"""What regional mapping learns from the images alone, before it sees a sample."""

from dataclasses import dataclass
from itertools import chain, zip_longest

import numpy as np

from ...arrays import Floats
from ...features.families import derive
from ...features.pixel_sample import PixelSample
from ...features.recipe import Features
from ...features.spectral import Components
from ...features.stack import ELEVATION, Stack
from ...feedback import Feedback
from ...learn.sources import ImageFeatures, ImageSample, Inputs, centres_of
from .presets import Preset

_WINDOWS, _PIXELS = 48, 2000  # of the image, on which edges and class shares are measured
_GUIDES = 3


@dataclass(frozen=True)
class Prepared:
    preset: Preset
    pixel_sample: PixelSample
    source: ImageFeatures
    inputs: Inputs
    steps: Floats | None = None
    """If it adapts: the usual difference between neighbours in each guide, and else 0."""


def prepare(stack: Stack, preset: Preset, threads: int, feedback: Feedback) -> Prepared:
    pixel_sample = PixelSample.take(stack, threads, feedback.stage(0, 0.5))
    source = ImageFeatures(stack, derive(stack, pixel_sample, preset.families))
    if not preset.adapts:
        return Prepared(preset, pixel_sample, source, source.inputs)
    values, beside = _neighbours(source, pixel_sample, threads, feedback.stage(0.5, 1))
    guides, steps = _guides(source.features), np.zeros(len(values), np.float32)
    squares = np.ma.masked_invalid((values - beside)[guides].astype(float) ** 2)
    steps[guides] = np.sqrt(squares.mean(axis=1).filled(0))
    image = ImageSample(values, _foreign(source.features), steps if preset.details else None)
    return Prepared(preset, pixel_sample, source, source.inputs._replace(image=image), steps)


def _neighbours(
    source: ImageFeatures, pixel_sample: PixelSample, threads: int, feedback: Feedback
) -> tuple[Floats, Floats]:
    """Read the features at some pixels, and at the next pixel down or across from each."""
    rows, cols = pixel_sample.some(_PIXELS, _WINDOWS)
    down = np.arange(len(rows)) % 2
    places = centres_of(source.grid, np.r_[rows, rows + down], np.r_[cols, cols + 1 - down])
    values = np.empty((len(source.names), len(places)), np.float32)
    for part in source.at(places, np.zeros(len(places), bool), 0, threads, feedback):
        values[:, part.points] = part.values[:, part.centres]
    return values[:, : len(rows)], values[:, len(rows) :]


def _foreign(features: Features) -> Floats:
    """Find the share of each feature's window that lies off a line 1.5 pixels wide."""
    sides = 2 * np.array([features.halos.get(name, 0) for name in features.names]) + 1
    is_terrain = [bands == {ELEVATION.label} for bands in features.origins()]
    return np.where(is_terrain, 0, np.maximum(1 - 1.5 / sides, 0)).astype(np.float32)


def _guides(features: Features) -> list[int]:
    """Choose the features in which to see edges: the first principal components, or else bands."""
    components = [recipe.outputs for recipe in features.recipes if isinstance(recipe, Components)]
    names = [name for name in chain(*zip_longest(*components)) if name in features.names]
    if not names:
        names = [name for name in features.names if name not in features.halos]
        names = names[:: max(len(names) // _GUIDES, 1)]
    return [features.names.index(name) for name in names[:_GUIDES]]
