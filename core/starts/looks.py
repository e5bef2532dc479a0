"""The few features that say what a pixel looks like, where no labels choose among them."""

from ..catalogue.mapping import INDICES, TERRAIN
from ..features.families import derive
from ..features.pixel_sample import PixelSample
from ..features.recipe import Features
from ..features.spatial import Mean
from ..features.stack import Stack
from ..features.terrain import Terrain

_WINDOW = 3


def looks(stack: Stack, pixel_sample: PixelSample) -> Features:
    """Give the bands, indices, elevation and slope, each as its mean with the next pixels."""
    own = derive(stack, pixel_sample, (INDICES, TERRAIN))
    aspects = [recipe.outputs[-1] for recipe in own.recipes if isinstance(recipe, Terrain)]
    means = [
        Mean((name,), (f"{name}, near",), _WINDOW) for name in own.names if name not in aspects
    ]
    return Features((), (*own.recipes, *means)).only(mean.outputs[0] for mean in means)
