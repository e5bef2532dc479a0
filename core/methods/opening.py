"""Open the class maps that a job is given."""

from collections.abc import Sequence

from ..assess.maps import Map, harmonised
from ..catalogue import Layer
from ..errors import LandweaveError
from ..feedback import Feedback
from ..job import Job
from ..legends.legend import Legend
from ..raster.classmap import ClassMap
from ..raster.grid import Grid
from ..raster.region import require_overlap
from ..raster.source import NotRasterError
from ..vector.layer import Vectors
from ..vector.polygonmap import PolygonMap


def open_source(job: Job, layer: Layer, band: int | None = None) -> ClassMap | PolygonMap:
    try:
        raster = job.open(layer)
    except NotRasterError as not_raster:
        if not Vectors.readable(layer):
            raise not_raster from None
        return PolygonMap(Vectors.read(layer), job["MAP_FIELD"], job.feedback)
    if band is None and len(raster.bands) > 1:
        raise LandweaveError(
            f"“{raster.name}” has {len(raster.bands)} bands, and a class map has one: choose the "
            "classified raster, or one of its bands."
        )
    return ClassMap(raster, band or 1)


def counted(job: Job, source: ClassMap | PolygonMap, feedback: Feedback) -> Map:
    found = Map.count(source, job.threads, feedback)
    if not found.own.pixels:
        raise LandweaveError(f"“{source.name}” is all nodata: check its nodata value.")
    return found


def open_together(
    job: Job, layers: Sequence[Layer], feedback: Feedback
) -> tuple[list[Map], Legend, Grid]:
    """Maps under one legend, and the finest raster's grid."""
    sources = [open_source(job, layer) for layer in layers]
    grid = common_grid(sources)
    steps = [feedback.stage(n / len(sources), (n + 1) / len(sources)) for n in range(len(sources))]
    maps = [counted(job, source, step) for source, step in zip(sources, steps, strict=True)]
    return *harmonised(maps, job.feedback), grid


def common_grid(sources: Sequence[ClassMap | PolygonMap]) -> Grid:
    finest = min(sources, key=lambda s: (isinstance(s, PolygonMap), round(s.grid.metres, 3)))
    for source in sources:
        require_overlap(source.name, source.grid, finest.grid, f"“{finest.name}”")
    return finest.grid
