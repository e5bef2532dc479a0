"""What images show at points in parcels."""

from collections import defaultdict

import numpy as np
from rasterio.crs import CRS

from ...arrays import Array, Floats
from ...features.glcm import MEASURES, STEPS
from ...features.pixels import features_at
from ...features.recipe import Features, Recipe
from ...features.spatial import Mean, Texture
from ...features.spectral import named_indices
from ...features.stack import Stack
from ...feedback import Feedback
from ...raster.grid import project
from .describing import Family

_INDICES = ("NDVI", "NDBI")
_WINDOW, _LEVELS = 7, 32


def image_family(stack: Stack, grey_ranges: Floats, crs: CRS, *, band_means: bool) -> Family:
    """Describe a point by the texture of every band, and each index as a mean of the dates."""
    recipes: list[Recipe] = []
    for label, grey in zip((b.label for b in stack.bands), grey_ranges.tolist(), strict=True):
        measures = tuple(f"{label}, GLCM {m}" for m in MEASURES)
        recipes.append(
            Texture((label,), measures, _WINDOW, _LEVELS, grey[0], grey[1], tuple(STEPS))
        )
        if band_means:
            recipes.append(Mean((label,), (f"{label}, mean",), 3))
    names = [name for recipe in recipes for name in recipe.outputs]
    dates = defaultdict(list)
    position = len(names)
    for scene, bands in stack.views.items():
        for name, index in named_indices(bands, f"scene {scene} ").items():
            if name in _INDICES:
                dates[f"mean {name}"].append(position)
                recipes.append(index)
                position += 1
    features = Features(tuple(name for r in recipes for name in r.outputs), tuple(recipes))
    grid = stack.grid

    def compute(xy: Array, _: Array) -> Array:
        at = np.array(grid.rowcol(*project(xy[:, 0], xy[:, 1], crs, grid.crs)))
        rows, cols = np.floor(np.nan_to_num(at, nan=-1).clip(-1, 2**40)).astype(np.int64)
        values = features_at(stack, features, rows, cols, 1, Feedback())
        means = [
            np.ma.masked_invalid(values[own]).mean(axis=0).filled(np.nan) for own in dates.values()
        ]
        return np.array([*values[: len(names)], *means])

    return Family([*names, *dates], compute)
