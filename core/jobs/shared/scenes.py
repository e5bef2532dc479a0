"""A job's scenes, read as its parameters say."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import closing
from functools import cache
from pathlib import Path

from ...catalogue import Layer
from ...catalogue.images import AUTOMATIC
from ...catalogue.values import exists
from ...errors import LandweaveError
from ...raster.source import Raster
from ...scenes.choosing import is_ours
from ...scenes.describing import Row, describe, left_out_rows, log_left_out, log_rows
from ...scenes.finding import LeftOut, is_collection
from ...scenes.names import date_in
from ...scenes.reading import Reading, read_scenes
from ...scenes.scene import Scene
from ...text import items
from ...workflow.images import grouped_scenes
from ..job import Job
from ..parameters import Parameters


def reading_of(job: Job[Parameters]) -> Reading:
    """Read the parameters that overrule the inference."""
    return Reading(
        job.params.BANDS,
        job.params.CLOUD_MASKS,
        job.params.MASK_RULE or AUTOMATIC,
        job.params.IMAGE_PRODUCT or AUTOMATIC,
        [_date(text) for text in items(job.params.DATES)],
        _rescale(job.params.RESCALE) if job.params.RESCALE else None,
    )


def _date(text: str) -> str | None:
    if text != "-" and (date_in(text) or "").replace("-", "") != text.replace("-", ""):
        raise LandweaveError(f"DATES cannot hold “{text}”: give dates such as 2023-06-01.")
    return date_in(text)


def _rescale(text: str) -> tuple[float, float]:
    try:
        numbers = [float(item) for item in items(text)]
    except ValueError:
        numbers = []
    if len(numbers) not in (1, 2) or not numbers[0] or not all(map(math.isfinite, numbers)):
        raise LandweaveError(
            f"RESCALE cannot be “{text}”: give a scale and an offset, such as 0.0001,-0.1."
        )
    return numbers[0], numbers[1] if len(numbers) > 1 else 0.0


def stacked_scenes(
    job: Job[Parameters], given: Sequence[Layer], reading: Reading
) -> tuple[list[list[Scene]], list[Row]]:
    """Read named files as scenes, each of which is one or more tiles, and say how."""
    scenes, _ = _read(job, given, reading)
    return grouped_scenes(scenes, given[0].name)


def choose_scenes(
    job: Job[Parameters], given: Sequence[Layer], reading: Reading
) -> tuple[list[Scene], LeftOut]:
    """Find the scenes that can be composited together."""
    if not given:
        return [], []
    return _read(job, given, reading, composite=True)


def composited_scenes(
    job: Job[Parameters], given: Sequence[Layer], reading: Reading
) -> tuple[list[Scene], list[Row]]:
    """Find the scenes of a composite, and log how they are read."""
    scenes, left_out = choose_scenes(job, given, reading)
    log_left_out(left_out, job.feedback)
    if not scenes:
        raise LandweaveError(
            f"No usable scene was found in “{given[0].name}”: give GeoTIFFs, or products such as "
            "Sentinel-2 Level-2A or Landsat Collection 2 Level-2."
        )
    rows = [describe(scene, "composited") for scene in scenes]
    log_rows(rows, job.feedback)
    if all(scene.product and scene.product.level_1 for scene in scenes):
        job.feedback.warn("The scenes are Level-1, so haze differs between them: prefer Level-2.")
    return scenes, rows + left_out_rows(left_out)


def _read(
    job: Job[Parameters], given: Sequence[Layer], reading: Reading, *, composite: bool = False
) -> tuple[list[Scene], LeftOut]:
    earlier = [path for path in job.targets.values() if _is_earlier_output(path, given)]
    return read_scenes(given, reading, cache(job.open), earlier, composite=composite)


def _is_earlier_output(path: Path, given: Sequence[Layer]) -> bool:
    """Tell a raster that an earlier run left in a folder of scenes, and that may be replaced."""
    if not (exists(str(path)) and any(map(is_collection, given))):
        return False
    try:
        with closing(Raster(Layer.at(str(path)))) as raster:
            return is_ours(raster)
    except LandweaveError:
        return False
