"""Regional mapping, and its first half, `train`."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ..arrays import Array, Mask, by_cell
from ..assess.maps import Map
from ..catalogue.mapping import TERRAIN
from ..errors import LandweaveError
from ..features.families import derive
from ..features.stack import ELEVATION, Stack
from ..features.survey import Survey
from ..feedback import Feedback, duration
from ..job import Job
from ..learn.model import Model
from ..learn.modelfile import save_model
from ..learn.training import Trained, train_model
from ..objects.smoothing import label
from ..parallel import each
from ..raster.grid import Box
from ..raster.region import Region
from ..vector.classes import read_classes
from ..vector.layer import Vectors
from ..vector.samples import Samples
from .applying import predict
from .common import job_region, log_dropped
from .findings import findings
from .images import given_scenes, open_stack
from .opening import written_map
from .planning import Request, estimate_seconds, read_plan, read_request
from .publishing import publish
from .samples import Labelled, read_samples
from .scoring import map_reader, score_model

_NEAR = 64


def mapregion(job: Job) -> dict[str, Any]:
    if TERRAIN in (job["FEATURES"] or ()) and not job["DEM"]:
        raise LandweaveError("Terrain features need an elevation model: give DEM, or untick them.")
    return _learn(job, mapping=True)


def train(job: Job) -> dict[str, Any]:
    return _learn(job, mapping=False)


def _learn(job: Job, *, mapping: bool) -> dict[str, Any]:
    start = 0.3 if given_scenes(job) else 0.0
    if start:  # compositing is long, so a mistake in the samples or the learner must show first
        read_classes(Vectors.read(job["SAMPLES"]), job["CLASS_FIELD"], Feedback(len, len))
        read_plan(job)
    stack = open_stack(job, job.feedback.stage(0, start))
    feedback = job.feedback.stage(start, 1)
    region = job_region(job, stack.grid)
    training, validation = read_samples(job, region, "the images")
    request = read_request(job, training, stack.grid)
    pixels = region.box.size * mapping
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
    model, names = trained.model, trained.model.features.names
    label_at = (
        map_reader(delivered, stack.grid) if delivered else partial(_predict_at, job, model, stack)
    )
    _, assessment = score_model(
        job, trained.tested, stack.grid, training, validation, label_at, delivered
    )
    about = model.about | {"feature_names": names, "smoothing": model.radius}
    importance = zip(names, trained.importance, strict=True)
    assessment |= findings(job, trained, training.vectors, about, importance, request.region_names)
    return publish(job, assessment, delivered)


def _train(
    job: Job, stack: Stack, training: Labelled, request: Request, feedback: Feedback
) -> Trained:
    survey = Survey.take(stack, job.threads, feedback.stage(0, 0.05))
    name = training.vectors.name
    for bands in stack.scenes.values():
        if (lacking := np.isnan(survey.layers[bands[0].label]).mean()) > 0.005:
            feedback.warn(
                f"About {lacking:.0%} of the area lacks “{bands[0].label}” and its fellow bands, "
                "and is mapped from the other inputs."
            )
    plan = replace(request.plan, candidates=[derive(stack, survey, f) for f in request.ladder])
    trained = train_model(
        stack, survey, training.samples, name, plan, job.threads, feedback.stage(0.05, 1)
    )
    model = trained.model
    families = dict.fromkeys(["Bands", *request.ladder[trained.candidate]])
    used = ", ".join(f.lower() for f in families if f != TERRAIN or ELEVATION in stack.bands)
    model.about["features"] = f"the most important of {used}" if plan.top else used
    log_dropped(job, training.vectors, trained.samples)
    feedback.info(
        f"The model has {len(model.features.names)} features ({model.about['features']}) and a "
        f"smoothing radius of {model.radius}."
    )
    if job["MODEL"]:
        save_model(model, job.draft("MODEL"))
    return trained


def _deliver(job: Job, trained: Trained, stack: Stack, region: Region, feedback: Feedback) -> Map:
    predict(job, trained.model, stack, region, feedback.stage(0, 0.97))
    return written_map(job, feedback.stage(0.97, 1))


def _predict_at(job: Job, model: Model, stack: Stack, samples: Samples) -> tuple[Array, Mask]:
    """What the map would show, from small boxes around the samples."""
    rows, cols = samples.rows, samples.cols
    groups = by_cell(rows, cols, _NEAR)
    labels = np.empty(len(rows), int)

    def predict(chosen: Array) -> Array:
        box = Box.around(rows[chosen], cols[chosen])
        return label(*model.support(stack, box)[:2])[rows[chosen] - box.row, cols[chosen] - box.col]

    found = each(predict, groups, job.threads, job.feedback.stage(0.95, 1))
    labels[np.concatenate(groups)] = np.concatenate(list(found))
    return model.legend.encode(labels).astype(np.int64), labels < len(model.legend)
