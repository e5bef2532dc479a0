"""The pixels among which places are suggested, and what a model says of them."""

from collections.abc import Callable

import numpy as np

from ..arrays import Array, Bytes, Floats, Indices, Mask, by_cell
from ..feedback import Feedback
from ..learn.model import Model
from ..learn.sources import RasterSource
from ..parallel import thread_map
from ..raster.grid import Window
from ..raster.region import Region

POOL = 20_000
_SIDE = 64
_CELLS = 256


def draw_pixels(
    region: Region, has_data: Callable[[Window], Mask], seed: int, threads: int, feedback: Feedback
) -> tuple[Indices, Indices]:
    """Draw rows and columns evenly from a region's data. A large one is read in some cells only."""
    rng = np.random.default_rng(seed)
    window, tiles = region.window, region.tiles()
    across = -(-max(max(tile.shape) for tile in tiles) // _SIDE)
    order = rng.permutation(len(tiles) * across**2)

    def read(number: int) -> Array:
        tile, (down, right) = tiles[number // across**2], divmod(number % across**2, across)
        cell = Window(tile.row + down * _SIDE, tile.col + right * _SIDE, _SIDE, _SIDE).clip(window)
        if not (cell.size and (inside := region.inside(cell)).any()):
            return np.empty((0, 2), np.int64)
        return np.argwhere(inside & has_data(cell)) + np.array([cell.row, cell.col])

    parts: list[Array] = []
    for first in range(0, len(order), _CELLS):
        batch = np.sort(order[first : first + _CELLS]).tolist()
        parts += [part for part in thread_map(read, batch, threads, feedback.silent()) if len(part)]
        if len(parts) >= 0.9 * _CELLS:
            break
    pixels = np.concatenate([np.empty((0, 2), np.int64), *parts])
    rows, cols = pixels[np.sort(rng.permutation(len(pixels))[:POOL])].T
    return rows, cols


def probabilities_at(
    model: Model,
    source: RasterSource,
    rows: Indices,
    cols: Indices,
    threads: int,
    feedback: Feedback,
) -> Floats:
    """Predict pixels as the map would have them, in the shape (classes, pixels)."""
    sums = _at(lambda window: model.support(source, window).sums, rows, cols, threads, feedback)
    return sums / sums.sum(axis=0)


def bins_at(
    model: Model,
    source: RasterSource,
    rows: Indices,
    cols: Indices,
    threads: int,
    feedback: Feedback,
) -> Bytes:
    """Give what a model sees of pixels, in the shape (features, pixels)."""
    return _at(lambda window: source.window(window, model.bins).bins, rows, cols, threads, feedback)


def _at(
    planes: Callable[[Window], Array],
    rows: Indices,
    cols: Indices,
    threads: int,
    feedback: Feedback,
) -> Array:
    """Compute planes only in the cells that the pixels lie in, and take the pixels' values."""

    def read(chosen: Indices) -> Array:
        window = Window.around(rows[chosen], cols[chosen])
        return planes(window)[:, rows[chosen] - window.row, cols[chosen] - window.col]

    cells = by_cell(rows, cols, _SIDE)
    values = np.concatenate(list(thread_map(read, cells, threads, feedback)), axis=1)
    return values[:, np.argsort(np.concatenate(cells))]
