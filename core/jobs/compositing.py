"""Seasonal composites from downloaded scenes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import shapely

from ..catalogue import Layer
from ..feedback import Feedback
from ..raster.grid import TILE, Grid, Window
from ..raster.region import Region
from ..scenes.composite import Composite
from ..scenes.describing import Row
from ..scenes.reading import Reading
from ..scenes.scene import Scene
from ..scenes.seasons import parse_seasons
from ..vector.layer import Vectors
from ..vector.placing import shapes_on
from .job import Job
from .parameters import CompositeParameters, Parameters
from .shared.common import job_grid, job_region
from .shared.scenes import composited_scenes, reading_of

_MARGIN = 192  # pixels: the farthest that any feature or smoothing looks


@dataclass(frozen=True)
class _Tiles(Region):
    """Some whole tiles. The rest of its window is nodata."""

    chosen: tuple[Window, ...] = ()

    def tiles(self, side: int = TILE) -> list[Window]:
        return list(self.chosen)


def composite(job: Job[CompositeParameters]) -> None:
    scenes, grid, _ = _read(job, job.params.SCENES, reading_of(job), job.feedback)
    scenes.write(job_region(job, grid), job.drafts(["OUTPUT", "CLEAR_VIEWS"]), job.workers)


def scratch_composite(
    job: Job[Parameters], given: Sequence[Layer], reading: Reading, feedback: Feedback
) -> tuple[Layer, list[Row]]:
    """Composite the part of some scenes that a job needs, and say how they were read."""
    scenes, grid, rows = _read(job, given, reading, feedback)
    path = job.scratch() / "composite.tif"
    scenes.write(_needed(job, grid), {"OUTPUT": path}, job.workers)
    return Layer(str(path), given[0].name), rows


def _read(
    job: Job[Parameters], given: Sequence[Layer], reading: Reading, feedback: Feedback
) -> tuple[Composite, Grid, list[Row]]:
    seasons = parse_seasons(job.params.SEASONS or "halves")
    scenes, rows = composited_scenes(job, given, reading)
    fallback: list[Scene] = []
    if job.params.FALLBACK:
        fallback, more = composited_scenes(
            job, job.params.FALLBACK, replace(reading, masks=(), dates=())
        )
        rows += more
    found = Composite(scenes, fallback, seasons, feedback)
    return found, job_grid(job, found.rasters, cover=found.rasters), rows


def _needed(job: Job[Parameters], grid: Grid) -> Region:
    """Select the tiles in and near EXTENT and MASK, and those at the samples wherever they lie."""
    params = job.params
    # A parcel that reaches into the extent is described by all of its pixels.
    has_parcels = any(getattr(params, name, None) for name in ("OSM", "ROADS", "PARCELS"))
    if has_parcels or not (params.EXTENT or params.MASK):
        return Region.select(grid)
    shapes = [np.array([job_region(job, grid).outline])]
    for layer in filter(None, (getattr(params, "SAMPLES", None), params.VALIDATION)):
        shapes.append(shapes_on(Vectors.read(layer, empty=True), grid, "the images"))
    tiles = grid.window.split(TILE)
    surroundings = [grid.crop(tile.pad(_MARGIN)).frame for tile in tiles]
    near = shapely.STRtree(np.concatenate(shapes)).query(surroundings, predicate="intersects")[0]
    chosen = [tiles[number] for number in np.unique(near)]
    boxes = np.array(chosen)
    window = Window.around(*np.r_[boxes[:, :2], boxes[:, :2] + boxes[:, 2:] - 1].T)
    return _Tiles(grid, window, chosen=tuple(chosen))
