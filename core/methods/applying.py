"""Apply a model to images: the second half of regional mapping."""

from dataclasses import replace

import numpy as np

from ..errors import LandweaveError
from ..features.matching import match_bands
from ..features.stack import ELEVATION, Stack, places
from ..features.survey import Survey
from ..feedback import Feedback
from ..job import Job
from ..learn import drift
from ..learn.model import Model
from ..learn.modelfile import load_model
from ..raster.grid import Grid
from ..raster.region import Region, choose_grid
from ..raster.source import Raster
from ..raster.writer import Bands
from .common import job_grid, job_region
from .images import given_scenes, open_dem, open_images
from .labelling import write_map

_DRIFT_WINDOWS = 64


def classify(job: Job) -> dict[str, float | None]:
    model, name = load_model(job["MODEL"]), job["MODEL"].name
    if ELEVATION in model.bands and not job["DEM"]:
        raise LandweaveError(f"The model “{name}” was trained with an elevation model: give DEM.")
    if job["APPLICABILITY"] and not model.applicability:
        raise LandweaveError(
            f"The model “{name}” holds no samples for APPLICABILITY: train it anew."
        )
    start = 0.5 if given_scenes(job) else 0.0
    images, offered = open_images(job, job.feedback.stage(0, start))
    needed = [band for band in model.bands if band != ELEVATION]
    found = match_bands(needed, offered, job.feedback)
    held = [(band, *places(images)[position]) for band, position in zip(needed, found, strict=True)]
    grid = _model_grid(job, model, list(dict.fromkeys(raster for _, raster, _ in held)))
    if ELEVATION in model.bands:
        held.append((ELEVATION, open_dem(job, grid), 1))
    elif job["DEM"]:
        job.feedback.warn("The model was trained without an elevation model, so DEM is not used.")
    if job["SMOOTHING"] is not None:
        model = replace(model, radius=job["SMOOTHING"])
    if job["OFFSETS"] is False:
        model = replace(model, offsets=None)
    elif model.offsets is not None:
        job.feedback.info(
            "The model has class offsets, which were fitted on the area of its training."
        )
    stack, region = Stack(grid, held), job_region(job, grid)
    moved = _drift(job, model, stack, job.feedback.stage(start, start))
    predict(job, model, stack, region, job.feedback.stage(start, 1))
    return {"DRIFT": moved}


def predict(job: Job, model: Model, stack: Stack, region: Region, feedback: Feedback) -> None:
    feedback.info(f"Mapping {region.box.width:,} by {region.box.height:,} pixels.")
    write_map(
        job,
        region,
        model.legend,
        lambda box: model.support(stack, box, applicability=bool(job["APPLICABILITY"])),
        model.bytes_per_pixel,
        feedback,
        model.calibration,
        {"APPLICABILITY": Bands(["dissimilarity"])},
    )


def _drift(job: Job, model: Model, stack: Stack, feedback: Feedback) -> float | None:
    if model.profile is None:
        return None
    now = drift.profile(Survey.take(stack, job.threads, feedback, _DRIFT_WINDOWS), model.bands)
    distances = drift.drift(model.profile, now)
    middle = drift.STEPS // 2
    if moved := [band for band in np.argsort(-distances) if distances[band] > drift.LIMIT]:
        examples = "; ".join(
            f"{model.bands[b].label} has the median {now[b, middle]:.4g}, not "
            f"{model.profile[b, middle]:.4g}"
            for b in moved[:3]
        )
        feedback.warn(
            f"The images have drifted from the training images in {len(moved)} of {len(distances)} "
            f"bands ({examples}), so the model's accuracy does not hold here. Check their scaling "
            "and season, look at APPLICABILITY, or train on new samples."
        )
    return float(distances.max())


def _model_grid(job: Job, model: Model, images: list[Raster]) -> Grid:
    """Windows are counted in pixels, so they keep their meaning only at the trained size."""
    grid = job_grid(job, images)
    ratio = model.metres / grid.metres
    if not model.features.halo or 0.75 < ratio < 1.33:
        return grid
    sizes = f"The model was trained on pixels of {model.metres:.3g} m, not {grid.metres:.3g} m"
    if job["RESOLUTION"] or job["SNAP_TO"]:
        job.feedback.warn(f"{sizes}, so its texture and neighbourhoods will not fit well.")
        return grid
    job.feedback.info(f"{sizes}, so the images are resampled to its size.")
    return choose_grid(images, job["CRS"], ratio * abs(grid.transform.determinant) ** 0.5)
