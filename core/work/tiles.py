"""Compute a region tile by tile, in bounded memory, and write the results."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np

from ..arrays import Array
from ..feedback import Feedback
from ..raster.grid import TILE, Window
from ..raster.region import Region
from ..raster.writer import Bands, writing
from .workers import Workers

COUNTS = "counts"
_MEMORY = 600 * 2**20  # for all the tiles in hand

type TileFunction = Callable[[Window], Mapping[str, Array]]
"""Gives each output's values in a box. It may be called for any box, from any thread or
computer, so it must change nothing."""


def plan(bytes_per_pixel: int, threads: int, fixed: int | None = None) -> tuple[int, int]:
    """Choose the side of the parts in which a tile is computed, and the threads memory allows."""
    side = fixed or TILE
    while not fixed and side > 64 and bytes_per_pixel * side**2 > _MEMORY / 6:
        side //= 2
    return side, max(1, min(threads, _MEMORY // (bytes_per_pixel * side**2)))


def write_tiles(
    region: Region,
    outputs: Mapping[str, tuple[Path, Bands]],
    compute: TileFunction,
    bytes_per_pixel: int,
    workers: Workers,
    feedback: Feedback,
    fixed: int | None = None,
) -> Array:
    """Compute a region tile by tile, and write each output.

    `bytes_per_pixel` is roughly the most that `compute` holds at once.

    It gets parts of tiles, or if its values depend on the window, whole tiles of a `fixed` side.
    What it gives under COUNTS is summed over all of them, and comes back.
    """
    side, threads = plan(bytes_per_pixel, workers.threads, fixed)
    described = {name: bands for name, (_, bands) in outputs.items()}
    results = 4 * (fixed or TILE) ** 2 * sum(len(bands.names) for bands in described.values())
    threads = max(1, min(threads, _MEMORY // 2 // results - 2))

    def whole(tile: Window) -> dict[str, Array]:
        inside, counts = region.inside(tile), np.zeros((), np.int64)
        if max(tile.shape) <= side and inside.all():
            computed = compute(tile)
            values = {name: computed[name].reshape(-1, *tile.shape) for name in described}
            return values | {COUNTS: computed.get(COUNTS, counts)}
        values = {name: bands.blank(tile.shape) for name, bands in described.items()}
        for part in tile.split(side):
            at = part.within(tile)
            if inside[at].any():
                computed = compute(part)
                counts = counts + computed.get(COUNTS, 0)
                for name, array in values.items():
                    np.copyto(array[:, *at], computed[name], where=inside[at].all() or inside[at])
        return values | {COUNTS: counts}

    tiles = region.tiles(fixed or TILE)
    total = np.zeros((), np.int64)
    with ExitStack() as stack:
        writers = {
            name: stack.enter_context(writing(path, region, bands, workers.threads))
            for name, (path, bands) in outputs.items()
        }
        doing = f"Writing {region.window.size:,} pixels"
        computed = stack.enter_context(closing(workers.map(whole, tiles, threads, doing, feedback)))
        for tile, values in zip(tiles, computed, strict=True):
            total = total + values[COUNTS]
            for name, write in writers.items():
                write(tile, values[name])
    return total
