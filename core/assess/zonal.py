"""The area of each class in each zone."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from ..arrays import Array, looked_up
from ..feedback import Feedback
from ..parallel import thread_map
from ..raster.classmap import ClassMap
from ..raster.grid import TILE, Window
from ..raster.ground import pixel_areas, uniform_area
from ..raster.probabilities import Probabilities
from ..vector.coverage import BatchedOutlines, Outlines
from ..vector.polygonmap import PolygonMap

type _Classes = ClassMap | PolygonMap | Probabilities


def zone_areas(
    classes: _Classes, zones: Array, threads: int, feedback: Feedback
) -> dict[int, Array]:
    """As `batched_zone_areas`, for zones that are all at hand."""
    return batched_zone_areas(classes, [zones], threads, feedback)


def batched_zone_areas(
    classes: _Classes, batches: Iterable[Array], threads: int, feedback: Feedback
) -> dict[int, Array]:
    """Measure each class's square metres in each zone, a valid polygon in the map's CRS.

    A pixel counts by the share that is inside, and by its probability if it has one. The zones
    come in batches, of which only the outlines are kept, and the map is read once.
    """
    if isinstance(classes, PolygonMap):
        found = [(classes.zone_areas(zones), np.zeros(len(zones))) for zones in batches]
        return {
            code: np.concatenate([areas.get(code, none) for areas, none in found])
            for code in sorted({code for areas, _ in found for code in areas})
        }

    grid, uniform = classes.grid, uniform_area(classes.grid)
    outlines = BatchedOutlines([Outlines(zones, grid) for zones in batches])
    totals: dict[int, Array] = defaultdict(lambda: np.zeros(outlines.count))
    reached = outlines.reached.clip(grid.window)
    reached.check_size(classes.name)

    def count(tile: Window) -> tuple[Array, Array, Array]:
        if not len(near := outlines.near(tile)):
            return near, near, near
        given, valid = classes.read(tile)
        if not valid.any():
            return near, near[:0], near[:0]
        areas = np.float32(1) if uniform else pixel_areas(grid, tile).astype(np.float32)
        if isinstance(classes, Probabilities):
            codes = classes.legend.codes
            sums = outlines.sums(near, tile, given * areas, np.zeros(tile.shape, np.uint8), 1)
        else:
            if given.dtype == np.uint8:
                codes, labels = np.arange(int(given.max()) + 1), given
            else:
                codes = np.unique(given[valid])
                classes.check_count(len(codes))
                labels = looked_up(
                    given, {code: at for at, code in enumerate(codes.tolist())}, 0, np.uint8
                )
            sums = outlines.sums(near, tile, (valid * areas)[None], labels, len(codes))
        sums = sums.reshape(len(near), -1).T * (uniform or 1)
        return near, codes[sums.any(axis=1)], sums[sums.any(axis=1)]

    for near, codes, sums in thread_map(count, reached.split(TILE), threads, feedback):
        for code, areas in zip(codes.tolist(), sums, strict=True):
            totals[code][near] += areas
        if isinstance(classes, ClassMap):
            classes.check_count(len(totals))
    return dict(totals)
