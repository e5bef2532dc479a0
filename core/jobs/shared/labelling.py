"""The last step of every class map: from probabilities to the files."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...arrays import Array
from ...catalogue import Layer
from ...feedback import Feedback
from ...learn.calibration import Calibration
from ...legends.legend import Legend
from ...objects.patches import merge_small, write_polygons
from ...objects.smoothing import Support
from ...raster.classmap import ClassMap
from ...raster.grid import Grid, Window
from ...raster.region import Region
from ...raster.source import rows_cached
from ...raster.writer import Bands
from ...work.tiles import write_tiles
from ...workflow.labelling import map_bands, map_values
from ..job import Job
from ..parameters import Parameters
from .common import write_rasters
from .lineage import lineage_tags


def write_map(
    job: Job[Parameters],
    region: Region,
    legend: Legend,
    support: Callable[[Window], Support],
    bytes_per_pixel: int,
    feedback: Feedback,
    calibration: Calibration | None = None,
    more: Mapping[str, Bands] | None = None,
) -> ClassMap | None:
    """Write OUTPUT, and whichever of its companions were asked for.

    Without a calibration, confidence is the share of the support that the class has. With
    MIN_AREA it gives the map as it was before, with labels counted from 1.
    """
    bands = {**map_bands(legend), **(more or {})}
    bands["OUTPUT"] = replace(bands["OUTPUT"], tags=lineage_tags(job))
    outputs = {name: (path, bands[name]) for name, path in job.drafts(bands).items()}
    first = legend
    if job.params.MIN_AREA:  # the sieve needs a map whose nodata is 0
        first = Legend.named(dict(enumerate(legend.names, 1)))
        outputs["OUTPUT"] = (
            job.scratch() / "unmerged.tif",
            Bands(["class"], first, scratch=True),
        )

    wanted = list(outputs)

    def compute(window: Window) -> dict[str, Array]:
        return map_values(support(window), first, calibration, wanted)

    write_tiles(region, outputs, compute, bytes_per_pixel, job.workers, feedback.stage(0, 0.95))
    if job.params.MIN_AREA:
        _write_merged(
            job,
            outputs["OUTPUT"][0],
            job.params.MIN_AREA,
            region.output,
            legend,
            feedback.stage(0.95, 1),
        )
    if job.wants("POLYGONS"):
        feedback.info("Tracing the polygons.")
        write_polygons(job.draft("OUTPUT"), job.draft("POLYGONS"), legend, job.scratch())
    return ClassMap(job.open(Layer.at(str(outputs["OUTPUT"][0])))) if job.params.MIN_AREA else None


def _write_merged(
    job: Job[Parameters],
    unmerged: Path,
    hectares: float,
    grid: Grid,
    legend: Legend,
    feedback: Feedback,
) -> None:
    """Write OUTPUT without small patches, from a map of positions, counted from 1."""
    feedback.info(f"Merging patches under {hectares:g} ha.")
    path = unmerged.with_name("merged.tif")
    merge_small(unmerged, path, grid, hectares, feedback)
    merged = job.open(Layer.at(str(path)))
    codes = np.r_[legend.nodata, legend.codes].astype(legend.dtype)
    with rows_cached(grid.width):
        write_rasters(
            job,
            Region.select(grid),
            {"OUTPUT": Bands(["class"], legend, lineage_tags(job))},
            lambda window: {"OUTPUT": codes.take(merged.read_stored(window, 1)[0])},
            16,
            feedback,
        )
