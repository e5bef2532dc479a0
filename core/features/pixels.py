"""Features at single pixels, without computing the rest of the image."""

import numpy as np

from ..arrays import Array, Floats, Mask, by_cell
from ..feedback import Feedback
from ..parallel import each
from ..raster.grid import TILE, Box
from .recipe import Features
from .stack import Stack


def features_at(
    stack: Stack, features: Features, rows: Array, cols: Array, threads: int, feedback: Feedback
) -> Floats:
    """Of shape (features, pixels), and NaN for those beyond the grid."""
    values = np.full((len(features.names), len(rows)), np.nan, np.float32)
    grid = stack.grid
    inside = np.flatnonzero(grid.holds(rows, cols))
    tiles = [inside[chosen] for chosen in by_cell(rows[inside], cols[inside], TILE)]

    def read(chosen: Array) -> Floats:
        found, _, centres, _ = features_around(
            stack, features, rows[chosen], cols[chosen], chosen < 0, 0
        )
        return found[:, centres]

    for chosen, found in zip(tiles, each(read, tiles, threads, feedback), strict=True):
        values[:, chosen] = found
    return values


def features_around(
    stack: Stack, features: Features, rows: Array, cols: Array, scored: Mask, radius: int
) -> tuple[Floats, Mask, Array, Array]:
    """The distinct pixels' features, which of them have data, and the centres and patches."""
    reach = radius + features.halo
    side = 2 * reach + 1
    box = Box.around(rows, cols)
    bounded = all(recipe.bounded for recipe in features.recipes)
    if not bounded:  # then the values depend on the window, so take the one that the map will have
        box = Box(box.row // TILE * TILE, box.col // TILE * TILE, TILE, TILE).clip(stack.grid.box)
    box = box.pad(reach)
    block = stack.read(box)
    rows = rows - box.row
    cols = cols - box.col
    if (
        bounded and len(rows) * side**2 < box.size
    ):  # far apart, so compute only the squares around them
        block = block.patches(rows, cols, reach)
        rows, cols = np.arange(len(rows)) * side + reach, np.full(len(rows), reach)
    width = block.mappable.shape[1]
    offsets = np.arange(-radius, radius + 1)
    centres = rows * width + cols
    patches = centres[scored, None, None] + offsets[:, None] * width + offsets
    pixels = np.union1d(centres, patches)
    values = np.empty((len(features.names), len(pixels)), np.float32)
    for position, image in features.compute(block):
        values[position] = image.take(pixels)
    found = (np.searchsorted(pixels, wanted) for wanted in (centres, patches))
    return values, block.mappable.take(pixels), *found
