"""Features at single pixels, without computing the rest of the image."""

import numpy as np

from ..arrays import Array, Floats, Mask, by_cell
from ..feedback import Feedback
from ..parallel import thread_map
from ..raster.grid import TILE, Window
from ..work.tiles import TileFunction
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

    for chosen, found in zip(tiles, thread_map(read, tiles, threads, feedback), strict=True):
        values[:, chosen] = found
    return values


def features_around(
    stack: Stack, features: Features, rows: Array, cols: Array, scored: Mask, radius: int
) -> tuple[Floats, Mask, Array, Array]:
    """The distinct pixels' features, which of them have data, and the centres and patches."""
    reach = radius + features.halo
    side = 2 * reach + 1
    window = Window.around(rows, cols)
    bounded = all(recipe.bounded for recipe in features.recipes)
    if not bounded:  # then the values depend on the window, so take the one that the map will have
        window = Window(window.row // TILE * TILE, window.col // TILE * TILE, TILE, TILE).clip(
            stack.grid.window
        )
    window = window.pad(reach)
    block = stack.read(window)
    rows = rows - window.row
    cols = cols - window.col
    if (
        bounded and len(rows) * side**2 < window.size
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


def feature_tiles(stack: Stack, features: Features) -> tuple[TileFunction, int]:
    """Give what computes the features as OUTPUT, and its bytes per pixel."""

    def compute(window: Window) -> dict[str, Array]:
        wide = window.pad(features.halo)
        out = np.empty((len(features.names), *window.shape), np.float32)
        for position, values in features.compute(stack.read(wide)):
            out[position] = values[window.within(wide)]
        return {"OUTPUT": out}

    return compute, 8 * (len(stack.bands) + len(features.names)) + 16
