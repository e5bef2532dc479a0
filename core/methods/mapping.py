"""Regional mapping, and its first half, `train`."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..assess.assessment import Assessment
from ..assess.maps import Map
from ..catalogue import Layer
from ..catalogue.mapping import PAPER, TERRAIN
from ..errors import LandweaveError
from ..features.families import derive
from ..features.stack import ELEVATION, Stack, places
from ..features.survey import Survey
from ..feedback import Feedback, duration
from ..job import Job
from ..learn.modelfile import save_model
from ..learn.training import Trained, require_two_classes, train_model
from ..raster.region import Region
from ..vector.classes import read_classes
from ..vector.layer import Vectors
from .applying import predict
from .common import job_grid, job_region, log_dropped
from .findings import findings
from .images import given_scenes, open_dem, open_images
from .opening import counted, open_source
from .planning import Request, estimate_seconds, read_request
from .publishing import publish
from .scoring import Labelled, read_labelled, score_model, validation_samples

_MOST_LONE_CLASSES = 12
_PAPER_ROLES = ("blue", "green", "red", "nir")


def mapregion(job: Job) -> dict[str, Any]:
    if TERRAIN in (job["FEATURES"] or ()) and not job["DEM"]:
        raise LandweaveError("Terrain features need an elevation model: give DEM, or untick them.")
    return _learn(job, mapping=True)


def train(job: Job) -> dict[str, Any]:
    return _learn(job, mapping=False)


def _learn(job: Job, *, mapping: bool) -> dict[str, Any]:
    start = 0.3 if given_scenes(job) else 0.0
    if start:  # compositing is long, so a mistake in the samples must show first
        read_classes(Vectors.read(job["SAMPLES"]), job["CLASS_FIELD"], Feedback(len, len))
    stack, feedback = _stack(job, job.feedback.stage(0, start)), job.feedback.stage(start, 1)
    region, (training, validation) = job_region(job, stack.grid), _samples(job, stack)
    validation = validation and validation.within(region)
    request, pixels = read_request(job, training, stack.grid), region.box.size * mapping
    sizes = len(training.samples), len(stack.bands)
    whole, learning = (estimate_seconds(request, *sizes, n, job.threads) for n in (pixels, 0))
    feedback.info(
        f"The job has {region.box.size / 1e6:,.1f} million pixels, {sizes[1]} bands and "
        f"{sizes[0]:,} sample pixels. Expect roughly {duration(whole)}."
    )
    trained = _train(job, stack, training, request, feedback.stage(0, 0.95 * learning / whole))
    delivered = (
        _deliver(job, trained, stack, region, feedback.stage(0.95 * learning / whole, 1))
        if mapping
        else None
    )
    assessment: Assessment = score_model(job, trained, stack, training, validation, delivered)
    return publish(job, assessment | findings(job, trained, training, request), delivered)


def _stack(job: Job, feedback: Feedback) -> Stack:
    images, bands = open_images(job, feedback)
    held = [(band, *place) for band, place in zip(bands, places(images), strict=True)]
    if job["RECIPE"] == PAPER:
        held = [entry for entry in held if entry[0].role in _PAPER_ROLES]
        if {band.role for band, _, _ in held} != set(_PAPER_ROLES):
            raise LandweaveError(
                "The paper's recipe needs blue, green, red and nir bands: name them in BANDS."
            )
    grid = job_grid(job, images)
    feedback.info(f"Bands: {', '.join(band.label for band, _, _ in held)}.")
    if job.algorithm.id == "mapregion" and not any(band.role for band in bands):
        feedback.info("No band has a known role. Name them in BANDS to get NDVI and the like.")
    if job["DEM"] and TERRAIN in (job["FEATURES"] or [TERRAIN]):
        held.append((ELEVATION, open_dem(job, grid), 1))
    return Stack(grid, held)


def _samples(job: Job, stack: Stack) -> tuple[Labelled, Labelled | None]:
    training = read_labelled(job, job["SAMPLES"], stack.grid, "the images")
    if len(training.vectors.ids) == len(training.samples.legend) > _MOST_LONE_CLASSES:
        raise LandweaveError(
            f"The field “{job['CLASS_FIELD']}” is different for every feature of "
            f"“{training.vectors.name}”, like an id: choose the field that holds the class."
        )
    training = replace(training, samples=training.samples.distinct())
    require_two_classes(training.samples, training.vectors.name)
    return training, validation_samples(job, training, stack.grid) if job["VALIDATION"] else None


def _train(
    job: Job, stack: Stack, training: Labelled, request: Request, feedback: Feedback
) -> Trained:
    survey, name = Survey.take(stack, job.threads, feedback.stage(0, 0.05)), training.vectors.name
    for bands in stack.scenes.values():
        if (lacking := np.isnan(survey.layers[bands[0].label]).mean()) > 0.005:
            feedback.warn(
                f"About {lacking:.0%} of the area lacks “{bands[0].label}” and its fellow "
                f"bands, and is mapped from the other inputs."
            )
    plan = replace(request.plan, candidates=[derive(stack, survey, f) for f in request.ladder])
    trained = train_model(
        stack, survey, training.samples, name, plan, job.threads, feedback.stage(0.05, 1)
    )
    model, families = trained.model, dict.fromkeys(["Bands", *request.ladder[trained.candidate]])
    used = ", ".join(f.lower() for f in families if f != TERRAIN or ELEVATION in stack.bands)
    model.about["features"] = f"the most important of {used}" if plan.top else used
    log_dropped(job, name, trained.samples.dropped)
    feedback.info(
        f"The model has {len(model.features.names)} features ({model.about['features']}) and a "
        f"smoothing radius of {model.radius}."
    )
    if job["MODEL"]:
        save_model(model, job.draft("MODEL"))
    return trained


def _deliver(job: Job, trained: Trained, stack: Stack, region: Region, feedback: Feedback) -> Map:
    predict(job, trained.model, stack, region, feedback.stage(0, 0.97))
    written = open_source(job, Layer.at(str(job.draft("OUTPUT"))))
    return counted(job, written, feedback.stage(0.97, 1))
