"""Apply a saved model of any raster method."""

from dataclasses import replace

from ..errors import LandweaveError
from ..features.stack import ELEVATION
from ..learn.model import Model
from ..learn.sources import ImageFeatures
from ..workflow.drift import warn_of_drift
from .job import Job
from .parameters import ClassifyParameters
from .shared.common import job_region
from .shared.delivering import predictions, write_prediction
from .shared.images import given_scenes, open_stack_for
from .shared.models import FusionSetup, ParcelSetup, TwoLevelSetup, load_model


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
        model = replace(model, radius=job.params.SMOOTHING, details=None)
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
    moved = warn_of_drift(model, stack, job.threads, job.feedback.stage(start, start))
    predict = predictions(job, model, ImageFeatures(stack, model.features))
    write_prediction(job, model, region, *predict, job.feedback.stage(start, 1))
    return moved
