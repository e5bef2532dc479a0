"""A job's images as one stack: named files as they are, and folders as their composite."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from ...arrays import Array
from ...catalogue import Layer
from ...catalogue.mapping import TERRAIN
from ...errors import LandweaveError
from ...features.bands import stack_entries
from ...features.stack import Stack
from ...feedback import Feedback
from ...learn.model import Model
from ...raster.grid import Grid
from ...raster.source import Source
from ...scenes.describing import HEADER, log_rows
from ...scenes.finding import is_collection
from ...scenes.reading import Reading
from ...workflow.images import (
    Images,
    elevation_for,
    entries_for,
    grid_for,
    heights_in_metres,
    reading_for,
    sources_of,
    stack_to_train,
    without_unseen_scenes,
)
from ..job import Job
from ..parameters import (
    ComponentsParameters,
    IndicesParameters,
    Parameters,
    ProfilesParameters,
    SegmentParameters,
    Stacked,
    TextureParameters,
    WaveletsParameters,
)
from .common import job_grid
from .scenes import reading_of, stacked_scenes

_THERMAL_NAME = re.compile("therm|temperat|(?<![a-z])(lst|tirs?|lwir)(?![a-z])")
_OPTICAL_NAME = re.compile("optic|ortho|visible|(?<![a-z])(rgbn?|vis|vnir)(?![a-z])")
_MOST_OPTICAL_BANDS = 13  # a thermal image with more is hyperspectral


def read_images(
    job: Job[Parameters],
    layers: Sequence[Layer],
    feedback: Feedback,
    *,
    masks: bool = True,
    reading: Reading | None = None,
) -> Images:
    """Read images as the job's parameters say, and log how.

    Without `masks`, they are a second input, for which those parameters are not meant.
    """
    reading = reading or reading_of(job)
    if not masks:
        reading = Reading(mask_rule=reading.mask_rule, format_1=reading.format_1)
    collections = [layer for layer in layers if is_collection(layer)]
    named = [layer for layer in layers if layer not in collections]
    of_collections, of_named = reading.split(bool(collections), bool(named))
    groups, table = [], [HEADER]
    if collections:
        from ..compositing import scratch_composite

        composite, rows = scratch_composite(job, collections, of_collections, feedback)
        table += rows
        groups += stacked_scenes(job, [composite], Reading())[0]
    if named:
        more, rows = stacked_scenes(job, named, of_named)
        log_rows(rows, feedback)
        groups, table = groups + more, table + rows
    entries = stack_entries(groups)
    if collections and named:  # the composite's bands come first
        entries = [
            (replace(b, position=n), source, at) for n, (b, source, at) in enumerate(entries)
        ]
    return Images(entries, table)


def open_image(
    job: Job[
        ProfilesParameters
        | WaveletsParameters
        | SegmentParameters
        | IndicesParameters
        | ComponentsParameters
        | TextureParameters
    ],
    band: int | None = None,
) -> Stack:
    """Stack a step's INPUT, or one band of it, in the file's own order."""
    layer = job.params.INPUT
    images = read_images(job, [layer], job.feedback.silent())
    entries = sorted(images.entries, key=lambda entry: entry[0].position)
    if band:
        numbers = sorted({own.number for own in images.bands})
        if band not in numbers:
            raise LandweaveError(
                f"“{layer.name}” has no band {band} with measurements: choose one from "
                f"{numbers[0]} to {numbers[-1]}."
            )
        entries = [entry for entry in entries if entry[0].number == band][:1]
    return Stack(job_grid(job, images.sources), entries, images.table)


def require_optical_and_thermal(optical: Images, thermal: Images) -> None:
    """Refuse images that are evidently each in the other's place."""

    def heat(images: Images) -> int:
        """Give 1 for thermal and -1 for optical, by the bands' quantities or else the names."""
        quantities = {band.quantity for band in images.bands}
        if len(told := quantities & {"thermal", "reflectance"}) == 1:
            return 1 if "thermal" in told else -1
        names = " ".join(source.name for source in images.sources).lower()
        return bool(_THERMAL_NAME.search(names)) - bool(_OPTICAL_NAME.search(names))

    counts = [max(band.of for band in images.bands) for images in (optical, thermal)]
    by_count = len(optical.bands) == counts[0] == 1 and 3 <= counts[1] <= _MOST_OPTICAL_BANDS
    if heat(optical) > heat(thermal) or (heat(optical) == heat(thermal) == 0 and by_count):
        raise LandweaveError(
            f"By their bands and names, “{optical.sources[0].name}” is the thermal image and "
            f"“{thermal.sources[0].name}” the optical one: swap OPTICAL and THERMAL, or name the "
            "optical bands in BANDS."
        )


def given_scenes(job: Job[Stacked]) -> list[Layer]:
    """List the folders and archives among a job's images."""
    return [layer for layer in _given(job) if is_collection(layer)]


def _given(job: Job[Stacked]) -> list[Layer]:
    layers = [*filter(None, [job.params.SCENES]), *(job.params.IMAGES)]
    if not layers:
        raise LandweaveError("There is nothing to map: give IMAGES, or a folder of SCENES.")
    return layers


def open_dem(job: Job[Parameters], layer: Layer, grid: Grid, *, as_stored: bool = False) -> Source:
    """Open DEM with its heights in metres."""
    return heights_in_metres(job.open(layer), grid, job.feedback, as_stored=as_stored)


def open_stack(job: Job[Stacked], feedback: Feedback) -> Stack:
    """Stack the images that a model is to be trained on."""
    images = read_images(job, _given(job), feedback)
    grid, dem = job_grid(job, images.sources), None
    if job.algorithm.id == "mapregion" and not any(band.role for band in images.bands):
        feedback.info(
            "No band is known as red, near infrared or the like. Give the band roles (BANDS) to "
            "get indices such as NDVI."
        )
    if job.params.DEM and TERRAIN in (job.params.FEATURES or [TERRAIN]):
        dem = open_dem(job, job.params.DEM, grid)
    return stack_to_train(images, grid, dem, job.params.RECIPE, job.threads, feedback)


def without_unseen(
    job: Job[Parameters], stack: Stack, rows: Array, cols: Array, labels: Array
) -> Stack:
    """Leave out the scenes of which the samples teach nothing."""
    return without_unseen_scenes(stack, rows, cols, labels, job.threads, job.feedback)


def open_stack_for(job: Job[Stacked], model: Model, feedback: Feedback) -> Stack:
    """Stack the bands that a model was trained on."""
    reading = reading_for(model, reading_of(job))
    images = read_images(job, _given(job), feedback, reading=reading)
    entries = entries_for(model, images, job.feedback)
    sources = sources_of(entries)
    fixed = bool(job.params.RESOLUTION or job.params.SNAP_TO)
    grid = grid_for(
        model, sources, job_grid(job, sources), job.params.CRS, job.feedback, fixed=fixed
    )
    dem = job.open(job.params.DEM) if job.params.DEM else None
    return Stack(grid, entries + elevation_for(model, dem, grid, job.feedback), images.table)
