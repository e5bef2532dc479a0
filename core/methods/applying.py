"""Apply a model to images: the second half of regional mapping."""

from dataclasses import replace

import numpy as np

from ..errors import LandweaveError
from ..features.stack import ELEVATION, Stack
from ..features.survey import Survey
from ..feedback import Feedback
from ..job import Job
from ..learn import drift
from ..learn.model import Model
from ..learn.modelfile import load_model
from ..raster.region import Region
from ..raster.writer import Bands
from .common import job_region
from .images import given_scenes, open_stack_for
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
    stack = open_stack_for(job, model, job.feedback.stage(0, start))
    if job["SMOOTHING"] is not None:
        model = replace(model, radius=job["SMOOTHING"])
    if job["OFFSETS"] is False:
        model = replace(model, offsets=None)
    elif model.offsets is not None:
        job.feedback.info(
            "The model has class offsets, which were fitted on the area of its training."
        )
    region = job_region(job, stack.grid)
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
