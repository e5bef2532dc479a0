"""Apply a saved model of any raster method."""

from dataclasses import replace

import numpy as np

from ..errors import LandweaveError
from ..features.pixel_sample import PixelSample
from ..features.stack import ELEVATION, Stack
from ..feedback import Feedback
from ..learn import drift
from ..learn.model import Model
from ..learn.sources import ImageFeatures
from .job import Job
from .parameters import ClassifyParameters, Parameters
from .shared.common import job_region
from .shared.delivering import predictions, write_prediction
from .shared.images import given_scenes, open_stack_for
from .shared.models import FusionSetup, ParcelSetup, TwoLevelSetup, load_model

_DRIFT_WINDOWS = 64


def classify(job: Job[ClassifyParameters]) -> dict[str, float | None]:
    model, name = load_model(job.params.MODEL), job.params.MODEL.name
    if isinstance(model.setup, ParcelSetup):
        raise LandweaveError(
            f"The model “{name}” is for parcels: use “Classify parcels with a model”."
        )
    if job.wants("APPLICABILITY") and not model.applicability:
        raise LandweaveError(
            f"The model “{name}” holds no samples for APPLICABILITY: train it anew."
        )
    if job.params.SMOOTHING is not None:
        model = replace(model, radius=job.params.SMOOTHING)
    if job.params.OFFSETS is False:
        model = replace(model, offsets=None)
    elif model.offsets is not None:
        job.feedback.info(
            "The model has class offsets, which were fitted on the area of its training."
        )
    if isinstance(model.setup, FusionSetup):
        from .fusion import apply_fusion

        apply_fusion(job, model, model.setup)
    elif isinstance(model.setup, TwoLevelSetup):
        from .optical_thermal import apply_two_levels

        apply_two_levels(job, model, model.setup)
    else:
        return {"DRIFT": _apply_to_images(job, model)}
    return {"DRIFT": None}


def _apply_to_images(job: Job[ClassifyParameters], model: Model) -> float | None:
    if ELEVATION in model.bands and not job.params.DEM:
        raise LandweaveError(
            f"The model “{job.params.MODEL.name}” was trained with an elevation model: give DEM."
        )
    start = 0.5 if given_scenes(job) else 0.0
    stack = open_stack_for(job, model, job.feedback.stage(0, start))
    region = job_region(job, stack.grid)
    moved = _drift(job, model, stack, job.feedback.stage(start, start))
    predict = predictions(job, model, ImageFeatures(stack, model.features))
    write_prediction(job, model, region, *predict, job.feedback.stage(start, 1))
    return moved


def _drift(job: Job[Parameters], model: Model, stack: Stack, feedback: Feedback) -> float | None:
    if model.profile is None:
        return None
    now = drift.profile(PixelSample.take(stack, job.threads, feedback, _DRIFT_WINDOWS), model.bands)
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
