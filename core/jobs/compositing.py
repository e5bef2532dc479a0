"""Seasonal composites from downloaded scenes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ..catalogue import Layer
from ..feedback import Feedback
from ..raster.region import Region
from ..scenes.composite import Composite
from ..scenes.describing import Row
from ..scenes.reading import Reading
from ..scenes.scene import Scene
from ..scenes.seasons import parse_seasons
from .job import Job
from .parameters import CompositeParameters, Parameters
from .shared.common import job_grid, job_region
from .shared.scenes import composited_scenes, reading_of


def composite(job: Job[CompositeParameters]) -> None:
    outputs = job.drafts(["OUTPUT", "CLEAR_VIEWS"])
    write_composite(job, job.params.SCENES, reading_of(job), outputs, job.feedback, whole=False)


def write_composite(
    job: Job[Parameters],
    given: Sequence[Layer],
    reading: Reading,
    outputs: Mapping[str, Path],
    feedback: Feedback,
    *,
    whole: bool,
) -> list[Row]:
    """Write the composite, and say how its scenes were read. If `whole`, EXTENT and MASK are not
    applied."""
    seasons = parse_seasons(job.params.SEASONS or "halves")
    scenes, rows = composited_scenes(job, given, reading)
    fallback: list[Scene] = []
    if job.params.FALLBACK:
        fallback, more = composited_scenes(
            job, job.params.FALLBACK, replace(reading, masks=(), dates=())
        )
        rows += more
    composite = Composite(scenes, fallback, seasons, feedback)
    grid = job_grid(job, composite.rasters, cover=composite.rasters)
    composite.write(Region.select(grid) if whole else job_region(job, grid), outputs, job.workers)
    return rows
